#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

#include "engine/base/parameter.h"
#include "engine/base/progress.h"
#include "engine/base/registry.h"
#include "engine/tensor/tensor.h"

namespace td {

struct FileEntry {
  std::string key;  ///< Empty in a format that holds one array.
  Tensor tensor;
  Arguments guessed = {};  ///< What the reader chose for options that were left open.
  /// Given only when this array is the one that is opened.
  Warnings warnings = {};
  /// Why it cannot be read, and what to do instead. `tensor` is then empty, and fileContents leaves it out.
  std::string problem = {};
  std::string remedy = {};  ///< The option that would settle that, if one would.
  /// It only serves another array, as coordinates or a thumbnail do, so it is never opened without its key.
  bool auxiliary = false;
  /// Set where the Source cannot go back cheaply: gives all its elements in memory, in their stored order.
  std::function<Array(const Progress&)> load = {};
};

/// Smaller arrays are loaded at once, so that they hold no file open and survive its being overwritten.
inline constexpr std::int64_t smallestLazyBytes = 16 << 20;

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// How much the first bytes of a file look like a format.
enum class Likeness { none, possible, certain };

/// How a file is added to, if it can be read meanwhile. Its reader heeds `InputFile::isGrowing`.
enum class Growth { none, byLines, bySamples };

/// A kind of file, as a plugin declares it. Its errors need not name the file; callers do.
struct FileFormat {
  std::string name;
  std::vector<std::string> extensions;  ///< In lower case, with the dot. They may hold `[0-9]`.
  Parameters options = {};

  /// Every array in the file, left in the file as a Source wherever the format allows.
  /// If the options hold a `key` that the file has, the other arrays may be left out.
  std::function<std::vector<FileEntry>(const std::filesystem::path&, const Arguments&, const Progress&)>
      read = {};
  /// Writes a tensor that is on the host or in a file. Empty if the format is only read.
  std::function<void(const std::filesystem::path&, const std::string& extension, const Tensor&,
                     const Progress&)>
      write = {};
  /// Writes several, each under its key. Empty if a file holds only one.
  std::function<void(const std::filesystem::path&, const NamedTensors&, const Progress&)> writeSeveral = {};
  /// Starts a file for rows like those of the description, which has none. The file is whole after each
  /// Append.
  using Append = std::function<void(const Array& rows)>;
  std::function<Append(const std::filesystem::path&, const Description&)> record = {};
  Growth growth = Growth::none;
  /// The other files that reading this one reads, if the format has such.
  std::function<std::vector<std::filesystem::path>(const std::filesystem::path&)> companions = {};
  /// Further files that it reads with these options. Finding them takes long, so they are not watched for
  /// changes.
  std::function<std::vector<std::filesystem::path>(const std::filesystem::path&, const Arguments&)> linked =
      {};
  /// Settles the format of a file whose extension does not.
  std::function<Likeness(std::string_view opening)> likeness = {};
  /// Saving writes one file for each of the extensions.
  bool writesEveryExtension = false;
  /// Its extensions say little, so any format that is certain of a file takes it.
  bool yields = false;
  /// A Python function, which may also be given a folder.
  bool isPython = false;
  /// A user's plugin or function, which comes before the formats of Tensordesk.
  bool isUsersOwn = false;
  /// The Python that a script needs in order to have this format.
  std::string definition = {};
};

using FormatRegistry = Registry<FileFormat>;
FormatRegistry& formats();

/// The one that `format` names among `arguments`; or by extension, in any letter case; or else by the first
/// bytes. Throws FileError, listing the known ones.
const FileFormat& formatFor(const std::filesystem::path& path, const Arguments& arguments = {});
/// The same choice, among some of the formats.
const FileFormat& formatAmong(const std::vector<const FileFormat*>& all, const std::filesystem::path& path);
/// By extension. Throws UnsupportedError if such files can only be read.
const FileFormat& formatForSaving(const std::filesystem::path& path);
/// Whether it is a folder that some format reads as one file.
bool isDataFolder(const std::filesystem::path& path);

/// The arrays that can be read, the main one first. Those that cannot are warnings, or the error if that is
/// all.
std::vector<FileEntry> fileContents(const std::filesystem::path& path, const Arguments& options = {},
                                    const Progress& progress = {});

/// What openFile takes for a file of this format: `key`, `fs`, `axes`, `unit`, `format`, and its own options.
Parameters openParameters(const FileFormat& format);

/// `description` with the `axes`, `fs` and `unit` among `arguments`.
Description labelled(Description description, const Arguments& arguments);

/// One array. A large one stays in its file. `asRead` is given its description before it was `labelled`.
Tensor openFile(const std::filesystem::path& path, const Arguments& arguments = {},
                const Progress& progress = {}, Description* asRead = nullptr);

/// `path`, and then the other files that saveFile writes with it.
std::vector<std::filesystem::path> pathsSavedWith(const std::filesystem::path& path);

/// Atomic.
void saveFile(const std::filesystem::path& path, const Tensor& tensor, const Progress& progress = {});
void saveFile(const std::filesystem::path& path, NamedTensors tensors, const Progress& progress = {});

/// See FileFormat::record. It replaces any file that is there.
FileFormat::Append recordFile(const std::filesystem::path& path, const Description& data);

/// Views of a million elements at most that cover `array` in row-major order.
std::vector<Array> blocksOf(const Array& array);

/// For writers: hands over `array` in row-major order, as packed blocks of `type` in host memory.
void forEachBlock(const Array& array, DType type, const Progress& progress,
                  const std::function<void(const Array&)>& visit);
/// The same blocks, as their bytes.
void writeElements(std::ostream& stream, const Array& array, DType type, const Progress& progress);

}  // namespace td
