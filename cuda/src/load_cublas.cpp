#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "troupe/core/error.hpp"
#include "troupe/cuda/cublas.hpp"

namespace troupe::cuda {
namespace {

/// Looks where the system keeps libraries, then in the toolkit that troupe was built with.
void* open_library() {
  const std::string name = message("libcublas.so.", CUBLAS_VER_MAJOR);
  for (const std::string& path : {name, message(TROUPE_CUDA_LIBRARY_DIR, "/", name)}) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  fail("Cuda", "cannot load ", name, " (", dlerror(),
       "); install cuBLAS, or add its folder to LD_LIBRARY_PATH");
}

// This compiles only if the toolkit declares the function with the type that troupe calls it by.
using Mixed = decltype(Cublas::multiply_mixed);
static_assert(std::is_pointer_v<decltype(static_cast<Mixed>(cublasGemmStridedBatchedEx))>);

Cublas load() {
  void* library = open_library();
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) fail("Cuda", "this cuBLAS has no ", name, "; expected version 12 on");
  };
  Cublas functions{};
  find(functions.create, "cublasCreate_v2");
  find(functions.destroy, "cublasDestroy_v2");
  find(functions.set_stream, "cublasSetStream_v2");
  find(functions.set_workspace, "cublasSetWorkspace_v2");
  find(functions.set_math_mode, "cublasSetMathMode");
  find(functions.multiply, "cublasSgemmStridedBatched");
  find(functions.multiply_mixed, "cublasGemmStridedBatchedEx");
  find(functions.status_string, "cublasGetStatusString");
  return functions;
}

}  // namespace

const Cublas& cublas() {
  static const Cublas functions = load();
  return functions;
}

}  // namespace troupe::cuda
