#pragma once

// What the plugin and hdf5_helper say to each other. A question is an open file, a length and a Question. An
// answer is an Outcome, a length, and what was asked for or the message of an error. The helper remembers
// nothing from one question to the next, so any helper can answer any, and an idle one holds no file.

#include <optional>

#include "engine/tensor/box_source.h"
#include "engine/tensor/tensor.h"
#include "plugins/formats/hdf5/common/unpacking.h"

namespace td::hdf5 {

/// All that it takes to read the stored numbers of a dataset, or of one field of its records.
struct Stored {
  std::string path = {};
  std::int64_t element = 0;  ///< Its place among the fields.
  DType type = DType::float64;
  Shape shape = {};
  Shape chunk = {};  ///< Empty unless it is read in whole chunks.
  /// Where it begins if it lies in the file just as it would in memory, and else negative.
  std::int64_t offset = -1;
  std::vector<std::string> otherFiles = {};
};

/// A FileEntry without its data.
struct Listed {
  std::string key = {};
  std::string problem = {};
  std::string remedy = {};
  bool auxiliary = false;
  std::vector<std::string> warnings = {};
  Stored stored = {};
  std::optional<Unpacking> unpacking = {};
  Description description = {};
  std::string savedDescription = {};
};

struct Question {
  /// The answers are a list of Listed, a list of paths, and packed elements.
  enum class Topic { entries, linkedFiles, elements };

  Topic topic = Topic::entries;
  std::string file = {};
  Value::Map options = {};
  std::int64_t memoryLimit = 0;
  Stored stored = {};
  Box box = {};
};

enum class Outcome : std::int64_t { answered, fileError, inputError };

/// These two are there for a Question and for the lists. Bytes that end too early are a FileError.
template <class Message>
std::string encoded(Message message);
template <class Message>
Message decoded(std::string bytes);

}  // namespace td::hdf5
