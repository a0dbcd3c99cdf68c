#!/usr/bin/env bash
# Runs the GPU tests and the examples on the code that other GPUs get. Needs a GPU of compute
# capability 9.0. Arguments choose among 75, 80 and 100; the default is all three.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [ "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sort -u)" != 9.0 ]; then
  echo "This needs a GPU of compute capability 9.0." >&2
  exit 1
fi

architectures=("$@")
[ $# -gt 0 ] || architectures=(75 80 100)
for architecture in "${architectures[@]}"; do
  build=build/architecture_$architecture
  if [ "$architecture" = 100 ]; then
    target=(-DCMAKE_CUDA_ARCHITECTURES=100-real "-DCMAKE_CUDA_COMPILER=$PWD/test/scripts/nvcc_sm_100_on_hopper.py")
  else
    target=("-DCMAKE_CUDA_ARCHITECTURES=$architecture-virtual") # the driver compiles the PTX
  fi
  cmake --preset test -B "$build" "${target[@]}" > /dev/null
  cmake --build "$build" --target gpu_suite --parallel "$(nproc)" > /dev/null
  echo "Architecture $architecture"
  ctest --test-dir "$build" --tests-regex '^(gpu|example)' --parallel 4 --no-tests=error --output-on-failure |
    grep -v -e ' Start  *[0-9]*: ' -e ' Passed '
done
