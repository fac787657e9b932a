#!/usr/bin/env bash
# instruction_sets.sh BUILD: one binary runs on old processors, and AVX2 and AVX-512 give the same
# bits on any threads, with troupe::compiled and without it. It needs qemu-x86_64.
set -euxo pipefail
build=$(realpath "$1")
source=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

compile() {
  "${CXX:-g++}" -std=c++20 -O2 -I"$source/include" -isystem /usr/include/eigen3 \
    "$source/tests/toolchains/same_bits.cpp" "$@"
}
on() { qemu-x86_64 -cpu "$@" 2> >(grep -v "TCG doesn't support" >&2); }

on Nehalem "$build/bin/troupe" --version | grep SSE2
on Haswell "$build/bin/troupe" --version | grep AVX2
for precision in float32 bfloat16; do
  train=("$build/bin/troupe" train "$source/examples/data/wdbc.csv" --target diagnosis --epochs 2
    --precision $precision --out)
  on Nehalem "${train[@]}" nehalem
  on Haswell "${train[@]}" haswell --threads 3
  "${train[@]}" here
  ! grep -qw avx2 /proc/cpuinfo || cmp haswell here
done

grep -qw avx512vl /proc/cpuinfo || { echo "Skipped the rest: there is no AVX-512." && exit; }
compile -march=x86-64-v4 -o avx512 &
compile -march=x86-64-v3 -o avx2
wait $!
diff <(./avx2 1 || echo failed) <(./avx512 3)
