#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <cusolverDn.h>

namespace td::cuda {

/// Each throws an Error, unless the status is that of success. `work` completes "failed to".
void check(cudaError_t status, const char* work);
void check(cublasStatus_t status, const char* work);
void check(cufftResult status, const char* work);
void check(cusolverStatus_t status, const char* work);

}  // namespace td::cuda
