#!/usr/bin/env bash
# Shows that the tests can fail: plants one fault at a time in a copy of the headers, builds the test
# that should notice, and runs it. Needs a GPU of compute capability 9.0.
# Arguments go to nvcc: the flags that find Catch2, if it is not installed.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags=("$@")

plant() { # name, test source, header under detail/, text, its replacement
  local copy="$work/${1// /_}" text
  mkdir "$copy"
  cp -r include "$copy"
  text=$(< "include/lockstep/detail/$3")
  [[ $text == *"$4"* ]] || { echo "STALE: $1"; return; }
  printf '%s\n' "${text/"$4"/"$5"}" > "$copy/include/lockstep/detail/$3"
  nvcc -std=c++17 -arch=sm_90 --extended-lambda -w "-I$copy/include" -x cu "test/$2" "${flags[@]}" \
    -lCatch2Main -lCatch2 -o "$copy/test" 2> "$copy/log" || {
    if grep -q 'static assertion failed' "$copy/log"; then echo "caught when compiling: $1"; else echo "BROKEN: $1"; fi
    return
  }
  timeout 60 "$copy/test" --abort > /dev/null 2>&1 || case $? in
    4) echo "SKIPPED: $1"; return ;;
    *) echo "caught: $1"; return ;;
  esac
  echo "MISSED: $1"
}

{
  plant "tail off by one" flat/layouts.cpp tile/flat.hpp '(count - body_end)' '(count - body_end - 1)' &
  plant "wrong vector width" flat/layouts.cpp plan/flat.hpp 'int widest = 16' 'int widest = 8' &
  plant "32-bit offset" huge.cu tile/flat.hpp 'int64_t{first_tile + block * direction}' '(first_tile + block * direction)' &
  plant "box never cut" huge.cu plan/box.hpp 'if (axis < 0)' 'if (axis < 99)' &
  plant "wrong magic rounding" divider/exact.cpp divide/magic.hpp 'error_up <= (work{1} << s)' 'error_up <= (work{2} << s)' &
  plant "reciprocal rounded down" divider/exact.cpp divide/magic.hpp 'fraction)) + 1U' 'fraction)) + 0U' &
  plant "missing barrier" flat/layouts.cpp kernel/kernel.cuh $'__syncthreads();\n    work.flush' 'work.flush' &
  plant "missing bulk wait" flat/layouts.cpp kernel/kernel.cuh 'ptx::wait(area.barrier);' '' &
  plant "missing dependency wait" flat/stream_order.cu kernel/kernel.cuh 'ptx::wait_for_producer();' '' &
  plant "constants read early" flat/constant_order.cu launch/stream_launcher.cuh 'constSizeBytes == 0' 'numRegs > 0' &
  plant "plane boundary ignored" strided/layouts.cpp tile/rows.hpp '? next_plane : offset' '? offset : offset' &
  plant "member search off by one" batched/refusals.cpp tile/batch.hpp '<= key' '< key' &
  plant "overlap off by one" flat/refusals.cpp plan/checks.hpp 'a.address < b.address' 'a.address <= b.address' &
  wait
} | tee "$work/log"
! grep -qv '^caught' "$work/log"
