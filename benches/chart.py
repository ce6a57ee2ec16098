"""The report's chart: every case's speed-up, a row for each kind of work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benches.report import TIMES, show_ratio
from benches.verdicts import Verdict, speedup

CASE = {"color": "#0072B2", "marker": "o", "markersize": 4.5, "alpha": 0.6, "markeredgewidth": 0}
BOUND = CASE | {"marker": ">", "markersize": 6}
MEAN = {"color": "black", "marker": "D", "markersize": 6}
GOAL = {"color": "#D55E00", "marker": "|", "markersize": 18, "markeredgewidth": 2}


def draw(verdicts: Sequence[Verdict], path: Path) -> None:
    """Draw the speed-ups among the verdicts, in the format of the path's suffix."""
    rows = [verdict for verdict in verdicts if verdict.target.figure is speedup]
    figure = Figure(figsize=(9, 1.3 + 0.52 * len(rows)), layout="constrained")
    axes = figure.subplots()

    def mark(x: float, y: float, style: dict[str, Any]) -> None:
        axes.plot([x], [y], **style)

    for row, verdict in enumerate(rows):
        offsets = np.linspace(-0.25, 0.25, len(verdict.ratios) + 2)[1:-1]
        for offset, ratio in zip(offsets, verdict.ratios.values(), strict=True):
            mark(ratio.value, row + offset, BOUND if ratio.bound else CASE)
        if goal := verdict.target.mean or verdict.target.each:
            mark(goal, row, GOAL)
        mark(verdict.mean.value, row, MEAN)

    names = [f"{each.target.work}\nvs {each.target.against}" for each in rows]
    axes.set_yticks(range(len(rows)), names, fontsize=9)
    means = axes.secondary_yaxis("right")
    means.set_yticks(range(len(rows)), [show_ratio(each.mean) for each in rows], fontweight="bold")
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel="The rival's time over Sapwood's")
    axes.xaxis.set_major_formatter(f"{{x:g}}{TIMES}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.axvline(1, color="grey", linewidth=1)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    for row in range(0, len(rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0)

    kinds: dict[str, Any] = {"one case": CASE, "lower bound": BOUND, "geometric mean": MEAN, "target": GOAL}
    handles = [Line2D([], [], linestyle="", label=label, **style) for label, style in kinds.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=len(handles), frameon=False)
    figure.savefig(path, dpi=130)
