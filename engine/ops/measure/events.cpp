// Events: finding them, cutting around them and labelling them.
#include <algorithm>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/ops/measure/measuring.h"
#include "engine/tensor/annotations.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

struct FindEvents : Recipe {
  std::optional<double> threshold;
  std::int64_t gap = 0;
  AxisSetting axis;
  std::optional<double> rate;

  struct Event {
    Span samples;
    double peak;
  };

  void declare(Declaration& d) override {
    d.about("find_events", "Find events", "Measure/Events", "events",
            "Each stretch above a threshold: its first sample, the one after its last, and its highest "
            "value. Lines with fewer events than "
            "others end in NaN. Complex samples count as their magnitudes.");
    d.alsoCalled({"trigger", "threshold", "bursts", "spikes"});
    d.parameter(threshold, "threshold", "Threshold",
                "By default half way from each line's mean to its highest value.")
        .in(Quantity::value);
    d.parameter(gap, "gap", "Bridge dips of", "A dip of up to so many samples does not end an event.")
        .atLeast(0)
        .in(Quantity::samples);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.outputs({"start", "stop", "peak"});
    d.report({"start", "stop", "peak"});
    d.marksInput("event");
    d.hostOnly();
  }

  Plan plan(const Request& request) override {
    const Signals signals(request.inputs, axis, rate);
    if (signals.sampled[0].direction() == 0) throw InputError("the axis is not in order");
    if (threshold && request.inputs[0].axisOfUnits() >= 0)
      throw InputError("the columns differ in unit, so no one threshold fits; choose one, or convert them");
    const Description peaks =
        signals.describe(request, {.name = "event", .size = unknownExtent}, DType::float64);
    Description times = describeFigure(signals, signals.sampled[0].unit, Kind::factor());
    times.axes.insert(times.axes.begin() + signals.position, peaks.axes[signals.position]);
    return {{times, times, peaks}, [=, this](const Call& call) { return run(call, signals); }};
  }

  std::vector<Array> run(const Call& call, const Signals& signals) const {
    constexpr std::size_t mostEvents = 10'000'000;
    const Array lines = signals.lines(call);
    std::vector<double> levels(lineCount(lines), threshold.value_or(0));
    if (!threshold)
      std::ranges::transform(
          momentsOf(lines, call.progress.part(0, 0.5)), levels.begin(),
          [](const Moments& each) { return std::midpoint(static_cast<double>(each.mean), each.most); });
    std::vector<std::vector<Event>> found(levels.size());
    forEachStretch(lines, call.progress.part(threshold ? 0 : 0.5, 1),
                   [&](std::int64_t line, std::int64_t first, std::span<const double> samples) {
                     std::vector<Event>& events = found[line];
                     for (std::int64_t index = first; const double sample : samples) {
                       if (sample > levels[line]) {
                         if (events.empty() || index - events.back().samples.end > gap)
                           events.push_back({{index, index}, sample});
                         events.back() = {{events.back().samples.first, index + 1},
                                          std::max(events.back().peak, sample)};
                       }
                       ++index;
                     }
                     if (events.size() > mostEvents)
                       throw InputError("there are over {} events; raise the threshold or the gap",
                                        mostEvents);
                   });
    const Axis& time = signals.sampled[0];
    const auto timeOf = [&](std::int64_t index) {
      return time.coordinate(time.uneven ? std::min(index, time.size - 1) : index);
    };
    std::int64_t most = 0;
    for (const std::vector<Event>& events : found) most = std::max(most, std::ssize(events));
    std::vector<Array> columns;
    for (const int output : {0, 1, 2}) {
      const MutableArray column = Algebra(call).filled(signals.batchShape({most}), DType::float64, noNumber);
      for (std::int64_t line = 0; line < std::ssize(found); ++line) {
        std::ranges::transform(found[line], column.data<double>() + line * most, [&](const Event& event) {
          return output == 2 ? event.peak : timeOf(output == 0 ? event.samples.first : event.samples.end);
        });
      }
      columns.push_back(signals.arranged(column));
    }
    return columns;
  }
};

struct Epochs : Recipe {
  std::optional<std::int64_t> before;
  std::optional<std::int64_t> after;
  AxisSetting axis;
  std::optional<double> rate;

  void declare(Declaration& d) override {
    d.about("epochs", "Cut around events", "Measure/Events", "epochs",
            "The cuts around the starts of events, or around given times, along a new first axis. Time "
            "counts from each event. "
            "One whose cut would leave the record is left out.");
    d.alsoCalled({"triggered average", "segments", "evoked"});
    d.inputs({{"x"}, {"events", Input::Constant::axis}});
    d.parameter(before, "before", "Before",
                "How much comes before each event. By default a quarter of what comes after.")
        .atLeast(0)
        .in(Quantity::samples);
    d.parameter(after, "after", "After", "How much there is from it on. By default a fiftieth of the record.")
        .atLeast(1)
        .in(Quantity::samples);
    declareAxis(d, axis);
    declareRate(d, rate);
    d.streams();
  }

