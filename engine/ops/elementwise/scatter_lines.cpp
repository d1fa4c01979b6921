#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/operation/declaration.h"
#include "engine/ops/common/algebra.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

/// In nanometres, which an axis without a unit is taken to be in.
std::vector<double> wavelengthsOf(const Axis& axis) {
  if (!axis.isCalibrated()) throw InputError("{} has no wavelengths; calibrate it", summaryText(axis));
  return (axis.unit.empty() ? axis : axis.convertedTo(Unit("nm"))).coordinates();
}

struct MaskScatter : Recipe {
  Value width = "15 nm";
  Value ramanWidth;
  Value shift = "3400 1/cm";
  std::int64_t orders = 2;
  bool below = false;
  AxesSetting sides;

  void declare(Declaration& d) override {
    d.about("mask_scatter", "Mask scattered light", "Compute/Comparisons", "masked",
            "Excitation–emission matrices with NaN along their Rayleigh and Raman lines.");
    d.alsoCalled({"EEM", "Rayleigh", "Raman", "fluorescence"});
    d.parameter(width, "width", "Width", "How far the mask reaches in emission, on each side of a line.");
    d.parameter(ramanWidth, "raman_width", "Raman width",
                "The same for the Raman lines, if it differs. 0 leaves them.");
    d.parameter(shift, "shift", "Raman shift", "Of the solvent. Water's is given as 3400 to 3600 1/cm.");
    d.parameter(orders, "orders", "Orders", "A grating repeats each line at multiples of its wavelength.")
        .atLeast(1)
        .atMost(4);
    d.parameter(below, "below", "Below the line",
                "Also mask all emission that is shorter than its excitation.");
    d.parameter(sides, "axes", "Axes",
                "The excitation and the emission. By default those whose names begin with ex and em.")
        .folded();
  }

  AxisList sidesIn(const Description& input) {
    AxisList named;
    for (const char* opening : {"ex", "em"}) {
      const auto found = std::ranges::find_if(
          input.axes, [&](const Axis& axis) { return lowerCase(axis.name).starts_with(opening); });
      if (found != input.axes.end()) named.push_back(static_cast<int>(found - input.axes.begin()));
    }
    AxisList axes = sides.isGiven() || named.size() == 2 ? sides.in(input, named) : AxisList();
    if (axes.size() != 2)
      throw InputError(settledBy("axes"),
                       "needs axes called excitation and emission, or axes= with those two");
    return axes;
  }

  static double amountOf(const char* name, const Value& given, const char* unit) {
    const double number = withParameter(name, [&] { return numberIn(given, Unit(unit)); });
    if (!(number >= 0)) throw InputError(concerning(name), "must be at least 0, not {:g}", number);
    return number;
  }

  Plan plan(const Request& request) override {
    Description output = request.inputs[0];
    output.type = fractionalType(output.type);
    const AxisList axes = sidesIn(output);
    if (ramanWidth.isNone()) ramanWidth = width;
    const std::array widths{amountOf("width", width, "nm"), amountOf("raman_width", ramanWidth, "nm")};
    const double waves = amountOf("shift", shift, "1/cm") * 1e-7;
    return {output, [=, this, excitations = wavelengthsOf(output.axes[axes[0]]),
                     emissions = wavelengthsOf(output.axes[axes[1]])](const Call& call) {
              const MutableArray clear =
                  allocateOnHost({std::ssize(excitations), std::ssize(emissions)}, DType::boolean);
              bool* isClear = clear.data<bool>();
              for (const double excitation : excitations) {
                const std::array lines{excitation, 1 / (1 / excitation - waves)};
                for (const double emission : emissions) {
                  *isClear = !below || emission >= excitation;
                  for (int order = 1; order <= orders; ++order) {
                    for (const std::size_t line : {0, 1})
                      *isClear &= widths[line] == 0 ||
                                  std::abs(emission - order * lines[line]) > widths[line] * (1 + 1e-9);
                  }
                  ++isClear;
                }
              }
              Layout layout{Shape(output.rank(), 1), Shape(output.rank()), 0};
              for (const int side : {0, 1})
                std::tie(layout.shape[axes[side]], layout.strides[axes[side]]) =
                    std::pair(clear.extent(side), clear.stride(side));
              const Algebra algebra(call);
              return algebra.select({clear.storage(), DType::boolean, layout},
                                    call.backend.load(call.arrays[0], output.type, algebra.quiet),
                                    std::nan(""));
            }};
  }
};

const Family scatterLines(222, [](OperationRegistry& registry) { registry.add(operationOf<MaskScatter>()); });

}  // namespace
}  // namespace td
