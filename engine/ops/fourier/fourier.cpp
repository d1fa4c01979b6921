#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/operation/declaration.h"
#include "engine/operation/fourier_axes.h"
#include "engine/operation/shift.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/padding.h"

namespace td {
namespace {

struct Variant {
  bool inverse;
  bool oneSided;
  int rank;  ///< The default number of axes: 1, 2, or 0 for all.
};

struct TransformSettings : Variant {
  enum class Scaling { backward, ortho, forward, none };

  std::optional<std::int64_t> length = {};  ///< These two are for one axis, and the next two for several.
  AxisSetting axis = {};
  std::optional<Shape> lengths = {};
  AxesSetting axes = {};
  std::optional<Scaling> scaling = {};
  std::optional<bool> centered = {};
};

/// What happens along one axis.
struct Along {
  int index;
  Axis axis;  ///< With its elements in the order of the transform.
  AxisTransform terms;
  std::optional<Rearrangement> placement = {};
};

int soleAxis(TransformSettings& variant, const Description& input) {
  if (!variant.axis.isGiven() && input.rank() >= 2 && isBare(input)) {
    const auto isLong = [](const Axis& axis) { return axis.size > 1; };
    const bool one = std::ranges::count_if(input.axes, isLong) == 1;
    variant.axis = {one ? std::ranges::find_if(input.axes, isLong) - input.axes.begin()
                        : std::ssize(input.axes) - 1};
  }
  return variant.axis.in(input, variant.inverse ? Role::frequency : Role::time);
}

AxisList chosenAxes(TransformSettings& variant, const Description& input) {
  if (variant.rank == 1) return {soleAxis(variant, input)};
  if (variant.axes.isGiven()) return variant.axes.in(input);
  const bool all = variant.rank == 0 && !variant.lengths;
  const int count =
      variant.rank == 0 && variant.lengths ? static_cast<int>(variant.lengths->size()) : variant.rank;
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
  if (variant.oneSided && variant.inverse && !variant.lengths) {
    std::ranges::stable_sort(axes, {}, [&](int axis) { return isOneSided(input.axes[axis]); });
  }
  return variant.axes.in(input, axes);
}

Norm normFor(const TransformSettings& variant, const Axis& axis) {
  const std::array norms{Norm::backward, Norm::ortho, Norm::forward,
                         variant.inverse ? Norm::forward : Norm::backward};
  if (variant.scaling) return norms.at(static_cast<std::size_t>(*variant.scaling));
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

std::vector<Along> resolve(TransformSettings& variant, const Description& input) {
  const AxisList axes = chosenAxes(variant, input);
  if (axes.empty()) throw InputError("there is no axis to transform");
  const char* lengthName = variant.rank == 1 ? "n" : "s";
  const bool lengthIsGiven = variant.length || variant.lengths;
  Shape lengths = variant.lengths.value_or(Shape(axes.size(), variant.length.value_or(-1)));
  if (lengths.size() != axes.size())
    throw InputError("s has {} for {} axes", counted(std::ssize(lengths), "length"), axes.size());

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
                 .centered = variant.centered.value_or(remembered),
                 .alone = axes.size() == 1,
                 .norm = normFor(variant, axis)}};
    const bool byFrequency = variant.inverse && !variant.centered && (undoes(axis, true) || !remembered);
    if (byFrequency && !lengthIsGiven) requireSides(axis, halved);
    if (byFrequency && (!halved || undoes(axis, true))) along.placement = placementOf(axis, index);
    if (along.placement) along.axis = placedAxis(axis, along.placement->length);
    std::int64_t& length = along.terms.length;
    if (length == -1)
      length = halved && variant.inverse && !lengthIsGiven && !along.placement ? signalLength(axis)
                                                                               : along.axis.size;
    if (length < 1) {
      throw InputError("the length along axis {} would be {}; give {} of at least 1",
                       literal(input.axisReference(index)), std::max<std::int64_t>(length, 0), lengthName);
    }
    if (along.terms.centered && !byFrequency) along.placement = shiftOf(index, axis.size, true);
    lengths[all.size()] = length;
    all.push_back(std::move(along));
  }
  variant.length = lengths[0];
  variant.lengths = std::move(lengths);
  // These two have one value only if the axes agree.
  const auto agree = [&](auto member) {
    return std::ranges::all_of(
        all, [&](const Along& along) { return along.terms.*member == all[0].terms.*member; });
  };
  using enum TransformSettings::Scaling;
  const Norm norm = all[0].terms.norm;
  if (!variant.scaling && agree(&AxisTransform::norm))
    variant.scaling = norm == Norm::ortho ? ortho : (norm == Norm::forward ? forward : backward);
  if (agree(&AxisTransform::centered)) variant.centered = all[0].terms.centered;
  return all;
}

