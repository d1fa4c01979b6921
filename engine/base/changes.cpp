#include "engine/base/changes.h"

#include <list>

#include "engine/base/registry.h"

namespace td {
namespace {

struct Listeners {
  std::mutex mutex;
  std::list<std::function<void()>> all;
};

}  // namespace

void announceChange() {
  auto& listeners = immortal<Listeners>();
  const std::scoped_lock lock(listeners.mutex);
  for (const auto& listener : listeners.all) listener();
}

std::shared_ptr<void> listenForChanges(std::function<void()> listener) {
  auto& listeners = immortal<Listeners>();
  const std::scoped_lock lock(listeners.mutex);
  const auto entry = listeners.all.insert(listeners.all.end(), std::move(listener));
  return {nullptr, [&listeners, entry](void*) {
            const std::scoped_lock later(listeners.mutex);
            listeners.all.erase(entry);
          }};
}

}  // namespace td
