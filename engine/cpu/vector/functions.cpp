// Elementary functions from SLEEF, within one rounding. glibc's own vector forms miss log10(1e7) = 7, and
// have sines above 1.
#include "engine/cpu/vector/functions.h"

// This file is compiled for AVX2 throughout, as SLEEF's header and its way of passing vectors need.
#ifdef __AVX2__
#include <sleef.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace td {
namespace {

template <class Real>
struct Wide {
  using Vector [[gnu::vector_size(32)]] = Real;
  static constexpr std::int64_t lanes = 32 / sizeof(Real);

  static constexpr auto pick(auto single, auto twice) {
    return std::get<std::is_same_v<Real, float> ? 0 : 1>(std::pair(single, twice));
  }

  /// Lanes beyond `count` repeat the last value.
  static Vector load(const Real* values, std::int64_t stride, std::int64_t count) {
    Vector loaded;
    if (stride == 1 && count == lanes) {
      std::memcpy(&loaded, values, sizeof loaded);
    } else {
      for (std::int64_t lane = 0; lane < lanes; ++lane)
        loaded[lane] = values[std::min(lane, count - 1) * stride];
    }
    return loaded;
  }

  static void store(Vector results, Real* output, std::int64_t stride, std::int64_t count) {
    if (stride == 1 && count == lanes) {
      std::memcpy(output, &results, sizeof results);
    } else {
      for (std::int64_t lane = 0; lane < count; ++lane) output[lane * stride] = results[lane];
    }
  }

  /// SLEEF overflows a little early, so the C library has the last word on an infinity.
  static bool anyInfinite(Vector results) {
    constexpr Real largest = std::numeric_limits<Real>::max();
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>((results > largest) | (results < -largest))) != 0;
  }

  template <auto function, Real (*plain)(Real)>
  static void unary(const Run& run) {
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

  template <auto function, Real (*plain)(Real, Real)>
  static void binary(const Run& run) {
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
    binary<pick(Sleef_atan2f8_u10avx2, Sleef_atan2d4_u10avx2), std::atan2>(
        {{run.data[0], run.data[1] + sizeof(Real), run.data[1]},
         {run.strides[0], 2 * run.strides[1], 2 * run.strides[1]},
         run.count});
  }

  static RunKernel kernelFor(Unary function, bool complex) {
    if (complex) return function == Unary::angle ? angle : nullptr;
    switch (function) {
      case Unary::exp: return unary<pick(Sleef_expf8_u10avx2, Sleef_expd4_u10avx2), std::exp>;
      case Unary::expm1: return unary<pick(Sleef_expm1f8_u10avx2, Sleef_expm1d4_u10avx2), std::expm1>;
      case Unary::log: return unary<pick(Sleef_logf8_u10avx2, Sleef_logd4_u10avx2), std::log>;
      case Unary::log1p: return unary<pick(Sleef_log1pf8_u10avx2, Sleef_log1pd4_u10avx2), std::log1p>;
      case Unary::log10: return unary<pick(Sleef_log10f8_u10avx2, Sleef_log10d4_u10avx2), std::log10>;
      // A plain sine depends on the other lanes in its last bit, and the "finz" form does not.
      case Unary::sin: return unary<pick(Sleef_finz_sinf8_u10avx2, Sleef_finz_sind4_u10avx2), std::sin>;
      case Unary::cos: return unary<pick(Sleef_finz_cosf8_u10avx2, Sleef_finz_cosd4_u10avx2), std::cos>;
      case Unary::tanh: return unary<pick(Sleef_tanhf8_u10avx2, Sleef_tanhd4_u10avx2), std::tanh>;
      default: return nullptr;
    }
  }
};

}  // namespace

RunKernel vectorKernel(Unary function, DType type) {
  if (type == DType::float32 || type == DType::complex64)
    return Wide<float>::kernelFor(function, type == DType::complex64);
  if (type == DType::float64 || type == DType::complex128)
    return Wide<double>::kernelFor(function, type == DType::complex128);
  return nullptr;
}

RunKernel vectorKernel(Binary function, DType type) {
  if (function != Binary::power) return nullptr;
  if (type == DType::float32) return Wide<float>::binary<Sleef_powf8_u10avx2, std::pow>;
  return type == DType::float64 ? Wide<double>::binary<Sleef_powd4_u10avx2, std::pow> : nullptr;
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
