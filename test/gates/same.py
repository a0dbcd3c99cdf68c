"""Compares the working tree's headers with those of a commit. Needs no GPU.

plans: what the launches of several thousand seeded calls get.
code:  the machine code of test/codegen/calls.cu, whatever its kernels are called.

Exits with 1 if they differ, and with 2 on an error. Both listings stay in build/gates.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/gates"
ARCHITECTURES = ["sm_75", "sm_80", "sm_90", "sm_100"]  # one for each branch in the headers
Listing = list[tuple[str, str]]  # what to call it, and what is compared


def run(*command: str | Path) -> str:
    done = subprocess.run(command, check=False, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        print(f"{command[0]} failed with {done.returncode}\n{done.stderr}", file=sys.stderr)
        sys.exit(2)
    return done.stdout


def export(commit: str | None) -> Path:
    """A tree with today's calls, and the headers and the recorder of `commit` or of today."""
    tree = WORK / ("then" if commit else "now")
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(ROOT / "test", tree / "test")
    if commit:
        run("git", "archive", "-o", tree / "own.tar", commit, "include", "test/gates/recorder.hpp")
        run("tar", "-xf", tree / "own.tar", "-C", tree)
    else:
        shutil.copytree(ROOT / "include", tree / "include")
    return tree


def plans(tree: Path) -> Listing:
    cuda = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").parents[1] / "include"
    folders = [f"-I{folder}" for folder in (tree / "include", cuda / "cccl", cuda)]
    # Members that no plan sets must not differ from run to run.
    flags = ["-std=c++17", "-ftrivial-auto-var-init=zero", "-DLOCKSTEP_CHECK_CONTRACTS", *folders]
    run("g++", *flags, tree / "test/gates/plans.cpp", "-o", tree / "plans")
    return [(line, line) for line in run(tree / "plans").splitlines()]


def code(tree: Path, architecture: str) -> Listing:
    flags = ["-std=c++17", f"-arch={architecture}", "-cubin", f"-I{tree}/include"]
    run("nvcc", *flags, tree / "test/codegen/calls.cu", "-o", tree / "calls.cubin")
    sass = run("nvdisasm", tree / "calls.cubin")
    kernels = []
    for name in re.findall(r"^\s*\.section\s+\.text\.(\w+)", sass, re.MULTILINE):
        # Its instructions, and its attributes: parameters, bounds and shared memory.
        own = re.findall(rf"\.section\s+\.[\w.]+\.{name},(.*?)(?=^//-{{9}})", sass, re.S | re.M)
        text = anonymous("".join(own))
        instructions = len(re.findall(r"^ /\*\w{4,}\*/ [^.].*;", text, re.MULTILINE))
        title = run("c++filt", "--no-params", name).strip()
        title = re.sub(r"\w+::|integer_sequence<.*?>, ", "", title)
        kernels.append((f"{architecture}, {instructions} instructions: {title}", text))
    return sorted(kernels, key=lambda kernel: kernel[0].partition(":")[2])


def anonymous(sass: str) -> str:
    """Numbers the symbols and labels in the order of their first mention."""
    numbers: dict[str, int] = {}
    return re.sub(
        r"[\w$.]*(_Z|\$|\.L_)[\w$.]+",
        lambda found: f"name_{numbers.setdefault(found[0], len(numbers))}",
        re.sub(r"[ \t]+", " ", sass),
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("gate", choices=["plans", "code"])
    parser.add_argument("commit", nargs="?", default="HEAD")
    parser.add_argument("--arch", nargs="+", default=ARCHITECTURES)
    given = parser.parse_args()

    def listing(tree: Path) -> Listing:
        if given.gate == "plans":
            entries = plans(tree)
        else:
            entries = [kernel for each in given.arch for kernel in code(tree, each)]
        lines = (text if name == text else f"{name}\n{text}" for name, text in entries)
        without_addresses = re.sub(r"/\*\w{4,}\*/", "", "\n".join(lines))
        (WORK / f"{given.gate}_{tree.name}.txt").write_text(f"{without_addresses}\n")
        return entries

    with ThreadPoolExecutor() as pool:
        then, now = pool.map(listing, [export(given.commit), export(None)])
    gone, new = Counter(text for _, text in then), Counter(text for _, text in now)
    gone, new = gone - new, new - gone
    for sign, entries, changed in (("-", then, gone), ("+", now, new)):
        for name in [name for name, text in entries if text in changed][:5]:
            print(sign, name[:300])
    differing = max(gone.total(), new.total())
    things = "calls" if given.gate == "plans" else "kernels"
    print(f"{differing} of {len(now)} {things} differ from {given.commit}")
    return 0 if now and differing == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
