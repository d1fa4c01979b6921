#pragma once

#include <array>

#include "plugins/webgpu/backend/gpu.h"

namespace td::webgpu {

inline constexpr std::int64_t threadsPerGroup = 256;

/// A kernel over a loop of items. The first `rank` axes of every operand are the loop, and the kernel deals
/// with up to two more, its core.
struct Work {
  Shader shader;
  MutableArray output;
  /// Up to three. One without a buffer only gives the kernel its places.
  std::vector<Array> inputs;
  int rank;
  std::array<std::int32_t, 4> numbers = {};
  std::int64_t itemsPerGroup = threadsPerGroup;
  std::int64_t groupsPerItem = 1;
  /// Lower for slow kernels, since a driver stops a dispatch that takes seconds.
  std::int64_t mostGroups = 1 << 16;
  /// The operand whose order in memory the threads follow. The output is 0.
  std::size_t leader = 0;
};

/// Single precision, with booleans and integers for masks and indices.
class WebGpuBackend : public Backend {
 public:
  WebGpuBackend();

  bool supports(DType type) const override;
  bool factorizes() const override { return false; }
  std::int64_t blockScale() const override { return hardware().software ? 1 : 16; }
  Hardware hardware() const override { return gpu_.hardware(); }
  void finish() const override { gpu_.finish(); }

  const Limits& limits() const { return gpu_.limits(); }
  /// The most elements, from its first in memory to its last, that a dispatch can see of an array.
  std::int64_t longestSpan(DType type) const;
  /// Whether one dispatch can see all of the axes from `firstAxis` on.
  bool fitsBinding(const Array& array, int firstAxis) const;
  /// The size that temporary arrays are kept to, where the work can be divided.
  std::int64_t scratchBytes() const { return std::min<std::int64_t>(limits().buffer, 1 << 27); }

  /// In as many dispatches as the limits need.
  void launch(Work work, const Progress& progress) const;
  /// Sets each element to a WGSL `expression` in the elements a, b and c of inputs of the output's shape.
  void evaluate(std::string_view expression, const std::vector<Array>& inputs, const MutableArray& output,
                const Progress& progress) const;

 private:
  MutableArray runAllocate(const Shape& shape, DType type) const override;
  void runCopy(const Array& from, const MutableArray& to, const Progress& progress) const override;
  void runMap(Unary function, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
              const Progress& progress) const override;
  void runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                 const MutableArray& output, const Progress& progress) const override;
  void runTake(const Array& input, const Array& indices, const MutableArray& output,
               const Progress& progress) const override;
  void runReduce(Reduction function, const Array& input, const MutableArray& output,
                 const Progress& progress) const override;
  void runFft(const FftRequest& request, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runGemm(const Array& left, const Array& right, const MutableArray& output, const Progress& progress,
               bool exact) const override;

  [[noreturn]] void refuseFactorization() const;
  std::optional<std::int64_t> runFactorize(Factorization, const Array&, const std::vector<MutableArray>&,
                                           const Progress&) const override {
    refuseFactorization();
  }
  void runSolveTriangular(const Array&, bool, bool, const MutableArray&, const Progress&) const override {
    refuseFactorization();
  }
  void runSvd(const Array&, const MutableArray&, const MutableArray&, const MutableArray&,
              const Progress&) const override {
    refuseFactorization();
  }

  void transfer(const Array& from, const MutableArray& to, const Progress& progress) const;

  mutable Gpu gpu_;
};

/// WGSL cannot address bytes, so a boolean takes a word.
inline std::int64_t storedSize(DType type) {
  return std::max<std::int64_t>(sizeOf(type), 4);
}

inline WGPUBuffer bufferOf(const Array& array) {
  return static_cast<WGPUBuffer>(const_cast<void*>(array.storage()->owner.get()));
}

/// With each broadcast axis before `rank` cut to one element.
Array withoutRepeats(Array array, int rank);

/// Calls `body(first, count, progress)` for each half of `extent`.
template <class Body>
void forEachHalf(std::int64_t extent, const Progress& progress, Body body) {
  body(std::int64_t{0}, extent / 2, progress.part(0, 0.5));
  body(extent / 2, extent - extent / 2, progress.part(0.5, 1));
}

/// The first axis with more than one element, or the rank.
int firstLongAxis(const Array& array);

}  // namespace td::webgpu
