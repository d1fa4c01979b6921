#pragma once

// What the calls of cuBLAS and cuSOLVER share.

#include <functional>
#include <tuple>

#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {

/// Above this side, one matrix fills a card, and the batched routines are no longer the faster ones.
inline constexpr std::int64_t largestBatchedSide = 512;

cudaDataType libraryType(DType type);

/// Calls `visitor` with the one of four routines that is for `type`.
template <class Routines, class Visitor>
void withRoutine(DType type, const Routines& routines, const Visitor& visitor) {
  if (type == DType::float32) return visitor(std::get<0>(routines));
  if (type == DType::float64) return visitor(std::get<1>(routines));
  if (type == DType::complex64) return visitor(std::get<2>(routines));
  visitor(std::get<3>(routines));
}

/// An address on the card, which becomes whatever pointer a routine takes.
struct Address {
  const std::byte* bytes = nullptr;

  template <class Pointee>
  operator Pointee*() const {
    return reinterpret_cast<Pointee*>(const_cast<std::byte*>(bytes));
  }
};

/// A number on the host, which serves as either a real or a complex one of a type's precision.
class Scalar {
 public:
  Scalar(double value, DType type)
      : wide_{value, 0}, narrow_{static_cast<float>(value), 0}, single_(realType(type) == DType::float32) {}

  template <class Pointee>
  operator const Pointee*() const {
    return static_cast<const Pointee*>(single_ ? static_cast<const void*>(&narrow_) : &wide_);
  }

 private:
  cuDoubleComplex wide_;
  cuComplex narrow_;
  bool single_;
};

struct Workspace {
  std::size_t deviceBytes = 0;
  std::size_t hostBytes = 0;
  Address device = {};
  void* host = nullptr;
};

/// Entries `first` to `first + count` of a batch, and an `info` on the card for each.
struct Part {
  std::int64_t first;
  int count;
  Address infos;
  const Workspace& workspace;
};

/// Work on the matrices of a (batch, m, n).
class Batch : public Work {
 public:
  Batch(const CudaBackend& owner, const Array& matrices, const Progress& whole);

  /// Of an array that the library writes, from entry `first` on.
  Address at(const MutableArray& array, std::int64_t first) const;
  /// An array on the card with the address of each element of `starts`, which is read.
  MutableArray addressesOf(const Array& starts) const;
  /// A packed (batch, n, m), which is how the libraries see the matrices.
  MutableArray columnMajor(const Array& matrices) const;

  /// Whether a batched routine is the one to call.
  bool isOfSmallMatrices(std::int64_t largestSide = largestBatchedSide) const;
  /// How many matrices such a routine is given at once.
  int mostPerCall() const;
  /// How many the last call has. A workspace need not shrink with the batch, so that one is asked for too.
  int lastCount(int step) const { return static_cast<int>((size - 1) % step + 1); }
  /// For the older routines, which count it in elements. Throws UnsupportedError if that count overflowed.
  Workspace workspaceOf(int elements) const;

  /// Calls `solve` for each `step` entries, and waits. Returns those whose `info` is positive, and throws
  /// Error for a negative one.
  std::vector<std::int64_t> inParts(int step, Workspace workspace,
                                    const std::function<void(const Part&)>& solve) const;

  const CudaBackend& backend;
  const Progress progress;
  const Progress quiet;
  const DType type;
  const cudaDataType dataType;
  const std::int64_t size;
  // The older routines count in 32 bits.
  const int rows;
  const int columns;
  const int shorter;
};

/// These two return the entries for which they failed. `u` and `vh` are both given, or neither.
std::vector<std::int64_t> singularValuesOf(const CudaBackend& backend, const Array& input,
                                           const MutableArray& values, const std::optional<MutableArray>& u,
                                           const std::optional<MutableArray>& vh, const Progress& progress);
std::vector<std::int64_t> eigenvaluesOf(const Batch& batch, const Array& input,
                                        const std::vector<MutableArray>& outputs, bool hermitian);

/// `input` as the libraries see it, made whole from its lower triangle.
MutableArray mirrored(const Batch& batch, const Array& input);

}  // namespace td::cuda
