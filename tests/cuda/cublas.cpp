#include <cblas.h>

#include "tests/cuda/values.h"

using namespace td::stand_in;

struct cublasContext {
  int card;
  cudaStream_t stream = nullptr;
};

namespace {

template <class Body>
cublasStatus_t forEachEntry(cublasHandle_t handle, std::int64_t count, Body body) {
  if (fails()) return CUBLAS_STATUS_EXECUTION_FAILED;
  require(handle->card == currentCard(), "a handle is used on its own card");
  const Step step(handle->stream);
  for (std::int64_t entry = 0; entry < count; ++entry) body(entry);
  return CUBLAS_STATUS_SUCCESS;
}

CBLAS_TRANSPOSE operationOf(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? CblasNoTrans : (operation == CUBLAS_OP_T ? CblasTrans : CblasConjTrans);
}

CardMatrix operand(Elements first, cublasOperation_t operation, std::int64_t rows, std::int64_t columns,
                   std::int64_t leading) {
  if (operation != CUBLAS_OP_N) std::swap(rows, columns);
  return {first, rows, columns, leading};
}

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t half;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  std::int64_t leading;

  void solve(const void* scale, Elements first, const CardMatrix& b) const {
    const int order = side == CUBLAS_SIDE_LEFT ? b.rows : b.columns;
    Numbers x = b.read();
    inPrecisionOf(first.type, cblas_ctrsm, cblas_ztrsm, CblasColMajor,
                  side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight,
                  half == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper, operationOf(operation),
                  diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, b.rows, b.columns,
                  Numbers{numberAt(scale, first.type)}, CardMatrix(first, order, order, leading).read(),
                  order, x, b.rows);
    b.write(x);
  }
};

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (fails()) return CUBLAS_STATUS_ALLOC_FAILED;
  *handle = new cublasContext{currentCard()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return fails() ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) {
  return "an injected fault";
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, std::int64_t m,
    std::int64_t n, std::int64_t k, const void* alpha, const void* a, cudaDataType aType,
    std::int64_t aLeading, long long aDistance, const void* b, cudaDataType bType, std::int64_t bLeading,
    long long bDistance, const void* beta, void* c, cudaDataType type, std::int64_t cLeading,
    long long cDistance, std::int64_t count, cublasComputeType_t precision, cublasGemmAlgo_t /*algorithm*/) {
  require(aType == type && bType == type &&
              precision == (isSingle(type) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F),
          "a product is computed in the precision of its one type");
  require(aDistance >= 0 && bDistance >= 0 && (count == 1 || cDistance >= cLeading * n),
          "a batch rises, and its results lie apart");
  const Number scale = numberAt(alpha, type);
  const Number kept = numberAt(beta, type);
  return forEachEntry(handle, count, [&](std::int64_t entry) {
    const CardMatrix left = operand(Elements(a, type) + entry * aDistance, aOperation, m, k, aLeading);
    const CardMatrix right = operand(Elements(b, type) + entry * bDistance, bOperation, k, n, bLeading);
    const CardMatrix result(Elements(c, type) + entry * cDistance, m, n, cLeading);
    Numbers product = kept == 0.0 ? Numbers(m * n) : result.read();
    inPrecisionOf(type, cblas_cgemm, cblas_zgemm, CblasColMajor, operationOf(aOperation),
                  operationOf(bOperation), result.rows, result.columns, static_cast<int>(k), Numbers{scale},
                  left.read(), left.rows, right.read(), right.rows, Numbers{kept}, product, result.rows);
    result.write(product);
  });
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t first, cublasOperation_t second,
                               std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha,
                               const void* a, cudaDataType aType, std::int64_t lda, const void* b,
                               cudaDataType bType, std::int64_t ldb, const void* beta, void* c,
                               cudaDataType cType, std::int64_t ldc, cublasComputeType_t precision,
                               cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx_64(handle, first, second, m, n, k, alpha, a, aType, lda, 0, b, bType, ldb,
                                       0, beta, c, cType, ldc, 0, 1, precision, algorithm);
}

// A batch's addresses lie on the card, as does each `info` of getrf. The one `info` of geqrf is on the host.
#define TD_BLAS_ROUTINES(letter, Element)                                                                \
  cublasStatus_t cublas##letter##trsm_v2(cublasHandle_t handle, cublasSideMode_t side,                   \
                                         cublasFillMode_t half, cublasOperation_t operation,             \
                                         cublasDiagType_t diagonal, int m, int n, const Element* alpha,  \
                                         const Element* a, int lda, Element* b, int ldb) {               \
    return forEachEntry(handle, 1, [&](auto) {                                                           \
      Triangle{side, half, operation, diagonal, lda}.solve(alpha, a, {b, m, n, ldb});                    \
    });                                                                                                  \
  }                                                                                                      \
  cublasStatus_t cublas##letter##trsmBatched(                                                            \
      cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t half, cublasOperation_t operation,  \
      cublasDiagType_t diagonal, int m, int n, const Element* alpha, const Element* const a[], int lda,  \
      Element* const b[], int ldb, int count) {                                                          \
    return forEachEntry(handle, count, [&](auto entry) {                                                 \
      Triangle{side, half, operation, diagonal, lda}.solve(alpha, fromCard(a + entry),                   \
                                                           {fromCard(b + entry), m, n, ldb});            \
    });                                                                                                  \
  }                                                                                                      \
  cublasStatus_t cublas##letter##getrfBatched(cublasHandle_t handle, int n, Element* const a[], int lda, \
                                              int* pivots, int* infos, int count) {                      \
    return forEachEntry(handle, count, [&](auto entry) {                                                 \
      std::vector<int> swaps;                                                                            \
      toCard(infos + entry, factorLu({fromCard(a + entry), n, n, lda}, swaps));                          \
      for (int row = 0; row < n; ++row) toCard(pivots + entry * n + row, swaps[row]);                    \
    });                                                                                                  \
  }                                                                                                      \
  cublasStatus_t cublas##letter##geqrfBatched(cublasHandle_t handle, int m, int n, Element* const a[],   \
                                              int lda, Element* const scales[], int* info, int count) {  \
    require(!isOnCard(info), "the info of geqrfBatched is on the host");                                 \
    *info = 0;                                                                                           \
    return forEachEntry(handle, count, [&](auto entry) {                                                 \
      factorQr({fromCard(a + entry), m, n, lda}, fromCard(scales + entry));                              \
    });                                                                                                  \
  }

TD_BLAS_ROUTINES(S, float)
TD_BLAS_ROUTINES(D, double)
TD_BLAS_ROUTINES(C, cuComplex)
TD_BLAS_ROUTINES(Z, cuDoubleComplex)
