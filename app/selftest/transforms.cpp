#include <array>
#include <cmath>
#include <numbers>

#include "app/selftest/trial.h"

namespace td::selftest {
namespace {

constexpr std::array kinds{FftKind::forward, FftKind::inverse, FftKind::realToComplex,
                           FftKind::complexToReal};
constexpr std::array kindNames{"fft", "ifft", "rfft", "irfft"};
constexpr double transformRoundings = 32;

/// exp(±2πi·k/n) for each k.
Numbers rootsOfUnity(std::int64_t length, FftKind kind) {
  const long double sign = kind == FftKind::forward || kind == FftKind::realToComplex ? -1 : 1;
  Numbers roots;
  for (std::int64_t index = 0; index < length; ++index)
    roots.emplace_back(std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * index / length));
  return roots;
}

/// One output of the defining sum. Half of a real signal's spectrum stands for the mirrored half too.
Number definingSum(FftKind kind, const Number* line, std::int64_t stride, const Numbers& roots,
                   std::int64_t bin) {
  const std::int64_t length = std::ssize(roots);
  const bool half = kind == FftKind::complexToReal;
  std::complex<long double> total = 0;
  for (std::int64_t index = 0; index < (half ? length / 2 + 1 : length); ++index) {
    const Number term = line[index * stride] * roots[index * bin % length];
    total += half ? Number(term.real() * (2 * index % length == 0 ? 1 : 2)) : term;
  }
  return static_cast<Number>(total);
}

/// Along one axis, whose signal has `length` samples. It updates `shape`.
Numbers transformed(FftKind kind, const Numbers& values, Shape& shape, int axis, std::int64_t length) {
  const Numbers roots = rootsOfUnity(length, kind);
  const std::int64_t stride = elementCount({shape.begin() + axis + 1, shape.end()});
  const std::int64_t before = shape[axis];
  const std::int64_t after = shape[axis] = kind == FftKind::realToComplex ? length / 2 + 1 : length;
  Numbers result(elementCount(shape));
  for (std::int64_t index = 0; index < std::ssize(result); ++index) {
    const Number* line = &values[index / (after * stride) * before * stride + index % stride];
    result[index] = definingSum(kind, line, stride, roots, index / stride % after);
  }
  return result;
}

Numbers reference(const FftRequest& request, Numbers values, Shape shape, const Shape& signal) {
  const int last = request.axes.back();
  const bool inverse = request.kind == FftKind::inverse || request.kind == FftKind::complexToReal;
  if (!inverse) values = transformed(request.kind, values, shape, last, signal[last]);
  for (const int axis : request.axes) {
    if (axis != last)
      values = transformed(inverse ? FftKind::inverse : FftKind::forward, values, shape, axis, signal[axis]);
  }
  if (inverse) values = transformed(request.kind, values, shape, last, signal[last]);
  for (Number& value : values) value *= request.scale;
  return values;
}

/// `signal` is the shape on the side that is not halved.
void tryTransform(Suite& suite, FftKind kind, DType type, const Shape& signal, const AxisList& axes,
                  View view) {
  double count = 1;
  std::string what = fmt::format("{} along", kindNames.at(static_cast<std::size_t>(kind)));
  for (const int axis : axes) {
    count *= static_cast<double>(signal[axis]);
    what += fmt::format(" {}", axis);
  }
  const std::array scales{1.0, 1 / std::sqrt(count), 1 / count};
  const FftRequest request{kind, axes, scales.at(suite.cases % scales.size())};
  const bool fromReal = kind == FftKind::realToComplex;
  const bool toReal = kind == FftKind::complexToReal;
  const Shape half = withExtent(signal, axes.back(), signal[axes.back()] / 2 + 1);
  suite.run(what, type, signal, view, [&](Trial& trial) {
    const Operand input = trial.input(toReal ? half : signal, fromReal ? realType(type) : type, view);
    const MutableArray output =
        trial.output(fromReal ? half : signal, toReal ? realType(type) : type,
                     suite.cases % 2 == 0 ? View::packed : viewNumber(suite.cases / 2));
    trial.backend.fft(request, input.array, output, {});
    if (count < 2000)
      return trial.expect(output, reference(request, input.values, input.array.shape(), signal),
                          transformRoundings);

    // The defining sums of a long line would take minutes, so a spread of them stands for all.
    const Numbers all = trial.read(output);
    const Numbers roots = rootsOfUnity(signal[0], kind);
    Numbers actual;
    Numbers expected;
    for (std::int64_t bin = output.size() - 1; bin >= 0; bin -= output.size() / 23) {
      actual.push_back(all[bin]);
      expected.push_back(request.scale * definingSum(kind, input.values.data(), 1, roots, bin));
    }
    Trial::expectClose("the bins tried", actual, expected, type, transformRoundings);
  });
}

}  // namespace

void tryTransforms(Suite& suite) {
  const std::vector<std::pair<Shape, AxisList>> layouts{{{6, 5}, {0}},
                                                        {{3, 8, 5}, {1}},
                                                        {{9, 10}, {0, 1}},
                                                        {{4, 7}, {1, 0}},
                                                        {{3, 6, 5}, {1, 2}},
                                                        {{5, 3, 4}, {0, 2}},
                                                        {{4, 5, 6}, {0, 1, 2}},
                                                        {{4, 3, 2}, {0, 1}},
                                                        {{1, 6, 1}, {0, 1, 2}},
                                                        {{0, 8}, {1}},
                                                        {{2, 3, 4, 3, 4}, {3, 0, 1, 4}}};
  for (const DType type : suite.supported({DType::complex64, DType::complex128})) {
    for (const FftKind kind : kinds) {
      for (const std::int64_t length : {1, 2, 3, 4, 5, 8, 15, 17, 64, 100, 127, 256, 512, 1024})
        tryTransform(suite, kind, type, {length < 200 ? 3 : 1, length}, {1}, viewNumber(suite.cases));
      for (const std::int64_t length : {2048, 4096, 10007, 12000, 65536})
        tryTransform(suite, kind, type, {length}, {0}, viewNumber(suite.cases % (viewCount - 1)));
      for (int round = 0; round < viewCount; ++round) {
        for (const std::int64_t length : {7, 16})
          tryTransform(suite, kind, type, {3, length}, {1}, viewNumber(round));
      }
      for (const auto& [shape, axes] : layouts) {
        tryTransform(suite, kind, type, shape, axes, View::packed);
        tryTransform(suite, kind, type, shape, axes, viewNumber(suite.cases / 2));
      }
    }
  }
}

}  // namespace td::selftest
