#include "engine/jobs/foreground.h"

#include "engine/base/registry.h"

namespace td {
namespace {

struct Running {
  std::mutex mutex;
  std::vector<ForegroundWork*> all;
};

}  // namespace

ForegroundWork::ForegroundWork() {
  const std::scoped_lock lock(immortal<Running>().mutex);
  immortal<Running>().all.push_back(this);
}

ForegroundWork::~ForegroundWork() {
  const std::scoped_lock lock(immortal<Running>().mutex);
  std::erase(immortal<Running>().all, this);
}

void ForegroundWork::stop(std::thread::id thread) {
  const std::scoped_lock lock(immortal<Running>().mutex);
  for (ForegroundWork* work : immortal<Running>().all) {
    if (work->thread_ == thread) work->monitor_.requestStop();
  }
}

}  // namespace td
