"""From a file and a recipe to rows that an estimator can fit, with an account of each choice made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import sapwood
from sapwood.cli import text_columns
from sapwood.cli.options import CsvFormat, Recipe, is_parquet
from sapwood.cli.reading import read_table
from sapwood.table import DatesAsTextError, IdColumnError, NumbersAsTextError

_MOST_NUMERIC_CLASSES = 10
_CLASSIFIERS = {"cart": "CARTClassifier", "c45": "C45Classifier", "id3": "ID3Classifier"}


@dataclass
class Training:
    """The columns to learn from, the target, and why any other column or row was left out."""

    recipe: Recipe
    features: pa.Table
    target: pa.ChunkedArray
    classifies: bool
    unlabelled: int
    left_out: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def read(path: Path, csv: CsvFormat, recipe: Recipe) -> Training:
        """Read a file, and settle the kind of each column and of the task."""
        if recipe.target in recipe.ignore:
            raise ValueError(f"{recipe.target!r} is both the target and ignored.")
        named = [recipe.target, *recipe.ignore, *recipe.categorical, *recipe.numeric]
        table = read_table(path, csv, named, {}, lambda name: name not in recipe.ignore)
        columns = {name: table[name] for name in table.column_names if name not in recipe.ignore}
        for name, cells in columns.items():
            if pa.types.is_string(cells.type) and not is_parquet(path):
                columns[name] = text_columns.trimmed(cells)
                if name in recipe.numeric:
                    columns[name] = text_columns.as_numbers(name, columns[name], csv.decimal)
                elif name not in recipe.categorical:
                    columns[name] = text_columns.settled(name, columns[name], csv.decimal)

        target = columns.pop(recipe.target)
        labelled = pc.invert(pc.is_null(target, nan_is_null=True))
        features, target = pa.table(columns), target.filter(labelled)
        if not columns:
            raise ValueError(f"{path} has no column to learn from, beside the target {recipe.target!r}.")
        if not len(target):
            raise ValueError(f"{path} has no row with a value in {recipe.target!r}.")
        left_out = dict.fromkeys(recipe.ignore, "ignored")
        unlabelled = table.num_rows - len(target)
        return Training(
            recipe, features.filter(labelled), target, _classifies(target, recipe), unlabelled, left_out
        )

    def run[T](self, work: Callable[[Any, pa.Table, pa.ChunkedArray], T], *, verbose: bool = False) -> T:
        """Give `work` a new estimator and the rows, leaving out each column that it refuses as an id."""
        while True:
            try:
                return work(self._estimator(verbose), self.features, self.target)
            except IdColumnError as error:
                self.features = self.features.drop_columns(error.column)
                self.left_out[error.column] = (
                    "nearly every value differs, as in an id (--categorical keeps it)"
                )
                if not self.features.num_columns:
                    raise ValueError(
                        f"No column is left to learn from: {error.column!r} looks like an id."
                    ) from error
            except (DatesAsTextError, NumbersAsTextError) as error:
                meant = "dates or times" if isinstance(error, DatesAsTextError) else "numbers"
                raise ValueError(
                    f"Column {error.column!r} holds {meant} as text, such as {error.value!r}. Store it as "
                    f"{meant}, or name it with --categorical or --ignore."
                ) from error

    def _estimator(self, verbose: bool) -> Any:
        recipe = self.recipe
        if not self.classifies and recipe.algorithm != "cart":
            raise ValueError(
                f"{recipe.target!r} holds numbers to regress, and {recipe.algorithm} only classifies. "
                "Give --algorithm cart, or --task classification."
            )
        given = {
            "missing": recipe.missing,
            "max_depth": recipe.max_depth,
            "min_samples_leaf": recipe.min_samples_leaf,
            "categorical_features": [
                name for name in recipe.categorical if name in self.features.column_names
            ]
            or None,
        }
        estimator = getattr(sapwood, _CLASSIFIERS[recipe.algorithm] if self.classifies else "CARTRegressor")
        return estimator(
            pruning=None if recipe.pruning == "none" else recipe.pruning,
            verbose=int(verbose),
            **{name: value for name, value in given.items() if value is not None},
        )


def _classifies(target: pa.ChunkedArray, recipe: Recipe) -> bool:
    """Numbers are classes only if they are whole, few, and repeated."""
    numeric = (
        pa.types.is_integer(target.type)
        or pa.types.is_floating(target.type)
        or pa.types.is_decimal(target.type)
    )
    if recipe.task == "regression" and not numeric:
        raise ValueError(f"Regression needs numbers, and {recipe.target!r} holds {target[0].as_py()!r}.")
    if recipe.task or recipe.target in recipe.categorical:
        return recipe.task != "regression"
    values = pc.unique(target)
    if not numeric:
        if len(target) > 100 and len(values) > 0.9 * len(target):
            raise ValueError(
                f"Nearly every value of the target {recipe.target!r} differs, so it has no classes. "
                "Choose another target, or insist with --task classification."
            )
        return True
    few = len(values) <= max(2, min(_MOST_NUMERIC_CLASSES, len(target) // 2))
    return few and all(float(value).is_integer() for value in values.to_pylist())
