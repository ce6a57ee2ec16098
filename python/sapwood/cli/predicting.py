"""``sapwood predict``: reads a file by a model's column types, and writes the model's answers."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sapwood.atomic import replacing
from sapwood.cli import text_columns
from sapwood.cli.options import CsvFormat, is_parquet
from sapwood.cli.reading import connect, read_table
from sapwood.export.results import outputs, with_kept
from sapwood.export.wording import counted
from sapwood.table import Column

_TYPES = {"date": "DATE", "time": "TIME", "duration": "INTERVAL"}
# Text that a spreadsheet would run. Labels such as "-", "+1" and "<=50K" are not among it.
_FORMULA = r"^(\s*(=.*[A-Za-z]|[+@-].*[(|!]))"


def predictions(model: Any, path: Path, csv: CsvFormat, keep: Sequence[str]) -> pa.Table:
    """Give the kept columns, the prediction and the probabilities for each row of a file."""
    tree = model.tree_
    used = [tree.schema.columns[number] for number in tree.used_columns]
    needed = [*keep, *(column.name for column in used)]
    # Numbers are left to be found, so that each way of writing them that `fit` takes is taken here.
    numbers = {column.name for column in used if column.kind == "number"}
    types = {name: "VARCHAR" for name in keep if name not in numbers}
    types |= {column.name: _type(column) for column in used if column.name not in numbers}
    categories = {value for column in used for value in column.categories}
    csv = replace(csv, na=tuple(mark for mark in csv.na if mark not in categories))
    # Skipping a row of gaps would put every later prediction beside the wrong row.
    table = read_table(path, csv, needed, types, needed.__contains__, every_row=True)

    cells = {column.name: pa.nulls(table.num_rows, pa.float64()) for column in tree.schema.columns}
    for column in used:
        given = table[column.name]
        if pa.types.is_string(given.type) and column.has_categories:
            given = _matched(column, given)
        elif pa.types.is_string(given.type) and not is_parquet(path):
            given = text_columns.as_numbers(column.name, text_columns.trimmed(given), csv.decimal)
        cells[column.name] = given
    answers = np.empty((0, int(tree.n_classes.sum())))
    if table.num_rows:
        answers = tree.core.predict(tree.schema.read(pa.table(cells), tree.used_columns), 1)

    names, results = [], []
    for output in outputs(tree):
        names += output.names()
        if output.classes is not None:
            results.append(
                pa.array(output.classes.tolist()).take(output.winners(answers, tree.class_tolerance))
            )
        results += list(answers[:, output.block].T)
    return pa.table([*(table[name] for name in keep), *results], with_kept(keep, names, str.lower))


def write(table: pa.Table, path: Path | None) -> None:
    """Write Parquet or CSV, by the file's name, or CSV to standard output."""
    with TemporaryDirectory() as folder, connect() as database:
        # DuckDB reads a meaning into some paths, and replaces files in its own way, so it gets a plain one.
        scratch = Path(folder, "predictions")
        try:
            if path is not None and is_parquet(path):
                database.from_arrow(table).write_parquet(str(scratch))
            else:
                database.from_arrow(_without_formulas(table)).write_csv(str(scratch))
        except duckdb.Error as error:
            raise ValueError(f"Cannot write the predictions. {error}") from error
        with scratch.open("rb") as written:
            if path is None:
                shutil.copyfileobj(written, click.open_file("-", "wb"))
            else:
                with replacing(path) as temporary, temporary.open("wb") as out:
                    shutil.copyfileobj(written, out)


def _type(column: Column) -> str:
    if column.kind == "datetime":
        return "TIMESTAMPTZ" if column.zone else "TIMESTAMP"
    if column.kind in _TYPES:
        return _TYPES[column.kind]
    kinds = {type(value) for value in column.categories}
    if str in kinds:
        return "VARCHAR"
    return "BOOLEAN" if kinds == {bool} else "BIGINT" if kinds == {int} else "DOUBLE"


def _matched(column: Column, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop the spaces around text that is not a category as it stands, and say what is still unknown."""
    known = pa.array([value for value in column.categories if isinstance(value, str)], pa.string())
    cells = pc.if_else(pc.is_in(cells, known), cells, text_columns.trimmed(cells))
    if unseen := cells.filter(pc.invert(pc.is_in(cells, known))).drop_null():
        click.echo(
            f"Column {column.name!r}: {counted(len(unseen), 'cell', 'cells')} counted as missing, since "
            f"training never saw such values as {unseen[0].as_py()!r}.",
            err=True,
        )
    return cells


def _without_formulas(table: pa.Table) -> pa.Table:
    columns = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_string(cells.type) and pc.any(pc.match_substring_regex(cells, _FORMULA)).as_py():
            cells = pc.replace_substring_regex(cells, _FORMULA, r"'\1")
            click.echo(
                f"Put ' before the cells of {name!r} that a spreadsheet would run as formulas.", err=True
            )
        columns.append(cells)
    names = pc.replace_substring_regex(pa.array(table.column_names), _FORMULA, r"'\1")
    return pa.table(columns, names.to_pylist())
