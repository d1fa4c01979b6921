#include <cmath>

#include "engine/ops/families.h"

namespace td {
namespace {

bool takenAsPower(const Request& request) {
  return request["kind"].isNone() ? request.inputs[0].isPower() : request["kind"] == "power";
}

Description describeDecibels(const Request& request) {
  Description output = request.inputs[0];
  if (output.isLevel()) throw InputError("the input is in decibels already");
  output.type = realType(fractionalType(output.type));
  output.attributes["kind"] = "level";
  output.attributes["reference"] = quantityText(request["ref"].real(), output.unit);
  output.unit = Unit("dB");
  return output;
}

Array decibels(const Call& call) {
  const MutableArray level = call.allocateOutput();
  const Array input =
      call.backend.load(call.arrays[0], fractionalType(call.arrays[0].type()), call.progress.quiet());
  call.backend.map(Unary::absolute, input, level, call.progress.part(0, 0.3));
  // The reference is taken out after the logarithm, where no quotient can overflow.
  call.backend.map(Unary::log10, level, level, call.progress.part(0.3, 0.8));
  call.backend.map(Binary::subtract, level, std::log10(call["ref"].real()), level,
                   call.progress.part(0.8, 0.9));
  call.backend.map(Binary::multiply, level, takenAsPower(call) ? 10.0 : 20.0, level,
                   call.progress.part(0.9, 1));
  return level;
}

}  // namespace

void addLevels(OperationRegistry& registry) {
  registry.add({
      .name = "db",
      .title = "Decibels",
      .menu = "Compute",
      .description = "The level of each magnitude: 10·log10(|x|/ref) for a power, and 20·log10(|x|/ref) for "
                     "an amplitude.",
      .parameters = {{"ref", "Reference", ParameterType::positiveReal,
                      "The value at 0 dB, in the input's unit.", 1},
                     {"kind",
                      "Kind",
                      ParameterType::choice,
                      "What the input is. By default, what it says it is.",
                      {},
                      {"amplitude", "power"}}},
      .stepName = "level",
      .infer = [](const Request& request) { return std::vector{describeDecibels(request)}; },
      .run = [](const Call& call) { return std::vector{decibels(call)}; },
  });
}

}  // namespace td
