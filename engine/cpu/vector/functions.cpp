// Elementary functions from glibc's vector library.
#include "engine/cpu/vector/functions.h"

#if defined(__x86_64__) && __GLIBC_PREREQ(2, 35)
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "engine/base/wide_vectors.h"

#define TD_WIDE gnu::target("avx2,fma")
// Its headers declare these only for -ffast-math. Their names are those of the x86-64 vector ABI.
#define TD_VECTOR_FUNCTION(name, letters, ...)                                                   \
  [[TD_WIDE]] __m256d name##Of(__m256d __VA_OPT__(, __m256d)) asm("_ZGVdN4" #letters "_" #name); \
  [[TD_WIDE]] __m256 name##Of(__m256 __VA_OPT__(, __m256)) asm("_ZGVdN8" #letters "_" #name "f")

namespace td {

TD_VECTOR_FUNCTION(exp, v);
TD_VECTOR_FUNCTION(expm1, v);
TD_VECTOR_FUNCTION(log, v);
TD_VECTOR_FUNCTION(log1p, v);
TD_VECTOR_FUNCTION(log10, v);
TD_VECTOR_FUNCTION(sin, v);
TD_VECTOR_FUNCTION(cos, v);
TD_VECTOR_FUNCTION(tanh, v);
TD_VECTOR_FUNCTION(atan2, vv, twice);
TD_VECTOR_FUNCTION(pow, vv, twice);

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

  template <Vector (*function)(Vector)>
  [[TD_WIDE]] static void unary(const Run& run) {
    for (std::int64_t done = 0; done < run.count; done += lanes) {
      const std::int64_t count = std::min(lanes, run.count - done);
      store(function(load(run.start<Real>(1, done), run.strides[1], count)), run.start<Real>(0, done),
            run.strides[0], count);
    }
  }

  template <Vector (*function)(Vector, Vector)>
  [[TD_WIDE]] static void binary(const Run& run) {
    for (std::int64_t done = 0; done < run.count; done += lanes) {
      const std::int64_t count = std::min(lanes, run.count - done);
      store(function(load(run.start<Real>(1, done), run.strides[1], count),
                     load(run.start<Real>(2, done), run.strides[2], count)),
            run.start<Real>(0, done), run.strides[0], count);
    }
  }

  static void angle(const Run& run) {
    binary<atan2Of>({{run.data[0], run.data[1] + sizeof(Real), run.data[1]},
                     {run.strides[0], 2 * run.strides[1], 2 * run.strides[1]},
                     run.count});
  }

  static RunKernel kernelFor(Unary function, bool complex) {
    if (complex) return function == Unary::angle ? angle : nullptr;
    switch (function) {
      case Unary::exp: return unary<expOf>;
      case Unary::expm1: return unary<expm1Of>;
      case Unary::log: return unary<logOf>;
      case Unary::log1p: return unary<log1pOf>;
      case Unary::log10: return unary<log10Of>;
      case Unary::sin: return unary<sinOf>;
      case Unary::cos: return unary<cosOf>;
      case Unary::tanh: return unary<tanhOf>;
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
  return type == DType::float32 ? Wide<float>::binary<powOf> : Wide<double>::binary<powOf>;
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
