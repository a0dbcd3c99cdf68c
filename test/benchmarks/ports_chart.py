"""Draws the large sizes of bench_ports: ports_chart.py PICTURE CARD=PORTS_CSV..."""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure

SHORTEST_LARGE_US = 50


def ratios_in(path: Path) -> dict[str, tuple[float, float]]:
    """Each port's ratio in its plain form, and in the better of its two."""
    with path.open() as file:
        figures = {(row, column): float(value) for _, row, column, value in csv.reader(file)}
    return {
        row: (
            figures[row, "plain ratio"],
            max(figures[row, c] for c in ("plain ratio", "its ratio")),
        )
        for (row, column), value in figures.items()
        if column == "hand, us" and value > SHORTEST_LARGE_US
    }


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    arguments = (argument.partition("=") for argument in sys.argv[2:])
    cards = {card: ratios_in(Path(path)) for card, _, path in arguments}
    first = next(iter(cards.values()))
    ports = sorted(first, key=lambda port: first[port][1])
    places = range(len(ports))

    figure = Figure(figsize=(11, 8), layout="constrained")
    panels = figure.subplots(1, len(cards), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (card, ratios) in zip(panels, cards.items(), strict=True):
        plain, best = zip(*(ratios[port] for port in ports), strict=True)
        panel.barh(places, best, color="#8fc1e3", label="with hints, where they gain")
        panel.barh(places, plain, color="#1b6ca8", label="plain")
        panel.axvline(1, color="black", linewidth=1, label="by hand")
        for place, ratio in enumerate(best):
            panel.text(max(ratio, 1) + 0.02, place, f"{ratio:.2f}", va="center", fontsize=8)
        panel.set(title=card, xlabel="Speed over the hand-written kernel's", ylim=(-1, len(ports)))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, ports)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(sys.argv[1], dpi=90)


if __name__ == "__main__":
    main()
