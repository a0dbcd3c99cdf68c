"""Draws the workloads of bench_flat: flat_chart.py FLAT_CSV TITLE PICTURE"""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure

SIZES = {"large": "Large (device memory)", "cached": "Cached (in L2)", "small": "Small (a few MB)"}
BARS = {"lockstep": "#1b6ca8", "CUB": "#e08a1e", "Thrust": "#b8b8b8"}


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with Path(sys.argv[1]).open() as file:
        rates = {(s.split(",")[0], row, column): float(v) for s, row, column, v in csv.reader(file)}
    rows = list(dict.fromkeys(row for size, row, _ in rates if size == "large"))
    places = range(len(rows))
    for size in SIZES:  # the ratio is to the faster of the versions that were run
        for row in rows:
            rates[size, row, "CUB"] = rates[size, row, "lockstep"] / rates[size, row, "/ CUB"]

    figure = Figure(figsize=(11, 7.5), layout="constrained")
    panels = figure.subplots(1, len(SIZES), sharey=True)
    for panel, (size, title) in zip(panels, SIZES.items(), strict=True):
        for k, (name, colour) in enumerate(BARS.items()):
            lengths = [rates[size, row, name] for row in rows]
            panel.barh(
                [y + 0.27 * (k - 1) for y in places], lengths, 0.27, color=colour, label=name
            )
        copies = [rates[size, row, "copy"] for row in rows]
        panel.vlines(
            copies, [y - 0.45 for y in places], [y + 0.45 for y in places], "black", label="copy"
        )
        panel.set(title=title, xlabel="GB/s", ylim=(len(rows) - 0.4, -0.6))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, rows)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.suptitle(sys.argv[2])
    figure.savefig(sys.argv[3], dpi=90)


if __name__ == "__main__":
    main()
