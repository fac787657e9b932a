#pragma once

#include <memory>
#include <type_traits>

#include "product.hpp"
#include "rounding.hpp"
#include "scratch.hpp"
#include "troupe/cuda/memory.hpp"

namespace troupe::cuda {

/// cuBLAS on one stream, with all that it needs before a graph can capture it.
///
/// It is given factors that are rounded already. CUBLAS_COMPUTE_32F_FAST_16BF would save the
/// copies, but it only allows the library to round, to bfloat16 or to TF32 as that sees fit.
class Blas {
 public:
  Blas(cudaStream_t stream, bool tf32) : stream_(stream), tf32_(tf32) {
    cublasHandle_t handle = nullptr;
    check(cublas().create(&handle), "cublasCreate");
    handle_.reset(handle);
    // In this order, since setting the stream forgets the workspace.
    check(cublas().set_stream(handle, stream), "cublasSetStream");
    check(cublas().set_workspace(handle, workspace_.as<void>(), workspace_.bytes()),
          "cublasSetWorkspace");
  }

  /// In which cuBLAS reads factors of this precision.
  Format format_for(Precision precision) const {
    if (precision == Precision::float32) return Format::float32;
    return generation_ >= 8 ? Format::bfloat16 : Format::widened;
  }

  struct Hints {
    /// The product must not use TF32.
    bool delicate;
    /// `a` is in the format for its precision already.
    bool a_ready;
  };

  /// Leaves out the bias and the ReLU.
  void multiply(Product product, Hints hints = {}) {
    const auto mode = tf32_ && !hints.delicate ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    check(cublas().set_math_mode(handle_.get(), mode), "cublasSetMathMode");
    const Format format = format_for(product.precision);
    if (format != Format::float32) {
      const Index first = room_for(format, product.b);
      float* memory =
          copies_.reserve(first + (hints.a_ready ? 0 : room_for(format, product.a))).data();
      product.b = copied(format, product.b, memory);
      if (!hints.a_ready) product.a = copied(format, product.a, memory + first);
    }
    call(product, format);
  }

 private:
  /// Tensor cores are fastest on rows that start at a multiple of 16 bytes.
  static View laid_out(ConstView factor, float* memory) {
    const Index stride = round_up(factor.cols, 8);
    const Index member_stride = factor.members == 1 ? 0 : factor.rows * stride;
    return {memory, factor.members, factor.rows, factor.cols, member_stride, stride};
  }

  /// In floats.
  static Index room_for(Format format, ConstView factor) {
    const Index values = factor.members * factor.rows * laid_out(factor, nullptr).stride;
    return round_up(format == Format::bfloat16 ? values / 2 : values, 64);
  }

  ConstView copied(Format format, ConstView factor, float* memory) const {
    const View copy = laid_out(factor, memory);
    copy_as(format, factor, copy, stream_);
    return copy;
  }

  void call(const Product& product, Format format) const {
    const auto& [turned, a, b, out, bias, relu, precision] = product;
    const auto use = [&](Turned which) {
      return product.turned == which ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const float one = 1;
    const float zero = 0;
    // To column-major eyes every matrix is transposed, so the factors swap places.
    const int m = narrow(out.cols);
    const int n = narrow(out.rows);
    const int k = narrow(product.terms());
    if (format == Format::bfloat16) {
      check(cublas().multiply_mixed(handle_.get(), use(Turned::b), use(Turned::a), m, n, k, &one,
                                    b.data, CUDA_R_16BF, narrow(b.stride), b.member_stride, a.data,
                                    CUDA_R_16BF, narrow(a.stride), a.member_stride, &zero, out.data,
                                    CUDA_R_32F, narrow(out.stride), out.member_stride,
                                    narrow(out.members), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            "cublasGemmStridedBatchedEx");
    } else {
      check(cublas().multiply(handle_.get(), use(Turned::b), use(Turned::a), m, n, k, &one, b.data,
                              narrow(b.stride), b.member_stride, a.data, narrow(a.stride),
                              a.member_stride, &zero, out.data, narrow(out.stride),
                              out.member_stride, narrow(out.members)),
            "cublasSgemmStridedBatched");
    }
  }

  cudaStream_t stream_;
  bool tf32_;
  int generation_ = device_attribute(cudaDevAttrComputeCapabilityMajor);
  /// As much as NVIDIA recommends.
  Memory workspace_{Index{generation_ >= 9 ? 32 : 4} << 20};
  Scratch copies_;
  std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, decltype(Cublas::destroy)> handle_{
      nullptr, cublas().destroy};
};

}  // namespace troupe::cuda
