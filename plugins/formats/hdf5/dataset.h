#pragma once

#include "engine/base/value.h"
#include "engine/tensor/array.h"
#include "plugins/formats/hdf5/library.h"

namespace td::hdf5 {

/// Throws FileError if the values cannot be had: for a filter that is missing, or storage in other files.
/// Call it before anything else, since even the shape of a virtual dataset opens its sources.
void requireReadable(const File& file, hid_t dataset);

/// How to read the numbers of a dataset, or of one field of its records.
struct Element {
  std::string field;
  std::optional<DType> type;  ///< None for what is not a number.
  bool isText = false;
  std::shared_ptr<const Handle> inMemory = {};
};
std::vector<Element> elementsOf(hid_t dataset);

/// The CF conventions' way of storing fractions as whole numbers, and of marking gaps.
struct Unpacking {
  double scale = 1;
  double offset = 0;
  std::vector<double> missing = {};
  DType type = DType::float64;
};

/// An array that stays in the dataset at `path`.
Array datasetArray(std::shared_ptr<const File> file, const std::string& path, hid_t dataset,
                   const Element& element, const std::optional<Unpacking>& unpacking);

}  // namespace td::hdf5
