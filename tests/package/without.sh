#!/usr/bin/env bash
# without.sh SOURCE: builds with each optional package hidden or damaged in turn. The build must say
# what it goes without, and take it up again afterwards, all in one folder.
set -euo pipefail
source=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "line $LINENO failed, with $package:" && cat "$scratch/said"' ERR
cd "$scratch"
package=everything

# Prints the parts that are left out.
configure() {
  cmake -G Ninja --no-warn-unused-cli "$@" >said 2>&1
  sed -n 's/^-- troupe: going on without \(.*\)\. It needs .*/\1/p' said
}

# Ours is one unoptimised file a program, and a user's links every part that there is.
ours() {
  configure -S "$source" -B ours -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_CXX_FLAGS=-DTROUPE_INLINE_LAMBDA= -DTROUPE_DISPATCH=OFF "$@"
}
subproject() { configure -S user -B subproject -DFOLDER="$source" "$@"; }
installed() { configure -S user -B installed -DCMAKE_PREFIX_PATH="$scratch/prefix" "$@"; }

mkdir user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(user CXX)
if(FOLDER)
  add_subdirectory(${FOLDER} troupe)
else()
  find_package(troupe REQUIRED OPTIONAL_COMPONENTS io mat onnx mpi)
endif()
add_executable(user main.cpp)
foreach(part troupe io mat onnx mpi)
  if(TARGET troupe::${part})
    target_link_libraries(user PRIVATE troupe::${part})
    target_compile_definitions(user PRIVATE with_${part})
  endif()
endforeach()
END
cat >user/main.cpp <<'END'
#include <troupe/core/portable.hpp>
#ifdef with_io
#include <troupe/io/checksum.hpp>
#endif
#ifdef with_mat
#include <matio.h>
#endif
#ifdef with_onnx
#include <protozero/config.hpp>
#endif
#ifdef with_mpi
#include <mpi.h>
#endif
int main() {}
END

# The package is installed from a build that has none of them, and must not miss them for that.
export CUDACXX=$scratch/nvcc
configure -S "$source" -B bare -DCMAKE_BUILD_TYPE=None -DTROUPE_DISPATCH=OFF \
  -DCMAKE_CXX_FLAGS=-DTROUPE_INLINE_LAMBDA= \
  -DCMAKE_DISABLE_FIND_PACKAGE_{ZLIB,matio,protozero,MPI}=ON >/dev/null
cmake --build bare >said
cmake --install bare --prefix prefix >said
usual=$(ours)
[[ $(installed) == "$(subproject)" ]]

# lacks PART OPTION...: with those options, each way of building goes on without that part.
lacks() {
  grep -qx "$1" <<<"$(ours "${@:2}")"
  grep -q "without $1\. It needs .*$package" said
  [[ $1 == troupe::* && $1 != troupe::cuda ]] || return 0
  for way in subproject installed; do
    grep -qx "$1" <<<"$($way "${@:2}")"
    cmake --build $way >said
  done
}

hidden=()
for pair in ZLIB=troupe::io nlohmann_json=troupe::io Iconv=troupe::io 'CLI11=the command' \
  'Catch2=the test suite' 'rapidcheck=the test suite' MPI=troupe::mpi matio=troupe::mat \
  protozero=troupe::onnx; do
  package=${pair%=*}
  lacks "${pair#*=}" "${hidden[@]}" "-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON"
  hidden+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=OFF")
done

package='all that the command can do without'
ours -DCMAKE_DISABLE_FIND_PACKAGE_{MPI,matio,protozero}=ON >/dev/null
cmake --build ours --target troupe_command >said
ours/bin/troupe --version >said

package=nvcc
fake_nvcc() { printf '#!/bin/sh\necho "%s"\necho "%s" >&2\n[ $1 = --version ]\n' "$@" >nvcc && chmod +x nvcc; }
fake_nvcc 'release 11.8, V11.8.89' ''
lacks troupe::cuda
grep -q 'is version 11.8' <(ours >/dev/null && cat said)
fake_nvcc 'release 12.4, V12.4.1' 'fatal error: cublas_v2.h: No such file'
lacks troupe::cuda
cmake ours -DTROUPE_CUDA=ON >said 2>&1 && false
grep -q cublas_v2.h said

package=damage
mkdir -p half/include/nlohmann half/share/cmake/nlohmann_json
touch half/include/matio.h
json=half/share/cmake/nlohmann_json/nlohmann_json
echo 'add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE /gone)' >${json}Config.cmake
damaged() { configure -S user -B damaged -DFOLDER="$source" -DCMAKE_PREFIX_PATH="$scratch/half"; }
damaged >/dev/null
grep -q 'nlohmann_json, which is incomplete' said
grep -q 'matio, which \(is incomplete\|was not found\)' said
echo 'set(PACKAGE_VERSION 3.1.0)' >${json}ConfigVersion.cmake
damaged >/dev/null
grep -q 'nlohmann_json, which is version 3.1.0' said
cmake --build damaged >said
rm -r half

package=everything
[[ $(ours "${hidden[@]}" -DTROUPE_CUDA=AUTO) == "$usual" ]]
for way in subproject installed; do [[ $($way "${hidden[@]}") == "$(damaged)" ]]; done
