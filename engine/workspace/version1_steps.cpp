// The defaults of version 1 that depended on the data.
#include "engine/io/file_format.h"
#include "engine/workspace/file_step.h"
#include "engine/workspace/version1.h"

namespace td::version1 {

Step read(Step step, const Progress& progress) {
  step.fromVersion1 = false;
  return readAgain(std::move(step), progress);
}

Step migrated(Step step, const std::vector<Description>& /*inputs*/) {
  step.fromVersion1 = false;
  return step;
}

Steps migrations(const Steps& /*steps*/,
                 const std::function<std::vector<Description>(StepId)>& /*computed*/) {
  return {};
}

void migrateViews(Document& /*document*/) {}

}  // namespace td::version1
