#!/usr/bin/env bash
# consume.sh find_package|fetch_content SOURCE BUILD
# Builds and runs consumer/ outside the checkout, with Eigen as the only library that CMake finds.
set -euxo pipefail
way=$1 source=$2 build=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source/tests/package/consumer" .
unset CMAKE_BUILD_TYPE

configure() { cmake -S consumer -G Ninja --no-warn-unused-cli -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"; }
eigen_only=(-DCMAKE_DISABLE_FIND_PACKAGE_{ZLIB,nlohmann_json,CLI11,CUDAToolkit,Catch2,benchmark}=ON)

if [[ $way == find_package ]]; then
  cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
  export CMAKE_PREFIX_PATH=$scratch/prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  configure -B with_io -DCOMPONENTS=io
  configure -B without_zlib -DCOMPONENTS=io "${eigen_only[@]}" 2>refusal && exit 1
  grep 'The component io needs' refusal
  configure -B build "${eigen_only[@]}"
else
  git init -q -b main troupe
  cp -r "$source"/{CMakeLists.txt,cmake,examples,include} troupe
  git -C troupe add .
  git -C troupe -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
    commit -qm "The working tree"
  configure -B build "${eigen_only[@]}" -DREPOSITORY="file://$scratch/troupe"
fi

# Only the user's file is compiled: optimised, for this machine, and free of our warning flags.
grep '"command"' build/compile_commands.json >commands
[[ $(wc -l <commands) == 1 ]]
grep -- '-O3.*-march=native' commands | grep -v -- -Wall
cmake --build build
build/consumer
