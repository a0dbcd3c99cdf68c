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
  plant "tail off by one" flat/layouts.cpp flat/map.hpp '(count - body_end)' '(count - body_end - 1)' &
  plant "wrong vector width" flat/layouts.cpp flat/plan.hpp 'int widest = 16' 'int widest = 8' &
  plant "converted byte misplaced" flat/odd_sizes.cpp device/packet.hpp 'words[j / 4], j % 4, byte' 'words[j / 4], j % 3, byte' &
  plant "iterator taken for aligned" flat/operands.cpp flat/plan.hpp '!is_run(operand)' 'operand.picks != reach::elements' &
  plant "32-bit offset" huge.cu flat/map.hpp 'int64_t{first_tile + block * direction}' '(first_tile + block * direction)' &
  plant "box never cut" huge.cu shape/cutter.hpp 'space.count <= uncut_items_' 'space.count > 0' &
  plant "later tiles skipped" flat/operands.cpp flat/map.hpp 'next < body_tiles + 2' 'next < body_tiles' &
  plant "edge guard ignored" strided/layouts.cpp patch/map.hpp '& map.beyond) == 0' '& map.beyond) != 1' &
  plant "table cut short" strided/layouts.cpp patch/mover.hpp 'k < staging().table_entries' 'k + 2 * Width < staging().table_entries' &
  plant "first digit not short" divider/exact.cpp divide/floating.hpp 'reciprocal - 1U' 'reciprocal' &
  plant "wrong magic rounding" divider/exact.cpp divide/magic.hpp 'error_up <= (work{1} << s)' 'error_up <= (work{2} << s)' &
  plant "reciprocal rounded down" divider/exact.cpp divide/magic.hpp 'fraction)) + 1U' 'fraction)) + 0U' &
  plant "missing barrier" flat/layouts.cpp device/schedule.hpp 'group.sync();' '' &
  plant "missing bulk wait" flat/layouts.cpp device/group.cuh '@!open bra again;' '' &
  plant "missing dependency wait" flat/stream_order.cu device/schedule.hpp 'group.wait_for_producer();' '' &
  plant "constants read early" flat/constant_order.cu launch/runtime.hpp 'constSizeBytes == 0' 'numRegs > 0' &
  plant "end of block skipped" new_kind.cpp device/schedule.hpp 'work.flush(group);' 'if (tile.packets > 0) work.flush(group);' &
  plant "plane boundary ignored" strided/layouts.cpp linear/map.hpp '? next_plane : offset' '? offset : offset' &
  plant "walk past the last row" strided/walks.cpp walk/tile.hpp 'smaller(left, rounds)' 'rounds' &
  plant "varying input kept" strided/walks.cpp walk/course.hpp '(same & needed) == needed && (gathered' '(gathered' &
  plant "planes out of order" strided/bundles.cpp addressed/bundle_mover.hpp 'run.get(j * Count + n)' 'run.get(n * V + j)' &
  plant "member search off by one" batched/refusals.cpp batch/map.hpp '<= key' '< key' &
  plant "overlap off by one" flat/refusals.cpp base/basics.hpp 'other.low) < smaller' 'other.low) <= smaller' &
  plant "partials read early" reduce/streams.cu reduce/finish.hpp 'detail::join_stream(group, job, operands);' '' &
  plant "last partial dropped" reduce/batched.cpp reduce/finish.hpp 'last - first + 1' 'last - first' &
  plant "cells read early" reduce/strided.cpp fold/policy.hpp 'group.sync();' '' &
  plant "dead items counted" reduce/strided.cpp fold/tiles.hpp 'begun & ~beyond' 'begun' &
  plant "barrier phase kept" reduce/flat.cpp device/group.cuh 'phase ^= 1;' '' &
  plant "NaN ignored" reduce/extremes.cpp device/ptx.hpp 'max.NaN.f32' 'max.f32' &
  plant "carry forgotten" huge.cu shape/cutter.hpp 'each.opens && !within' 'each.opens' &
  plant "warp totals read early" rows/layouts.cpp rows/team.hpp $'group.sync_threads();\n    return' 'return' &
  plant "last piece dropped" rows/layouts.cpp rows/team.hpp '(k += joiners) < count' '(k += joiners) + 1 < count' &
  plant "last column dropped" rows/walks.cpp row_walk/totals.hpp 'column >= map.columns' 'column + 1 >= map.columns' &
  plant "product left to fuse" rows/numbers.cpp summary/function.hpp 'ptx::add(value, negative_zero)' 'value' &
  plant "state updated early" rows/cases.cpp rows/team.hpp 'if (!shape_.updates)' 'if (true)' &
  plant "rows fetched early" rows/streams.cu rows/mover.hpp 'copy::inward) {' 'false) {' &
  plant "singles misplaced" rows/layouts.cpp rows/map.hpp 'k < head ?' 'k <= head ?' &
  plant "index bound off by one" indexed/cases.cpp addressed/taken_mover.hpp 'index < rule.limit' 'index <= rule.limit' &
  plant "identity joined twice" reduce/totals.cpp arithmetic/rule.hpp 'total_of(start), sum' 'total_of(start), (*this)(total_of(start), sum)' &
  plant "no spare blocks" launches.cu core/route.hpp '? 0 : spare_blocks' '? 0 : 0' &
  plant "page boundary ignored" indexed/layouts.cpp addressed/taken_mover.hpp 'rule.jump != 0' 'rule.jump == 1' &
  plant "foreign bits merged" indexed/layouts.cpp device/meeting.hpp '== key ? theirs : 0' '== key ? theirs : theirs' &
  plant "positive zero added" indexed/cases.cpp addressed/atomic.hpp '<< 16 | 0x8000 ' '<< 16 ' &
  wait
} | tee "$work/log"
! grep -qv '^caught' "$work/log"
