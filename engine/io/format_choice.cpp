// Which format a file has.
#include <fnmatch.h>

#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/io/file_format.h"
#include "engine/io/input_file.h"

namespace td {
namespace {

namespace fs = std::filesystem;

using FormatList = std::vector<const FileFormat*>;

/// Those that have its extension, in the order of their arrival.
FormatList claimantsOf(const fs::path& path, FormatList claimants = formats().all()) {
  const std::string name = lowerCase((path.has_filename() ? path : path.parent_path()).filename().string());
  std::erase_if(claimants, [&](const FileFormat* format) {
    return std::ranges::none_of(format->extensions, [&](const std::string& extension) {
      return fnmatch(("*" + extension).c_str(), name.c_str(), 0) == 0;
    });
  });
  return claimants;
}

[[noreturn]] void failAsUnknown(const fs::path& path) {
  std::vector<std::string> known;
  for (const FileFormat* format : formats().all()) {
    if (!format->extensions.empty())
      known.push_back(fmt::format("{} ({})", format->name, join(format->extensions, " ")));
  }
  throw FileError("no format has the extension {}; known are {}",
                  literal(lowerCase(path.extension().string())), join(known, ", "));
}

const FileFormat& formatNamed(const std::string& name) {
  if (const FileFormat* format = formats().find(name)) return *format;
  std::vector<std::string> known;
  for (const FileFormat* format : formats().all()) known.push_back(literal(format->name));
  throw FileError("there is no format {}; define it with @td.format, install its plugin, or choose from {}",
                  literal(name), join(known, ", "));
}

/// Nothing, for what is no file.
std::string openingOf(const fs::path& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return {};
  const InputFile file(path);
  std::string opening(4096, '\0');
  opening.resize(file.readSome(0, std::ssize(opening), opening.data()));
  return opening;
}

/// The first of `candidates` that the file looks so much like.
const FileFormat* firstLike(const FormatList& candidates, const std::string& opening, Likeness wanted) {
  const auto found = std::ranges::find_if(candidates, [&](const FileFormat* format) {
    return !opening.empty() && format->likeness && format->likeness(opening) == wanted;
  });
  return found == candidates.end() ? nullptr : *found;
}

}  // namespace

FormatRegistry& formats() {
  return immortal<FormatRegistry>();
}

const FileFormat& formatFor(const fs::path& path, const Arguments& arguments) {
  if (const Value& name = lookUp(arguments, "format"); !name.isNone())
    return formatNamed(withParameter("format", [&] { return name.text(); }));
  return formatAmong(formats().all(), path);
}

const FileFormat& formatAmong(const FormatList& all, const fs::path& path) {
  const FormatList claimants = claimantsOf(path, all);
  if (claimants.size() == 1 && !claimants[0]->yields && !claimants[0]->isUsersOwn) return *claimants[0];
  const std::string opening = openingOf(path);
  for (auto latest = claimants.rbegin(); latest != claimants.rend(); ++latest) {
    const FileFormat& format = **latest;
    if (format.isUsersOwn && (!format.likeness || format.likeness(opening) != Likeness::none)) return format;
  }
  const FileFormat* found = firstLike(claimants, opening, Likeness::certain);
  if (!found) found = firstLike(all, opening, Likeness::certain);
  if (!found) found = firstLike(claimants.empty() ? all : claimants, opening, Likeness::possible);
  if (!found && claimants.empty()) failAsUnknown(path);
  if (found) return *found;
  const auto writer =
      std::ranges::find_if(claimants, [](const FileFormat* each) { return bool(each->write); });
  return writer == claimants.end() ? *claimants[0] : **writer;
}

const FileFormat& formatForSaving(const fs::path& path) {
  const FormatList claimants = claimantsOf(path);
  if (claimants.empty()) failAsUnknown(path);
  for (const FileFormat* format : claimants) {
    if (format->write) return *format;
  }
  throw UnsupportedError("{} files can only be read", claimants[0]->name);
}

bool isDataFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error) && std::ranges::any_of(claimantsOf(path), &FileFormat::isPython);
}

}  // namespace td
