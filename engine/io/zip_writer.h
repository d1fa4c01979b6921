#pragma once

#include <filesystem>
#include <list>

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

struct zip;
struct zip_source;

namespace td {

/// Nothing is read or written before `close`. Throws FileError.
class ZipWriter {
 public:
  explicit ZipWriter(const std::filesystem::path& path);
  ~ZipWriter();
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;

  void add(const std::string& name, std::string text);
  /// As NPY, from the host or a file. It is not compressed, so that it can be read by the block.
  void add(const std::string& name, const Array& array, const Progress& progress);
  void close();

 private:
  class NpyStream;
  void add(const std::string& name, zip_source* source, int method);

  std::list<std::string> texts_;
  std::list<NpyStream> streams_;
  zip* zip_;
};

}  // namespace td
