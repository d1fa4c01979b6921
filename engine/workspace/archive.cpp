#include "engine/workspace/archive.h"

#include <zip.h>

#include "engine/base/json_text.h"
#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "engine/io/input_file.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/version1.h"

namespace td {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifestName = "workspace.json";

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

Zip openZip(const fs::path& path, int flags) {
  int code = 0;
  Zip zip(zip_open(path.c_str(), flags, &code), zip_discard);
  if (zip) return zip;
  if (code == ZIP_ER_NOZIP) throw FileError("this is not a workspace, or it is cut off");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw FileError("{}", message);
}

/// Arrays pass through files here, since that is what the NPY plugin reads and writes.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent) {
    std::string pattern = parent / ".tensordesk-XXXXXX";
    if (!mkdtemp(pattern.data()))
      throw FileError("cannot write in {}: {}", parent.string(), std::generic_category().message(errno));
    path_ = pattern;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  fs::path nextFile() { return path_ / fmt::format("{}.npy", ++count_); }

 private:
  fs::path path_;
  int count_ = 0;
};

void addMember(zip_t* zip, const std::string& name, zip_source_t* source, int method) {
  const zip_int64_t index = source ? zip_file_add(zip, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(zip, index, method, 0) != 0)
    throw FileError("cannot write: {}", zip_strerror(zip));
}

void closeZip(Zip& zip, Progress progress) {
  const auto cancelled = [](zip_t*, void* state) {
    try {
      static_cast<Progress*>(state)->check();
      return 0;
    } catch (const Cancelled&) {
      return 1;
    }
  };
  zip_register_cancel_callback_with_state(zip.get(), cancelled, nullptr, &progress);
  if (zip_close(zip.get()) != 0) {
    progress.check();
    throw FileError("cannot write: {}", zip_strerror(zip.get()));
  }
  std::ignore = zip.release();  // Closing has freed it.
}

zip_stat_t statusOf(zip_t* zip, const std::string& name) {
  zip_stat_t status;
  if (zip_stat(zip, name.c_str(), 0, &status) != 0) throw FileError("it has no {}", name);
  return status;
}

/// Never hands over more than the size that the archive states, which is what the limits were checked on.
void readMember(zip_t* zip, const zip_stat_t& member, const Progress& progress,
                const std::function<void(std::string_view)>& take) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip, member.index, 0),
                                                               zip_fclose);
  if (!file) throw FileError("{}: {}", member.name, zip_strerror(zip));
  std::string block(1 << 20, '\0');
  for (std::uint64_t done = 0;;) {
    progress.check();
    const zip_int64_t count = zip_fread(file.get(), block.data(), block.size());
    if (count < 0) throw FileError("{} is damaged: {}", member.name, zip_file_strerror(file.get()));
    if (count == 0) return;
    done += count;
    if (done > member.size) throw FileError("{} is damaged: it is longer than it says", member.name);
    take({block.data(), static_cast<std::size_t>(count)});
  }
}

Array extractArray(zip_t* zip, const std::string& name, const Description& expected,
                   const Progress& progress) {
  constexpr std::uint64_t largestHeader = 1 << 16;
  const zip_stat_t member = statusOf(zip, name);
  const std::int64_t bytes = byteCount(expected.shape(), expected.type);
  if (member.size > bytes + largestHeader) throw FileError("{} is larger than its shape allows", name);
  if (member.comp_method != ZIP_CM_STORE) requireWithinMemoryLimit(static_cast<double>(bytes));
  std::error_code ignored;  // Without such a folder, making one in it fails and says so.
  ScratchFolder scratch(fs::temp_directory_path(ignored));
  const fs::path file = scratch.nextFile();
  writeStream(file, [&](std::ostream& stream) {
    readMember(zip, member, progress, [&](std::string_view block) { stream << block; });
  });
  // A large array stays in the file, which lasts for as long as it is open.
  return openFile(file, {{"format", formatForSaving(file).name}}, progress.quiet()).array();
}

Value readManifest(zip_t* zip, const Progress& progress) {
  constexpr double bytesPerCharacter = 64;  // In memory at worst, as JSON and as values.
  const zip_stat_t member = statusOf(zip, manifestName);
  requireWithinMemoryLimit(bytesPerCharacter * static_cast<double>(member.size));
  std::string text;
  readMember(zip, member, progress, [&](std::string_view block) { text += block; });
  return parseJson(text);
}

/// Puts into an archive the arrays that it must hold, and those whose only copy may be the workspace's.
class ArrayStore {
 public:
  ArrayStore(zip_t* zip, const fs::path& folder, bool embed, const Progress& progress)
      : zip_(zip), scratch_(folder), embed_(embed), progress_(progress) {}

