// An operation: the Teager–Kaiser energy, x[n]² − x[n − lag] · x[n + lag].
#include <stdexcept>

#include "example.h"

using namespace tensordesk;

namespace {

std::vector<Tensor> teager(const std::vector<Tensor>& inputs, const Arguments& arguments,
                           const Progress& progress) {
  const auto lag = std::get<std::int64_t>(arguments.at("lag"));
  const auto along = std::get<std::int64_t>(arguments.at("axis"));
  const std::vector<Axis> axes = inputs[0].axes();
  const std::int64_t length = axes[along].size;
  if (lag < 1 || lag > (length - 1) / 2)
    throw std::invalid_argument("lag: give from 1 to under half of the axis's length");
  std::int64_t stride = 1;
  for (auto axis = axes.begin() + along + 1; axis != axes.end(); ++axis) stride *= axis->size;

  const std::vector<double> values = inputs[0].values<double>();
  std::vector<double> energy(values.size(), std::nan(""));  // The ends have no neighbours.
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    const std::int64_t position = index / stride % length;
    if (position >= lag && position < length - lag)
      energy[index] =
          values[index] * values[index] - values[index - lag * stride] * values[index + lag * stride];
    if (index % 100'000 == 0)
      progress.report(static_cast<double>(index) / static_cast<double>(values.size()));
  }
  // Tensordesk's own arithmetic knows how to square a unit.
  const Tensor one(std::vector{1.0}, {}, inputs[0].unit());
  return {Tensor(energy, axes, tensordesk::apply("multiply", {one, one})[0].unit())};
}

}  // namespace

Operation teagerOperation() {
  return {.name = "teager",
          .title = "Teager energy",
          .menu = "Signal",
          .description = "The Teager–Kaiser energy, which marks sudden changes of amplitude or frequency.",
          .parameters = {{"lag", "Lag", "The distance to the neighbours, in samples.", 1},
                         {"axis", "Axis", "By default time, or the only long one."}},
          .run = teager};
}
