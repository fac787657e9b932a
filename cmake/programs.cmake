# How our own programs are compiled. None of this reaches a project that uses troupe.

set(TROUPE_MARCH "" CACHE STRING "The value of -march for our own programs, if any")
option(TROUPE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(MPI_CXX_SKIP_MPICXX ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(flags $<$<BOOL:${TROUPE_MARCH}>:-march=${TROUPE_MARCH}> -Wall -Wextra -Wpedantic -Wshadow -Wconversion
          -Wno-sign-conversion $<$<BOOL:${TROUPE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # It warns of the deliberately undefined operands of its own AVX-512 intrinsics, which Eigen uses.
  list(APPEND flags -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