  StoredArray store(StepId id, const Step& step, const Tensor& data) {
    const Array& array = data.array();
    if (!step.isFile() || step.embedded) return {add(array, scratch_.nextFile()), true};
    const bool away = step.isAway();
    if (!embed_ && !away) return {};
    // A long recording that has only been moved must not be copied at every save.
    constexpr std::int64_t largestSpare = 1 << 30;
    const bool large = byteCount(array.shape(), array.type()) > largestSpare;
    if (away && array.isInFile() && ((large && !embed_) || !isReadable(array))) {
      progress_.warn(fmt::format("the file of {} is away, so only the link to it is saved", step.name));
      return {};
    }
    const fs::path file = scratch_.nextFile();
    const std::string member = add(array, file);
    if (embed_) {
      const Array own = array.isInFile() ? openFile(file, {}, progress_.quiet()).array() : array;
      newlyEmbedded.emplace(id, Tensor(own, data.description()));
    }
    return {member, embed_ || large};
  }

  std::map<StepId, Tensor> newlyEmbedded;

 private:
  /// Asked apart from the copying, since a full disk is no reason to leave the only copy out.
  bool isReadable(const Array& array) const {
    try {
      onHost(blocksOf(array).back(), progress_.quiet());
      return true;
    } catch (const FileError&) {
      return false;
    }
  }

  std::string add(const Array& array, const fs::path& file) {
    const Tensor readable(array.isInFile() ? array : onHost(array, progress_.quiet()));
    formatForSaving(file).write(file, ".npy", readable, progress_.quiet());
    std::string member = "arrays" / file.filename();
    addMember(zip_, member, zip_source_file(zip_, file.c_str(), 0, -1), ZIP_CM_STORE);
    return member;
  }

  zip_t* zip_;
  ScratchFolder scratch_;
  bool embed_;
  const Progress& progress_;
};

}  // namespace

Written writeWorkspace(const fs::path& path, const SavedWorkspace& workspace, bool embed,
                       const Progress& progress, const std::function<void()>& approve) {
  Written written;
  const auto write = [&](const fs::path& temporary) {
    Zip zip = openZip(temporary, ZIP_CREATE | ZIP_TRUNCATE);
    ArrayStore arrays(zip.get(), temporary.parent_path(), embed, progress);
    const fs::path folder = fs::absolute(path).lexically_normal().parent_path();
    const std::string manifest =
        jsonText(manifestOf(workspace, folder, std::bind_front(&ArrayStore::store, &arrays)));
    addMember(zip.get(), manifestName, zip_source_buffer(zip.get(), manifest.data(), manifest.size(), 0),
              ZIP_CM_DEFLATE);
    closeZip(zip, progress);
    written = {Fingerprint::of(temporary).digest, std::move(arrays.newlyEmbedded)};
  };
  writeAtomically(path, write, approve);
  return written;
}

SavedWorkspace readWorkspace(const fs::path& path, const Progress& progress, const Value::Map& inputs) {
  SavedWorkspace read = withContext(path.string(), [&] {
    const InputFile readable(path);
    const Zip zip = openZip(path, ZIP_RDONLY);
    const ManifestSources sources{.folder = fs::absolute(path).parent_path(),
                                  .array =
                                      [&](const std::string& member, const Description& expected) {
                                        return extractArray(zip.get(), member, expected, progress);
                                      },
                                  .file = [&](const Step& step) { return readAgain(step, progress.quiet()); },
                                  .replaced = inputs};
    try {
      return workspaceFrom(readManifest(zip.get(), progress), sources);
    } catch (const InputError& error) {
      throw FileError("the workspace cannot be read: {}", error.what());
    }
  });
  // Outside that context, since a fault in one of these is no fault of the workspace.
  Steps& steps = read.document.steps;
  for (const auto& input : inputs) {
    const auto entry =
        std::ranges::find(steps, input.first, [](const auto& each) { return each.second->name; });
    if (entry == steps.end() || entry->second->operation) {
      std::vector<std::string> names;
      for (const auto& [id, step] : steps) {
        if (!step->operation) names.push_back(step->name);
      }
      throw InputError("the workspace has no input {}{}", literal(input.first),
                       names.empty() ? "" : "; choose " + alternatives(names));
    }
    Step step = *entry->second;
    step.give({{"path", input.second}});
    entry->second = std::make_shared<const Step>(readAgain(std::move(step), progress.quiet()));
  }
  if (read.version == 1) version1::migrateViews(read.document);
  for (const auto& [id, step] : version1::migrations(steps)) steps[id] = step;
  return read;
}

}  // namespace td
