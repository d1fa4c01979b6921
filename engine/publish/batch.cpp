#include "engine/publish/batch.h"

#include "engine/io/atomic_write.h"
#include "engine/workspace/storage/archive.h"

namespace td {

std::vector<std::string> prepareBatch(const Workspace& workspace, const std::filesystem::path& folder,
                                      const Progress& progress) {
  const std::filesystem::path output = std::filesystem::absolute(folder);
  createFolder(output);
  const Document document = workspace.document();
  // Hidden, so that they cannot take the place of a file of the user's.
  const std::filesystem::path copy = output / ".batch.tdesk";
  const std::filesystem::path script = output / ".batch.py";
  workspace.requireNoInput(copy);
  workspace.requireNoInput(script);
  writeWorkspace(copy, {document}, false, progress);
  std::vector<std::string> arguments{"batch", copy, "--output", output, "--json"};
  if (const std::string definitions = definitionsFor(document); !definitions.empty()) {
    writeTextAtomically(script, definitions);
    arguments.insert(arguments.end(), {"--script", script});
  }
  return arguments;
}

}  // namespace td
