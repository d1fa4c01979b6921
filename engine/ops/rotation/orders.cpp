// Signals against the angle of a shaft, and their orders.
#include <algorithm>
#include <bit>
#include <numbers>

#include "engine/base/parallel.h"
#include "engine/ops/common/padding.h"
#include "engine/ops/rotation/shaft.h"
#include "engine/ops/signal/window.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

constexpr const char* machineMenu = "Measure/Rotating machines";

struct AlongAngle : Recipe {
  std::optional<double> highestOrder;
  AxisSetting axis;
  std::optional<double> rate;

  // Known once the speed has been read.
  std::shared_ptr<const Shaft> shaft;
  std::int64_t perTurn = 0;

  void declareShaft(Declaration& d) {
    d.inputs({{"x"}, {"speed", Input::Constant::number, {}, "1500 rpm"}});
    declareAxis(d, axis);
    declareRate(d, rate);
    d.hostOnly();
  }

  void declareHighestOrder(Declaration& d, const char* description) {
    d.parameter(highestOrder, "max_order", "Highest order", description).positive();
  }

  Signals signalsOf(const Request& request) {
    Signals signals({request.inputs[0]}, axis, rate);
    Shaft::check(request, signals);
    if (highestOrder > 1e6) throw InputError(concerning("max_order"), "must be at most a million");
    return signals;
  }

  /// Returns the highest order: the one that was given, or else all that the rate holds at the top speed, up
  /// to `usual`.
  double follow(const Call& call, const Signals& signals, double usual = HUGE_VAL) {
    shaft = std::make_shared<const Shaft>(call, signals);
    const double order = highestOrder.value_or(std::min(passedShare / shaft->topSpeed(), usual));
    perTurn = static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(std::max(std::ceil(order / passedShare - 1e-6), 8.0))));
    return order;
  }

  Array resampled(const Call& call, const Signals& signals, DType type) const {
    return linesByAngle(Algebra(call), signals.lines(call), type, shaft, perTurn);
  }
};

struct ByAngle : AlongAngle {
  bool averages;

  explicit ByAngle(bool average) : averages(average) {}

  void declare(Declaration& d) override {
    if (averages) {
      d.about(
          "synchronous_average", "Synchronous average", machineMenu, "average",
          "One revolution, as the mean of all whole ones. What does not repeat with the shaft averages out.");
      d.alsoCalled({"TSA", "time-synchronous average"});
    } else {
      d.about("by_angle", "Resample by angle", machineMenu, "angular",
              "The signal at even steps of the shaft's angle, in revolutions. Its spectra lie along order.");
      d.alsoCalled({"order spectrum", "order analysis", "angular resampling"});
      d.streams();
    }
    declareHighestOrder(d, "What must be kept. By default all that the rate holds at the top speed.");
    declareShaft(d);
  }

  Plan plan(const Request& request) override {
    const Signals signals = signalsOf(request);
    Plan plan(signals.describe(request, {.name = "angle", .size = unknownExtent, .unit = Unit("rev")},
                               signals.type),
              [=, this](const Call& call) {
                return signals.arranged(averages ? averageOf(call, signals)
                                                 : resampled(call, signals, signals.type));
              });
    plan.complete = [=, this](const Call& call, std::vector<Description>& outputs) {
      follow(call, signals);
      outputs[0].axes[signals.position].spacing = 1 / static_cast<double>(perTurn);
    };
    return plan;
  }

  Array averageOf(const Call& call, const Signals& signals) const {
    const Algebra algebra(call);
    const Array lines = resampled(call, signals, DType::float64);
    const std::int64_t turns = lines.extent(-1) / perTurn;
    const MutableArray sums = algebra.filled(signals.batchShape({perTurn}), DType::float64);
    const MutableArray counts = algebra.copy(sums);
    forEachStretch(lines.sliced(-1, 0, turns * perTurn), call.progress.part(0.1, 1),
                   [&](std::int64_t line, std::int64_t first, std::span<const double> samples) {
                     for (std::int64_t index = first; const double sample : samples) {
                       const std::int64_t place = line * perTurn + index++ % perTurn;
                       if (!std::isfinite(sample)) continue;
                       sums.data<double>()[place] += sample;
                       ++counts.data<double>()[place];
                     }
                   });
    call.findings["averages"] = turns;
    return call.backend.load(algebra.map(Binary::divide, sums, counts), signals.type, algebra.quiet);
  }
};

