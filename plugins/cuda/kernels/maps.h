#pragma once

// The function is chosen inside the kernel. All threads choose alike, and they wait for memory in any case.

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

// The library has these two for real values only. Both forms keep their accuracy near zero.
template <class Element>
TD_ANYWHERE Element expLessOne(Element x) {
  if constexpr (hasTwoParts<Element>) {
    const auto half = math::sin(x.imag() / 2);
    return {math::expm1(x.real()) * math::cos(x.imag()) - 2 * half * half,
            math::exp(x.real()) * math::sin(x.imag())};
  } else {
    return math::expm1(x);
  }
}

template <class Element>
TD_ANYWHERE Element logOfOnePlus(Element x) {
  if constexpr (hasTwoParts<Element>) {
    if (!(2 * math::abs(x) < 1)) return math::log(Element(1 + x.real(), x.imag()));
    return {math::log1p(2 * x.real() + math::norm(x)) / 2, math::atan2(x.imag(), 1 + x.real())};
  } else {
    return math::log1p(x);
  }
}

template <class Element>
TD_ANYWHERE Element ofWhole(Unary function, Element x) {
  const auto value = static_cast<std::int64_t>(x);
  if (function == Unary::sign) return static_cast<Element>((value > 0 ? 1 : 0) - (value < 0 ? 1 : 0));
  return function == Unary::negative || value < 0 ? static_cast<Element>(-static_cast<std::uint64_t>(value))
                                                  : x;
}

/// The functions whose result has the type of their input.
template <class Element>
TD_ANYWHERE Element ofFraction(Unary function, Element x) {
  using Real = PartOf<Element>;
  switch (function) {
    case Unary::negative: return -x;
    case Unary::sign:
      if constexpr (hasTwoParts<Element>) {
        return x == Element() ? x : x / math::abs(x);
      } else {
        return x == 0 || isNaN(x) ? x : math::copysign(Real(1), x);
      }
    case Unary::exp: return math::exp(x);
    case Unary::expm1: return expLessOne(x);
    case Unary::log: return math::log(x);
    case Unary::log1p: return logOfOnePlus(x);
    case Unary::log10: return math::log10(x);
    case Unary::sin: return math::sin(x);
    case Unary::cos: return math::cos(x);
    case Unary::tanh: return math::tanh(x);
    case Unary::sqrt: return math::sqrt(x);
    case Unary::rsqrt: return Real(1) / math::sqrt(x);
    default: return conjugated(x);
  }
}

template <class Element>
TD_ANYWHERE void apply(const MapOne& kernel, std::int64_t index) {
  using Real = PartOf<Element>;
  const auto at = kernel.walk(index);
  const auto x = load<Element>(kernel.input, at.of[1]);
  if constexpr (std::is_integral_v<Element>) {
    store(kernel.output, at.of[0], ofWhole(kernel.function, x));
  } else {
    switch (kernel.function) {
      case Unary::absolute: return store<Real>(kernel.output, at.of[0], math::abs(x));
      case Unary::absoluteSquared: return store<Real>(kernel.output, at.of[0], math::norm(x));
      case Unary::angle:
        return store<Real>(kernel.output, at.of[0], math::atan2(math::imag(x), math::real(x)));
      case Unary::isFinite: return store(kernel.output, at.of[0], isFinite(x));
      default: return store(kernel.output, at.of[0], ofFraction(kernel.function, x));
    }
  }
}

/// A whole exponent is not negative.
template <class Number>
TD_ANYWHERE Number raised(Number base, Number exponent) {
  if constexpr (std::is_integral_v<Number>) {
    Number result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
    return result;
  } else {
    return exponent == Number() ? Number(1) : math::pow(base, exponent);
  }
}

template <class Number>
TD_ANYWHERE Number byTheFourRules(Binary function, Number x, Number y) {
  switch (function) {
    case Binary::add: return x + y;
    case Binary::subtract: return x - y;
    case Binary::multiplyConjugate: return conjugated(x) * y;
    case Binary::divide: return x / y;  // The seam lets no integer through.
    default: return x * y;
  }
}

template <class Element>
TD_ANYWHERE void apply(const MapTwo& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  const auto x = load<Element>(kernel.left, at.of[1]);
  const auto y = load<Element>(kernel.right, at.of[2]);
  if constexpr (!hasTwoParts<Element>) {
    switch (kernel.function) {
      case Binary::maximum: return store(kernel.output, at.of[0], x > y || isNaN(x) ? x : y);
      case Binary::minimum: return store(kernel.output, at.of[0], x < y || isNaN(x) ? x : y);
      case Binary::less: return store(kernel.output, at.of[0], x < y);
      case Binary::lessEqual: return store(kernel.output, at.of[0], x <= y);
      default: break;
    }
  }
  if (kernel.function >= Binary::equal)
    return store(kernel.output, at.of[0], (x == y) == (kernel.function == Binary::equal));
  const auto result = kernel.function == Binary::power
                          ? raised<Wrapped<Element>>(x, y)
                          : byTheFourRules<Wrapped<Element>>(kernel.function, x, y);
  store(kernel.output, at.of[0], static_cast<Element>(result));
}

template <class Real>
struct alignas(packBytes) Pack {
  static constexpr int width = packBytes / sizeof(Real);
  Real values[width];
};

template <class Real>
TD_ANYWHERE void apply(const MapPacks& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  const auto packOf = [&](const void* input, int operand) {
    if (kernel.walk.strides[0].of[operand] != 0)
      return load<Pack<Real>>(input, at.of[operand] / Pack<Real>::width);
    Pack<Real> pack;
    const auto value = load<Real>(input, at.of[operand]);
    for (Real& each : pack.values) each = value;
    return pack;
  };
  Pack<Real> left = packOf(kernel.left, 1);
  const Pack<Real> right = packOf(kernel.right, 2);
  for (int lane = 0; lane < Pack<Real>::width; ++lane)
    left.values[lane] = byTheFourRules(kernel.function, left.values[lane], right.values[lane]);
  store(kernel.output, at.of[0] / Pack<Real>::width, left);
}

}  // namespace td::cuda
