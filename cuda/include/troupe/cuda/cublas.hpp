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
  decltype(&cublasGetStatusString) status_string;
};

/// Loads the library on the first call, or throws. Linking it instead would cost time and memory at
/// every start of a program, and keep it from starting where cuBLAS is not installed.
const Cublas& cublas();

}  // namespace troupe::cuda
