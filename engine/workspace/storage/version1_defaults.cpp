// The defaults of version 1 that are others today, for some inputs or for all.
#include <algorithm>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/operation/fourier_axes.h"
#include "engine/tensor/default_axis.h"
#include "engine/workspace/storage/version1.h"

namespace td::version1 {
namespace {

/// The only axis longer than 1, else the only one of time, else of frequency, else the last.
int formerAxis(const Description& input, bool frequencyFirst) {
  using Test = bool (*)(const Axis&);
  std::array<Test, 3> tests{[](const Axis& axis) { return axis.size > 1; },
                            [](const Axis& axis) { return axis.isTime(); },
                            [](const Axis& axis) { return axis.isFrequency(); }};
  if (frequencyFirst) std::swap(tests[1], tests[2]);
  for (const Test test : tests) {
    if (std::ranges::count_if(input.axes, test) == 1)
      return static_cast<int>(std::ranges::find_if(input.axes, test) - input.axes.begin());
  }
  return input.rank() - 1;
}

/// Whether `work` gives true without an error.
bool holds(const std::function<bool()>& work) {
  try {
    return work();
  } catch (const Error&) {
    return false;
  }
}

AxisList lastAxes(const Description& input, std::int64_t count) {
  AxisList axes(std::min<std::int64_t>(count, input.rank()));
  std::iota(axes.begin(), axes.end(), input.rank() - std::ssize(axes));
  return axes;
}

class Migration {
 public:
  Migration(Step& step, const std::vector<Description>& inputs)
      : step_(step), inputs_(inputs), input_(inputs.at(0)) {}

  void run() {
    if (step_.operation->isExternal) return keepAxesOfPlugin();
    if (is("fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn")) keepTransform();
    if (is("fftshift ifftshift")) keepShift();
    if (is("welch spectrum csd coherence transfer_function spectrogram stft butterworth hilbert envelope "
           "detrend taper unwrap resample interp convolve correlate find_peaks slice calibrate coords"))
      keepSignalAxis();

    const bool complex = std::ranges::any_of(inputs_, isComplex, &Description::type);
    if (is("welch csd coherence transfer_function spectrogram"))
      keepIf(complex, "detrend", "constant", "removes the carrier of complex samples");
    if (is("butterworth"))
      keepIf(complex, "mirror", true, "counts the edges from the carrier, and passes the mirror band too");
    if (is("resample"))
      keepIf(true, "extend", false, "rings at the ends of a signal with an offset or a drift");
    if (is("interp")) keepIf(reachesOutside(), "outside", "hold", "invents values beyond the ends");
    if (is("cumsum") && given("axis").isNone())
      keepIf(input_.rank() != 1 && !isBare(input_), "flatten", true, "runs through all axes as one");
    if (is("coherence")) keepSingleSegment();
    if (is("add subtract multiply divide power maximum minimum where equal not_equal less less_equal greater "
           "greater_equal"))
      keepOrderOfAxes();
  }

 private:
  bool is(std::string_view names) const { return isAmong(step_.operation->name, names); }
  const Value& given(const std::string& parameter) const { return lookUp(step_.arguments, parameter); }

  /// Leaves what the user gave. Where the old default does not `matter`, today's takes its place.
  void keepIf(bool matters, const std::string& parameter, const Value& former, std::string_view fault) {
    if (step_.inherited.erase(parameter) > 0) step_.arguments.erase(parameter);
    if (matters && given(parameter).isNone()) keep(step_, parameter, former, fault);
  }

  /// For what no argument can keep.
  void note(std::string_view change) {
    step_.cautions[""] =
        fmt::format("unlike in an earlier version, {}. Any edit of it ends this warning", change);
  }

