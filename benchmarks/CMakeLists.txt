find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cpp)
add_executable(troupe_benchmarks ${sources})
target_link_libraries(troupe_benchmarks PRIVATE troupe::io benchmark::benchmark_main)
