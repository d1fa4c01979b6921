#include <cmath>

#include "engine/ops/measure/measuring.h"
#include "engine/tensor/annotations.h"

namespace td {
namespace {

struct WaveformStatistics : Recipe {
  AxisSetting axis;

  void declare(Declaration& d) override {
    d.about("measure", "Statistics", "Measure", "statistics",
            "The statistics of each waveform, without its NaN. The crest factor is the peak magnitude over "
            "the RMS, and the kurtosis "
            "of Gaussian noise is 3. Complex samples count as their magnitudes.");
    d.alsoCalled({"peak to peak", "crest factor", "skewness", "kurtosis", "PAPR"});
    declareAxis(d, axis);
    d.outputs({"mean", "rms", "std", "min", "max", "peak_to_peak", "crest_factor", "skewness", "kurtosis"});
    d.plotNothing();
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis);
    const Description value = describeFigure(request, signals, 1);
    Description spread = value;
    markAsDifference(spread);
    if (value.isLevel()) spread = describeFigure(signals, Unit("dB"), {.form = Kind::Form::level});
    const Description number = describeFigure(signals, {}, Kind::factor());
    return {{value, value, spread, value, value, spread, describeFigure(signals, {}, Kind::ratio(1)), number,
             number},
            [=](const Call& call) {
              const std::vector<Moments> moments = momentsOf(signals.lines(call), call.progress);
              warnOfLeftOut(call, signals, moments);
              std::vector<std::vector<double>> figures(call.outputs.size());
              for (const auto& [count, mean, second, third, fourth, least, most] : moments) {
                const long double deviation = std::sqrt(second / count);
                const long double rms = std::hypot(mean, deviation);
                const std::initializer_list<long double> all{count > 0 ? mean : noNumber,
                                                             rms,
                                                             deviation,
                                                             least,
                                                             most,
                                                             most - least,
                                                             std::max(-least, most) / rms,
                                                             third / second / deviation,
                                                             count * fourth / second / second};
                for (std::size_t index = 0; const long double figure : all)
                  figures[index++].push_back(static_cast<double>(figure));
              }
              return figuresOf(call, figures);
            }};
  }
};

struct LimitCheck : Recipe {
  std::optional<double> low;
  std::optional<double> high;

  void declare(Declaration& d) override {
    d.about("check", "Keep as a result", "Measure", "result",
            "The values as a row of the report's results and a column of a batch's summary, and whether each "
            "is within its limits. NaN is not.");
    d.alsoCalled({"limits", "pass or fail", "tolerance", "alarm"});
    d.parameter(low, "min", "At least", "By default there is no lower limit.").in(Quantity::value);
    d.parameter(high, "max", "At most", "By default there is no upper limit.").in(Quantity::value);
    d.outputs({"figure", "passed"});
    d.report({});
    d.plotNothing();
    d.judges();
  }

  Plan plan(const Request& request) override {
    Description value = request.inputs[0];
    requireOrder(value.type);
    value.type = fractionalType(value.type);
    if (low && high && *low > *high)
      throw InputError(concerning("min"), "{:g} is above the max of {:g}", *low, *high);
    if ((low || high) && value.axisOfUnits() >= 0)
      throw InputError("the columns differ in unit, so no one limit fits; choose one, or convert them");
    value.attributes.erase("limits");
    if (low || high) value.attributes["limits"] = ValueLimits{low, high}.entryFor(value.unit);
    Description passed{.type = DType::boolean, .axes = value.axes};
    for (Axis& axis : passed.axes) axis.units = nullptr;
    return {{value, passed}, [this](const Call& call) {
              const Algebra algebra(call);
              const Array values = call.backend.load(call.arrays[0], call.outputs[0].type, algebra.quiet);
              const auto bound = [&](double limit) { return algebra.filled({}, values.type(), limit); };
              return std::vector<Array>{
                  values,
                  algebra.map(Binary::minimum,
                              algebra.map(Binary::lessEqual, bound(low.value_or(-HUGE_VAL)), values),
                              algebra.map(Binary::lessEqual, values, bound(high.value_or(HUGE_VAL))))};
            }};
  }
};

const Family statistics(92,
                        [](OperationRegistry& registry) { registry.add(operationOf<WaveformStatistics>()); });
const Family checks(99, [](OperationRegistry& registry) { registry.add(operationOf<LimitCheck>()); });

}  // namespace
}  // namespace td
