"""Compile time and object size, beside the toolkit's CUB, a hand-written kernel and version 0.2.0.

Needs no GPU, but the repository's history. Exits with 2 on a missed bar.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NVCC = ["nvcc", "-std=c++17", "-O3", "-arch=sm_90"]
EARLIER = "db60a43"  # version 0.2.0


@dataclass
class Build:
    seconds: float
    size: int
    kernels: int


def build(source: str, name: str, stage: str) -> Build:
    """A name is a macro, and then any commit whose headers to use. Stage -c is the whole compile,
    and -cubin its device side."""
    macro, _, commit = name.partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        output, log = Path(scratch) / "output", Path(scratch) / "log"
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, "include"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        command = [*NVCC, f"-I{scratch if commit else ROOT}/include", "-Xptxas=-v", f"-D{macro}"]
        command += [stage, str(HERE / "compile" / source), "-o", str(output)]
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as compiler:
            _, status, usage = os.wait4(compiler.pid, 0)
        if status != 0:
            sys.exit(log.read_text())
        kernels = len(re.findall("Compiling entry function", log.read_text()))
        return Build(usage.ru_utime + usage.ru_stime, output.stat().st_size, kernels)


def race(source: str, ours: str, peer: str, stage: str, runs: int) -> float:
    """Our time over the peer's, as the median of the runs. The two compiles share one core at the
    same time, since a machine's speed drifts by a third within a minute."""
    with ThreadPoolExecutor(2) as pool:
        pairs = [
            list(pool.map(build, [source] * 2, [ours, peer], [stage] * 2)) for _ in range(runs)
        ]
    own, other = sorted(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)[runs // 2]
    for name, made in ((ours, own), (f"  beside {peer}", other)):
        print(f"{name:32} {made.seconds:8.2f} {made.size / 1024:8.0f} {made.kernels:8}", flush=True)
    return own.seconds / other.seconds


def within(name: str, value: float, bar: float) -> bool:
    print(f"bar {'met' if value <= bar else 'MISSED'}: {name}: {value:.3f} (<= {bar:.2f})")
    return value <= bar


def main() -> int:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"{'one call':32} {'CPU s':>8} {'KiB':>8} {'kernels':>8}")
    verdicts = []
    for ours, peer, bar in [
        ("TRANSFORM", "CUB", 0.55),
        ("FACADE", "CUB", 0.55),
        ("BATCHED", "CUB", None),
        ("STRIDED", f"STRIDED {EARLIER}", 0.95),
        ("ROWS", f"ROWS {EARLIER}", 0.8),
        ("ROWS", "STRIDED", 1.5),
    ]:
        ratio = race("one_call.cu", f"WITH_{ours}", f"WITH_{peer}", "-c", runs=5)
        if bar:
            verdicts.append(within(f"{ours} over {peer}", ratio, bar))

    print("\na heavy op, on the device side")
    ratio = race("heavy_op.cu", "WITH_COMPACT", "BY_HAND", "-cubin", runs=3)
    compact, hand = (build("heavy_op.cu", name, "-c").size for name in ("WITH_COMPACT", "BY_HAND"))
    print(f"whole objects: {compact / 1024:.0f} KiB compact, {hand / 1024:.0f} KiB by hand")
    verdicts.append(within("compact device time over a hand-written kernel's", ratio, 1.2))
    verdicts.append(within("compact size over a hand-written kernel's", compact / hand, 1.2))
    return 0 if all(verdicts) else 2


if __name__ == "__main__":
    sys.exit(main())
