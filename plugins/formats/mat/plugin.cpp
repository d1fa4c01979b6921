#include "engine/runtime/plugin.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <sstream>

#include "engine/base/memory.h"
#include "engine/io/packed_source.h"
#include "plugins/formats/mat/helper_process.h"
#include "plugins/formats/mat/protocol.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td::mat {
namespace {

namespace fs = std::filesystem;

constexpr const char* objectProblem =
    "it is a MATLAB object, which matio cannot read; in MATLAB, save its numbers as a plain array, from "
    "double(x), table2array(x) or struct(x)";

/// One line of the helper's list.
struct Leaf {
  explicit Leaf(const std::string& line) {
    std::istringstream fields(validText(line));
    for (std::string* field : {&variable, &number, &code, &detail, &key}) std::getline(fields, *field, '\t');
  }

  std::string variable;
  std::string number;
  std::string code;
  std::string detail;
  std::string key;
};

FileEntry arrayEntry(const fs::path& path, fs::file_time_type written, const Leaf& leaf) {
  const auto packing = packingOfCode(leaf.code);
  if (!packing) failAsDamaged();
  Shape stored;
  std::istringstream extents(leaf.detail);
  for (std::string extent; extents >> extent;)
    stored.insert(stored.begin(), integerFrom(extent).value_or(-1));
  FileEntry entry =
      entryLoadedWhole(stored, packing->type, [=, type = packing->type](const Progress& progress) -> Array {
        const MutableArray array = allocateOnHost(stored, type);
        if (array.size() == 0) return array;
        HelperProcess helper(path, {"read", leaf.variable, leaf.number}, progress);
        const auto requireUnchanged = [&] {
          if (std::error_code error; fs::last_write_time(path, error) != written)
            throw FileError("{} has changed since it was opened; open it again", path.filename().string());
        };
        requireUnchanged();
        helper.awaitReady();
        helper.receive(array.data(), byteCount(stored, type));
        requireUnchanged();
        if (type == DType::boolean) normaliseBooleans(array.data(), array.size());
        return array;
      });
  const Array array = withAxesReversed(entry.tensor.array());
  Description description = Tensor(array).description();
  if (array.rank() == 2 && array.size() > 1 && std::min(array.extent(0), array.extent(1)) == 1)
    description.attributes["vector"] = array.extent(1) == 1 ? "column" : "row";
  entry.tensor = Tensor(array, description);
  return entry;
}

std::string answerTo(const fs::path& path, const std::vector<std::string>& command,
                     const Progress& progress) {
  HelperProcess helper(path, command, progress);
  helper.awaitReady();
  return helper.receiveRest();
}

/// Puts the arrays that another format finds inside objects in the place of those objects.
std::vector<FileEntry> withObjectsOpened(std::vector<FileEntry> entries, const fs::path& path,
                                         const Value& key, const Progress& progress) {
  const auto isObject = [](const FileEntry& entry) { return entry.problem == objectProblem; };
  const auto isAskedFor = [&](const FileEntry& entry) {
    return entry.problem.empty() && (key == entry.key || key == "/" + entry.key);
  };
  const FileFormat* format = formats().find("MATLAB objects");
  if (!format || std::ranges::none_of(entries, isObject) || std::ranges::any_of(entries, isAskedFor))
    return entries;

  std::vector<FileEntry> insides;
  std::string problem = objectProblem;
  try {
    insides = format->read(path, {{"key", key}}, progress);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    problem = error.what();
  }
  std::vector<FileEntry> opened;
  for (FileEntry& entry : entries) {
    const auto liesWithin = [&](const FileEntry& inside) {
      return (inside.key + "/").starts_with(entry.key + "/");
    };
    if (!isObject(entry)) {
      opened.push_back(std::move(entry));
    } else if (std::ranges::any_of(insides, liesWithin)) {
      std::ranges::copy_if(insides, std::back_inserter(opened), liesWithin);
    } else {
      opened.push_back(unreadableEntry(entry.key, problem));
    }
  }
  return opened;
}

std::vector<FileEntry> read(const fs::path& given, const Arguments& options, const Progress& progress) {
  const fs::path path = fs::absolute(given);
  const InputFile file(path);
  if (file.read(0, std::min<std::int64_t>(file.size(), 2)) == "# ")
    throw FileError("it is in Octave's text format; save it with save -v7");
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(path, error);

  std::istringstream lines(answerTo(path, {"list"}, progress));
  std::vector<FileEntry> entries;
  std::string line;
  while (std::getline(lines, line) && line != finished && !lines.eof()) {
    const Leaf leaf(line);
    if (leaf.code == textCode) {
      if (leaf.key == descriptionName && !entries.empty() && entries.back().key == arrayName)
        restoreDescription(entries.back(),
                           validText(answerTo(path, {"read", leaf.variable, leaf.number}, progress)));
      entries.push_back(textEntry(leaf.key));
    } else if (leaf.code == objectCode) {
      entries.push_back(unreadableEntry(leaf.key, objectProblem));
    } else if (leaf.code == problemCode) {
      entries.push_back(unreadableEntry(leaf.key, leaf.detail));
    } else {
      entries.push_back(entryOrProblem(leaf.key, [&] { return arrayEntry(path, written, leaf); }));
    }
  }
  if (line != finished) {
    if (entries.empty()) failAsDamaged();
    entries.push_back(unreadableEntry("", "the file is damaged after " + entries.back().key));
    return entries;  // What has stopped matio is not handed to a reader in this process.
  }
  return withObjectsOpened(std::move(entries), path, lookUp(options, "key"), progress);
}

/// MAT versions and programs disagree on how other characters are stored.
std::string asciiLiteral(const std::string& literal) {
  const auto text = icu::UnicodeString::fromUTF8(literal);
  std::string ascii;
  for (std::int32_t index = 0; index < text.length(); index = text.moveIndex32(index, 1)) {
    const UChar32 code = text.char32At(index);
    ascii += code < 0x80 ? std::string(1, static_cast<char>(code)) : fmt::format("\\U{:08x}", code);
  }
  return ascii;
}

void write(const fs::path& path, const std::string& /*extension*/, const Tensor& tensor,
           const Progress& progress) {
  DType type = tensor.array().type();
  if (type == DType::float16) {
    type = DType::float32;
    progress.warn(Code::approximated, "MATLAB has no float16, so it is saved as float32");
  }
  const Reservation inHelper(byteCount(tensor.shape(), type));
  Shape extents = tensor.shape();
  while (extents.size() < 2) extents.push_back(1);
  const std::string description =
      asciiLiteral(descriptionText(tensor.description(), extents != tensor.shape()));
  std::vector<std::string> command{"write", fmt::format("{}{}", kindOf(type), sizeOf(type)),
                                   std::to_string(description.size())};
  for (const std::int64_t extent : extents) command.push_back(std::to_string(extent));

  HelperProcess helper(path, command, progress);
  forEachBlock(withAxesReversed(tensor.array()), type, progress,
               [&](const Array& block) { helper.send(block.data(), byteCount(block.shape(), type)); });
  helper.send(description.data(), std::ssize(description));
  helper.awaitReady();
}

}  // namespace
}  // namespace td::mat

TD_PLUGIN(registries) {
  registries.formats.add({
      .name = "MATLAB",
      .extensions = {".mat"},
      .read = td::mat::read,
      .write = td::mat::write,
      .likeness =
          [](std::string_view opening) {
            return opening.starts_with("MATLAB ") && opening.find(" MAT-file") == 10 ? td::Likeness::certain
                                                                                     : td::Likeness::none;
          },
  });
}
