# Each test builds twice: for the host against the harness, and for a GPU where nvcc was found.
# A .cu file in this folder holds kernels that only tests use.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
file(GLOB test_kernels CONFIGURE_DEPENDS *.cu)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/src/*.cu
     ${PROJECT_SOURCE_DIR}/cuda/src/*.cpp)
list(FILTER kernels EXCLUDE REGEX "load_cublas.cpp$") # The harness has its own.
file(GLOB harness CONFIGURE_DEPENDS harness/*.cpp)

# The shipped kernels and the stand-ins for CUDA that run them.
add_library(troupe_cuda_host STATIC ${harness} ${kernels} ${test_kernels})
set_source_files_properties(${kernels} ${test_kernels} PROPERTIES LANGUAGE CXX)
# First, in case the toolkit's headers of the same names are on the path too.
target_include_directories(troupe_cuda_host BEFORE PUBLIC harness/include
                                                          ${PROJECT_SOURCE_DIR}/cuda/include)
target_compile_definitions(troupe_cuda_host PUBLIC TROUPE_CUDA_HARNESS)
target_compile_options(
  troupe_cuda_host PUBLIC -fno-strict-aliasing
                          $<IF:$<CXX_COMPILER_ID:GNU>,-Wno-unknown-pragmas,-Wno-pass-failed>)
target_link_libraries(troupe_cuda_host PUBLIC troupe_test_support)

troupe_add_tests(cuda_host ${tests})
target_link_libraries(cuda_host_tests PRIVATE troupe_cuda_host)

if(TARGET troupe::cuda)
  # A source file has one language in each folder, so the build for a GPU has its own.
  add_subdirectory(gpu)
endif()