/// The RMS of orders in overlapping frames of some revolutions, which are pooled into columns.
struct OrderLevels : AlongAngle {
  bool isMap;
  std::vector<double> orders{1};
  std::int64_t revolutions = 8;
  bool againstSpeed;

  std::vector<std::int64_t> columnOfFrame;
  std::vector<double> speedOfFrame;
  std::int64_t columns = 0;

  explicit OrderLevels(bool map) : isMap(map), againstSpeed(map) {}

  void declare(Declaration& d) override {
    if (isMap) {
      d.about("order_map", "Order map", machineMenu, "orders",
              "The RMS of every order, against speed or time.");
      d.alsoCalled({"Campbell diagram", "run-up", "rpmordermap"});
      declareHighestOrder(d, "By default all that the rate holds at the top speed, up to 64.");
      d.plot("result", {{"kind", "image"}, {"x", -1}, {"y_scale", "db"}});
    } else {
      d.about("order_track", "Order tracks", machineMenu, "tracks",
              "The RMS of some orders, against time or speed. It is NaN where an order is too high for the "
              "rate.");
      d.alsoCalled({"order cut", "order slice"});
      d.parameter(orders, "orders", "Orders", "Multiples of the shaft's rate, which need not be whole.");
      d.plot("result", {{"kind", "line"}, {"x", -1}, {"y_label", "RMS"}});
    }
    d.choice(againstSpeed, "against", "Against",
             "For speed, all frames at about the same speed are averaged.",
             {{"time", false}, {"speed", true}});
    d.parameter(revolutions, "revolutions", "Revolutions",
                "In each Hann window. Orders that lie 2/revolutions apart are told apart.")
        .atLeast(1)
        .atMost(4096);
    declareShaft(d);
  }

  void suggest(const Request& /*request*/) override {
    againstSpeed = true;
    if (!isMap) orders = {1, 2, 3};
  }

  std::int64_t frameLength() const { return revolutions * perTurn; }

  Plan plan(const Request& request) override {
    if (!isMap && (orders.empty() || std::ranges::min(orders) * static_cast<double>(revolutions) < 2))
      throw InputError(concerning("orders"),
                       "give one or more from {:g} up; lower ones take more revolutions",
                       2 / static_cast<double>(revolutions));
    if (!isMap) highestOrder = std::ranges::max(orders);
    const Signals signals = signalsOf(request);
    const Axis& time = signals.sampled[0];
    Description output = signals.describe(
        request,
        isMap ? Axis{.name = "order", .size = unknownExtent, .spacing = 1 / static_cast<double>(revolutions)}
              : Axis::withCoordinates("order", orders, {}),
        signals.type);
    appendAxis(output, {.name = againstSpeed ? "speed" : (time.name.empty() ? "time" : time.name),
                        .size = unknownExtent,
                        .unit = againstSpeed ? Unit("rpm") : time.unit});
    markAsDifference(output);
    Plan plan(output, [=, this](const Call& call) {
      return signals.arranged(call.backend.load(levelsOf(call, signals), signals.type, {}));
    });
    plan.complete = [=, this](const Call& call, std::vector<Description>& outputs) {
      const double highest = follow(call, signals, 64);
      Axis& across = outputs[0].axes.back();
      across = Axis::withCoordinates(across.name, placeColumns(signals), across.unit);
      if (isMap)
        orders = Axis{.size = static_cast<std::int64_t>(highest * static_cast<double>(revolutions)) + 1,
                      .spacing = 1 / static_cast<double>(revolutions)}
                     .coordinates();
      if (!isMap && highest * std::ranges::min(speedOfFrame) > passedShare)
        throw InputError(concerning("orders"), "order {:g} is too high for the rate at every speed", highest);
    };
    return plan;
  }

