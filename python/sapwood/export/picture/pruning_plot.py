"""Error against leaves along a pruning sequence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot, ticker

from sapwood.export.picture import colours
from sapwood.export.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_MOST_BARS = 40
_LINEAR_UP_TO = 24  # leaves
_LINEAR_RANGE = 10  # the highest error over the lowest
_LOSSES = {
    "error": "error rate",
    "log_loss": "log loss",
    "brier": "Brier score",
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
}


def plot_pruning(
    tree: Tree, table: Mapping[str, NDArray[Any]], *, scoring: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw a pruning table: training error, validation error with its standard error, and the chosen tree."""
    by_default = "absolute_error" if tree.criterion == "absolute_error" else "squared_error"
    loss = _LOSSES[scoring or (by_default if tree.classes is None else "error")]
    if ax is None:
        _, ax = pyplot.subplots(figsize=(7, 4.2), dpi=130, layout="constrained")
    leaves, error, spread = table["leaves"], table["validation_error"], table["standard_error"]
    chosen = int(np.argmax(table["chosen"]))
    blue, orange = colours.CLASSES[:2]

    ax.plot(leaves, table["training_error"], color=orange, linewidth=1.6, label="training")
    ax.plot(leaves, error, color=blue, linewidth=1.6)
    # A long sequence has thousands of trees, so bars stand only at evenly spaced ones.
    spaced = np.floor(np.log(leaves) / np.log(leaves.max() + 1) * _MOST_BARS)
    barred = np.union1d(np.unique(spaced, return_index=True)[1], [chosen])
    if len(leaves) <= _MOST_BARS:
        barred = np.arange(len(leaves))
    style: dict[str, Any] = {"fmt": "o", "markersize": 3, "elinewidth": 0.9, "capsize": 2, "color": blue}
    ax.errorbar(leaves[barred], error[barred], spread[barred], label="validation ± standard error", **style)

    choice = f"chosen: {counted(leaves[chosen], 'leaf', 'leaves')}"
    ax.axvline(leaves[chosen], color=colours.FAINT_INK, linewidth=0.8, linestyle=":")
    ring: dict[str, Any] = {
        "markersize": 11,
        "fillstyle": "none",
        "markeredgewidth": 1.5,
        "color": colours.INK,
    }
    ax.plot(leaves[chosen], error[chosen], "o", label=choice, **ring)

    if leaves.max() > _LINEAR_UP_TO:
        ax.set_xscale("log")
        _label_decades(ax.xaxis, leaves.max())
        ax.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    if 0 < _LINEAR_RANGE * error.min() < error.max():
        # The smallest trees' errors would flatten the part of the curve where the choice is made.
        ax.set_yscale("log")
        ax.set_ylim(error.min() / 3, np.nanmax([error, error + spread]) * 1.2)
        _label_decades(ax.yaxis, error.max() / error.min())
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))  # an offset would meet the legend
    ax.set(xlabel="leaves", ylabel=loss)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=colours.TRACK)
    ax.set_axisbelow(True)
    # Above the axes the legend can hide no part of a curve.
    ax.legend(
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        fontsize=8.5,
        columnspacing=1.2,
        handletextpad=0.5,
        borderaxespad=0.2,
    )
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def _label_decades(axis: Axis, span: float) -> None:
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if span < 2000 else (1,)))
    axis.set_minor_formatter(ticker.NullFormatter())
