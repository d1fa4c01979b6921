#include <cusolverDn.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <utility>

#include "tests/cuda/values.h"

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

using namespace td::stand_in;

struct cusolverDnContext {
  int card;
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};
struct gesvdjInfo {};

namespace {

using Status = cusolverStatus_t;
using Handle = cusolverDnHandle_t;
using Options = cusolverDnParams_t;
using Type = cudaDataType;
using Mode = cusolverEigMode_t;
using Count = std::int64_t;
using Bytes = std::size_t;

constexpr int layout = LAPACK_COL_MAJOR;
constexpr Number rubbish{std::numeric_limits<double>::quiet_NaN(), 0};

Status status() {
  return fails() ? CUSOLVER_STATUS_INTERNAL_ERROR : CUSOLVER_STATUS_SUCCESS;
}

/// Each routine needs another amount, so that one routine's answer cannot serve for another.
struct Need {
  int routine;
  Count side;
  Count batch = 1;

  int elements() const { return static_cast<int>(routine + side * batch); }

  Status tell(Bytes* onCard, Bytes* onHost) const {
    *onCard = elements();
    *onHost = routine + side;
    return status();
  }

  Status tell(int* count) const {
    *count = elements();
    return status();
  }

  void use(Elements work, int count) const {
    require(count >= elements(), "a workspace has the size that was asked for");
    work.spoil(count);
  }

