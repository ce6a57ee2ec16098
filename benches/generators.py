"""Synthetic tables. Each is noisy, so that a fully grown tree is large, as it is on real data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.random import Generator

from benches.data import MOST_TEST_ROWS, Data, Draw, Source

LABEL_NOISE = 0.05


def clusters(rows: int, columns: int = 20, classes: int = 2, test_rows: int = MOST_TEST_ROWS) -> Source:
    """Continuous float32 columns: overlapping Gaussian clusters in up to ten of them, noise in the rest."""
    name = "clusters" if classes == 2 else f"{classes} classes"
    return _source(
        name, rows, columns, lambda n, random: _clusters(n, columns, classes, random), test_rows, classes
    )


def friedman(rows: int, columns: int = 20, test_rows: int = MOST_TEST_ROWS) -> Source:
    """Friedman's first regression problem, on uniform float32 columns, shifted to be positive."""

    def generate(n: int, random: Generator) -> tuple[Any, Any]:
        X = random.random((n, columns), dtype=np.float32)
        a, b, c, d, e = X[:, :5].T
        signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
        return X, 10 + signal + random.standard_normal(n)

    return _source("Friedman", rows, columns, generate, test_rows, classes=0)


def heavy_tails(rows: int, columns: int = 20) -> Source:
    """Log-normal float64 columns, and a regression target with outliers."""

    def generate(n: int, random: Generator) -> tuple[Any, Any]:
        logs = random.standard_normal((n, columns))
        signal = np.exp(logs[:, 0] + logs[:, 1] * (logs[:, 2] > 0)) + 2 * logs[:, 3]
        return np.exp(3 * logs), signal + random.standard_t(2.5, n)

    return _source("heavy tails", rows, columns, generate, classes=0)


def few_values(rows: int, columns: int = 20, values: int = 12) -> Source:
    """The clusters, rounded to a few small integers."""

    def generate(n: int, random: Generator) -> tuple[Any, Any]:
        X, y = _clusters(n, columns, 2, random)
        return np.clip((X / 6 + 0.5) * values, 0, values - 1).astype(np.uint8), y

    return _source(f"{values}-valued", rows, columns, generate)


def strings(
    rows: int, values: int = 30, texts: int = 6, numbers: int = 6, test_rows: int = MOST_TEST_ROWS
) -> Source:
    """A pandas table of string columns with skewed frequencies, beside numbers, with string labels."""

    def generate(n: int, random: Generator) -> tuple[Any, Any]:
        names = pd.array([f"value {code}" for code in random.permutation(values)], dtype="str")
        table: dict[str, Any] = {}
        score = random.standard_normal(n) / 2
        for column in range(texts):
            codes = (random.random(n) ** 2 * values).astype(np.intp)
            table[f"text {column}"] = names.take(codes)
            effects = random.standard_normal(values)[codes]
            score += (effects - effects.mean()) / (1 + column)
        for column in range(numbers):
            table[f"number {column}"] = number = random.standard_normal(n)
            score += np.sin(2 * number) / (1 + column)
        return pd.DataFrame(table), pd.Series(np.where(score > 0, "yes", "no"))

    return _source(f"{values:,}-valued strings", rows, texts + numbers, generate, test_rows)


def sparse(rows: int, columns: int = 500, density: float = 0.02) -> Source:
    """A CSR matrix whose classes depend on a tenth of its columns."""

    def generate(n: int, random: Generator) -> tuple[Any, Any]:
        X = scipy.sparse.random_array((n, columns), density=density, format="csr", dtype="f4", rng=random)
        effects = random.standard_normal(columns) * (np.arange(columns) % 10 == 0)
        return scipy.sparse.csr_matrix(X), (X @ effects + random.standard_normal(n) / 10 > 0).astype(np.int64)

    return _source("sparse", rows, columns, generate)


def _clusters(n: int, columns: int, classes: int, random: Generator) -> tuple[Any, Any]:
    informative = min(columns, 10)
    centres = random.uniform(-1.5, 1.5, (max(16, 2 * classes), informative)).astype(np.float32)
    cluster = random.integers(len(centres), size=n)
    X = random.standard_normal((n, columns), dtype=np.float32)
    X[:, :informative] += centres[cluster]
    return X, np.where(random.random(n) < LABEL_NOISE, random.integers(classes, size=n), cluster % classes)


def _source(
    name: str,
    rows: int,
    columns: int,
    generate: Callable[[int, Generator], tuple[Any, Any]],
    test_rows: int = MOST_TEST_ROWS,
    classes: int = 2,
) -> Source:
    def make(draw: Draw) -> Data:
        X, y = generate(draw.rows(rows) + draw.rows(test_rows), np.random.default_rng(draw.seed))
        return Data.split(X, y, draw.rows(rows))

    count = f"{rows // 10**6}M" if rows >= 10**6 else f"{rows // 1000}k" if rows >= 1000 else str(rows)
    return Source(f"{name} {count} x {columns}", rows, classes, make)
