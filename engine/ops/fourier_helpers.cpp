#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/shift.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

AxisList axesToShift(const Request& request) {
  const Description& input = request.inputs[0];
  if (!request["axes"].isNone()) return input.axisIndices(request["axes"]);
  AxisList all;
  AxisList frequencies;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.rank() == 1 || roleOf(input.axes[axis]) != Role::channel) all.push_back(axis);
    if (input.axes[axis].isFrequency()) frequencies.push_back(axis);
  }
  return frequencies.empty() ? all : frequencies;
}

Operation shiftOperation(bool inverse) {
  return {
      .name = inverse ? "ifftshift" : "fftshift",
      .title = inverse ? "Undo centring" : "Centre zero frequency",
      .menu = "Transform",
      .description = inverse ? "Moves zero frequency from the centre back to the start, with its coordinates."
                             : "Moves zero frequency to the centre, with its coordinates.",
      .parameters =
          {{"axes", "Axes", ParameterType::axes,
            "The axes to shift. By default the frequency axes, or if there is none all but channels."}},
      .stepName = "shifted",
      .infer =
          [inverse](const Request& request) {
            Description output = request.inputs[0];
            for (const int index : axesToShift(request)) {
              output.axes[index] = output.axes[index].rolled(shiftFor(output.axes[index].size, inverse));
            }
            return std::vector{output};
          },
      .run = [inverse](const Call& call) -> std::vector<Array> {
        return {shifted(call.backend, call.arrays[0], call.arrays[0].type(), axesToShift(call), inverse,
                        call.progress)};
      },
  };
}

Operation frequenciesOperation(bool oneSided) {
  return {
      .name = oneSided ? "rfftfreq" : "fftfreq",
      .title = oneSided ? "One-sided bin frequencies" : "Bin frequencies",
      .menu = "Transform/Frequencies",
      .description = fmt::format("The frequency of each bin of {}.", oneSided ? "rfft" : "fft"),
      .inputs = {},
      .parameters = {{"n", "Length", ParameterType::integer, "The length of the transform.", 1024, {}, 1},
                     {"d", "Spacing", ParameterType::positiveReal, "The distance between samples.", 1},
                     {"dtype",
                      "Type",
                      ParameterType::choice,
                      "The type of the result.",
                      "float64",
                      {"float64", "float32"}}},
      .stepName = "frequencies",
      .infer =
          [oneSided](const Request& request) {
            const std::int64_t length = request["n"].integer();
            return std::vector{
                Description::plain({oneSided ? length / 2 + 1 : length}, typeNamed(request["dtype"].text()))};
          },
      .run = [oneSided](const Call& call) -> std::vector<Array> {
        const std::int64_t length = call["n"].integer();
        const double spacing = 1 / (static_cast<double>(length) * call["d"].real());
        const MutableArray values = allocateOnHost(call.outputs[0].shape(), DType::float64);
        auto* value = values.data<double>();
        for (std::int64_t bin = 0; bin < values.extent(0); ++bin) {
          value[bin] = static_cast<double>(oneSided || 2 * bin < length ? bin : bin - length) * spacing;
        }
        return {call.backend.load(values, call.outputs[0].type, call.progress)};
      },
  };
}

}  // namespace

void addFourierHelpers(OperationRegistry& registry) {
  for (const bool inverse : {false, true}) registry.add(shiftOperation(inverse));
  for (const bool oneSided : {false, true}) registry.add(frequenciesOperation(oneSided));
}

}  // namespace td
