#!/usr/bin/env bash
# Runs the GPU tests under compute-sanitizer: sanitize.sh [DIRECTORY_WITH_THE_TEST_PROGRAMS]
set -euo pipefail
cd "${1:-build/test/test}"

# Left out: tests that provoke a CUDA error on purpose, that would take hours here, that measure
# memory, or that launch from the device or from a conditional node, which the sanitizer does not
# support. initcheck crashes in any program that uses a memory pool on a green context.
tests='~[provokes errors]~[exhaustive]~[huge]~[nested launch]~[whole device]~[heap]~[conditional]'

# A line has a tool, a program, the number of shards, this job's shard and a filter.
list_jobs() {
  # racecheck takes minutes over long rows, so each of those tests has its own process.
  shards=$(./gpu --list-tests --reporter xml "[rows]$tests" | grep -c '<TestCase>')
  for ((shard = 0; shard < shards; ++shard)); do
    echo "racecheck gpu $shards $shard [rows]$tests"
  done
  for tool in memcheck racecheck initcheck synccheck; do
    [ $tool = initcheck ] && own=$tests'~[green]' || own=$tests
    for part in '[flat],[tuple]' '[streams],[facade],[divider]' '[strided]' '[batched]' '[reduce]' '[rows]' '[indexed]' '[segments]'; do
      [ "$tool $part" = "racecheck [rows]" ] || echo "$tool gpu 1 0 ${part//,/$own,}$own"
    done
  done
  for program in gpu_debug gpu_relocatable gpu_ptx_80 gpu_nvrtc gpu_recipes gpu_scratch; do
    echo "memcheck $program 1 0 $tests"
  done
}

list_jobs | xargs -d '\n' -P "$(nproc)" -n 1 bash -c '
  read -r tool program shards shard filter <<< "$0"
  [ "$tool" != synccheck ] || export PORTABLE_CLUSTERS=1 # see test/support/portable_clusters.cu
  log=$(compute-sanitizer --tool "$tool" --error-exitcode 1 "./$program" "$filter" \
    --order decl --shard-count "$shards" --shard-index "$shard" 2>&1) ||
    { echo "FAILED: $0"; grep -m 30 ^========= <<< "$log"; grep -m 1 -B 8 -A 12 FAILED <<< "$log"; tail -n 5 <<< "$log"; exit 1; }
  echo "clean: $tool $program ${filter%%~*} $((shard + 1))/$shards in $SECONDS s: $(grep "^All tests" <<< "$log")"'
