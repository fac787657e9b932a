#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "runtime.hpp"
#include "troupe/cuda/cublas.hpp"

using namespace troupe::harness;
using troupe::Index;

struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  std::span<char> workspace;
  bool tf32 = false;
  int gpu = current_gpu;
};

namespace {

cudaError_t last_refusal = cudaSuccess;

cublasStatus_t attempt_blas(cublasHandle_t handle, const Work& call) {
  last_refusal = attempt([&] {
    require(handle != nullptr, cudaErrorInvalidValue, "a null handle");
    require(handle->gpu == current_gpu, cudaErrorInvalidValue, "the handle of another GPU");
    call();
  });
  if (last_refusal == cudaSuccess) return CUBLAS_STATUS_SUCCESS;
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  return last_refusal == cudaErrorInvalidValue ? CUBLAS_STATUS_INVALID_VALUE
                                               : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// A batch of column-major matrices. `rows` and `cols` are those after the transposition, if any.
template <class T>
struct Operand {
  const char* name;
  T* data;
  bool transposed;
  Index rows, cols, leading, stride;

  Index offset(Index batch, Index r, Index c) const {
    return batch * stride + (transposed ? r * leading + c : c * leading + r);
  }

  T& operator()(Index batch, Index r, Index c) const { return data[offset(batch, r, c)]; }

  void validate(Index batches) const {
    const Index least = std::max<Index>(1, transposed ? cols : rows);
    require(leading >= least, cudaErrorInvalidValue, "ld", name, " is ", leading,
            "; expected at least ", least);
    if (rows == 0 || cols == 0 || batches == 0) return;
    require_device(data, (offset(batches - 1, rows - 1, cols - 1) + 1) * sizeof(T), name);
  }

  /// Whether the matrices of a batch share an element, which for C makes the result undefined.
  bool overlaps(Index batches) const {
    for (Index batch = 1; batch < batches; ++batch) {
      const Index down = batch * stride % leading;
      const Index across = batch * stride / leading;
      if ((down < rows && across < cols) || (leading - down < rows && across + 1 < cols))
        return true;
    }
    return false;
  }
};

/// Of floats, or of the bits of bfloat16s.
template <class Factor>
struct Product {
  Operand<const Factor> a, b;
  Operand<float> c;
  Index batches;
  float alpha, beta;
  cublasContext context;

  float factor(float value) const {
    if (!context.tf32) return value;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
  }

  static float factor(std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }

  void operator()() const {
    ++tally.products;
    if (sizeof(Factor) == 2) ++tally.bfloat16_products;
    // The workspace is the library's to scribble on; a page is enough to show other uses of it.
    const std::span<char> scratch = context.workspace;
    std::fill_n(scratch.begin(), std::min<std::size_t>(scratch.size(), 4096), poison);
    for (Index batch = 0; batch < batches; ++batch) {
      for (Index j = 0; j < c.cols; ++j) {
        for (Index i = 0; i < c.rows; ++i) {
          float sum = 0;
          for (Index p = 0; p < a.cols; ++p) sum += factor(a(batch, i, p)) * factor(b(batch, p, j));
          // Where beta is 0, C need not hold numbers.
          c(batch, i, j) = alpha * sum + (beta == 0 ? 0 : beta * c(batch, i, j));
        }
      }
    }
  }
};

template <class Factor>
void multiply(cublasHandle_t handle, Operand<const Factor> a, Operand<const Factor> b,
              Operand<float> c, Index batches, const float* alpha, const float* beta) {
  require(std::min({c.rows, c.cols, a.cols, batches}) >= 0, cudaErrorInvalidValue,
          "a negative size");
  require(alpha != nullptr && beta != nullptr, cudaErrorInvalidValue, "alpha or beta is null");
  a.validate(batches);
  b.validate(batches);
  c.validate(batches);
  require(!c.overlaps(batches), cudaErrorInvalidValue, "the matrices of c overlap");
  if (handle->workspace.empty()) forbid_capture("a product without a workspace");
  enqueue(handle->stream, Product<Factor>{a, b, c, batches, *alpha, *beta, *handle});
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) {
  return cudaGetErrorString(last_refusal);
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  last_refusal = attempt([&] {
    forbid_capture("creating a cuBLAS handle");
    *handle = new cublasContext;
  });
  return last_refusal == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return attempt_blas(handle, [&] {
    forbid_capture("destroying a cuBLAS handle");
    delete handle;
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return attempt_blas(handle, [&] {
    handle->stream = stream;
    handle->workspace = {};
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  return attempt_blas(handle, [&] {
    require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0, cudaErrorInvalidValue,
            "the workspace is not aligned to 256 bytes");
    if (bytes > 0) require_device(workspace, bytes, "the workspace");
    handle->workspace = {static_cast<char*>(workspace), bytes};
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return attempt_blas(handle, [&] { handle->tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH; });
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long stride_a, const float* b, int ldb,
                                         long long stride_b, const float* beta,
                                         float* c,  // NOLINT(readability-non-const-parameter)
                                         int ldc, long long stride_c, int batches) {
  return attempt_blas(handle, [&] {
    multiply<float>(handle, {"a", a, transa == CUBLAS_OP_T, m, k, lda, stride_a},
                    {"b", b, transb == CUBLAS_OP_T, k, n, ldb, stride_b},
                    {"c", c, false, m, n, ldc, stride_c}, batches, alpha, beta);
  });
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int lda, long long stride_a,
    const void* b, cudaDataType b_type, int ldb, long long stride_b, const void* beta, void* c,
    cudaDataType c_type, int ldc, long long stride_c, int batches,
    cublasComputeType_t /*compute_type*/, cublasGemmAlgo_t /*algorithm*/) {
  using Half = std::uint16_t;
  return attempt_blas(handle, [&] {
    require(a_type == CUDA_R_16BF && b_type == CUDA_R_16BF && c_type == CUDA_R_32F,
            cudaErrorInvalidValue, "the types are not bfloat16, bfloat16 and float32");
    require(architecture >= 80, cudaErrorInvalidValue, "bfloat16 before sm_80");
    multiply<Half>(handle,
                   {"a", static_cast<const Half*>(a), transa == CUBLAS_OP_T, m, k, lda, stride_a},
                   {"b", static_cast<const Half*>(b), transb == CUBLAS_OP_T, k, n, ldb, stride_b},
                   {"c", static_cast<float*>(c), false, m, n, ldc, stride_c}, batches,
                   static_cast<const float*>(alpha), static_cast<const float*>(beta));
  });
}

const troupe::cuda::Cublas& troupe::cuda::cublas() {
  static const Cublas functions{cublasCreate,
                                cublasDestroy,
                                cublasSetStream,
                                cublasSetWorkspace,
                                cublasSetMathMode,
                                cublasSgemmStridedBatched,
                                cublasGemmStridedBatchedEx,
                                cublasGetStatusString};
  return functions;
}
