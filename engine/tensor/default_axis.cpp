#include "engine/tensor/default_axis.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {

Role roleOf(const Axis& axis) {
  if (axis.labels && !axis.isCalibrated()) return Role::channel;
  if (axis.isTime()) return Role::time;
  if (axis.isFrequency()) return Role::frequency;
  if (axis.name.empty()) return axis.unit.empty() ? Role::none : Role::measured;
  const std::string name = lowerCase(axis.name);
  constexpr std::array<std::string_view, 6> spatial{"x", "y", "z", "kx", "ky", "kz"};
  constexpr std::array<std::string_view, 5> sideBySide{"channel", "channels", "column", "columns", "coil"};
  if (name == "row") return Role::row;
  if (std::ranges::count(spatial, name) > 0) return Role::space;
  if (!axis.unit.empty()) return Role::measured;
  // A wide table without a header is a matrix, such as an image.
  if (name == "column" && !axis.labels && axis.size > mostChannels) return Role::none;
  return axis.labels || std::ranges::count(sideBySide, name) > 0 || name.ends_with("component")
             ? Role::channel
             : Role::none;
}

bool isBare(const Description& data) {
  return std::ranges::all_of(data.axes,
                             [](const Axis& axis) { return axis.name.empty() && !axis.isMarked(); });
}

Value::Map pictureOptions(const Description& data) {
  const auto has = [&](const char* name) { return std::ranges::count(data.axes, name, &Axis::name) > 0; };
  return has("x") && has("y") ? Value::Map{{"kind", "image"}, {"x", "x"}, {"y", "y"}} : Value::Map();
}

int likelySamples(const Description& data) {
  auto found = std::ranges::find(data.axes, "sample", &Axis::name);
  if (found == data.axes.end())
    found = std::ranges::find_if(data.axes, [](const Axis& axis) { return axis.labels != nullptr; });
  return found == data.axes.end() ? 0 : static_cast<int>(found - data.axes.begin());
}

AxisChoice chooseAxis(const Description& data, AxisList candidates, Role preferred) {
  if (candidates.size() == 1) return {candidates[0]};
  const auto size = [&](int axis) { return data.axes[axis].size; };
  const auto role = [&](int axis) { return roleOf(data.axes[axis]); };
  const auto narrow = [&](auto test) {
    const bool any = std::ranges::any_of(candidates, test);
    if (any) std::erase_if(candidates, std::not_fn(test));
    return any;
  };
  const bool onlyChannels = !narrow([&](int axis) { return role(axis) != Role::channel; });
  narrow([&](int axis) { return size(axis) != 1; });
  for (const Role wanted : {preferred, Role::time, Role::frequency})
    narrow([&](int axis) { return role(axis) == wanted; });
  // A few rows may each hold a signal.
  const bool anyLong = std::ranges::any_of(candidates, [&](int axis) { return size(axis) > mostChannels; });
  narrow([&](int axis) { return role(axis) == Role::row && (size(axis) > mostChannels || !anyLong); });
  narrow([&](int axis) { return role(axis) == Role::measured && size(axis) > mostChannels; });
  if (!onlyChannels) narrow([&](int axis) { return size(axis) > mostChannels; });

  const int last = candidates.back();
  candidates.pop_back();
  if (candidates.empty()) return {last};
  constexpr std::int64_t mostColumns = 64;
  const int longest = std::ranges::max(candidates, {}, size);
  const bool doubtful = onlyChannels || (size(last) <= mostColumns && size(longest) > size(last));
  return {last, doubtful ? longest : -1};
}

int defaultAxis(const Description& data, Role preferred, std::string_view remedy) {
  if (data.axes.empty()) throw InputError("the input is a scalar, which has no axis");
  if (data.rank() == 1) return 0;
  AxisList all(data.axes.size());
  std::iota(all.begin(), all.end(), 0);
  const auto [axis, rival] = chooseAxis(data, std::move(all), preferred);
  if (rival < 0) return axis;
  throw InputError(settledBy("axis"),
                   "either axis {}, of length {}, or axis {}, of length {}, could be meant; {}",
                   literal(data.axisReference(rival)), data.axes[rival].size,
                   literal(data.axisReference(axis)), data.axes[axis].size, remedy);
}

}  // namespace td
