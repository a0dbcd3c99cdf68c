"""Reads what a compiler makes of calls.cu, for each architecture from sm_75 on. Needs no GPU.

usage: check_code.py TOOLKIT COMPILER [FLAG...]

COMPILER is nvcc or clang++, and the flags must find lockstep's headers. TOOLKIT is the folder whose
bin/ptxas assembles the code. nvdisasm must be on the PATH.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import ptx_rules
import sass_rules

HERE = Path(__file__).resolve().parent
Faults = dict[str, list[str]]  # for each kernel


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Toolchain:
    toolkit: Path
    compiler: list[str]

    def families(self) -> list[list[int]]:
        """The architectures, in groups that have the same PTX: those of sm_8x, and each other."""
        listed = re.findall(r"\d+", run(self.toolkit / "bin/nvcc", "--list-gpu-code"))
        numbers = sorted(number for number in map(int, listed) if number >= 75)
        if os.environ.get("ONE_PER_GENERATION"):
            numbers = [number for number in numbers if number == 75 or number % 10 == 0]
        return [list(own) for _, own in groupby(numbers, lambda n: 80 if n // 10 == 8 else n)]

    def faults_in(self, source: str, family: list[int]) -> Faults:
        target = f"sm_{family[0]}"
        if "clang" in Path(self.compiler[0]).name:
            flags = [f"--cuda-gpu-arch={target}", f"--cuda-path={self.toolkit}", "-O2", "-S"]
            flags += ["--cuda-device-only", "-Wno-unknown-cuda-version"]
        else:
            flags = [f"-arch={target}", "-ptx"]
        with tempfile.TemporaryDirectory() as folder:
            ptx, cubin = Path(folder, "code.ptx"), Path(folder, "code.cubin")
            run(*self.compiler, "-std=c++17", *flags, HERE / source, "-o", ptx)
            faults = ptx_rules.faults_in(ptx.read_text())
            for architecture in family:
                run(self.toolkit / "bin/ptxas", f"-arch=sm_{architecture}", ptx, "-o", cubin)
                if architecture >= 90:  # before it, no launch overlaps another
                    sass = sass_rules.kernels_in(run("nvdisasm", "--print-code", cubin))
                    for kernel, found in faults.items():
                        found += sass_rules.faults_in(sass[kernel])
        return faults


def is_sound(toolchain: Toolchain, family: list[int]) -> bool:
    faults = toolchain.faults_in("calls.cu", family)
    faulty = {kernel: found for kernel, found in faults.items() if found}
    names = ", ".join(f"sm_{number}" for number in family)
    lines = [f"{names}: {len(faulty)} of {len(faults)} kernels are faulty"]
    kinds = Counter(kind for found in faulty.values() for kind in set(found))
    for kind, count in kinds.most_common():
        example = next(kernel for kernel, found in faulty.items() if kind in found)
        lines.append(f"  {count} with {kind}, such as {example}")
    print("\n".join(lines), flush=True)
    return bool(faults) and not faulty


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    toolchain = Toolchain(Path(sys.argv[1]), sys.argv[2:])
    families = toolchain.families()

    # Another compiler version may print its code in a way that the rules no longer understand.
    planted = toolchain.faults_in("planted.cu", families[-1])
    if not planted or not all(planted.values()):
        sys.exit(f"A planted fault was missed: {planted}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda family: is_sound(toolchain, family), families))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
