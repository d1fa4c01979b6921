#pragma once

#include "engine/io/input_file.h"
#include "plugins/formats/hdf5/common/protocol.h"

namespace td::hdf5 {

/// A file that is open here, and that the library reads in hdf5_helper. Any thread may ask about it. A helper
/// that crashes or hangs is a FileError.
class RemoteFile {
 public:
  RemoteFile(const std::filesystem::path& path, Value::Map options);

  std::vector<Listed> entries(const Progress& progress) const;
  std::vector<std::string> linkedFiles() const;
  /// `destination` is packed, and of the stored type.
  void read(const Stored& stored, const Box& box, std::byte* destination, const Progress& progress) const;

  const std::shared_ptr<const InputFile> input;

 private:
  /// Elements go to `destination`, and any other answer is returned.
  std::string ask(Question question, const Progress& progress, std::byte* destination = nullptr) const;

  std::string path_;
  Value::Map options_;
};

}  // namespace td::hdf5
