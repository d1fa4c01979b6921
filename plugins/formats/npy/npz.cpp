#include <algorithm>

#include "engine/base/memory.h"
#include "engine/io/zip_reader.h"
#include "engine/io/zip_writer.h"
#include "engine/tensor/host_copy.h"
#include "plugins/formats/npy/npy.h"
#include "plugins/formats/shared/characters.h"
#include "plugins/formats/shared/entries.h"

namespace td {
namespace {

constexpr std::string_view arraySuffix = ".npy";
constexpr std::string_view descriptionSuffix = ".tensordesk";

std::string savedDescription(const ZipMember& member) {
  const Reservation textAndValues(elementCount({member.size, 16}));
  std::string text(member.size, '\0');
  member.read(0, member.size, text.data());
  return text;
}

std::vector<FileEntry> entriesOf(const ZipMember& member, const std::string& key) {
  try {
    std::vector<FileEntry> entries = npyEntries(member.read, member.size);
    for (FileEntry& entry : entries) {
      entry.key = nestedKey(key, entry.key);
      if (!member.compressed) continue;
      entry.load = [array = entry.tensor.array()](const Progress& progress) -> Array {
        return packedCopy({array.storage(), array.type(), Layout::packed({array.size()})}, array.type(),
                          progress);
      };
    }
    return entries;
  } catch (const FileError& error) {
    return {unreadableEntry(key, error.what())};
  }
}

}  // namespace

std::vector<FileEntry> readNpz(const std::filesystem::path& path, const Arguments& options,
                               const Progress& progress) {
  std::vector<ZipMember> members = zipMembers(path);
  for (ZipMember& member : members) member.name = validText(member.name);
  std::map<std::string, const ZipMember*> named;
  for (const ZipMember& member : members) named[member.name] = &member;
  const Value& wanted = lookUp(options, "key");
  const bool onlyOne = !wanted.isNone() && named.contains(wanted.text() + std::string(arraySuffix));

  std::vector<FileEntry> entries;
  for (const ZipMember& member : members) {
    progress.check();
    if (!member.name.ends_with(arraySuffix)) continue;
    const std::string key = member.name.substr(0, member.name.size() - arraySuffix.size());
    if (onlyOne && wanted != key) continue;
    std::vector<FileEntry> found = entriesOf(member, key);
    if (const auto saved = named.find(key + std::string(descriptionSuffix));
        saved != named.end() && found.size() == 1)
      restoreDescription(found[0], savedDescription(*saved->second));
    std::ranges::move(found, std::back_inserter(entries));
  }
  return entries;
}

void writeNpz(const std::filesystem::path& path, const NamedTensors& tensors, const Progress& progress) {
  ZipWriter zip(path);
  for (const auto& [key, tensor] : tensors) {
    zip.add(key + std::string(arraySuffix), tensor.array(), progress);
    if (std::string text = descriptionText(tensor.description()); !text.empty())
      zip.add(key + std::string(descriptionSuffix), std::move(text));
  }
  zip.close();
}

}  // namespace td
