#pragma once

#include <memory>
#include <type_traits>

#include "product.hpp"
#include "troupe/cuda/memory.hpp"

namespace troupe::cuda {

/// cuBLAS on one stream, with all that it needs before a graph can capture it.
class Blas {
 public:
  Blas(cudaStream_t stream, bool tf32) : tf32_(tf32) {
    cublasHandle_t handle = nullptr;
    check(cublas().create(&handle), "cublasCreate");
    handle_.reset(handle);
    // In this order, since setting the stream forgets the workspace.
    check(cublas().set_stream(handle, stream), "cublasSetStream");
    check(cublas().set_workspace(handle, workspace_.as<void>(), workspace_.bytes()),
          "cublasSetWorkspace");
  }

  /// Leaves out the bias and the ReLU. A `delicate` product never uses TF32.
  void multiply(const Product& product, bool delicate = false) const {
    const auto mode = tf32_ && !delicate ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    check(cublas().set_math_mode(handle_.get(), mode), "cublasSetMathMode");
    const auto& [turned, a, b, out, bias, relu] = product;
    const auto use = [&](Turned which) {
      return product.turned == which ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const float one = 1;
    const float zero = 0;
    // To column-major eyes every matrix is transposed, so the factors swap places.
    check(
        cublas().multiply(handle_.get(), use(Turned::b), use(Turned::a), narrow(out.cols),
                          narrow(out.rows), narrow(product.terms()), &one, b.data, narrow(b.stride),
                          b.member_stride, a.data, narrow(a.stride), a.member_stride, &zero,
                          out.data, narrow(out.stride), out.member_stride, narrow(out.members)),
        "cublasSgemmStridedBatched");
  }

 private:
  /// What NVIDIA recommends.
  static Index workspace_bytes() {
    return Index{device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9 ? 32 : 4} << 20;
  }

  bool tf32_;
  Memory workspace_{workspace_bytes()};
  std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, decltype(Cublas::destroy)> handle_{
      nullptr, cublas().destroy};
};

}  // namespace troupe::cuda
