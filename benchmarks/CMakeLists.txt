# The latency benchmark's exported headers. Only a build makes them, so linters must not see them.
add_executable(write_latency_headers write_latency_headers.cpp)
target_link_libraries(write_latency_headers PRIVATE troupe::compiled)
target_compile_options(write_latency_headers PRIVATE -O0)
add_custom_command(OUTPUT exported_networks.cpp
                   COMMAND write_latency_headers ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS write_latency_headers VERBATIM)
add_library(troupe_exported_networks OBJECT ${CMAKE_CURRENT_BINARY_DIR}/exported_networks.cpp)
target_include_directories(troupe_exported_networks PRIVATE .)
set_target_properties(troupe_exported_networks PROPERTIES EXPORT_COMPILE_COMMANDS OFF
                                                          UNITY_BUILD OFF)
target_link_libraries(troupe_exported_networks PRIVATE troupe::native)

# The same benchmarks on troupe::compiled, and header-only for this processor.
file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cpp)
foreach(program troupe_benchmarks troupe_native_benchmarks)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE troupe::io troupe::onnx troupe_exported_networks
                                           benchmark::benchmark_main)
  target_compile_definitions(${program}
                             PRIVATE TROUPE_NETWORKS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/networks.txt")
endforeach()
target_link_libraries(troupe_benchmarks PRIVATE troupe::compiled)
target_link_libraries(troupe_native_benchmarks PRIVATE troupe::native)
set_target_properties(troupe_native_benchmarks PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
