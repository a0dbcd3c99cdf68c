"""Compile time and object size, beside the toolkit's CUB, a hand-written kernel and version 0.2.0.

Needs no GPU, but the repository's history. Exits with 2 on a missed bar.
"""

import re
import resource
import subprocess
import sys
import tempfile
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


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(source: str, name: str, stage: str) -> Build:
    """A name is a macro, and then any commit whose headers to use. Stage -c is the whole compile,
    and -cubin its device side."""
    macro, _, commit = name.partition(" ")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "output"
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, "include"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        command = [*NVCC, f"-I{scratch if commit else ROOT}/include", "-Xptxas=-v", f"-D{macro}"]
        command += [stage, str(HERE / "compile" / source)]
        start = cpu_seconds()
        log = subprocess.run([*command, "-o", output], check=True, capture_output=True, text=True)
        kernels = len(re.findall("Compiling entry function", log.stderr))
        return Build(cpu_seconds() - start, output.stat().st_size, kernels)


def quickest(source: str, macros: list[str], stage: str, runs: int) -> dict[str, Build]:
    """The quickest build with each macro. They take turns, so that drift hits all alike."""
    rounds = [{macro: build(source, macro, stage) for macro in macros} for _ in range(runs)]
    return {m: min((each[m] for each in rounds), key=lambda b: b.seconds) for m in macros}


def within(name: str, value: float, bar: float) -> bool:
    print(f"bar {'met' if value <= bar else 'MISSED'}: {name}: {value:.3f} (<= {bar:.2f})")
    return value <= bar


def main() -> int:
    print(f"{'one call':20} {'CPU s':>8} {'KiB':>8} {'kernels':>8}")
    names = ["CUB", "TRANSFORM", "FACADE", "BATCHED"]
    names += [f"{name}{commit}" for name in ("STRIDED", "ROWS") for commit in ("", f" {EARLIER}")]
    light = quickest("one_call.cu", [f"WITH_{name}" for name in names], "-c", runs=5)
    for macro, whole in light.items():
        print(
            f"{macro:20} {whole.seconds:8.2f} {whole.size / 1024:8.0f} {whole.kernels:8}",
            flush=True,
        )

    print(f"\n{'heavy op':20} {'device s':>8} {'KiB':>8}")
    heavy = quickest("heavy_op.cu", ["BY_HAND", "WITH_COMPACT"], "-cubin", runs=2)
    for macro in heavy:
        heavy[macro].size = build("heavy_op.cu", macro, "-c").size
        print(f"{macro:20} {heavy[macro].seconds:8.2f} {heavy[macro].size / 1024:8.0f}", flush=True)

    cub, hand, compact = light["WITH_CUB"], heavy["BY_HAND"], heavy["WITH_COMPACT"]
    verdicts = [
        within("transform.cuh over CUB", light["WITH_TRANSFORM"].seconds / cub.seconds, 0.55),
        within("device_transform.cuh over CUB", light["WITH_FACADE"].seconds / cub.seconds, 0.55),
        *(
            within(
                f"{name} over 0.2.0", light[name].seconds / light[f"{name} {EARLIER}"].seconds, 0.8
            )
            for name in ("WITH_STRIDED", "WITH_ROWS")
        ),
        within(
            "rows over strided", light["WITH_ROWS"].seconds / light["WITH_STRIDED"].seconds, 1.5
        ),
        within(
            "compact device time over a hand-written kernel's", compact.seconds / hand.seconds, 1.2
        ),
        within("compact size over a hand-written kernel's", compact.size / hand.size, 1.2),
    ]
    return 0 if all(verdicts) else 2


if __name__ == "__main__":
    sys.exit(main())
