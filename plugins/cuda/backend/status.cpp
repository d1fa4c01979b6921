#include "plugins/cuda/backend/status.h"

#include "engine/tensor/array.h"

namespace td::cuda {
namespace {

enum class Cause { memory, size, other };

[[noreturn]] void fail(const char* library, const char* work, Cause cause, std::string_view reason) {
  // The runtime remembers an error until it is asked, and a library would take it for one of its own.
  cudaGetLastError();
  if (cause == Cause::memory)
    throw InputError("the card has too little memory to {}; remove a step, or use device=\"{}\"", work,
                     hostDevice);
  if (cause == Cause::size)
    throw UnsupportedError("{} cannot {} at this size; use device=\"{}\"", library, work, hostDevice);
  throw Error("{} failed to {}: {}", library, work, reason);
}

Cause causeOf(bool memory, bool size) {
  return memory ? Cause::memory : (size ? Cause::size : Cause::other);
}

std::string reasonFor(cufftResult status) {
  if (status == CUFFT_MISSING_DEPENDENCY) return "it did not find the toolkit's NVRTC or nvJitLink library";
  if (status == CUFFT_NVRTC_FAILURE) return "NVRTC did not compile its kernel";
  if (status == CUFFT_NVJITLINK_FAILURE) return "nvJitLink did not link its kernel";
  return fmt::format("status {}", static_cast<int>(status));
}

}  // namespace

void check(cudaError_t status, const char* work) {
  if (status == cudaSuccess) return;
  fail("CUDA", work, causeOf(status == cudaErrorMemoryAllocation, false), cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* work) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail("cuBLAS", work, causeOf(status == CUBLAS_STATUS_ALLOC_FAILED, status == CUBLAS_STATUS_NOT_SUPPORTED),
       cublasGetStatusString(status));
}

void check(cufftResult status, const char* work) {
  if (status == CUFFT_SUCCESS) return;
  fail("cuFFT", work,
       causeOf(status == CUFFT_ALLOC_FAILED, status == CUFFT_INVALID_SIZE || status == CUFFT_NOT_SUPPORTED),
       reasonFor(status));
}

void check(cusolverStatus_t status, const char* work) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  // Some routines count their workspace in 32 bits, and call a matrix that overflows it an invalid value.
  const bool size = status == CUSOLVER_STATUS_NOT_SUPPORTED || status == CUSOLVER_STATUS_INVALID_VALUE;
  fail("cuSOLVER", work, causeOf(status == CUSOLVER_STATUS_ALLOC_FAILED, size),
       fmt::format("status {}", static_cast<int>(status)));
}

}  // namespace td::cuda
