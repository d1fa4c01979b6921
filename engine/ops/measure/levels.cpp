#include <cmath>

#include "engine/operation/declaration.h"
#include "engine/tensor/kind.h"

namespace td {
namespace {

struct Decibels : Recipe {
  double reference = 1;
  std::optional<double> perDecade;

  void declare(Declaration& d) override {
    d.about("db", "Decibels", "Compute", "level",
            "The level of each magnitude: 10·log10(|x|/ref) for a power, and 20·log10(|x|/ref) for an "
            "amplitude.");
    d.alsoCalled({"level", "log magnitude"});
    d.parameter(
         reference, "ref", "Reference",
         "The value at 0 dB, in the input's unit. An amplitude such as \"20 µPa\" is squared for a power.")
        .positive()
        .in(Quantity::reference);
    d.choice(
        perDecade, "kind", "Kind",
        "What the input is. By default, what its unit and its history say; an error where they cannot tell.",
        {{"amplitude", 20}, {"power", 10}});
    d.pointwise();
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    if (output.isLevel()) throw InputError("the input is in decibels already");
    if (!perDecade) perDecade = decibelsPerDecade(output, R"(give kind="amplitude" or kind="power")");
    output.type = realType(fractionalType(output.type));
    Kind{.form = Kind::Form::level}.writeTo(output);
    output.attributes["reference"] = quantityText(reference, output.unit);
    output.unit = Unit("dB");
    return {output, [this, factor = *perDecade](const Call& call) {
              MutableArray level = call.allocateOutput();
              const Array input = call.backend.load(call.arrays[0], fractionalType(call.arrays[0].type()),
                                                    call.progress.quiet());
              call.backend.map(Unary::absolute, input, level, call.progress.part(0, 0.3));
              // The reference is taken out after the logarithm, where no quotient can overflow.
              call.backend.map(Unary::log10, level, level, call.progress.part(0.3, 0.8));
              call.backend.map(Binary::subtract, level, std::log10(reference), level,
                               call.progress.part(0.8, 0.9));
              call.backend.map(Binary::multiply, level, factor, level, call.progress.part(0.9, 1));
              return level;
            }};
  }
};

const Family levels(190, [](OperationRegistry& registry) { registry.add(operationOf<Decibels>()); });

}  // namespace
}  // namespace td
