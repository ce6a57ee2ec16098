"""What a case runs on: a table split into training and test rows, and folders of such tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

MOST_TEST_ROWS = 20_000
FEWEST_ROWS = 100


@dataclass(frozen=True)
class Data:
    """Training and test rows. A floating-point target means regression."""

    X: Any
    y: Any
    X_test: Any
    y_test: Any
    weights: Any = None

    @classmethod
    def split(cls, X: Any, y: Any, rows: int) -> Self:
        """Train on the first `rows` rows and test on the rest."""
        return cls(X[:rows], y[:rows], X[rows:], y[rows:])

    @property
    def regression(self) -> bool:
        return bool(self.y.dtype.kind == "f")

    def head(self, rows: int) -> Self:
        """Keep only the first training rows."""
        weights = None if self.weights is None else self.weights[:rows]
        return replace(self, X=self.X[:rows], y=self.y[:rows], weights=weights)

    def converted(self, convert: Callable[[Any], Any]) -> Self:
        """Pass the training and the test table through `convert`."""
        return replace(self, X=convert(self.X), X_test=convert(self.X_test))

    def error(self, predicted: Any) -> float:
        """The share of wrong classes, or the root mean squared error, on the first test rows."""
        truth = np.asarray(self.y_test[: len(predicted)])
        predicted = np.asarray(predicted).reshape(truth.shape)
        if self.regression:
            return float(np.sqrt(np.mean((predicted - truth) ** 2)))
        return float(np.mean(predicted != truth))


@dataclass(frozen=True)
class Draw:
    """What fixes the data of a run: the seed, and the share of the stated rows to use."""

    seed: int
    scale: float

    def rows(self, stated: int) -> int:
        """Scale a number of rows."""
        return max(min(stated, FEWEST_ROWS), round(stated * self.scale))


@dataclass(frozen=True)
class Source:
    """A named recipe for data, so that only the cases that run pay for making theirs.

    `classes` is 0 for regression.
    """

    name: str
    rows: int
    classes: int
    make: Callable[[Draw], Data]

    def altered(self, how: str, alter: Callable[[Data, np.random.Generator], Data]) -> Self:
        """Derive a source whose data has passed through `alter`."""
        return replace(
            self,
            name=f"{self.name}, {how}",
            make=lambda draw: alter(self.make(draw), np.random.default_rng([draw.seed, 1])),
        )

    def with_gaps(self, share: float) -> Self:
        """Blank a random share of the cells."""

        def blank(X: Any, random: np.random.Generator) -> Any:
            gaps = random.random(X.shape, dtype=np.float32) < share
            return X.mask(gaps) if isinstance(X, pd.DataFrame) else np.where(gaps, np.nan, X)

        return self.altered(
            f"{share:.0%} gaps", lambda data, random: data.converted(partial(blank, random=random))
        )


def parquet_tables(folder: Path) -> list[Source]:
    """One source per Parquet file. The last column is the target: numbers to regress on, or else classes."""
    sources = []
    for path in sorted(folder.glob("*.parquet")):
        name = pq.read_schema(path).empty_table().to_pandas().columns[-1]
        target = pd.read_parquet(path, columns=[name])[name]
        classes = 0 if target.dtype.kind in "iuf" else target.nunique()
        sources.append(Source(path.stem, len(target), classes, partial(_read, path, not classes)))
    return sources


def _read(path: Path, regression: bool, draw: Draw) -> Data:
    table = pd.read_parquet(path)
    table = table.sample(min(len(table), draw.rows(len(table))), random_state=draw.seed, ignore_index=True)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    test_rows = min(len(table) // 5, MOST_TEST_ROWS)
    return Data.split(X, y.astype(float) if regression else y, len(table) - test_rows)
