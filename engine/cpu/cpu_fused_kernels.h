#pragma once

#include "engine/device/fused_kernels.h"

namespace td {

/// Its functions are defined in files of their own.
class CpuFusedKernels final : public FusedKernels {
 public:
  void norms(const Array& input, const MutableArray& output, const Progress& progress) const override;
  bool isFinite(const Array& input, const Progress& progress) const override;
  bool isSurelyHermitian(const Array& matrices, double tolerance, const Progress& progress) const override;
  void transformSegments(const Array& segments, const SegmentRecipe& recipe, const MutableArray& output,
                         const Progress& progress) const override;
  bool solve(const Array& matrices, const Array& sides, const Array& probe, const MutableArray& solutions,
             const MutableArray& conditions, const Progress& progress) const override;
  bool leadingRows(const Array& matrices, const Array& starts, const MutableArray& rows,
                   const Progress& progress) const override;
};

}  // namespace td