Description describeTransformed(const Variant& variant, const Description& input,
                                const std::vector<Along>& all) {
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

Array transformed(const Variant& variant, const std::vector<Along>& all, const Call& call) {
  const Backend& backend = call.backend;
  const MutableArray output = call.allocateOutput();
  if (output.size() == 0) return output;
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

struct FourierTransform : Recipe, TransformSettings {
  explicit FourierTransform(Variant variant) : TransformSettings{variant} {}

  void declare(Declaration& d) override {
    constexpr std::array suffixes{"n", "", "2"};
    constexpr std::array titles{"N-D FFT", "FFT", "2-D FFT"};
    constexpr std::array scopes{"any number of axes", "one axis", "two axes"};
    constexpr std::array kinds{"The discrete Fourier transform", "The inverse discrete Fourier transform",
                               "The one-sided Fourier transform of real data",
                               "The real signal of a one-sided Fourier transform"};
    constexpr std::array adjectives{"", "Inverse ", "Real ", "Inverse real "};
    const int kind = (inverse ? 1 : 0) + (oneSided ? 2 : 0);
    d.about(fmt::format("{}{}fft{}", inverse ? "i" : "", oneSided ? "r" : "", suffixes.at(rank)),
            fmt::format("{}{}", adjectives.at(kind), titles.at(rank)),
            rank == 1 ? "Transform" : "Transform/Several axes", inverse ? "inverse" : "spectrum",
            fmt::format("{}, along {}.", kinds.at(kind), scopes.at(rank)));
    if (kind == 0) d.alsoCalled({"DFT", "Fourier transform"});
    if (rank == 1) {
      d.parameter(length, "n", "Length",
                  "The length of the transform. The input is cropped, or padded with zeros.")
          .atLeast(1)
          .in(Quantity::samples);
      declareAxis(d, axis);
    } else {
      d.parameter(lengths, "s", "Lengths",
                  "A length for each axis. The input is cropped, or padded with zeros.")
          .atLeast(-1)
          .in(Quantity::samples);
      d.parameter(axes, "axes", "Axes",
                  fmt::format("The axes to transform. By default those that the opposite transform made, "
                              "else {} but channels.",
                              rank == 2 ? "x and y, else the last two" : "all"));
    }
    d.choice(
        scaling, "norm", "Normalization",
        "Which direction is divided by the length: the inverse (backward), each by its square root "
        "(ortho), the forward one, or none. By default, what undoes the opposite transform, else backward.",
        {{"backward", Scaling::backward},
         {"ortho", Scaling::ortho},
         {"forward", Scaling::forward},
         {"none", Scaling::none}});
    if (oneSided) return;
    d.parameter(
        centered, "centered", "Centred",
        "Whether zero lies in the middle of both the input and the result. By default, as in the opposite "
        "transform, and an inverse places the bins by their frequencies.");
  }

  /// Recorded k-space has its zero in the middle, and so has the object.
  void suggest(const Request& request) override {
    const auto isCentred = [](const Axis& each) {
      return !each.origin && each.isEven() && each.size > 2 &&
             std::abs(each.coordinate(each.size / 2)) < 1e-6 * each.spacing;
    };
    if (inverse && !oneSided && rank != 1 && std::ranges::count_if(request.inputs[0].axes, isCentred) >= 2)
      centered = true;
  }

  Plan plan(const Request& request) override {
    const Description& input = request.inputs[0];
    if (oneSided && !inverse && isComplex(input.type))
      throw InputError(
          "the input is complex, so its spectrum has two sides; use the transform without the r");
    std::vector<Along> all = resolve(*this, input);
    return {describeTransformed(*this, input, all),
            [this, all = std::move(all)](const Call& call) { return transformed(*this, all, call); }};
  }
};

const Family fourierTransforms(30, [](OperationRegistry& registry) {
  for (const int rank : {1, 2, 0}) {
    for (const bool oneSided : {false, true}) {
      for (const bool inverse : {false, true})
        registry.add(operationOf<FourierTransform>(Variant{inverse, oneSided, rank}));
    }
  }
});

}  // namespace
}  // namespace td
