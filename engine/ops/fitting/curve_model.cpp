#include "engine/ops/fitting/curve_model.h"

#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/ops/fitting/starts.h"
#include "engine/ops/fitting/voigt.h"
#include "engine/tensor/tensor.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

const Value::Map& entriesOf(const std::optional<Value::Map>& given) {
  static const Value::Map none;
  return given ? *given : none;
}

}  // namespace

CurveModel::CurveModel(const CurveSettings& settings, const std::vector<Axis>& axes, const Unit& unit)
    : settings_(settings),
      axes_(axes),
      terms_(withParameter("model", [&] { return curveTermsOf(settings.model); })),
      formula_(withParameter("model", [&] {
        return Formula(terms_ ? formulaOf(*terms_) : settings.model, variableNames(), terms_.has_value());
      })) {
  if (terms_ && variableNames().size() > 1)
    throw InputError(concerning("model"),
                     "shapes lie along one axis; only a formula can have several variables");
  if (!terms_ && !formula_.nodes().back().hasVariable)
    throw InputError(concerning("model"), "{} is no formula in {}, and no sum of {}",
                     briefLiteral(settings.model), alternatives(variableNames()), curveShapeNames());
  if (formula_.parameters().empty()) throw InputError(concerning("model"), "it has no parameter to fit");
  const std::int64_t count = elementCount(Description{.axes = axes}.shape());
  for (const auto& [name, values] : entriesOf(settings.variables)) {
    const std::vector<double> numbers = withParameter("variables", [&list = values] { return list.reals(); });
    if (std::ssize(numbers) != count)
      throw InputError(concerning("variables"), "{} has {} values for {} points", literal(name),
                       numbers.size(), count);
  }
  describeParameters(unit);
  readLimits();
}

/// Those that were given come first, and may take the place of an axis.
std::vector<std::string> CurveModel::variableNames() const {
  std::vector<std::string> names;
  for (const auto& [name, values] : entriesOf(settings_.variables)) names.push_back(name);
  for (const Axis& axis : axes_) names.push_back(axes_.size() == 1 ? "x" : axis.name);
  return names;
}

std::vector<std::vector<double>> CurveModel::places() const {
  std::vector<std::vector<double>> all;
  for (const auto& [name, values] : entriesOf(settings_.variables)) all.push_back(values.reals());
  const Layout layout = Layout::packed(Description{.axes = axes_}.shape());
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    std::vector<double>& own = all.emplace_back(elementCount(layout.shape));
    for (std::int64_t index = 0; index < std::ssize(own); ++index)
      own[index] = axes_[axis].coordinate(index / layout.strides[axis] % layout.shape[axis]);
  }
  return all;
}

void CurveModel::describeParameters(const Unit& unit) {
  std::vector<Unit> given(entriesOf(settings_.variables).size());
  for (const Axis& axis : axes_) given.push_back(axis.unit);
  std::vector<Unit> units = formula_.unitsFor(given, unit);
  parameters_ = Axis::withLabels("parameter", formula_.parameters());
  const std::size_t count = units.size();
  start_.assign(count, terms_ ? std::nan("") : 1);
  bounds_ = {std::vector(count, -HUGE_VAL), std::vector(count, HUGE_VAL)};
  for (std::size_t index = 0; terms_ && index < count; ++index) {
    const std::string& name = formula_.parameters()[index];
    if (name.starts_with("phase")) units[index] = Unit("rad");
    if (name.starts_with("frequency") && axes_[0].unit == Unit("s")) units[index] = Unit("Hz");
    if (name.starts_with("shape")) bounds_.high[index] = VoigtProfile::mostLorentzian;
    for (const char* size : {"fwhm", "shape", "amplitude", "frequency"}) {
      if (name.starts_with(size)) bounds_.low[index] = 0;
    }
  }
  parameters_.units = std::make_shared<std::vector<Unit>>(std::move(units));
}

std::size_t CurveModel::indexOf(const std::string& name) const {
  const std::vector<std::string>& names = formula_.parameters();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError("the model has no parameter {}; it has {}", literal(name), alternatives(names, " and "));
  return found - names.begin();
}

void CurveModel::readLimits() {
  said_.resize(start_.size());
  const auto numberFor = [&](std::size_t index, const Value& value) {
    said_[index] = true;
    const double number = numberIn(value, parameters_.units->at(index), Zero::cancels);
    if (std::isnan(number)) throw InputError("{} cannot be NaN", formula_.parameters()[index]);
    return number;
  };
  withParameter("bounds", [&] {
    for (const auto& [name, given] : entriesOf(settings_.bounds)) {
      const std::size_t index = indexOf(name);
      const Value::List& ends = given.is<Value::Slice>() ? given.slice().bounds : given.list();
      if (given.is<Value::List>() && ends.size() != 2)
        throw InputError("give (low, high) for {}, with None for no bound", name);
      const double most = bounds_.high[index];
      if (!ends[0].isNone()) bounds_.low[index] = std::min(numberFor(index, ends[0]), most);
      if (!ends[1].isNone()) bounds_.high[index] = std::min(numberFor(index, ends[1]), most);
      if (bounds_.low[index] > bounds_.high[index])
        throw InputError("those of {} are the wrong way round", name);
      start_[index] = std::clamp(start_[index], bounds_.low[index], bounds_.high[index]);
    }
  });
  withParameter("start", [&] {
    for (const auto& [name, given] : entriesOf(settings_.start)) {
      const std::size_t index = indexOf(name);
      double& value = start_[index] = numberFor(index, given);
      if (terms_ && name.starts_with("shape") && value <= 1)
        value = std::min(value, VoigtProfile::mostLorentzian);
      if (std::isinf(value) || value < bounds_.low[index] || value > bounds_.high[index])
        throw InputError("{} = {:g} is outside its bounds, {:g} to {:g}", name, value, bounds_.low[index],
                         bounds_.high[index]);
    }
  });
  withParameter("fixed", [&] {
    for (const std::string& name : settings_.fixed.value_or(std::vector<std::string>())) {
      const std::size_t index = indexOf(name);
      if (!entriesOf(settings_.start).contains(name)) throw InputError("give the value of {} in start", name);
      bounds_.low[index] = bounds_.high[index] = start_[index];
    }
  });
}

std::optional<CurveModel::Solution> CurveModel::solve(const Points& points, bool hasSigma,
                                                      CurveFitter& fitter) const {
  auto freedom = std::ssize(points.values);
  for (std::size_t index = 0; index < start_.size(); ++index)
    freedom -= bounds_.low[index] < bounds_.high[index] ? 1 : 0;
  if (freedom < 0 || points.values.empty()) return std::nullopt;
  std::vector<double> parameters = terms_ ? startFor(*terms_, start_, bounds_, points, fitter) : start_;
  const CurveFitter::Outcome outcome = fitter.improve(parameters, points, bounds_, settings_.mostIterations);
  std::optional<std::vector<double>> errors =
      outcome.converged ? standardErrors(outcome.triangle, bounds_) : std::nullopt;
  if (!errors) return std::nullopt;
  const double chiSquared =
      freedom > 0 ? outcome.sumOfSquares() / static_cast<double>(freedom) : std::nan("");
  for (double& error : *errors) error *= hasSigma && settings_.absoluteSigma ? 1 : std::sqrt(chiSquared);
  if (terms_) tidyTerms(*terms_, said_, parameters, *errors);
  return Solution{std::move(parameters), std::move(*errors), chiSquared};
}

}  // namespace td
