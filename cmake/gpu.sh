#!/usr/bin/env bash
# ./run gpu [CMAKE_OPTION...]: tests the CUDA device on a GPU and times it beside PyTorch.
#
# If CMAKE_PREFIX_PATH is set, packages come from there and none is installed.
# TROUPE_PYTHON names a Python with PyTorch, and TROUPE_FASHION_MNIST the folder of that data set.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

out=build/gpu
python=${TROUPE_PYTHON:-python3}

stage() { printf '\n[%d s] %s\n' $SECONDS "$*"; }

require() {
  "${@:2}" >/dev/null 2>&1 && return
  echo "./run gpu needs $1" >&2
  exit 1
}

require "nvcc on the PATH" nvcc --version
require "an NVIDIA GPU and its driver" nvidia-smi
require "compute-sanitizer on the PATH" compute-sanitizer --version
require "PyTorch for CUDA and NumPy in $python; TROUPE_PYTHON names another Python" \
  "$python" -c 'import numpy, torch; assert torch.version.cuda'
[[ -n ${CMAKE_PREFIX_PATH:-} ]] || need "${test_packages[@]}"
architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 | tr -d .)
cmake -S . -B $out -G Ninja --log-level=WARNING -DTROUPE_CUDA=ON -DTROUPE_BUILD_TESTS=ON \
  -DTROUPE_BUILD_COMMAND=OFF -DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-$architecture}" "$@"
images=$("$python" benchmarks/peers/gpu_images.py \
  "${TROUPE_FASHION_MNIST:-/usr/share/datasets/fashion-mnist}" $out/images)

# PyTorch spends minutes compiling and has the GPU to itself meanwhile, so the build runs beside it.
stage "Building, and timing PyTorch's training steps"
"$python" benchmarks/peers/gpu_steps.py $out/images >$out/times.jsonl 2>$out/pytorch.log &
pytorch=$!
trap 'kill $pytorch 2>/dev/null' EXIT
nice cmake --build $out --target cuda_gpu_tests
wait $pytorch || { tail -n 30 $out/pytorch.log && exit 1; }
trap - EXIT

stage "Testing"
$out/bin/cuda_gpu_tests
$out/bin/example_train_on_gpu

stage "Timing"
{
  $out/bin/cuda_steps_benchmark $out/images
  $out/bin/cuda_cnn_benchmark
  "$python" benchmarks/peers/gpu_cnn.py
  $out/bin/cuda_groups_benchmark
  $out/bin/cuda_kwta_benchmark
  "$python" benchmarks/peers/gpu_kwta.py
} >>$out/times.jsonl

stage "Testing under compute-sanitizer"
# The library checks every call's status itself, and some tests make one fail on purpose.
sanitize() {
  compute-sanitizer --tool "$1" --prefix "$1:" --report-api-errors no --error-exitcode 1 \
    $out/bin/cuda_gpu_tests "${@:2}" &
  checks+=($!)
}
checks=()
for tool in memcheck synccheck initcheck; do sanitize $tool; done
# Races in shared memory lie within one kernel, and whole training runs would take minutes.
sanitize racecheck --filenames-as-tags '~[#training_test]'
status=0
for check in "${checks[@]}"; do wait "$check" || status=$?; done

stage "$(nvidia-smi --query-gpu=name --format=csv,noheader --id=0), steps on $images"
"$python" benchmarks/peers/gpu_table.py <$out/times.jsonl | tee $out/table.md
((status == 0)) || echo "compute-sanitizer failed; its reports are above the table" >&2
exit $status
