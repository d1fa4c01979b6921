// What users note on data, and what follows them: the spans and boxes of `attrs["annotations"]`, and limits.
#pragma once

#include <functional>

#include "engine/tensor/tensor.h"

namespace td {

struct Annotation {
  std::string label;
  double start;
  double stop;
  std::optional<std::pair<double, double>> band;  ///< From low to high, for a box.
  Value entry;                                    ///< As the attribute has it.
};

/// The axis that they lie along: time, or else the default one. −1 for a scalar.
int annotatedAxis(const Description& data);
/// Those that say where they are.
std::vector<Annotation> annotationsOf(const Description& data);
/// The entries, with their starts and stops moved.
Value::List movedAnnotations(const Description& data, const std::function<double(double)>& move);
/// The same for samples that go to position `offset` onwards of another axis.
Value::List movedAnnotations(const Description& data, const Axis& to, std::int64_t offset = 0);
/// Unless `output` has annotations of its own, it gets those of the inputs that still lie on its axis.
void followAnnotations(Description& output, const std::vector<Description>& inputs);

/// What values are held to, as `attrs["limits"]`.
struct ValueLimits {
  std::optional<double> low;
  std::optional<double> high;

  /// None are left once the unit has changed.
  static ValueLimits of(const Description& data);
  Value entryFor(const Unit& unit) const;
};

}  // namespace td
