#pragma once

#include "engine/device/fused_kernels.h"
#include "plugins/cuda/backend/work.h"

namespace td::cuda {

/// Primitives queue their work and return. They are defined in files of their own.
class CudaBackend final : public Backend, FusedKernels {
 public:
  CudaBackend(std::string name, int ordinal, bool software);

  bool supports(DType) const override { return true; }
  Hardware hardware() const override { return card_.hardware; }
  std::int64_t blockScale() const override { return 64; }
  const FusedKernels* fused() const override { return this; }
  void finish() const override;

  Card& card() const { return card_; }

 private:
  MutableArray runAllocate(const Shape& shape, DType type) const override;
  void runCopy(const Array& from, const MutableArray& to, const Progress& progress) const override;
  void runTake(const Array& input, const Array& indices, const MutableArray& output,
               const Progress& progress) const override;
  void runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                 const MutableArray& output, const Progress& progress) const override;
  void runMap(Unary function, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
              const Progress& progress) const override;
  void runReduce(Reduction function, const Array& input, const MutableArray& output,
                 const Progress& progress) const override;
  void runFft(const FftRequest& request, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runSolveTriangular(const Array& matrices, bool lower, bool unitDiagonal, const MutableArray& values,
                          const Progress& progress) const override;
  void runGemm(const Array& left, const Array& right, const MutableArray& output, const Progress& progress,
               bool exact) const override;
  void runSvd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
              const Progress& progress) const override;
  std::optional<std::int64_t> runFactorize(Factorization kind, const Array& input,
                                           const std::vector<MutableArray>& outputs,
                                           const Progress& progress) const override;

  void norms(const Array& input, const MutableArray& output, const Progress& progress) const override;
  bool isFinite(const Array& input, const Progress& progress) const override;
  void transformSegments(const Array& segments, const SegmentRecipe& recipe, const MutableArray& output,
                         const Progress& progress) const override;

  mutable Card card_;
};

}  // namespace td::cuda
