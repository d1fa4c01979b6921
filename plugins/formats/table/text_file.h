#pragma once

#include "engine/base/memory.h"
#include "engine/io/file_format.h"
#include "plugins/formats/table/lines.h"

namespace td::table {

inline constexpr std::int64_t largestText = 1'000'000'000;  // ICU counts in 32 bits.

/// The lines that `skiprows` and `max_rows` choose, decoded by `encoding`. No more is read than they need.
class TextFile {
 public:
  TextFile(const std::filesystem::path& path, const Arguments& options, const Progress& progress);

  const std::vector<Line>& lines() const { return lines_; }

 private:
  std::unique_ptr<Buffer> text_;
  std::vector<Line> lines_;
};

/// East Asian keyboards type full-width digits and brackets, U+FF01 to U+FF5E. Returns the new length.
std::size_t narrowFullWidthForms(char* bytes, std::size_t size);

/// The number of the last line that `skiprows` and `max_rows` choose.
std::int64_t lastLineWanted(const Arguments& options);

}  // namespace td::table
