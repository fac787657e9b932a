#!/usr/bin/env bash
# consume.sh archive|fetch_content SOURCE BUILD
# Builds and runs consumer/ outside the checkout, with Eigen as the only library that CMake finds.
# The archive is packed from BUILD as it stands, and its command must train and predict too.
set -euxo pipefail
way=$1 source=$2 build=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source/tests/package/consumer" .
unset CMAKE_BUILD_TYPE

configure() { cmake -S consumer -G Ninja --no-warn-unused-cli "$@"; }
eigen_only=(-DCMAKE_DISABLE_FIND_PACKAGE_{ZLIB,nlohmann_json,CLI11,CUDAToolkit,Catch2,benchmark}=ON)

if [[ $way == archive ]]; then
  cpack --config "$build/CPackConfig.cmake" -B packed >/dev/null
  mkdir prefix
  tar -xzf packed/troupe-*.tar.gz -C prefix --strip-components=1
  rm -r packed
  grep -rIlF -e "$source/" -e "$build/" prefix && exit 1
  if [[ -x $build/bin/troupe ]]; then
    cp "$source/examples/data/wdbc.csv" .
    prefix/bin/troupe train wdbc.csv --target diagnosis --epochs 5 --out model
    prefix/bin/troupe predict model wdbc.csv >predictions.csv
    [[ $(wc -l <predictions.csv) == $(wc -l <wdbc.csv) ]]
  fi
  export CMAKE_PREFIX_PATH=$scratch/prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  configure -B with_io -DCOMPONENTS=io
  configure -B without_zlib -DCOMPONENTS=io "${eigen_only[@]}" 2>refusal && exit 1
  grep 'The component io needs' refusal
  configure -B build "${eigen_only[@]}"
else
  git init -q -b main troupe
  cp -r "$source"/{CMakeLists.txt,cmake,compiled,examples,include} troupe
  git -C troupe add .
  git -C troupe -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
    commit -qm "The working tree"
  configure -B build "${eigen_only[@]}" -DREPOSITORY="file://$scratch/troupe"
fi

# Only the user's file is compiled: optimised, for this machine, and free of our warning flags.
cmake --build build --verbose | grep -- ' -c ' >commands
[[ $(wc -l <commands) == 1 ]]
grep -- '-O3.*-march=native' commands | grep -v -- -Wall
build/consumer

if [[ $way == archive ]]; then
  cmake --build build --target portable
  build/portable
fi
