#pragma once

#include <cublas_v2.h>

namespace troupe::cuda {

/// The functions of cuBLAS that troupe calls.
struct Cublas {
  decltype(&cublasCreate) create;
  decltype(&cublasDestroy) destroy;
  decltype(&cublasSetStream) set_stream;
  decltype(&cublasSetWorkspace) set_workspace;
  decltype(&cublasSetMathMode) set_math_mode;
  decltype(&cublasSgemmStridedBatched) multiply;
  /// cublasGemmStridedBatchedEx, whose name is overloaded.
  cublasStatus_t (*multiply_mixed)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                   int, const void*, const void*, cudaDataType, int, long long,
                                   const void*, cudaDataType, int, long long, const void*, void*,
                                   cudaDataType, int, long long, int, cublasComputeType_t,
                                   cublasGemmAlgo_t);
  decltype(&cublasGetStatusString) status_string;
};

/// Loads the library on the first call, or throws. Linking it instead would cost time and memory at
/// every start of a program, and keep it from starting where cuBLAS is not installed.
const Cublas& cublas();

}  // namespace troupe::cuda
