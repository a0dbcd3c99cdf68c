"""Draws the sweeps of bench_rows: rows_chart.py PICTURE CARD=ROWS_CSV..."""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure

SWEEPS = {"sweep of RMSNorm": "bf16 RMSNorm", "sweep of f32 softmax": "f32 softmax"}


def shares_in(path: Path, sweep: str) -> dict[int, float]:
    with path.open() as file:
        return {
            int(row.rstrip("]").rpartition(",")[2]): float(value)
            for section, row, column, value in csv.reader(file)
            if (section, column) == (sweep, "of copy")
        }


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = figure.subplots(1, len(SWEEPS), sharey=True)
    for panel, (sweep, title) in zip(panels, SWEEPS.items(), strict=True):
        for argument, colour in zip(sys.argv[2:], ("#1b6ca8", "#e08a1e"), strict=False):
            card, _, path = argument.partition("=")
            shares = shares_in(Path(path), sweep)
            for parity, style in enumerate(("o-", "x:")):
                lengths = [length for length in shares if length % 2 == parity]
                label = f"{card}, {('even', 'odd')[parity]} lengths"
                values = [shares[length] for length in lengths]
                panel.plot(lengths, values, style, color=colour, markersize=4, label=label)
        panel.set(title=title, xlabel="Row length", xscale="log", ylim=(0, 1.05))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("Share of copy")
    panels[0].legend(loc="lower left", frameon=False)
    figure.savefig(sys.argv[1], dpi=90)


if __name__ == "__main__":
    main()
