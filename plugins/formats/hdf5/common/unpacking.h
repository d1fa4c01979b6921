#pragma once

#include <limits>

#include "engine/tensor/array.h"

namespace td::hdf5 {

/// How stored numbers stand for values, and for gaps among them.
struct Unpacking {
  /// A value is `(stored + shift) · scale + offset`.
  double shift = 0;
  double scale = 1;
  double offset = 0;
  /// These are stored numbers.
  std::vector<double> missing = {};
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool isMissing(double stored) const;
};

inline DType unpackedType(DType stored) {
  return stored == DType::float32 ? stored : DType::float64;
}

/// The values of `stored`, a whole array of real numbers that is still in its file. They stay there too.
Array unpacked(const Array& stored, const Unpacking& unpacking);

}  // namespace td::hdf5