  /// Returns their coordinates.
  std::vector<double> placeColumns(const Signals& signals) {
    constexpr std::int64_t mostColumns = 4096;
    const auto length = static_cast<double>(revolutions);
    if (shaft->turns() < length)
      throw InputError(concerning("revolutions"), "the shaft makes only {:.3g}", shaft->turns());
    const auto frames = static_cast<std::int64_t>((shaft->turns() - length) / (length / 4)) + 1;
    std::vector<double> places;
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      const auto [place, speed] = shaft->at(length / 2 + static_cast<double>(frame) * length / 4);
      speedOfFrame.push_back(speed);
      places.push_back(againstSpeed ? 60 * speed * signals.rate()
                                    : signals.sampled[0].coordinate(0) +
                                          place * signals.sampled[0].samplingInterval());
    }
    // Frames go together if they are neighbours in time, or within 1/200 of the range of speeds.
    const auto [lowest, highest] = std::ranges::minmax(places);
    const double step = std::max((highest - lowest) / 200, 1e-4 * highest);
    std::map<std::int64_t, std::vector<std::int64_t>> groups;
    for (std::int64_t frame = 0; frame < frames; ++frame)
      groups[againstSpeed ? std::llround((places[frame] - lowest) / step)
                          : frame / divideRoundingUp(frames, mostColumns)]
          .push_back(frame);
    std::vector<double> coordinates;
    columnOfFrame.resize(frames);
    for (const auto& [key, members] : groups) {
      double sum = 0;
      for (const std::int64_t frame : members) {
        columnOfFrame[frame] = std::ssize(coordinates);
        sum += places[frame];
      }
      coordinates.push_back(sum / static_cast<double>(members.size()));
    }
    columns = std::ssize(coordinates);
    return coordinates;
  }

  /// (samples, orders): what a frame is multiplied by for the complex amplitude of each.
  Array phasorsOfOrders() const {
    const MutableArray phasors = allocateOnHost({frameLength(), std::ssize(orders)}, DType::complex128);
    auto* next = phasors.data<std::complex<double>>();
    for (std::int64_t index = 0; index < frameLength(); ++index) {
      for (const double order : orders)
        *next++ = std::polar(
            1.0, 2 * std::numbers::pi * order * static_cast<double>(index) / static_cast<double>(perTurn));
    }
    return phasors;
  }

  /// (batch…, orders, columns)
  Array levelsOf(const Call& call, const Signals& signals) const {
    const Algebra algebra(call);
    const Array lines = resampled(call, signals, DType::float64);
    const std::int64_t size = frameLength();
    const auto rows = std::ssize(orders);
    const MutableArray sums = algebra.filled(signals.batchShape({rows, columns}), DType::float64);
    const MutableArray counts = algebra.copy(sums);
    const Array window = algebra.map(Binary::multiply, arrayOf(Window("hann").weights(size)),
                                     2 * std::numbers::sqrt2 / static_cast<double>(size));
    const std::optional<Array> phasors = isMap ? std::nullopt : std::optional(phasorsOfOrders());
    const auto frames = std::ssize(columnOfFrame);
    const std::int64_t perBlock =
        std::max<std::int64_t>((1 << 20) / size / std::max<std::int64_t>(lineCount(lines), 1), 1);
    for (std::int64_t first = 0; first < frames && lines.size() > 0; first += perBlock) {
      const std::int64_t count = std::min(perBlock, frames - first);
      const MutableArray block = algebra.copy(
          algebra.load(lines.sliced(-1, first * size / 4, (count + 3) * size / 4)).segmented(size, size / 4));
      removeTrend(call.backend, block, block, {}, algebra.quiet);
      call.backend.map(Binary::multiply, block, window, block, algebra.quiet);
      const Array powers =
          algebra.map(Unary::absoluteSquared,
                      phasors ? algebra.product(block, *phasors)
                              : transformOfLines(call.backend, block, size, DType::float64, algebra.quiet)
                                    .sliced(-1, 0, rows));
      for (std::int64_t index = 0; index < powers.size(); ++index) {
        const auto [line, frame, row] =
            std::tuple(index / rows / count, first + index / rows % count, index % rows);
        const double power = powers.data<double>()[index];
        if (!std::isfinite(power) || orders[row] * speedOfFrame[frame] > 1.001 * passedShare) continue;
        const std::int64_t place = (line * rows + row) * columns + columnOfFrame[frame];
        sums.data<double>()[place] += power;
        ++counts.data<double>()[place];
      }
      call.progress.report(static_cast<double>(first + count) / static_cast<double>(frames));
    }
    return algebra.map(Unary::sqrt, algebra.map(Binary::divide, sums, counts));
  }
};

const Family orderAnalysis(111, [](OperationRegistry& registry) {
  for (const bool map : {false, true}) registry.add(operationOf<OrderLevels>(map));
  for (const bool average : {false, true}) registry.add(operationOf<ByAngle>(average));
});

}  // namespace
}  // namespace td
