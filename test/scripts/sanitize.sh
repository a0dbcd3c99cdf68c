#!/usr/bin/env bash
# Runs the GPU tests under compute-sanitizer: sanitize.sh [DIRECTORY_WITH_THE_TEST_PROGRAMS]
set -euo pipefail
cd "${1:-build/test/test}"

# Left out: tests that provoke a CUDA error on purpose, that would take hours here, that measure
# memory, or that launch from the device or from a conditional node, which the sanitizer does not
# support. initcheck crashes in any program that uses a memory pool on a green context.
tests='~[provokes errors]~[exhaustive]~[huge]~[nested launch]~[whole device]~[heap]~[conditional]'
for tool in memcheck racecheck initcheck synccheck; do
  [ $tool = initcheck ] && own=$tests'~[green]' || own=$tests
  for part in '[flat],[tuple]' '[streams],[facade],[divider]' '[strided]' '[batched]' '[reduce]' '[rows]' '[indexed]'; do
    echo "$tool gpu ${part//,/$own,}$own"
  done
done |
  cat - <(printf 'memcheck %s %s\n' gpu_debug "$tests" gpu_relocatable "$tests" gpu_ptx_80 "$tests" \
    gpu_nvrtc "$tests" gpu_recipes "$tests" gpu_scratch "$tests") |
  xargs -d '\n' -P "$(nproc)" -n 1 bash -c '
    read -r tool program filter <<< "$0"
    log=$(compute-sanitizer --tool "$tool" --error-exitcode 1 "./$program" "$filter" 2>&1) ||
      { echo "FAILED: $0"; tail -n 40 <<< "$log"; exit 1; }
    echo "clean: $tool $program ${filter%%~*} in $SECONDS s: $(grep "^All tests" <<< "$log")"'
