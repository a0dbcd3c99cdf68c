#!/usr/bin/env python3
"""Stands in for nvcc, so that a Hopper GPU can run the code that is generated for sm_100.

From sm_100 on, nvcc makes PTX with another optimiser. Where the arguments ask for that target, this
runs nvcc's own steps, but has the PTX assembled, linked and labelled for sm_90. So it tests the
optimiser, and neither Blackwell's assembler nor its hardware.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

WIDE_ACCESS = re.compile(r"^(.*\b(?:ld|st)\.\S*\.v)(?:8(\.\w32)|4(\.\w64))\s(.*);", re.MULTILINE)


def in_halves(access: re.Match[str]) -> str:
    """Hopper has no access of 32 bytes, so one becomes two."""
    operands = access[4]
    (listed,) = re.findall(r"\{(.*)\}", operands)
    ((address, base, offset),) = re.findall(r"(\[([^+\]]*)\+?(-?\d*)\])", operands)
    registers = listed.split(",")
    half = len(registers) // 2
    opcode = f"{access[1]}{half}{access[2] or access[3]}"
    low = operands.replace(listed, ",".join(registers[:half]))
    high = operands.replace(listed, ",".join(registers[half:]))
    high = high.replace(address, f"[{base}+{int(offset or 0) + 16}]")
    return f"{opcode} {low};\n{opcode} {high};"


def retarget(ptx: Path) -> None:
    text = ptx.read_text().replace(".target sm_100", ".target sm_90")
    ptx.write_text(WIDE_ACCESS.sub(in_halves, text))


def for_hopper(step: str) -> str:
    """Turns a line of `nvcc --dryrun` into a shell command."""
    if setting := re.fullmatch(r"(\w+)=(.*)", step):
        return f"export {setting[1]}={shlex.quote(setting[2].strip())}"
    if step.startswith("--"):  # work that nvcc does itself: writing the dependency file
        return ""
    words = shlex.split(step)
    tool = Path(words[0]).name
    if tool == "rm":
        return ""
    if tool in ("ptxas", "nvlink", "fatbinary"):
        step = re.sub(r"(-arch[= ]\"?sm_|,sm=)100\b", r"\g<1>90", step)
    if tool == "ptxas":
        (ptx,) = (word for word in words if word.endswith(".ptx"))
        return f"{shlex.join([__file__, '--retarget', ptx])}\n{step}"
    return step


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--retarget"]:  # a step of its own
        retarget(Path(arguments[1]))
        return 0
    # CMake identifies a compiler by what -v prints.
    if "-v" in arguments or not any("sm_100" in argument for argument in arguments):
        return subprocess.call(["nvcc", *arguments])
    with tempfile.TemporaryDirectory() as folder:
        listing = ["nvcc", "--dryrun", "--keep", f"--keep-dir={folder}", *arguments]
        planned = subprocess.run(listing, stderr=subprocess.PIPE, text=True)
        if planned.returncode != 0:
            sys.exit(planned.stderr)
        steps = re.findall(r"^#\$ (.*)", planned.stderr, re.MULTILINE)
        return subprocess.call(["bash", "-ec", "\n".join(map(for_hopper, steps))])


if __name__ == "__main__":
    sys.exit(main())
