find_package(benchmark REQUIRED)
find_package(protozero REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cpp)
add_executable(troupe_benchmarks ${sources})
target_link_libraries(troupe_benchmarks PRIVATE troupe::io troupe::onnx benchmark::benchmark_main)