  /// Named axes came in the order in which the operands first had them.
  void keepOrderOfAxes() {
    std::vector<std::string> former;
    for (const Description& input : inputs_) {
      for (const Axis& axis : input.axes) {
        if (axis.name.empty()) return;
        if (std::ranges::count(former, axis.name) == 0) former.push_back(axis.name);
      }
    }
    const Value order = Value::listOf(former);
    const bool differs =
        fits({{"order", order}}) && !std::ranges::equal(inferred({}).axes, former, {}, &Axis::name);
    keepIf(differs, "order", order, "depends on which operand comes first");
  }

  Description inferred(const Arguments& changes) const {
    return infer(*step_.operation, inputs_, overlaid(step_.arguments, changes), hostDevice).outputs.at(0);
  }

  Value referencesTo(const AxisList& axes) const {
    Value::List references;
    for (const int axis : axes) references.push_back(input_.axisReference(axis));
    return references;
  }

  static constexpr std::string_view wrongAxis = "may not be the signal's axis";
  static constexpr std::string_view wrongAxes = "may take in channels, or other axes than were meant";

  void keepAxesOfPlugin() {
    if (!step_.operation->definition.empty() || input_.rank() < 2) return;
    const auto longest =
        static_cast<int>(std::ranges::max_element(input_.axes, {}, &Axis::size) - input_.axes.begin());
    const bool same = holds([&] { return defaultAxis(input_) == longest; });
    for (const Parameter& parameter : step_.operation->parameters) {
      if (parameter.type == ParameterType::axis)
        keepIf(!same, parameter.name, input_.axisReference(longest), wrongAxis);
    }
  }

  /// Each signal that has several axes chose its own, and now one argument must find them all.
  void keepSignalAxis() {
    const bool peaks = is("find_peaks");
    std::vector<Description> signals(inputs_.begin(), is("interp") ? inputs_.begin() + 1 : inputs_.end());
    std::erase_if(signals, [](const Description& each) { return each.rank() < 2; });
    const auto isFormer = [&](const std::function<int(const Description&)>& choose) {
      return std::ranges::all_of(signals, [&](const Description& each) {
        return holds([&] { return choose(each) == formerAxis(each, peaks); });
      });
    };
    if (isFormer([&](const auto& each) { return defaultAxis(each, peaks ? Role::frequency : Role::time); }))
      return;
    const int axis = formerAxis(signals[0], peaks);
    for (const Value& reference :
         {signals[0].axisReference(axis), Value(axis), Value(axis - signals[0].rank())}) {
      if (holds([&] { return input_.axisIndex(reference) >= 0; }) &&
          isFormer([&](const auto& each) { return each.axisIndex(reference); }))
        return keepIf(true, "axis", reference, wrongAxis);
    }
    if (given("axis").isNone()) note("its two signals are taken along the same axis; give axis");
  }

  void keepShift() {
    const bool differs = input_.rank() > 1 && std::ranges::none_of(input_.axes, &Axis::isFrequency) &&
                         std::ranges::count(input_.axes, Role::channel, roleOf) > 0;
    keepIf(differs, "axes", referencesTo(lastAxes(input_, input_.rank())), wrongAxes);
  }

  AxisList transformedAxes(bool alone, bool inverse) const {
    if (alone)
      return {given("axis").isNone() ? formerAxis(input_, inverse) : input_.axisIndex(given("axis"))};
    if (!given("axes").isNone()) return input_.axisIndices(given("axes"));
    if (step_.operation->name.ends_with('2')) return lastAxes(input_, 2);
    return lastAxes(input_, given("s").isNone() ? input_.rank() : std::ssize(given("s").list()));
  }

