file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cpp)
add_executable(troupe_benchmarks ${sources})
target_link_libraries(troupe_benchmarks PRIVATE troupe::io troupe::onnx troupe::compiled
                                                benchmark::benchmark_main)
target_compile_definitions(troupe_benchmarks
                           PRIVATE TROUPE_NETWORKS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/networks.txt")
