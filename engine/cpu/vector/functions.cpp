// Elementary functions from SLEEF, within one rounding. glibc's own vector forms miss log10(1e7) = 7, and
// have sines above 1.
#include "engine/cpu/vector/functions.h"

#if defined(__x86_64__)
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "engine/base/wide_vectors.h"

#define TD_WIDE gnu::target("avx2,fma")
// Its header declares these only in a file that is compiled for AVX2 throughout. Those with "finz"
// give a lane the same bits whatever the others hold.
#define TD_VECTOR_FUNCTION(name, ...)                                                                \
  [[TD_WIDE]] __m256d name##Of(__m256d __VA_OPT__(, __m256d)) asm("Sleef_finz_" #name "d4_u10avx2"); \
  [[TD_WIDE]] __m256 name##Of(__m256 __VA_OPT__(, __m256)) asm("Sleef_finz_" #name "f8_u10avx2")

namespace td {

TD_VECTOR_FUNCTION(exp);
TD_VECTOR_FUNCTION(expm1);
TD_VECTOR_FUNCTION(log);
TD_VECTOR_FUNCTION(log1p);
TD_VECTOR_FUNCTION(log10);
TD_VECTOR_FUNCTION(sin);
TD_VECTOR_FUNCTION(cos);
TD_VECTOR_FUNCTION(tanh);
TD_VECTOR_FUNCTION(atan2, twice);
TD_VECTOR_FUNCTION(pow, twice);

namespace {

template <class Real>
struct Wide {
  using Vector [[gnu::vector_size(32)]] = Real;
  static constexpr std::int64_t lanes = 32 / sizeof(Real);

  /// Lanes beyond `count` repeat the last value.
  [[TD_WIDE]] static Vector load(const Real* values, std::int64_t stride, std::int64_t count) {
    Vector loaded;
    if (stride == 1 && count == lanes) {
      std::memcpy(&loaded, values, sizeof loaded);
    } else {
      for (std::int64_t lane = 0; lane < lanes; ++lane)
        loaded[lane] = values[std::min(lane, count - 1) * stride];
    }
    return loaded;
  }

  [[TD_WIDE]] static void store(Vector results, Real* output, std::int64_t stride, std::int64_t count) {
    if (stride == 1 && count == lanes) {
      std::memcpy(output, &results, sizeof results);
    } else {
      for (std::int64_t lane = 0; lane < count; ++lane) output[lane * stride] = results[lane];
    }
  }

  /// SLEEF overflows a little early, so the C library has the last word on an infinity.
  [[TD_WIDE]] static bool anyInfinite(Vector results) {
    constexpr Real largest = std::numeric_limits<Real>::max();
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>((results > largest) | (results < -largest))) != 0;
  }

  template <Vector (*function)(Vector), Real (*plain)(Real)>
  [[TD_WIDE]] static void unary(const Run& run) {
    for (std::int64_t done = 0; done < run.count; done += lanes) {
      const std::int64_t count = std::min(lanes, run.count - done);
      const Vector x = load(run.start<Real>(1, done), run.strides[1], count);
      Vector results = function(x);
      if (anyInfinite(results)) {
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          results[lane] = std::isinf(results[lane]) ? plain(x[lane]) : results[lane];
      }
      store(results, run.start<Real>(0, done), run.strides[0], count);
    }
  }

  template <Vector (*function)(Vector, Vector), Real (*plain)(Real, Real)>
  [[TD_WIDE]] static void binary(const Run& run) {
    for (std::int64_t done = 0; done < run.count; done += lanes) {
      const std::int64_t count = std::min(lanes, run.count - done);
      const Vector x = load(run.start<Real>(1, done), run.strides[1], count);
      const Vector y = load(run.start<Real>(2, done), run.strides[2], count);
      Vector results = function(x, y);
      if (anyInfinite(results)) {
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          results[lane] = std::isinf(results[lane]) ? plain(x[lane], y[lane]) : results[lane];
      }
      store(results, run.start<Real>(0, done), run.strides[0], count);
    }
  }

  static void angle(const Run& run) {
    binary<atan2Of, std::atan2>({{run.data[0], run.data[1] + sizeof(Real), run.data[1]},
                                 {run.strides[0], 2 * run.strides[1], 2 * run.strides[1]},
                                 run.count});
  }

  static RunKernel kernelFor(Unary function, bool complex) {
    if (complex) return function == Unary::angle ? angle : nullptr;
    switch (function) {
      case Unary::exp: return unary<expOf, std::exp>;
      case Unary::expm1: return unary<expm1Of, std::expm1>;
      case Unary::log: return unary<logOf, std::log>;
      case Unary::log1p: return unary<log1pOf, std::log1p>;
      case Unary::log10: return unary<log10Of, std::log10>;
      case Unary::sin: return unary<sinOf, std::sin>;
      case Unary::cos: return unary<cosOf, std::cos>;
      case Unary::tanh: return unary<tanhOf, std::tanh>;
      default: return nullptr;
    }
  }
};

bool suits(DType type) {
  return hasWideVectors() && type == fractionalType(type);
}

}  // namespace

RunKernel vectorKernel(Unary function, DType type) {
  if (!suits(type)) return nullptr;
  return (realType(type) == DType::float32 ? Wide<float>::kernelFor : Wide<double>::kernelFor)(
      function, isComplex(type));
}

RunKernel vectorKernel(Binary function, DType type) {
  if (function != Binary::power || !suits(type) || isComplex(type)) return nullptr;
  return type == DType::float32 ? Wide<float>::binary<powOf, std::pow>
                                : Wide<double>::binary<powOf, std::pow>;
}

}  // namespace td
#else
namespace td {

RunKernel vectorKernel(Unary /*function*/, DType /*type*/) {
  return nullptr;
}

RunKernel vectorKernel(Binary /*function*/, DType /*type*/) {
  return nullptr;
}

}  // namespace td
#endif
