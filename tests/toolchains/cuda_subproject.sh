#!/usr/bin/env bash
# cuda_subproject.sh: with the cmake and nvcc on the path, projects with and without .cu files of
# their own link troupe::cuda, as a subproject and then from the package that this installs.
set -euxo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(mine CXX)
if(INSTALLED)
  find_package(troupe REQUIRED COMPONENTS cuda)
else()
  add_subdirectory("$source" troupe)
endif()
add_executable(plain main.cpp)
target_link_libraries(plain PRIVATE troupe::cuda)
add_subdirectory(own)
END
cat >main.cpp <<END
#include <iostream>
#include <troupe/cuda.hpp>
int main() try {
  std::cout << "Cuda: " << troupe::Cuda{}.capacity() << " bytes\n";
} catch (const troupe::Error& error) {
  std::cout << error.what() << '\n';
}
END
mkdir own
cat >own/CMakeLists.txt <<END
enable_language(CUDA)
add_executable(own ../main.cpp "$source/tests/cuda/own_kernels.cu")
target_include_directories(own PRIVATE "$source/tests")
target_link_libraries(own PRIVATE troupe::cuda)
END

build() {
  CUDAARCHS=75-virtual cmake -B "$1" -G Ninja "${@:2}"
  cmake --build "$1"
  "$1/plain" | grep '^Cuda: '
  "$1/own/own" | grep '^Cuda: '
}

build inside -DTROUPE_CUDA=ON -DTROUPE_INSTALL=ON
cmake --install inside --prefix prefix >/dev/null
build outside -DINSTALLED=ON -DCMAKE_PREFIX_PATH="$scratch/prefix"
