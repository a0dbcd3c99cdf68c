"""Finds accesses that machine code can reach before it has waited for the previous kernel."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

WAIT = "ACQBULK"
ENDS = ("EXIT", "BPT.TRAP")
# Prefetches into L2 are allowed: L2 is never stale. So are reads of __constant__ memory: a kernel
# that has any is not started early.
ACCESS = re.compile(r"LDG|LDGSTS|LD|STG|ST|ATOMG?|REDG?|TEX|TLD4?|TXD|SULD|SUST|UBLKCP")

SECTION = re.compile(r"\s*\.section\s+\.text\.(\w+)")
LABEL = re.compile(r"(\S+):$")
INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]+\*/\s+(@\S+\s+)?([A-Z][\w.]*)\s*([^;]*);")
TARGET = re.compile(r"`\((\S+)\)")


@dataclass
class Instruction:
    predicated: bool
    opcode: str
    operands: str


@dataclass
class Kernel:
    instructions: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)


def kernels_in(listing: str) -> dict[str, Kernel]:
    """Reads the output of nvdisasm."""
    kernels: dict[str, Kernel] = {}
    kernel = Kernel()
    for line in listing.splitlines():
        if found := SECTION.match(line):
            kernel = kernels[found[1]] = Kernel()
        elif found := LABEL.match(line):
            kernel.labels[found[1]] = len(kernel.instructions)
        elif found := INSTRUCTION.match(line):
            kernel.instructions.append(Instruction(found[1] is not None, found[2], found[3]))
    return kernels


def before_wait(kernel: Kernel) -> list[Instruction]:
    """The instructions on any path from the entry that has not waited yet."""
    seen: set[int] = set()
    pending = [0]
    while pending:
        at = pending.pop()
        if at in seen:
            continue
        seen.add(at)
        instruction = kernel.instructions[at]
        name = instruction.opcode.split(".")[0]
        if name in ("BRA", "BRX", "CALL"):
            targets = TARGET.findall(instruction.operands)
            pending += [kernel.labels[target] for target in targets if target in kernel.labels]
        always_jumps = name == "BRA" and "," not in instruction.operands
        if instruction.predicated or not (always_jumps or name in (WAIT, "EXIT", "RET")):
            pending.append(at + 1)
    return [kernel.instructions[at] for at in seen]


def faults_in(kernel: Kernel) -> list[str]:
    faults = []
    for instruction in before_wait(kernel):
        name = instruction.opcode.split(".")[0]
        if ACCESS.fullmatch(name):
            faults.append(f"{name} before the dependency wait")
        if name == "BRX":
            faults.append("a jump that cannot be followed before the dependency wait")
    # A failed assertion is such a call too, but nothing follows it.
    if any(
        call.opcode.startswith("CALL.ABS") and (after.predicated or after.opcode not in ENDS)
        for call, after in pairwise(kernel.instructions)
    ):
        faults.append("a call into the driver")
    return faults