  void keepTransform() {
    const bool inverse = step_.operation->name.starts_with('i');
    const bool alone = step_.operation->name.ends_with("fft");
    AxisList axes;
    if (input_.rank() == 0 || !holds([&] { return !(axes = transformedAxes(alone, inverse)).empty(); }))
      return;

    // A transform marks the axes that it took, so its result tells whether it takes the same today.
    const std::string parameter = alone ? "axis" : "axes";
    const Value former = alone ? input_.axisReference(axes[0]) : referencesTo(axes);
    const bool same = input_.rank() == 1 || holds([&] {
                        return std::ranges::equal(inferred({}).axes, inferred({{parameter, former}}).axes, {},
                                                  &Axis::toMap, &Axis::toMap);
                      });
    keepIf(!same, parameter, former, alone ? wrongAxis : wrongAxes);

    bool scaled = false;
    bool moved = false;
    for (const int index : axes) {
      const Axis& axis = input_.axes[index];
      scaled |= axis.madeByInverse != inverse && axis.norm != Norm::backward;
      moved |= axis.madeByInverse != inverse && axis.centered;
      moved |= inverse && !holds([&] { return !placementOf(axis, index); });
    }
    if (is("fft ifft fft2 ifft2 fftn ifftn")) {
      keepIf(moved || !fits({{"centered", {}}}), "centered", false,
             "takes the bins as they come, whatever centring, shift or cut they have had");
    } else if (inverse && !fits({})) {
      Value::List lengths;
      for (const int index : axes) lengths.emplace_back(input_.axes[index].size);
      lengths.back() = 2 * (lengths.back().integer() - 1);
      keepIf(true, alone ? "n" : "s", alone ? lengths[0] : lengths,
             "takes a two-sided spectrum for one side");
    }
    keepIf(scaled, "norm", "backward", "does not undo the norm of the transform before it");
  }

  bool fits(const Arguments& changes) const {
    return holds([&] { return inferred(changes).rank() >= 0; });
  }

  int chosenAxis() const {
    return given("axis").isNone() ? formerAxis(input_, false) : input_.axisIndex(given("axis"));
  }

  bool reachesOutside() const {
    return !holds([&] {
      const int index = chosenAxis();
      const Axis& from = input_.axes.at(index);
      const Axis to = inferred({}).axes.at(index);
      if (to.size == 0) return true;
      const double scale = from.unit.empty() ? 1 : sizeOfUnit(to.unit) / sizeOfUnit(from.unit);
      const auto [lowest, highest] = extentOf(from);
      const auto [first, last] = extentOf(to);
      const double slack = 1e-9 * (highest - lowest);
      return first * scale >= lowest - slack && last * scale <= highest + slack;
    });
  }

  static std::pair<double, double> extentOf(const Axis& axis) {
    if (axis.direction() != 0) return std::minmax({axis.coordinate(0), axis.coordinate(axis.size - 1)});
    const auto [lowest, highest] = std::ranges::minmax(axis.coordinates());
    return {lowest, highest};
  }

  void keepSingleSegment() {
    std::int64_t length = 0;
    const bool onlySo = !fits({}) && holds([&] {
      length = input_.axes[input_.axisIndex(chosenAxis())].size;
      return fits({{"nperseg", length}});
    });
    keepIf(onlySo, "nperseg", length, "gives 1 whatever the signals are");
  }

  Step& step_;
  const std::vector<Description>& inputs_;
  const Description& input_;
};

}  // namespace

void keep(Step& step, const std::string& parameter, const Value& former, std::string_view fault) {
  if (lookUp(step.arguments, parameter).isNone()) step.inherited.insert(parameter);
  step.arguments[parameter] = former;
  step.cautions[parameter] = fmt::format(
      "it keeps {0}={1}, an earlier version's default, which {2}; set {0} yourself, or to None (auto) for "
      "today's "
      "default",
      parameter, briefLiteral(former), fault);
}

Step migrated(Step step, const std::vector<Description>& inputs) {
  // A step whose plugin is missing must wait for it, to learn which of its parameters are axes.
  if (!step.fromVersion1 || step.operation != operations().find(step.operation->name)) return step;
  step.fromVersion1 = false;
  if (!inputs.empty()) Migration(step, inputs).run();
  return step;
}

}  // namespace td::version1
