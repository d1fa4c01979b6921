#include <cmath>

#include "engine/ops/families.h"
#include "engine/tensor/kind.h"

namespace td {
namespace {

double perDecade(const Request& request) {
  if (!request["kind"].isNone()) return request["kind"] == "power" ? 10 : 20;
  return decibelsPerDecade(request.inputs[0], R"(give kind="amplitude" or kind="power")");
}

Description describeDecibels(const Request& request) {
  Description output = request.inputs[0];
  if (output.isLevel()) throw InputError("the input is in decibels already");
  output.type = realType(fractionalType(output.type));
  perDecade(request);
  Kind{.form = Kind::Form::level}.writeTo(output);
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
  call.backend.map(Binary::multiply, level, perDecade(call), level, call.progress.part(0.9, 1));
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
                      "What the input is. By default, what its unit and its history say; an error where they "
                      "cannot tell.",
                      {},
                      {"amplitude", "power"}}},
      .stepName = "level",
      .infer = [](const Request& request) { return std::vector{describeDecibels(request)}; },
      .run = [](const Call& call) { return std::vector{decibels(call)}; },
  });
}

}  // namespace td
