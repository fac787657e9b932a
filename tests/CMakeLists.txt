add_library(troupe_test_support STATIC support/main.cpp)
target_include_directories(troupe_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(troupe_test_support PUBLIC troupe::io troupe::compiled Catch2::Catch2
                                                 rapidcheck::rapidcheck
                                                 $<TARGET_NAME_IF_EXISTS:troupe::mat>
                                                 $<TARGET_NAME_IF_EXISTS:troupe::onnx>)
target_compile_definitions(troupe_test_support PUBLIC TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(TARGET troupe_command)
  target_compile_definitions(troupe_test_support
                             PUBLIC TROUPE_COMMAND="$<TARGET_FILE:troupe_command>")
endif()
# Optimising Catch2 2 takes far longer than it saves.
target_compile_options(troupe_test_support PRIVATE -O0)

# Other libraries' headers only, so that a missing include in ours still shows.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(troupe_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(troupe_test_headers PRIVATE troupe_test_support)
target_precompile_headers(troupe_test_headers PRIVATE support/catch.hpp <Eigen/Core> <rapidcheck.h>)

# A program's tests are compiled as one file, so that the kernels are compiled once for all of them.
# One file's names then hide another's, and those in unnamed namespaces seem to be in a header.
function(troupe_add_tests name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE troupe_test_support)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>
                                               $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  # The kernels and `fit` come from troupe::compiled. The rest builds in half the time this way.
  target_compile_options(${name}_tests PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# It replaces operator new, so it is a program of its own.
troupe_add_tests(allocation train/allocation_test.cpp)

# The others make one program for each folder.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^cuda/|^train/allocation_test")
if(NOT TARGET troupe_command)
  list(FILTER sources EXCLUDE REGEX "^cli/")
endif()
list(TRANSFORM sources REPLACE "/.*|_test.cpp" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "^${folder}(/|_test.cpp)")
  troupe_add_tests(${folder} ${own})
  target_precompile_headers(${folder}_tests REUSE_FROM troupe_test_headers)
endforeach()
foreach(set sse2 avx2)
  if(TARGET troupe_kernels_${set})
    add_test(NAME cpu_${set} COMMAND cpu_tests)
    set_tests_properties(cpu_${set} PROPERTIES ENVIRONMENT TROUPE_ISA=${set})
  endif()
endforeach()
if(TARGET troupe_kernels_avx2)
  add_executable(same_bits toolchains/same_bits.cpp)
  target_link_libraries(same_bits PRIVATE troupe::compiled)
  target_compile_options(same_bits PRIVATE -O0)
  add_test(NAME same_bits COMMAND bash -ec [[
    narrow=$(TROUPE_ISA=avx2 "$0" 1); wide=$("$0" 3); diff <(echo "$narrow") <(echo "$wide")]]
    $<TARGET_FILE:same_bits>)
endif()
if(TARGET troupe_command)
  add_dependencies(cli_tests troupe_command)
endif()
if(TARGET troupe_command_mpi AND MPIEXEC_EXECUTABLE)
  add_executable(mpi_twice cli/mpi_twice.cpp)
  target_link_libraries(mpi_twice PRIVATE troupe::mpi)
  add_dependencies(cli_tests mpi_twice)
  target_compile_definitions(cli_tests PRIVATE TROUPE_MPIRUN="${MPIEXEC_EXECUTABLE}"
                                               TROUPE_MPI_TWICE="$<TARGET_FILE:mpi_twice>")
endif()

add_executable(make_export_models EXCLUDE_FROM_ALL export/make_models.cpp)
target_include_directories(make_export_models PRIVATE .)
target_link_libraries(make_export_models PRIVATE troupe::io troupe::compiled)
target_compile_options(make_export_models PRIVATE -O1)

add_subdirectory(cuda)
add_subdirectory(diagnostics)
if(TROUPE_TEST_DOCS AND TARGET troupe_command)
  add_subdirectory(docs)
endif()
if(TROUPE_INSTALL)
  add_subdirectory(package)
endif()
