"""What ``sapwood fit`` says: how it read each column, and how well the tree did on held-out rows."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sapwood.cli import text_columns
from sapwood.cli.training import Training
from sapwood.escaping import printable
from sapwood.export.wording import counted, literal, percent, rounded
from sapwood.table import Column

_VALUES_SHOWN = 5
_VALUE_WIDTH = 50
# In a wider table, the plain columns of numbers share one line.
_COLUMNS_SHOWN = 40


def columns(model: Any, training: Training) -> str:
    """Say what was read, a line for each column."""
    features = training.features
    lines = [(column.name, _reading(column, features[column.name])) for column in model.tree_.schema.columns]
    plain = [name for name, reading in lines if reading == "number"]
    if len(lines) > _COLUMNS_SHOWN and len(plain) > 1:
        lines = [line for line in lines if line[1] != "number"]
        lines.append((f"{plain[0]} ... {plain[-1]}", f"number ({len(plain):,} columns)"))
    lines += [(name, f"left out: {reason}") for name, reason in training.left_out.items()]
    task = "numbers (regression)"
    if training.classifies:
        task = f"{counted(len(model.classes_), 'class', 'classes')}: {_some(model.classes_.tolist())}"
    lines.append((training.recipe.target, f"target, {task}"))

    heading = f"Read {counted(features.num_rows, 'row', 'rows')}"
    if training.unlabelled:
        heading += f", and left out {training.unlabelled:,} with no target"
    names = [printable(name) for name, _ in lines]
    width = max(map(_width, names))
    rows = [
        f"  {name}{' ' * (width - _width(name))}  {line[1]}" for name, line in zip(names, lines, strict=True)
    ]
    return "\n".join([f"{heading}:", *rows])


def score(model: Any, training: Training) -> str:
    """Give the tree's size and, if it was chosen by cross-validation, its score there."""
    size = f"{counted(model.get_n_leaves(), 'leaf', 'leaves')}, depth {model.get_depth()}"
    table = getattr(model, "pruning_table_", None)
    if table is None or not training.recipe.pruning.startswith("cv"):
        return f"{size}. Only --pruning cv and cv_1se give a cross-validated score."
    chosen = int(table["chosen"].argmax())
    error, spread = table["validation_error"][chosen], table["standard_error"][chosen]
    baseline = table["validation_error"][-1]
    if table["leaves"][0] > table["leaves"][chosen]:
        size += f", pruned from {table['leaves'][0]:,} leaves"
    if math.isnan(error):
        return f"{size}. There are too few rows for a cross-validated score."
    if training.classifies:
        scored = f"accuracy {percent(1 - error)} (standard error {percent(spread)})"
        guessed = f"the commonest class scores {percent(1 - baseline)}"
    else:
        explained = f" (R2 {1 - error / baseline:.3f})" if baseline > 0 else ""
        scored = f"root mean squared error {rounded(math.sqrt(error), 4)}{explained}"
        guessed = f"the mean scores {rounded(math.sqrt(baseline), 4)}"
    return f"{size}.\nCross-validated {scored}; always answering {guessed}."


def _reading(column: Column, cells: pa.ChunkedArray) -> str:
    gaps = pc.sum(pc.is_null(cells, nan_is_null=True)).as_py()
    if gaps == len(cells):
        return "empty"
    return ", ".join(_facts(column, cells, gaps))


def _facts(column: Column, cells: pa.ChunkedArray, gaps: int) -> Iterator[str]:
    if column.categories:
        yield f"{counted(len(column.categories), 'category', 'categories')} ({_some(column.categories)})"
        if pa.types.is_string(cells.type) and text_columns.are_codes(cells):
            yield "taken for codes by their leading zeros (--numeric reads numbers)"
    elif column.kind == "number":
        yield "number"
    else:
        ends = (re.sub(r"\.0+(?!\d)", "", str(end(cells).cast(pa.string()))) for end in (pc.min, pc.max))
        yield f"{column.kind} ({' to '.join(ends)})"
    if gaps:
        yield f"{gaps:,} missing"


def _some(values: Any) -> str:
    shown = [literal(value) for value in values[:_VALUES_SHOWN]]
    while len(shown) > 1 and len(", ".join(shown)) > _VALUE_WIDTH:
        shown.pop()
    return ", ".join([*shown, "..."] if len(shown) < len(values) else shown)


def _width(text: str) -> int:
    """The cells that text takes in a terminal, where Chinese characters take two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
