#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/ops/conventions.h"
#include "engine/ops/families.h"
#include "engine/ops/fourier_axes.h"
#include "engine/ops/padding.h"
#include "engine/ops/shift.h"

namespace td {
namespace {

struct Variant {
  bool inverse;
  bool oneSided;
  int rank;  ///< The default number of axes: 1, 2, or 0 for all.
};

/// What happens along one axis.
struct Along {
  int index;
  Axis axis;  ///< With its elements in the order of the transform.
  AxisTransform terms;
  std::optional<Rearrangement> placement = {};
};

int soleAxis(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  if (!request["axis"].isNone() || input.rank() < 2 || !isBare(input))
    return signalAxis(input, request["axis"], variant.inverse ? Role::frequency : Role::time);
  const auto isLong = [](const Axis& axis) { return axis.size > 1; };
  return std::ranges::count_if(input.axes, isLong) == 1
             ? static_cast<int>(std::ranges::find_if(input.axes, isLong) - input.axes.begin())
             : input.rank() - 1;
}

AxisList chosenAxes(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  if (variant.rank == 1) return {soleAxis(variant, request)};
  if (!request["axes"].isNone()) return input.axisIndices(request["axes"]);
  const bool all = variant.rank == 0 && request["s"].isNone();
  const int count = variant.rank == 0 && !all ? static_cast<int>(request["s"].list().size()) : variant.rank;
  if (count > input.rank()) throw InputError("needs {} axes, and the input has {}", count, input.rank());
  AxisList axes(input.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const auto narrow = [&](auto test) {
    const auto passes = [&](int axis) { return test(input.axes[axis]); };
    if (std::ranges::count_if(axes, passes) >= std::max(count, 1)) std::erase_if(axes, std::not_fn(passes));
  };
  narrow([](const Axis& axis) { return roleOf(axis) != Role::channel; });
  narrow([&](const Axis& axis) { return undoes(axis, variant.inverse); });
  if (!all) {
    narrow([&](const Axis& axis) { return variant.inverse && axis.isFrequency(); });
    narrow([](const Axis& axis) { return roleOf(axis) == Role::space; });
    axes.erase(axes.begin(), axes.end() - count);
  }
  if (variant.oneSided && variant.inverse && request["s"].isNone()) {
    std::ranges::stable_sort(axes, {}, [&](int axis) { return isOneSided(input.axes[axis]); });
  }
  return axes;
}

Norm normFor(const Variant& variant, const Request& request, const Axis& axis) {
  const Value& given = request["norm"];
  if (given == "none") return variant.inverse ? Norm::forward : Norm::backward;
  if (!given.isNone())
    return given == "ortho" ? Norm::ortho : (given == "forward" ? Norm::forward : Norm::backward);
  if (axis.madeByInverse == variant.inverse) return Norm::backward;
  if (axis.norm == Norm::mixed)
    throw InputError("arithmetic has left the scale of axis {} in doubt; give norm", literal(axis.name));
  return axis.norm;
}

/// The length of the real signal whose one-sided spectrum lies along `axis`.
std::int64_t signalLength(const Axis& axis) {
  return isOneSided(axis) ? axis.origin->size : 2 * (axis.size - 1);
}

/// A spectrum that a transform made says whether it has one side or two.
void requireSides(const Axis& axis, bool oneSided) {
  if (!undoes(axis, true) || axis.origin->size <= 2 || axis.size == 0) return;
  if (!oneSided && isOneSided(axis))
    throw InputError("axis {} holds a one-sided spectrum; use the inverse with the r", literal(axis.name));
  if (oneSided && std::min(axis.coordinate(0), axis.coordinate(axis.size - 1)) < 0)
    throw InputError("axis {} holds a two-sided spectrum; use the inverse without the r", literal(axis.name));
}

std::vector<Along> resolve(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  const AxisList axes = chosenAxes(variant, request);
  if (axes.empty()) throw InputError("there is no axis to transform");
  const char* lengthName = variant.rank == 1 ? "n" : "s";
  const Value& given = request[lengthName];
  Shape lengths(axes.size(), -1);
  if (!given.isNone()) lengths = variant.rank == 1 ? Shape{given.integer()} : given.integers();
  if (lengths.size() != axes.size())
    throw InputError("s has {} for {} axes", counted(std::ssize(lengths), "length"), axes.size());

  const Value& centered = request["centered"];
  std::vector<Along> all;
  all.reserve(axes.size());
  for (const int index : axes) {
    const Axis& axis = input.axes[index];
    const bool halved = variant.oneSided && index == axes.back();
    const bool remembered = !variant.oneSided && axis.centered && axis.madeByInverse != variant.inverse;
    Along along{index,
                axis,
                {.length = lengths[all.size()],
                 .inverse = variant.inverse,
                 .oneSided = halved,
                 .centered = centered.isNone() ? remembered : centered.boolean(),
                 .alone = axes.size() == 1,
                 .norm = normFor(variant, request, axis)}};
    const bool byFrequency = variant.inverse && centered.isNone() && (undoes(axis, true) || !remembered);
    if (byFrequency && given.isNone()) requireSides(axis, halved);
    if (byFrequency && (!halved || undoes(axis, true))) along.placement = placementOf(axis, index);
    if (along.placement) along.axis = placedAxis(axis, along.placement->length);
    std::int64_t& length = along.terms.length;
    if (length == -1)
      length = halved && variant.inverse && given.isNone() && !along.placement ? signalLength(axis)
                                                                               : along.axis.size;
    if (length < 1) {
      throw InputError("the length along axis {} would be {}; give {} of at least 1",
                       literal(input.axisReference(index)), std::max<std::int64_t>(length, 0), lengthName);
    }
    if (along.terms.centered && !byFrequency) along.placement = shiftOf(index, axis.size, true);
    all.push_back(std::move(along));
  }
  return all;
}

Description describe(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  if (variant.oneSided && !variant.inverse && isComplex(input.type)) {
    throw InputError("the input is complex, so its spectrum has two sides; use the transform without the r");
  }
  const std::vector<Along> all = resolve(variant, request);
  const DType type = complexType(input.type);
  Description output = derivedFrom(input, variant.oneSided && variant.inverse ? realType(type) : type);
  for (const Along& along : all) output.axes[along.index].name.clear();
  for (const Along& along : all) {
    Axis axis = transformedAxis(along.axis, along.terms);
    axis.name = output.unusedAxisName(axis.name);
    output.axes[along.index] = std::move(axis);
  }
  return output;
}

double scaleFor(const std::vector<Along>& all) {
  double whole = 1;
  double rooted = 1;
  for (const Along& along : all) {
    const AxisTransform& terms = along.terms;
    if (terms.norm == Norm::ortho) rooted *= static_cast<double>(terms.length);
    if (terms.norm == (terms.inverse ? Norm::backward : Norm::forward))
      whole *= static_cast<double>(terms.length);
  }
  return 1 / (whole * std::sqrt(rooted));
}

/// to[k] = conj(from[−k]) along each of `axes`.
void copyMirrored(const Backend& backend, const Array& from, const MutableArray& to, AxisList axes,
                  const Progress& progress) {
  if (axes.empty() || to.size() == 0) return backend.map(Unary::conjugate, from, to, progress);
  const int axis = axes.back();
  axes.pop_back();
  const std::int64_t rest = from.extent(axis) - 1;
  copyMirrored(backend, from.sliced(axis, 0, 1), to.sliced(axis, 0, 1), axes, progress.quiet());
  copyMirrored(backend, from.sliced(axis, rest, rest, -1), to.sliced(axis, 1, rest), axes, progress);
}

/// The full spectrum of real data: half by transform, at half the cost, and the rest by symmetry.
void transformRealInFull(const Backend& backend, FftRequest request, const Array& input,
                         const MutableArray& output, const Progress& progress) {
  const bool inverse = std::exchange(request.kind, FftKind::realToComplex) == FftKind::inverse;
  const int last = request.axes.back();
  const std::int64_t kept = input.extent(last) / 2 + 1;
  const std::int64_t mirrored = input.extent(last) - kept;
  const MutableArray half = output.sliced(last, 0, kept);
  backend.fft(request, input, half, progress.part(0, 0.9));
  if (inverse) backend.map(Unary::conjugate, half, half, progress.quiet());
  request.axes.pop_back();
  copyMirrored(backend, output.sliced(last, mirrored, mirrored, -1), output.sliced(last, kept, mirrored),
               request.axes, progress.part(0.9, 1));
}

Array transformed(const Variant& variant, const Call& call) {
  const Backend& backend = call.backend;
  const MutableArray output = call.allocateOutput();
  if (output.size() == 0) return output;
  const std::vector<Along> all = resolve(variant, call);
  const bool toReal = variant.oneSided && variant.inverse;

  Array input = call.arrays[0];
  const DType type = toReal ? complexType(input.type()) : fractionalType(input.type());
  FftRequest request{variant.inverse ? FftKind::inverse : FftKind::forward, {}, scaleFor(all)};
  Shape shape = input.shape();
  std::vector<Rearrangement> placements;
  AxisList centered;
  for (const Along& along : all) {
    request.axes.push_back(along.index);
    shape[along.index] = toReal && along.terms.oneSided ? along.terms.length / 2 + 1 : along.terms.length;
    if (along.placement) placements.push_back(*along.placement);
    if (along.terms.centered) centered.push_back(along.index);
  }
  if (!placements.empty()) input = rearranged(backend, input, type, placements, call.progress.quiet());
  input = fitted(backend, std::move(input), shape, type, call.progress.part(0, 0.1));

  if (variant.oneSided) request.kind = toReal ? FftKind::complexToReal : FftKind::realToComplex;
  if (variant.oneSided || isComplex(type)) {
    backend.fft(request, input, output, call.progress.part(0.1, 1));
  } else {
    transformRealInFull(backend, request, input, output, call.progress.part(0.1, 1));
  }
  return centered.empty() ? output
                          : shifted(backend, output, output.type(), centered, false, call.progress.quiet());
}

Parameters parametersOf(const Variant& variant) {
  using enum ParameterType;
  Parameters parameters;
  if (variant.rank == 1) {
    parameters = {{"n",
                   "Length",
                   integer,
                   "The length of the transform. The input is cropped, or padded with zeros.",
                   {},
                   {},
                   1},
                  axisParameter()};
  } else {
    parameters = {{"s",
                   "Lengths",
                   integers,
                   "A length for each axis. The input is cropped, or padded with zeros.",
                   {},
                   {},
                   -1},
                  {"axes", "Axes", axes,
                   fmt::format("The axes to transform. By default those that the opposite transform made, "
                               "else {} but channels.",
                               variant.rank == 2 ? "x and y, else the last two" : "all")}};
  }
  parameters.push_back(
      {"norm",
       "Normalization",
       choice,
       "Which direction is divided by the length: the inverse (backward), each by its square root "
       "(ortho), the forward one, or none. By default, what undoes the opposite transform, else backward.",
       {},
       {"backward", "ortho", "forward", "none"}});
  if (!variant.oneSided) {
    parameters.push_back(
        {"centered",
         "Centred",
         choice,
         "Whether zero lies in the middle of both the input and the result. By default, as in the opposite "
         "transform, and an inverse places the bins by their frequencies.",
         {},
         {true, false}});
  }
  return parameters;
}

Operation declare(const Variant& variant) {
  constexpr std::array suffixes{"n", "", "2"};
  constexpr std::array titles{"N-D FFT", "FFT", "2-D FFT"};
  constexpr std::array scopes{"any number of axes", "one axis", "two axes"};
  constexpr std::array kinds{"The discrete Fourier transform", "The inverse discrete Fourier transform",
                             "The one-sided Fourier transform of real data",
                             "The real signal of a one-sided Fourier transform"};
  constexpr std::array adjectives{"", "Inverse ", "Real ", "Inverse real "};
  const int kind = (variant.inverse ? 1 : 0) + (variant.oneSided ? 2 : 0);
  return {
      .name = fmt::format("{}{}fft{}", variant.inverse ? "i" : "", variant.oneSided ? "r" : "",
                          suffixes.at(variant.rank)),
      .title = fmt::format("{}{}", adjectives.at(kind), titles.at(variant.rank)),
      .menu = variant.rank == 1 ? "Transform" : "Transform/Several axes",
      .description = fmt::format("{}, along {}.", kinds.at(kind), scopes.at(variant.rank)),
      .parameters = parametersOf(variant),
      .stepName = variant.inverse ? "inverse" : "spectrum",
      .infer = [variant](const Request& request) { return std::vector{describe(variant, request)}; },
      .run = [variant](const Call& call) { return std::vector{transformed(variant, call)}; },
  };
}

}  // namespace

void addFourierTransforms(OperationRegistry& registry) {
  for (const int rank : {1, 2, 0}) {
    for (const bool oneSided : {false, true}) {
      for (const bool inverse : {false, true}) registry.add(declare({inverse, oneSided, rank}));
    }
  }
}

}  // namespace td
