"""The groups of options that several subcommands share. Each group reaches its command as one value."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import click

type Command = Callable[..., None]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?")


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its name. Any other is taken for CSV."""
    return path.suffix.lower() in (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class CsvFormat:
    """What the user has said about a CSV file. DuckDB finds out the rest."""

    separator: str | None = None
    skip: int | None = None
    encoding: str = "UTF-8"
    decimal: str = "."
    thousands: str | None = None
    date_format: tuple[str, ...] = ()
    na: tuple[str, ...] = MISSING_MARKS


@dataclass(frozen=True)
class Recipe:
    """Which columns to learn from, and which tree to grow."""

    target: str
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    task: Literal["classification", "regression"] | None = None
    algorithm: Literal["cart", "c45", "id3"] = "cart"
    pruning: str = "cv"
    missing: str | None = None
    max_depth: int | None = None
    min_samples_leaf: int | None = None


def _group(name: str, kind: Any, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**given: Any) -> None:
            group = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
            command(**given, **{name: group})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _column_list(flag: str, meaning: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, metavar="COLUMN", help=f"{meaning} May be repeated.")


keep_option = _column_list("--keep", "Copy a column, such as a key, to the front of the result.")

csv_options = _group(
    "csv",
    CsvFormat,
    click.option("--separator", metavar="CHAR", help=r"CSV: the separator (\t for a tab). Found by default."),
    click.option(
        "--skip",
        type=click.IntRange(0),
        metavar="N",
        help="CSV: the lines above the header. Found by default.",
    ),
    click.option(
        "--encoding",
        default="UTF-8",
        metavar="NAME",
        help="CSV: the encoding if not UTF-8, such as cp1252 or gbk.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), default=".", help="CSV: the decimal mark."),
    click.option("--thousands", metavar="CHAR", help="CSV: the mark between groups of digits."),
    click.option(
        "--date-format",
        multiple=True,
        metavar="FORMAT",
        help="CSV: how dates are written, such as %d/%m/%Y. Repeat it for dates with times.",
    ),
    click.option(
        "--na",
        multiple=True,
        default=MISSING_MARKS,
        metavar="TEXT",
        help=f"CSV: what marks a missing cell, in place of {' '.join(MISSING_MARKS)}. May be repeated.",
    ),
)

recipe_options = _group(
    "recipe",
    Recipe,
    click.option("-t", "--target", required=True, metavar="COLUMN", help="The column to predict."),
    _column_list("--ignore", "Leave a column out."),
    _column_list("--categorical", "Read a column as categories."),
    _column_list("--numeric", "Read a CSV column as numbers."),
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="By default, numbers are regressed unless they are a few whole values.",
    ),
    click.option(
        "-a",
        "--algorithm",
        type=click.Choice(["cart", "c45", "id3"], case_sensitive=False),
        default="cart",
        show_default=True,
        help="How the tree is grown.",
    ),
    click.option(
        "--pruning",
        type=click.Choice(["cv", "cv_1se", "error_based", "reduced_error", "early_stopping", "none"]),
        default="cv",
        show_default=True,
        help="How it is cut back. cv_1se gives a smaller tree than cv.",
    ),
    click.option(
        "--missing",
        type=click.Choice(["fractional", "learned", "branch", "surrogate", "impute", "stop"]),
        help="What becomes of a row with a gap. Each algorithm has its own default.",
    ),
    click.option("--max-depth", type=click.IntRange(1), metavar="N", help="Grow no deeper."),
    click.option(
        "--min-samples-leaf", type=click.IntRange(1), metavar="N", help="The fewest rows in a leaf."
    ),
)
