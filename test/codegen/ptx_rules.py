"""Finds what compilers have got wrong in PTX.

A kernel may use local memory, but only its own stack. So a local address must be computed from the
stack pointer, and a global one must not be. No op of the checked calls reverses a word's bytes, so
a kernel that does has taken the words of a wide load for one.
"""

import re

KERNEL = re.compile(r"\.entry (\w+)\(.*?^\{(.*?)^\}", re.DOTALL | re.MULTILINE)
INSTRUCTION = re.compile(r"^\s*(?:@!?%\w+\s+)?([a-z][\w.:]*)\s+([^;]*);", re.MULTILINE)
NAME = re.compile(r"%\w+|__local_depot")
BYTE_SWAP = re.compile(r", 0, (291|0x123U?)$")
ADDRESS_ARITHMETIC = {"mov", "cvta", "add", "sub", "mad", "and", "or", "selp"}


def stack_addresses(instructions: list[tuple[str, str]]) -> set[str]:
    """The registers that may hold one."""
    steps = [
        NAME.findall(operands)
        for opcode, operands in instructions
        if opcode.split(".")[0] in ADDRESS_ARITHMETIC
    ]
    known = {"__local_depot"}
    while more := {s[0] for s in steps if not known.isdisjoint(s[1:]) and s[0] not in known}:
        known |= more
    return known


def faults_in_kernel(body: str) -> list[str]:
    instructions = INSTRUCTION.findall(body)
    stack = stack_addresses(instructions)
    faults = []
    for opcode, operands in instructions:
        parts = opcode.split(".")
        if parts[0] == "prmt" and BYTE_SWAP.search(operands):
            faults.append("bytes of several words swapped as one")
        if parts[:2] == ["cvta", "to"]:
            address = operands.partition(",")[2]
        elif parts[0] in ("ld", "st"):
            address = operands[operands.index("[") : operands.index("]")]
        else:
            continue
        on_stack = not stack.isdisjoint(NAME.findall(address))
        if "local" in parts and not on_stack:
            faults.append("an operand addressed as local memory")
        if "global" in parts and on_stack:
            faults.append("the stack addressed as global memory")
    return faults


def faults_in(ptx: str) -> dict[str, list[str]]:
    return {name: faults_in_kernel(body) for name, body in KERNEL.findall(ptx)}
