"""Seeded tables with a signal under noise, so that pruning has something to keep and something to cut."""

import numpy as np
import pandas as pd


def noisy_table(seed, rows, classes=3, gaps=0.1):
    """Few-valued numbers, categories of which some are rare, and gaps. No classes means regression."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(0, [[6], [10], [3]], (3, rows))
    d = rng.geometric(0.4, rows).clip(1, 6)
    signal = (a > 2) + (d % 2) * (b > 3) + (c == 1) * (a % 2)
    X = pd.DataFrame({"a": a / 2, "b": b * 1.0, "c": np.array([*"xyz"])[c], "d": np.array([*"-pqrstu"])[d]})
    X = X.mask(rng.random(X.shape) < gaps * np.array([1, 0.3, 0, 1]))
    if not classes:
        return X, signal + rng.integers(0, 3, rows) / 2
    return X, np.where(rng.random(rows) < 0.3, rng.integers(0, classes, rows), signal % classes)


def weights_for(seed, rows):
    """In turn: none, whole numbers, and fractions; the last two with zeros."""
    whole = np.random.default_rng(seed).integers(0, 4, rows)
    return [None, whole, whole * 0.137][seed % 3]
