#!/usr/bin/env bash
# mixed_settings.sh COMPILER...: files built for different instruction sets must not link.
set -euxo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
compiler=("$@" -O1)

echo 'Eigen::VectorXf make(); int main() { return make().size() != 99; }' >"$scratch/main.cpp"
echo 'Eigen::VectorXf make() { return Eigen::VectorXf::Zero(99); }' >"$scratch/make.cpp"
compile() { "${compiler[@]}" "${@:3}" -include troupe/cpu/simd.hpp -c "$scratch/$1" -o "$scratch/$2"; }
link() { "${compiler[@]}" "${@:2}" "$scratch/main.o" "$scratch/$1" -o "$scratch/program"; }

for lto in -fno-lto -flto; do
  # Some toolchains lack the linker's plug-in.
  "${compiler[@]}" $lto -xc++ - -o "$scratch/program" <<<'int main() {}' || continue
  compile main.cpp main.o $lto -mavx2
  compile make.cpp same.o $lto -mavx2
  compile make.cpp other.o $lto
  link same.o $lto
  link other.o $lto 2>"$scratch/refusal" && exit 1
  link other.o $lto -Wl,--gc-sections 2>>"$scratch/refusal" && exit 1
  grep troupe_needs_the_same_march_in_every_file "$scratch/refusal"
done
