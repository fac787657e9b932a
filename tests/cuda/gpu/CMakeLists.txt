# The same tests on a real GPU, but for those of the harness, whose kernels are wrong on purpose.
list(FILTER tests EXCLUDE REGEX "harness_test.cpp$")
add_executable(cuda_gpu_tests ${tests} ${test_kernels} skip_without_gpu.cpp)
target_link_libraries(cuda_gpu_tests PRIVATE troupe::cuda troupe_test_support)
add_test(NAME cuda_gpu COMMAND cuda_gpu_tests)
set_tests_properties(cuda_gpu PROPERTIES SKIP_RETURN_CODE 77)
