"""Random tables and parameters that are full of what goes wrong: ties, gaps, weights and odd scales.

Hypothesis draws the recipe, which it can shrink, and a seeded NumPy generator fills in the cells.
"""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st

EFFORT = int(os.environ.get("SAPWOOD_ORACLE_EFFORT", 1))
COLUMNS = {
    "few_numbers": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "few_categories": lambda rng, n: rng.choice(list("abcd")[: rng.integers(1, 5)], n),
    "decimals": lambda rng, n: rng.integers(-30, 30, n) / 10,
    "continuous": lambda rng, n: rng.normal(size=n),
    "some_categories": lambda rng, n: rng.choice(list("abcdefg"), n),
    "many_categories": lambda rng, n: rng.choice([f"v{value:02}" for value in range(30)], n),
    "float32": lambda rng, n: rng.normal(size=n).round(1).astype(np.float32),
    "infinities": lambda rng, n: rng.choice([-np.inf, -1e308, -1.0, -0.0, 0.0, 2.5, 1e308, np.inf], n),
    "neighbouring_floats": lambda rng, n: 1 + rng.integers(0, 6, n) * 2.0**-52,
    "heavy_tailed": lambda rng, n: rng.standard_cauchy(n) ** 3 * 1e-9,
    "mostly_zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.3),
    "large_whole": lambda rng, n: 20250300 + rng.integers(0, 400, n),
    "ordinal": lambda rng, n: pd.Categorical(rng.choice(list("lmh"), n), list("lmxh"), ordered=True),
    "dates": lambda rng, n: np.datetime64("2024-02-20") + rng.integers(0, 20, n).astype("m8[D]"),
    "booleans": lambda rng, n: pd.array(rng.random(n) < 0.5, dtype="boolean"),
}

WEIGHTS = {
    "none": lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "equal": lambda rng, n: np.full(n, 0.3),
    "tenths": lambda rng, n: rng.integers(0, 4, n) / 10,
    "uniform": lambda rng, n: rng.random(n) / n,
    "boosting": lambda rng, n: np.exp(rng.normal(scale=3, size=n)),
}

VALUES = {
    "few": lambda signal: np.floor(signal * 4),
    "tenths": lambda signal: np.floor(signal * 30) / 10,
    "continuous": lambda signal: signal,
    "mostly_zero": lambda signal: np.floor(signal**4 * 6),
    "tiny": lambda signal: np.floor(signal * 8) * 1e-9,
    "offset": lambda signal: 1e9 + np.floor(signal * 8),
    "wild": lambda signal: np.where(signal == signal.max(), 1e12, 1 + signal),
}


@dataclass(frozen=True)
class Recipe:
    """`target` is a number of classes, or a kind of values. A column is its kind and its share of gaps."""

    seed: int
    rows: int
    columns: list[tuple[str, float]]
    target: int | str
    weights: str

    def make(self):
        """The table, its target and its weights."""
        rng = np.random.default_rng(self.seed)
        X, signal = {}, rng.normal(scale=0.3, size=self.rows)
        for at, (kind, gaps) in enumerate(self.columns):
            # A copy ties with its original at every cut, until their gaps differ.
            source = "few_numbers" if kind == "copy" else kind
            column = X["x0"] if kind == "copy" and at else pd.Series(COLUMNS[source](rng, self.rows))
            X[f"x{at}"] = column = column.mask(rng.random(self.rows) < gaps)
            signal += rng.normal() * np.sin(rng.integers(2, 9) * column.rank(pct=True).fillna(rng.random()))

        signal = pd.Series(signal).rank(pct=True).to_numpy() * rng.uniform(0.9, 0.999)
        y = VALUES[self.target](signal) if self.target in VALUES else (signal * self.target).astype(int)
        weights = WEIGHTS[self.weights](rng, self.rows)
        if weights is not None:
            weights[np.argmax(y)] = weights[np.argmax(y)] or 1
        return pd.DataFrame(X), y, weights


def recipes(regression=False, rows=(1, 40), kinds=(*COLUMNS, "copy"), weights=tuple(WEIGHTS)):
    column = st.tuples(st.sampled_from(kinds), st.sampled_from([0, 0.1, 0.3, 0, 0.1, 0.7, 1]))
    return st.builds(
        Recipe,
        seed=st.integers(0, 2**32),
        rows=st.sampled_from(range(rows[0], rows[1] + 1)),
        columns=st.lists(column, min_size=1, max_size=7),
        target=st.sampled_from(list(VALUES) if regression else [2, 3, 2, 5, 12]),
        weights=st.sampled_from(weights),
    )


LIMITS = {
    "max_depth": [1, 2, 4],
    "min_samples_split": [3, 8, 0.1, 0.3],
    "min_samples_leaf": [1, 2, 3, 7, 0.1],
    "min_weight_fraction_leaf": [0.05, 0.1, 0.25, 0.5],
    "min_gain": [0.01, 0.125, 0.5],
    "min_impurity": [0.1, 0.375, 0.5, 1],
    "class_weight": ["balanced", {0: 3}, {0: 0.1}],
    "categorical_split": ["one_vs_rest"],
    "max_leaf_nodes": [2, 3, 6, 15],
    "min_impurity_decrease": [0.005, 0.0625],
}


@st.composite
def limits(draw, model):
    """Up to three of a model's limits, since more would leave little but stumps."""
    names = st.sampled_from([name for name in LIMITS if name in model.get_params()])
    return {name: draw(st.sampled_from(LIMITS[name])) for name in draw(st.lists(names, max_size=3))}
