#!/usr/bin/env bash
# check.sh libc++|mold|mingw: builds and runs the README's project and files.cpp with that toolchain.
set -euxo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
bash "$source/tests/package/readme_project.sh" .

options=() run=() suffix=
mkdir libraries
ln -s /usr/include/{nlohmann,protozero} libraries
case $1 in
  libc++)
    compiler=("${TROUPE_LIBCXX_COMPILER:-clang++-16}" -stdlib=libc++)
    ;;
  mold)
    compiler=(g++ -fuse-ld=mold)
    echo '#include <troupe/troupe.hpp>' >second.cpp
    echo 'target_sources(mine PRIVATE second.cpp)' >>CMakeLists.txt
    ;;
  mingw)
    compiler=(x86_64-w64-mingw32-g++-posix -static)
    options=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=x86_64)
    run=(env WINEPREFIX="$scratch/wine" WINEDEBUG=-all wine) suffix=.exe
    trap 'WINEPREFIX="$scratch/wine" wineserver --kill; rm -rf "$scratch"' EXIT
    # Debian has no iconv for MinGW. Nothing here calls it.
    cp "$source/tests/toolchains/iconv.h" libraries
    ;;
esac

CXX=${compiler[*]} cmake -B build -G Ninja "${options[@]}"
cmake --build build
"${run[@]}" build/mine$suffix | grep -E '^(19..|2000) of 2000 right'

compiler+=(-std=c++20 -I"$source/include" -isystem /usr/include/eigen3 -isystem libraries)
bash "$source/tests/diagnostics/mixed_settings.sh" "${compiler[@]}"
[[ $1 != mold ]] || exit 0
[[ $1 != mingw ]] || compiler+=(-Wa,-mbig-obj)
"${compiler[@]}" -Wall -Wextra -Werror "$source/tests/toolchains/files.cpp" -lz -o files$suffix
"${run[@]}" ./files$suffix
