#pragma once

#include "plugins/formats/hdf5/common/protocol.h"
#include "plugins/formats/hdf5/helper/attributes.h"
#include "plugins/formats/hdf5/helper/file.h"

namespace td::hdf5 {

/// How to read the numbers of a dataset, or of one field of its records.
struct Element {
  std::string field;
  std::optional<DType> type;  ///< None for what is not a number.
  bool isText = false;
  std::shared_ptr<const Handle> inMemory = {};
};

/// One whose values can be had.
class Dataset {
 public:
  /// Throws FileError for a filter or a source that is missing, or for storage in other files that is not
  /// allowed.
  Dataset(const File& file, std::string path);

  /// Of an element that is a number.
  Stored stored(std::size_t element) const;
  /// The same numbers, to be read in this process while the dataset lives.
  Array array(const Stored& stored) const;

  const File& file;
  const std::string path;
  const Handle handle;
  const Attributes attributes;
  const std::vector<Element> elements;

 private:
  Stored stored_;
};

/// `destination` is packed.
void readElements(const File& file, const Stored& stored, const Box& box, std::byte* destination);

}  // namespace td::hdf5