  Plan plan(const Request& request) override {
    const Signals signals({request.inputs[0]}, axis, rate);
    const Axis& time = signals.sampled[0];
    const Description& events = request.inputs[1];
    if (std::ranges::count_if(events.axes, [](const Axis& each) { return each.size != 1; }) > 1)
      throw InputError("the events are of several channels; choose one");
    const bool areListed = !request.constant(1).isNone();
    const Unit& unit = areListed ? events.axes[0].unit : events.unit;
    if (!areListed && std::ranges::any_of(events.axes, &Axis::isTime))
      throw InputError("the events must be times, and these are a signal; find_events gives its times");
    requireOrder(events.type);
    const Rescaling toAxis = unit.empty() ? Rescaling() : rescaling(unit, time.unit);
    const std::int64_t later = after.emplace(after.value_or(std::max<std::int64_t>(time.size / 50, 1)));
    const std::int64_t earlier = before.emplace(before.value_or(later / 4));
    if (later > time.size - earlier)
      throw InputError("a cut is longer than the {} samples of the input", time.size);
    Description output = signals.describe(request,
                                          {.name = time.name,
                                           .size = earlier + later,
                                           .unit = time.unit,
                                           .spacing = time.samplingInterval(),
                                           .first = -earlier},
                                          request.inputs[0].type);
    output.axes.insert(output.axes.begin(), {.name = output.unusedAxisName("event"), .size = unknownExtent});
    if (request.inputs[0].attributes.contains("annotations"))
      output.attributes["annotations"] = Value::List();
    return {output, [=](const Call& call) -> Array {
              const Array lines = signals.lines(call);
              std::vector<double> times =
                  areListed ? call.inputs[1].axes[0].coordinates()
                            : valuesOf(call.backend.download(Algebra(call).load(call.arrays[1]), {}));
              std::erase_if(times, [](double each) { return std::isnan(each); });
              std::vector<Array> cuts;
              Value::List kept;
              for (const double each : times) {
                const std::int64_t place = time.nearest(toAxis(each));
                const bool isInside =
                    std::abs(time.coordinate(place) - toAxis(each)) <= std::abs(time.samplingInterval());
                if (!isInside || place < earlier || place + later > time.size) continue;
                cuts.push_back(
                    signals.arranged(lines.sliced(-1, place - earlier, earlier + later)).withNewAxis(0));
                kept.emplace_back(time.coordinate(place));
              }
              if (cuts.empty())
                throw InputError("{}", times.empty() ? "there are no events"
                                                     : "no event has its whole cut within the record");
              if (cuts.size() < times.size())
                call.progress.warn(
                    Code::leftOut,
                    fmt::format("the cuts of {} of the {} events would leave the record, and are left out",
                                times.size() - cuts.size(), times.size()));
              call.findings["events"] = kept;
              if (call.backend.isHost()) return joinedArray(std::move(cuts), 0, lines.type());
              const MutableArray all =
                  call.backend.allocate(withExtent(cuts[0].shape(), 0, std::ssize(cuts)), lines.type());
              for (std::int64_t index = 0; const Array& cut : cuts)
                call.backend.copy(cut, all.sliced(0, index++, 1), call.progress.quiet());
              return all;
            }};
  }
};

struct Annotate : Recipe {
  Value::List entries;

  void declare(Declaration& d) override {
    d.about("annotate", "Label", "", "labelled",
            "The same data with more labels along time. They follow it through slices, filters and "
            "spectrograms, show on its plots, and are saved with it.");
    d.parameter(entries, "annotations", "Labels",
                "Each a dictionary of label, start and stop, and for a box low and high in hertz.");
    d.returnsViews();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    const int axis = annotatedAxis(output);
    if (!entries.empty() && (axis < 0 || !output.axes[axis].isCalibrated()))
      throw InputError("labels need an axis with coordinates; calibrate it");
    Value::List all = movedAnnotations(output, std::identity());
    for (const Value& entry : entries)
      all.push_back(withParameter("annotations", [&] { return checked(entry.map(), output.axes[axis]); }));
    if (!all.empty()) output.attributes["annotations"] = all;
    return {output, [](const Call& call) { return call.arrays; }};
  }

  static Value checked(Value::Map fields, const Axis& axis) {
    const auto has = [&](const char* name) { return !lookUp(fields, name).isNone(); };
    if (!lookUp(fields, "label").is<std::string>() || !has("start") || has("low") != has("high"))
      throw InputError("each needs a label and a start, and low only with high; not {}",
                       briefLiteral(fields));
    fields["stop"] = axis.coordinateFrom(fields[has("stop") ? "stop" : "start"]);
    fields["start"] = axis.coordinateFrom(fields["start"]);
    for (const char* name : {"low", "high"}) {
      if (has(name)) fields[name] = numberIn(fields[name], Unit("Hz"));
    }
    for (const auto& [lower, upper] : {std::pair("start", "stop"), {"low", "high"}}) {
      if (has(lower) && !std::islessequal(fields[lower].real(), fields[upper].real()))
        throw InputError("{} cannot lie beyond {}", lower, upper);
    }
    return fields;
  }
};

const Family eventWork(98, [](OperationRegistry& registry) {
  registry.add(operationOf<FindEvents>());
  registry.add(operationOf<Epochs>());
  registry.add(operationOf<Annotate>());
});

}  // namespace
}  // namespace td
