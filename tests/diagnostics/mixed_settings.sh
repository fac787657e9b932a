#!/usr/bin/env bash
# mixed_settings.sh COMPILER...: files built for different instruction sets must not link.
set -euxo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

echo 'Eigen::VectorXf make(); int main() { return make().size() != 99; }' >main.cpp
echo 'Eigen::VectorXf make() { return Eigen::VectorXf::Zero(99); }' >make.cpp

ways=(-fno-lto)
# Some toolchains lack the linker's plug-in.
if "$1" -flto -xc++ - <<<'int main() {}'; then ways+=(-flto); fi

for lto in "${ways[@]}"; do
  compile=("$@" -O1 "$lto" -include troupe/cpu/simd.hpp -c)
  "${compile[@]}" -mavx2 main.cpp -o main.o
  "${compile[@]}" -mavx2 make.cpp -o same.o
  "${compile[@]}" make.cpp -o other.o
  "$1" "$lto" main.o same.o
  "$1" "$lto" main.o other.o 2>refusal && exit 1
  grep troupe_needs_the_same_march_in_every_file refusal
done
