# The same tests on a real GPU, but for those of the harness, whose kernels are wrong on purpose.
list(FILTER tests EXCLUDE REGEX "harness_test.cpp$")
troupe_add_tests(cuda_gpu ${tests} ${test_kernels} skip_without_gpu.cpp)
target_link_libraries(cuda_gpu_tests PRIVATE troupe::cuda)
set_source_files_properties(skip_without_gpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_tests_properties(cuda_gpu PROPERTIES SKIP_RETURN_CODE 77)

# The programs that need a GPU to run are built with these tests, so that they keep compiling.
add_executable(example_train_on_gpu ${PROJECT_SOURCE_DIR}/examples/cuda/train_on_gpu.cpp)
target_link_libraries(example_train_on_gpu PRIVATE troupe::cuda)
add_test(NAME example_train_on_gpu COMMAND example_train_on_gpu)
set_tests_properties(example_train_on_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "Cuda: no NVIDIA")

foreach(name cnn groups kwta steps)
  add_executable(cuda_${name}_benchmark ${PROJECT_SOURCE_DIR}/benchmarks/cuda/${name}_benchmark.cpp)
  target_include_directories(cuda_${name}_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(cuda_${name}_benchmark PRIVATE troupe::cuda troupe::io)
  add_dependencies(cuda_gpu_tests cuda_${name}_benchmark)
endforeach()
add_dependencies(cuda_gpu_tests example_train_on_gpu)
