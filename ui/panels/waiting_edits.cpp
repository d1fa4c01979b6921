#include "ui/panels/waiting_edits.h"

#include <algorithm>

namespace td {

WaitingEdits applyTogether(WaitingEdits waiting, const std::string& name, const Value& value,
                           const std::function<void(const Arguments&)>& apply) {
  waiting.erase(name);
  const Arguments all = overlaid(withWaiting({}, waiting), {{name, value}});
  // One that can never fit must not hold up the rest.
  std::vector<Arguments> attempts{all};
  for (const auto& [other, entry] : waiting) attempts.emplace_back(all).erase(other);
  if (waiting.size() > 1) attempts.push_back({{name, value}});

  std::optional<Error> reason;
  for (const Arguments& attempt : attempts) {
    const std::optional<Error> refusal = refusalOf([&] { apply(attempt); });
    if (!refusal) {
      std::erase_if(waiting, [&](const auto& entry) { return attempt.contains(entry.first); });
      return waiting;
    }
    if (refusal->code() == Code::cancelled) throw Cancelled();
    if (!reason || (waiting.contains(reason->parameter()) && refusal->parameter() == name)) reason = refusal;
  }
  for (auto& [other, entry] : waiting) {
    if (entry.reason && entry.reason->parameter() != other) entry.reason.reset();
  }
  waiting[name] = {value, reason};
  return waiting;
}

Arguments withWaiting(Arguments values, const WaitingEdits& waiting) {
  for (const auto& [name, entry] : waiting) values[name] = entry.value;
  return values;
}

}  // namespace td
