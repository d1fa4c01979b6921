#pragma once

// Our own copy of OpenBLAS. It is opened and not linked, so that no NumPy or SciPy in the process binds to
// it. It stays on its caller's thread, since its pool would make a short call wait for seconds behind a long
// one.

#include <cblas.h>

#include <complex>
#include <string>
#include <tuple>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace td {

void* openBlasSymbol(const char* name);

/// The library, and the kernels that it chose for this processor.
std::string blasVersion();

/// `name` is a lambda, whose type gives each place of use its own pointer.
template <class Pointer, class Name>
Pointer openBlasRoutine(Name name) {
  static const auto found = reinterpret_cast<Pointer>(openBlasSymbol(name()));
  return found;
}

/// The one of the s, d, c and z forms that goes with `Element`.
template <class Element, class... Forms>
constexpr auto formFor(Forms... forms) {
  constexpr bool real = std::is_floating_point_v<Element>;
  constexpr bool single = std::is_same_v<decltype(std::real(Element{})), float>;
  return std::get<(real ? 0 : 2) + (single ? 0 : 1)>(std::tuple(forms...));
}

}  // namespace td

#define TD_OPENBLAS(name) td::openBlasRoutine<decltype(&scipy_##name)>([] { return "scipy_" #name; })

/// A routine that has another name for complex values.
#define TD_ROUTINE(Element, prefix, real, complex)                                                      \
  td::openBlasRoutine<decltype(td::formFor<Element>(scipy_##prefix##_s##real, scipy_##prefix##_d##real, \
                                                    scipy_##prefix##_c##complex,                        \
                                                    scipy_##prefix##_z##complex))>([] {                 \
    return td::formFor<Element>("scipy_" #prefix "_s" #real, "scipy_" #prefix "_d" #real,               \
                                "scipy_" #prefix "_c" #complex, "scipy_" #prefix "_z" #complex);        \
  })
#define TD_BLAS(Element, name) TD_ROUTINE(Element, cblas, name, name)
#define TD_LAPACK(Element, name) TD_ROUTINE(Element, LAPACKE, name, name)
