#include "engine/operation/declaration.h"
#include "engine/operation/shift.h"
#include "engine/ops/common/conventions.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

AxisList axesToShift(const Description& input) {
  AxisList all;
  AxisList frequencies;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.rank() == 1 || roleOf(input.axes[axis]) != Role::channel) all.push_back(axis);
    if (input.axes[axis].isFrequency()) frequencies.push_back(axis);
  }
  return frequencies.empty() ? all : frequencies;
}

struct FrequencyShift : Recipe {
  bool inverse;
  AxesSetting axes;

  explicit FrequencyShift(bool back) : inverse(back) {}

  void declare(Declaration& d) override {
    d.about(inverse ? "ifftshift" : "fftshift", inverse ? "Undo centring" : "Centre zero frequency",
            "Transform", "shifted",
            inverse ? "Moves zero frequency from the centre back to the start, with its coordinates."
                    : "Moves zero frequency to the centre, with its coordinates.");
    d.parameter(axes, "axes", "Axes",
                "The axes to shift. By default the frequency axes, or if there is none all but channels.");
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    const AxisList chosen = axes.in(output, axesToShift(output));
    for (const int index : chosen)
      output.axes[index] = output.axes[index].rolled(shiftFor(output.axes[index].size, inverse));
    return {output, [=, this](const Call& call) {
              return shifted(call.backend, call.arrays[0], call.arrays[0].type(), chosen, inverse,
                             call.progress);
            }};
  }
};

struct BinFrequencies : Recipe {
  bool oneSided;
  std::int64_t length = 1024;
  double interval = 1;
  DType type = DType::float64;

  explicit BinFrequencies(bool half) : oneSided(half) {}

  void declare(Declaration& d) override {
    d.about(oneSided ? "rfftfreq" : "fftfreq", oneSided ? "One-sided bin frequencies" : "Bin frequencies",
            "Transform/Frequencies", "frequencies",
            fmt::format("The frequency of each bin of {}.", oneSided ? "rfft" : "fft"));
    d.inputs({});
    d.parameter(length, "n", "Length", "The length of the transform.").atLeast(1);
    d.parameter(interval, "d", "Spacing", "The distance between samples.").positive();
    d.parameter(type, "dtype", "Type", "The type of the result.").among({"float64", "float32"});
  }

  Plan plan(const Request& /*request*/) override {
    return {Description::plain({oneSided ? length / 2 + 1 : length}, type), [this](const Call& call) {
              const double spacing = 1 / (static_cast<double>(length) * interval);
              const MutableArray values = allocateOnHost(call.outputs[0].shape(), DType::float64);
              for (std::int64_t bin = 0; bin < values.extent(0); ++bin)
                values.data<double>()[bin] =
                    static_cast<double>(oneSided || 2 * bin < length ? bin : bin - length) * spacing;
              return call.backend.load(values, type, call.progress);
            }};
  }
};

const Family fourierHelpers(40, [](OperationRegistry& registry) {
  for (const bool inverse : {false, true}) registry.add(operationOf<FrequencyShift>(inverse));
  for (const bool oneSided : {false, true}) registry.add(operationOf<BinFrequencies>(oneSided));
});

}  // namespace
}  // namespace td
