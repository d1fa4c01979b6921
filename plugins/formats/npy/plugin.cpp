#include "engine/runtime/plugin.h"

#include "engine/io/atomic_write.h"
#include "plugins/formats/npy/npy.h"

namespace td {
namespace {

std::vector<FileEntry> readNpy(const std::filesystem::path& path, const Arguments& /*options*/,
                               const Progress& /*progress*/) {
  const auto file = std::make_shared<InputFile>(path);
  return npyEntries(bytesOf(file), file->size());
}

void writeNpy(const std::filesystem::path& path, const std::string& /*extension*/, const Tensor& tensor,
              const Progress& progress) {
  writeStream(path, [&](std::ostream& stream) {
    stream << npyHeader(tensor.shape(), tensor.array().type());
    writeElements(stream, tensor.array(), tensor.array().type(), progress);
  });
}

}  // namespace
}  // namespace td

TD_PLUGIN(registries) {
  using enum td::Likeness;
  registries.formats.add({
      .name = "NumPy array",
      .extensions = {".npy"},
      .read = td::readNpy,
      .write = td::writeNpy,
      .likeness = [](std::string_view opening) { return opening.starts_with(td::npyMagic) ? certain : none; },
  });
  registries.formats.add({
      .name = "NumPy archive",
      .extensions = {".npz"},
      .read = td::readNpz,
      .write = [](const auto& path, const auto&, const td::Tensor& tensor,
                  const td::Progress& progress) { td::writeNpz(path, {{"data", tensor}}, progress); },
      .writeSeveral = td::writeNpz,
      .likeness =
          [](std::string_view opening) {
            return opening.starts_with("PK\3\4") && opening.find(".npy") != std::string_view::npos ? certain
                                                                                                   : none;
          },
  });
}
