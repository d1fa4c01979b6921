#pragma once

#include "engine/device/backend.h"

namespace td {

/// The primitives are defined in files of their own.
class CpuBackend : public Backend {
 public:
  explicit CpuBackend(std::string name = hostDevice) : Backend(std::move(name)) {}
  bool supports(DType) const override { return true; }
  const FusedKernels* fused() const override;

 protected:
  MutableArray runAllocate(const Shape& shape, DType type) const override;
  void runCopy(const Array& from, const MutableArray& to, const Progress& progress) const override;
  void runMap(Unary function, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
              const Progress& progress) const override;
  void runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                 const MutableArray& output, const Progress& progress) const override;
  void runReduce(Reduction function, const Array& input, const MutableArray& output,
                 const Progress& progress) const override;
  void runFft(const FftRequest& request, const Array& input, const MutableArray& output,
              const Progress& progress) const override;
  void runGemm(const Array& left, const Array& right, const MutableArray& output, const Progress& progress,
               bool exact) const override;
  std::optional<std::int64_t> runFactorize(Factorization kind, const Array& input,
                                           const std::vector<MutableArray>& outputs,
                                           const Progress& progress) const override;
  void runSolveTriangular(const Array& matrices, bool lower, bool unitDiagonal, const MutableArray& values,
                          const Progress& progress) const override;
  void runTake(const Array& input, const Array& indices, const MutableArray& output,
               const Progress& progress) const override;
  void runSvd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
              const Progress& progress) const override;
};

/// The host's processor, on FFTW, OpenBLAS and LAPACKE.
void registerCpuDevice();

}  // namespace td