  void use(void* card, Bytes onCard, void* host, Bytes onHost) const {
    require(std::cmp_greater_equal(onCard, elements()) && std::cmp_greater_equal(onHost, routine + side),
            "a workspace has the size that was asked for");
    require(host && !isOnCard(host), "the second workspace is on the host");
    Step::present().spoil(card, static_cast<Count>(onCard));
    std::memset(host, 0xFF, onHost);
  }
};

enum Routine { potrf = 10, getrf, geqrf, orgqr, syevd, syevBatched, geev, gesvd, gesvdj, gesvdjBatched };

/// `body` gives the `info` of each matrix.
template <class Body>
Status solve(Handle handle, int* infos, Count count, Body body) {
  if (fails()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  require(handle->card == currentCard(), "a handle is used on its own card");
  const Step step(handle->stream);
  for (Count entry = 0; entry < count; ++entry) toCard(infos + entry, body(entry));
  return CUSOLVER_STATUS_SUCCESS;
}

void requireTypes(Type matrix, std::initializer_list<Type> same) {
  require(std::ranges::count(same, matrix) == std::ssize(same),
          "the types are a combination that the routine lists");
}

char letterOf(cublasFillMode_t half) {
  return half == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
}

void writeReals(const std::vector<double>& values, Elements to) {
  for (Count index = 0; index < std::ssize(values); ++index) (to + index).set(values[index]);
}

/// The other triangle serves as workspace.
int cholesky(const CardMatrix& a, cublasFillMode_t half) {
  Numbers values = a.read();
  const int info = inPrecisionOf(a.elements.type, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work, layout,
                                 letterOf(half), a.rows, values, a.rows);
  for (Count index = 0; index < std::ssize(values); ++index) {
    const Count below = index % a.rows - index / a.rows;
    if (half == CUBLAS_FILL_MODE_LOWER ? below < 0 : below > 0) values[index] = rubbish;
  }
  a.write(values);
  return info;
}

void formQ(const CardMatrix& a, int count, Elements scales) {
  require(a.rows >= a.columns && a.columns >= count, "orgqr needs m ≥ n ≥ k");
  Numbers values = a.read();
  inPrecisionOf(a.elements.type, LAPACKE_cungqr, LAPACKE_zungqr, layout, a.rows, a.columns, count, values,
                a.rows, CardMatrix(scales, count, 1, count).read());
  a.write(values);
}

int hermitianEigen(const CardMatrix& a, Mode mode, cublasFillMode_t half, Elements eigenvalues) {
  requireTypes(realOf(a.elements.type), {eigenvalues.type});
  Numbers values = a.read();
  a.spoil();
  if (!converges()) return 1;
  std::vector<double> found(a.rows);
  const int info = inPrecisionOf(a.elements.type, LAPACKE_cheevd, LAPACKE_zheevd, layout, 'V', letterOf(half),
                                 a.rows, values, a.rows, found);
  writeReals(found, eigenvalues);
  if (mode == CUSOLVER_EIG_MODE_VECTOR) a.write(values);
  return info;
}

/// A real matrix's vectors stay real, with two columns for each conjugate pair.
int generalEigen(const CardMatrix& a, Elements eigenvalues, const CardMatrix* vectors) {
  const int side = a.rows;
  Numbers values = a.read();
  a.spoil();
  if (!converges()) return 1;
  Numbers found(side);
  Numbers right(values.size());
  int info = 0;
  if (a.elements.type == eigenvalues.type) {
    info = inPrecisionOf(a.elements.type, LAPACKE_cgeev, LAPACKE_zgeev, layout, 'N', 'V', side, values, side,
                         found, nullptr, 1, right, side);
  } else {
    std::vector<double> real(values.size());
    std::ranges::transform(values, real.begin(), [](Number value) { return value.real(); });
    std::vector<double> reals(side);
    std::vector<double> imaginaries(side);
    std::vector<double> columns(values.size());
    info = inPrecisionOf(a.elements.type, LAPACKE_sgeev, LAPACKE_dgeev, layout, 'N', 'V', side, real, side,
                         reals, imaginaries, nullptr, 1, columns, side);
    for (int index = 0; index < side; ++index) found[index] = {reals[index], imaginaries[index]};
    right.assign(columns.begin(), columns.end());
  }
  CardMatrix(eigenvalues, side, 1, side).write(found);
  if (vectors) vectors->write(right);
  return info;
}

struct Singular {
  Numbers u;
  Numbers vh;
  int info = 0;

  /// With all of U if `full`.
  Singular(const CardMatrix& a, Elements singularValues, bool full)
      : u(static_cast<Bytes>(a.rows) * (full ? a.rows : a.columns), rubbish),
        vh(static_cast<Bytes>(a.columns) * a.columns, rubbish) {
    require(a.rows >= a.columns, "gesvd needs m ≥ n, and this stand-in asks it of gesvdj too");
    requireTypes(realOf(a.elements.type), {singularValues.type});
    Numbers values = a.read();
    a.spoil();
    std::vector<double> found(a.columns, rubbish.real());
    info = !converges()
               ? a.columns + 1
               : inPrecisionOf(a.elements.type, LAPACKE_cgesdd, LAPACKE_zgesdd, layout, full ? 'A' : 'S',
                               a.rows, a.columns, values, a.rows, found, u, a.rows, vh, a.columns);
    writeReals(found, singularValues);
  }
};

/// It gives V, not Vᴴ, and works in the room for the vectors even if they are not wanted.
int jacobi(const CardMatrix& a, Mode mode, Elements singularValues, const CardMatrix& u,
           const CardMatrix& v) {
  const Singular found(a, singularValues, u.columns > a.columns);
  u.write(found.u);
  for (Count index = 0; index < std::ssize(found.vh); ++index)
    v.at(index).set(std::conj(found.vh[index % v.rows * v.rows + index / v.rows]));
  for (const CardMatrix& vectors : {u, v}) {
    if (mode == CUSOLVER_EIG_MODE_NOVECTOR) vectors.spoil();
  }
  return found.info;
}

}  // namespace

int td::stand_in::factorLu(const CardMatrix& a, std::vector<int>& swaps) {
  Numbers values = a.read();
  swaps.resize(std::min(a.rows, a.columns));
  const int info = inPrecisionOf(a.elements.type, LAPACKE_cgetrf2, LAPACKE_zgetrf2, layout, a.rows, a.columns,
                                 values, a.rows, swaps.data());
  a.write(values);
  return info;
}

void td::stand_in::factorQr(const CardMatrix& a, Elements scales) {
  Numbers values = a.read();
  Numbers found(std::min(a.rows, a.columns));
  inPrecisionOf(a.elements.type, LAPACKE_cgeqrf, LAPACKE_zgeqrf, layout, a.rows, a.columns, values, a.rows,
                found);
  a.write(values);
  CardMatrix(scales, std::ssize(found), 1, std::ssize(found)).write(found);
}

Status cusolverDnCreate(Handle* handle) {
  if (fails()) return CUSOLVER_STATUS_ALLOC_FAILED;
  *handle = new cusolverDnContext{currentCard()};
  return CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnSetStream(Handle handle, cudaStream_t stream) {
  handle->stream = stream;
  return status();
}

Status cusolverDnCreateParams(Options* options) {
  static cusolverDnParams defaults;
  *options = &defaults;
  return status();
}

Status cusolverDnCreateGesvdjInfo(gesvdjInfo_t* options) {
  static gesvdjInfo defaults;
  *options = &defaults;
  return status();
}

Status cusolverDnDestroyGesvdjInfo(gesvdjInfo_t) {
  return CUSOLVER_STATUS_SUCCESS;
}

Status cusolverDnXpotrf_bufferSize(Handle, Options, cublasFillMode_t, Count n, Type, const void*, Count, Type,
                                   Bytes* onCard, Bytes* onHost) {
  return Need{potrf, n}.tell(onCard, onHost);
}

Status cusolverDnXpotrf(Handle handle, Options, cublasFillMode_t half, Count n, Type type, void* a, Count lda,
                        Type compute, void* card, Bytes onCard, void* host, Bytes onHost, int* info) {
  requireTypes(type, {compute});
  return solve(handle, info, 1, [&](Count) {
    Need{potrf, n}.use(card, onCard, host, onHost);
    return cholesky({{a, type}, n, n, lda}, half);
  });
}

Status cusolverDnXgetrf_bufferSize(Handle, Options, Count m, Count, Type, const void*, Count, Type,
                                   Bytes* onCard, Bytes* onHost) {
  return Need{getrf, m}.tell(onCard, onHost);
}

Status cusolverDnXgetrf(Handle handle, Options, Count m, Count n, Type type, void* a, Count lda,
                        Count* pivots, Type compute, void* card, Bytes onCard, void* host, Bytes onHost,
                        int* info) {
  requireTypes(type, {compute});
  return solve(handle, info, 1, [&](Count) {
    Need{getrf, m}.use(card, onCard, host, onHost);
    std::vector<int> swaps;
    const int zeroPivot = factorLu({{a, type}, m, n, lda}, swaps);
    for (Count row = 0; row < std::ssize(swaps); ++row) toCard(pivots + row, swaps[row]);
    return zeroPivot;
  });
}

Status cusolverDnXgeqrf_bufferSize(Handle, Options, Count m, Count, Type, const void*, Count, Type,
                                   const void*, Type, Bytes* onCard, Bytes* onHost) {
  return Need{geqrf, m}.tell(onCard, onHost);
}

Status cusolverDnXgeqrf(Handle handle, Options, Count m, Count n, Type type, void* a, Count lda,
                        Type scaleType, void* scales, Type compute, void* card, Bytes onCard, void* host,
                        Bytes onHost, int* info) {
  requireTypes(type, {scaleType, compute});
  return solve(handle, info, 1, [&](Count) {
    Need{geqrf, m}.use(card, onCard, host, onHost);
    factorQr({{a, type}, m, n, lda}, {scales, type});
    return 0;
  });
}

Status cusolverDnXsyevd_bufferSize(Handle, Options, Mode, cublasFillMode_t, Count n, Type, const void*, Count,
                                   Type, const void*, Type, Bytes* onCard, Bytes* onHost) {
  return Need{syevd, n}.tell(onCard, onHost);
}

Status cusolverDnXsyevd(Handle handle, Options, Mode mode, cublasFillMode_t half, Count n, Type type, void* a,
                        Count lda, Type real, void* values, Type compute, void* card, Bytes onCard,
                        void* host, Bytes onHost, int* info) {
  requireTypes(type, {compute});
  return solve(handle, info, 1, [&](Count) {
    Need{syevd, n}.use(card, onCard, host, onHost);
    return hermitianEigen({{a, type}, n, n, lda}, mode, half, {values, real});
  });
}

Status cusolverDnXsyevBatched_bufferSize(Handle, Options, Mode, cublasFillMode_t, Count n, Type, const void*,
                                         Count, Type, const void*, Type, Bytes* onCard, Bytes* onHost,
                                         Count count) {
  return count < 1 << 15 ? Need{syevBatched, n, count}.tell(onCard, onHost) : CUSOLVER_STATUS_INVALID_VALUE;
}

Status cusolverDnXsyevBatched(Handle handle, Options, Mode mode, cublasFillMode_t half, Count n, Type type,
                              void* a, Count lda, Type real, void* values, Type compute, void* card,
                              Bytes onCard, void* host, Bytes onHost, int* infos, Count count) {
  requireTypes(type, {compute});
  return solve(handle, infos, count, [&](Count entry) {
    if (entry == 0) Need{syevBatched, n, count}.use(card, onCard, host, onHost);
    return hermitianEigen({Elements(a, type) + entry * n * lda, n, n, lda}, mode, half,
                          Elements(values, real) + entry * n);
  });
}

Status cusolverDnXgeev_bufferSize(Handle, Options, Mode, Mode, Count n, Type, const void*, Count, Type,
                                  const void*, Type, const void*, Count, Type, const void*, Count, Type,
                                  Bytes* onCard, Bytes* onHost) {
  return Need{geev, n}.tell(onCard, onHost);
}

Status cusolverDnXgeev(Handle handle, Options, Mode left, Mode right, Count n, Type type, void* a, Count lda,
                       Type valueType, void* values, Type leftType, void*, Count leftLeading, Type rightType,
                       void* vectors, Count leading, Type compute, void* card, Bytes onCard, void* host,
                       Bytes onHost, int* info) {
  requireTypes(type, {leftType, rightType, compute});
  requireTypes(complexOf(type), {valueType});
  require(left == CUSOLVER_EIG_MODE_NOVECTOR && leftLeading > 0, "geev gives no left vectors");
  return solve(handle, info, 1, [&](Count) {
    Need{geev, n}.use(card, onCard, host, onHost);
    const CardMatrix columns({vectors, type}, n, n, leading);
    return generalEigen({{a, type}, n, n, lda}, {values, valueType},
                        right == CUSOLVER_EIG_MODE_VECTOR ? &columns : nullptr);
  });
}

Status cusolverDnXgesvd_bufferSize(Handle, Options, signed char, signed char, Count m, Count, Type,
                                   const void*, Count, Type, const void*, Type, const void*, Count, Type,
                                   const void*, Count, Type, Bytes* onCard, Bytes* onHost) {
  return Need{gesvd, m}.tell(onCard, onHost);
}

Status cusolverDnXgesvd(Handle handle, Options, signed char uJob, signed char vhJob, Count m, Count n,
                        Type type, void* a, Count lda, Type real, void* values, Type uType, void* u,
                        Count ldu, Type vhType, void* vh, Count ldvh, Type compute, void* card, Bytes onCard,
                        void* host, Bytes onHost, int* info) {
  requireTypes(type, {uType, vhType, compute});
  return solve(handle, info, 1, [&](Count) {
    Need{gesvd, m}.use(card, onCard, host, onHost);
    const Singular found({{a, type}, m, n, lda}, {values, real}, uJob == 'A');
    if (uJob != 'N') CardMatrix({u, type}, m, uJob == 'A' ? m : n, ldu).write(found.u);
    if (vhJob != 'N') CardMatrix({vh, type}, n, n, ldvh).write(found.vh);
    return found.info;
  });
}

#define TD_SOLVER_ROUTINES(letter, formName, Element, Real)                                                  \
  Status cusolverDn##letter##potrfBatched(Handle handle, cublasFillMode_t half, int n, Element* a[],         \
                                          int lda, int* infos, int count) {                                  \
    return solve(handle, infos, count,                                                                       \
                 [&](Count entry) { return cholesky({fromCard(a + entry), n, n, lda}, half); });             \
  }                                                                                                          \
  Status cusolverDn##letter##formName##_bufferSize(Handle, int m, int, int, const Element*, int,             \
                                                   const Element*, int* size) {                              \
    return Need{orgqr, m}.tell(size);                                                                        \
  }                                                                                                          \
  Status cusolverDn##letter##formName(Handle handle, int m, int n, int k, Element* a, int lda,               \
                                      const Element* scales, Element* work, int size, int* info) {           \
    return solve(handle, info, 1, [&](Count) {                                                               \
      Need{orgqr, m}.use(work, size);                                                                        \
      formQ({a, m, n, lda}, k, scales);                                                                      \
      return 0;                                                                                              \
    });                                                                                                      \
  }                                                                                                          \
  Status cusolverDn##letter##gesvdj_bufferSize(Handle, Mode, int, int m, int, const Element*, int,           \
                                               const Real*, const Element*, int, const Element*, int,        \
                                               int* size, gesvdjInfo_t) {                                    \
    return Need{gesvdj, m}.tell(size);                                                                       \
  }                                                                                                          \
  Status cusolverDn##letter##gesvdj(Handle handle, Mode mode, int thin, int m, int n, Element* a, int lda,   \
                                    Real* values, Element* u, int ldu, Element* v, int ldv, Element* work,   \
                                    int size, int* info, gesvdjInfo_t) {                                     \
    return solve(handle, info, 1, [&](Count) {                                                               \
      Need{gesvdj, m}.use(work, size);                                                                       \
      return jacobi({a, m, n, lda}, mode, values, {u, m, thin == 1 ? n : m, ldu}, {v, n, n, ldv});           \
    });                                                                                                      \
  }                                                                                                          \
  Status cusolverDn##letter##gesvdjBatched_bufferSize(Handle, Mode, int m, int, const Element*, int,         \
                                                      const Real*, const Element*, int, const Element*, int, \
                                                      int* size, gesvdjInfo_t, int count) {                  \
    return Need{gesvdjBatched, m, count}.tell(size);                                                         \
  }                                                                                                          \
  Status cusolverDn##letter##gesvdjBatched(Handle handle, Mode mode, int m, int n, Element* a, int lda,      \
                                           Real* values, Element* u, int ldu, Element* v, int ldv,           \
                                           Element* work, int size, int* infos, gesvdjInfo_t, int count) {   \
    require(m <= 32 && n <= 32, "gesvdjBatched takes sides of at most 32");                                  \
    return solve(handle, infos, count, [&](Count entry) {                                                    \
      if (entry == 0) Need{gesvdjBatched, m, count}.use(work, size);                                         \
      return jacobi({a + entry * lda * n, m, n, lda}, mode, values + entry * n,                              \
                    {u + entry * ldu * m, m, m, ldu}, {v + entry * ldv * n, n, n, ldv});                     \
    });                                                                                                      \
  }

TD_SOLVER_ROUTINES(S, orgqr, float, float)
TD_SOLVER_ROUTINES(D, orgqr, double, double)
TD_SOLVER_ROUTINES(C, ungqr, cuComplex, float)
TD_SOLVER_ROUTINES(Z, ungqr, cuDoubleComplex, double)
