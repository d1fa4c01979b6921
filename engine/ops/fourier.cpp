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

struct Transform {
  AxisList axes;
  Shape lengths;
};

AxisList chosenAxes(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  if (variant.rank == 1)
    return {signalAxis(input, request["axis"], variant.inverse ? Prefer::frequency : Prefer::time)};
  if (!request["axes"].isNone()) return input.axisIndices(request["axes"]);
  int count = variant.rank;
  if (count == 0) count = request["s"].isNone() ? input.rank() : static_cast<int>(request["s"].list().size());
  if (count > input.rank()) throw InputError("needs {} axes, and the input has {}", count, input.rank());
  AxisList axes(count);
  std::iota(axes.begin(), axes.end(), input.rank() - count);
  return axes;
}

/// The length of the real signal whose one-sided spectrum lies along `axis`.
std::int64_t signalLength(const Axis& axis) {
  const bool remembered = axis.origin && !axis.madeByInverse && axis.origin->size / 2 + 1 == axis.size;
  return remembered ? axis.origin->size : 2 * (axis.size - 1);
}

Transform resolve(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  Transform transform{chosenAxes(variant, request), {}};
  if (transform.axes.empty()) throw InputError("there is no axis to transform");
  const Value& given = request[variant.rank == 1 ? "n" : "s"];
  if (!given.isNone()) transform.lengths = variant.rank == 1 ? Shape{given.integer()} : given.integers();
  if (!given.isNone() && transform.lengths.size() != transform.axes.size()) {
    throw InputError("s has {} for {} axes", counted(std::ssize(transform.lengths), "length"),
                     transform.axes.size());
  }
  transform.lengths.resize(transform.axes.size(), -1);
  for (std::size_t index = 0; index < transform.axes.size(); ++index) {
    const Axis& axis = input.axes[transform.axes[index]];
    std::int64_t& length = transform.lengths[index];
    const bool toReal = variant.oneSided && variant.inverse && index + 1 == transform.axes.size();
    if (length == -1) length = toReal && given.isNone() ? signalLength(axis) : axis.size;
    if (length < 1) {
      throw InputError("the length along axis {} would be {}; give {} of at least 1",
                       literal(input.axisReference(transform.axes[index])), std::max<std::int64_t>(length, 0),
                       variant.rank == 1 ? "n" : "s");
    }
  }
  return transform;
}

Description describe(const Variant& variant, const Request& request) {
  const Description& input = request.inputs[0];
  if (variant.oneSided && !variant.inverse && isComplex(input.type)) {
    throw InputError("the input is complex, so its spectrum has two sides; use the transform without the r");
  }
  const Transform transform = resolve(variant, request);
  const DType type = complexType(input.type);
  Description output = derivedFrom(input, variant.oneSided && variant.inverse ? realType(type) : type);
  for (const int axis : transform.axes) output.axes[axis].name.clear();
  for (std::size_t index = 0; index < transform.axes.size(); ++index) {
    Axis axis = transformedAxis(input.axes[transform.axes[index]],
                                {.length = transform.lengths[index],
                                 .inverse = variant.inverse,
                                 .oneSided = variant.oneSided && index + 1 == transform.axes.size(),
                                 .centered = request["centered"] == true,
                                 .alone = transform.axes.size() == 1});
    axis.name = output.unusedAxisName(axis.name);
    output.axes[transform.axes[index]] = axis;
  }
  return output;
}

double scaleFor(const std::string& norm, bool inverse, const Shape& lengths) {
  const auto count = static_cast<double>(elementCount(lengths));
  if (norm == "ortho") return 1 / std::sqrt(count);
  return norm == (inverse ? "backward" : "forward") ? 1 / count : 1;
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
  const Transform transform = resolve(variant, call);
  const bool toReal = variant.oneSided && variant.inverse;
  const bool centered = call["centered"] == true;

  Array input = call.arrays[0];
  const DType type = toReal ? complexType(input.type()) : fractionalType(input.type());
  Shape shape = input.shape();
  for (std::size_t index = 0; index < transform.axes.size(); ++index)
    shape[transform.axes[index]] = transform.lengths[index];
  if (toReal) shape[transform.axes.back()] = transform.lengths.back() / 2 + 1;
  if (centered) input = shifted(backend, input, type, transform.axes, true, call.progress.quiet());
  input = fitted(backend, std::move(input), shape, type, call.progress.part(0, 0.1));

  FftRequest request{variant.inverse ? FftKind::inverse : FftKind::forward, transform.axes,
                     scaleFor(call["norm"].text(), variant.inverse, transform.lengths)};
  if (variant.oneSided) request.kind = toReal ? FftKind::complexToReal : FftKind::realToComplex;
  if (variant.oneSided || isComplex(type)) {
    backend.fft(request, input, output, call.progress.part(0.1, 1));
  } else {
    transformRealInFull(backend, request, input, output, call.progress.part(0.1, 1));
  }
  return centered ? shifted(backend, output, output.type(), transform.axes, false, call.progress.quiet())
                  : output;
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
    parameters = {
        {"s",
         "Lengths",
         integers,
         "A length for each axis. The input is cropped, or padded with zeros.",
         {},
         {},
         -1},
        {"axes", "Axes", axes,
         fmt::format("The axes to transform. By default {}.", variant.rank == 2 ? "the last two" : "all")}};
  }
  parameters.push_back(
      {"norm",
       "Normalization",
       choice,
       "Which direction is divided by the length: the inverse (backward), each by its square root "
       "(ortho), the forward one, or none.",
       "backward",
       {"backward", "ortho", "forward", "none"}});
  if (!variant.oneSided) {
    parameters.push_back(
        {"centered", "Centred", boolean, "Zero lies in the middle of both the input and the result.", false});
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
