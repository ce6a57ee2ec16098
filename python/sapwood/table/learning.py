"""Decides what each column of a training table is."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table import clock
from sapwood.table.cells import Cells, Coded, Ticks, as_coded, families_in, first_known
from sapwood.table.column import Column, Kind
from sapwood.table.errors import ColumnError, quote
from sapwood.table.frames import arrow_strings
from sapwood.table.mistakes import check_text
from sapwood.table.schema import Schema, as_numbers, plain_schema
from sapwood.table.sources import Source, is_plain, is_sparse, name_columns, open_table, refuse_repeats
from sapwood.table.sparse import SparseColumns
from sapwood.table.values import TEMPORAL_FAMILIES, in_order
from sapwood.table.weights import read_weights

# Every whole number up to this is a float.
EXACT = 2**53


def learn(
    X: Any, categorical_features: Any = None, sample_weight: Any = None, threads: int = 1
) -> tuple[Schema, _core.Table]:
    """Read a training table.

    Parameters
    ----------
    X : table
        An array, a data frame, a list of rows or a sparse matrix.
    categorical_features : sequence of str, int or bool, optional
        Columns to read as unordered categories whatever they hold: names, positions or a mask.
    sample_weight : array-like, optional
        A category that only rows of weight 0 hold is left out, as those rows are.
    threads : int, default=1
        The most threads to read columns of text with.

    Returns
    -------
    schema : Schema
    table : sapwood._core.Table
    """
    if categorical_features is None and is_plain(X):
        rows, width = X.shape
        if rows and 0 < width <= _core.MAX_COLUMNS:
            return plain_schema(width), _core.Table(rows, (X,))
    source = open_table(X)
    chosen = choose_categorical(categorical_features, source)
    counted = _counted_rows(sample_weight, source.rows)
    if is_sparse(source.matrix):
        return _learn_sparse(SparseColumns(source.matrix), source.width, chosen, counted)
    numbers = None if chosen else as_numbers(source.matrix)
    # Among objects, a column that is all None says nothing of its kind, and the schema must record that.
    if numbers is not None and not (source.matrix.dtype == object and _has_blank_column(numbers)):
        return plain_schema(source.width), _core.Table(source.rows, (numbers,))
    names = name_columns(source.labels or range(source.width))
    refuse_repeats(names)
    source.column = [source.column(at) for at in range(source.width)].__getitem__
    texts = _sort_texts(source, threads) if counted is None and source.matrix is None else {}
    learned = [
        _learn_text(name, texts[at], at in chosen)
        if at in texts
        else learn_column(name, source.cells(at, name, at in chosen), at in chosen, counted)
        for at, name in enumerate(names)
    ]
    columns, blocks = zip(*learned, strict=True)
    schema = labelled_schema(columns, source.labels)
    return schema, _core.Table(source.rows, blocks, schema.category_counts)


def _sort_texts(source: Source, threads: int) -> dict[int, Coded]:
    """The columns of plain text, by position, coded by their sorted values as the core takes them."""
    texts = {at: text for at in range(source.width) if (text := arrow_strings(source.column(at))) is not None}
    coded = _core.sort_strings(list(texts.values()), threads) if texts else []
    return dict(zip(texts, starmap(Coded, coded), strict=True))


def _learn_text(name: str, coded: Coded, is_chosen: bool) -> tuple[Column, NDArray[Any]]:
    _check_categories(name, coded, coded.values, not is_chosen)
    return Column(name, "category", tuple(coded.values), blank=not coded.values), coded.codes


def labelled_schema(columns: Iterable[Column], labels: Sequence[Any] | None) -> Schema:
    """The schema of a table that has these labels, or none."""
    named = labels is not None and all(isinstance(label, str) for label in labels)
    return Schema(columns, named, labels is not None)


def _has_blank_column(numbers: NDArray[np.float64]) -> bool:
    return bool(np.isnan(numbers[:, np.isnan(numbers[0])]).all(axis=0).any())


def _counted_rows(sample_weight: Any, rows: int) -> NDArray[np.bool_] | None:
    weights = read_weights(sample_weight, rows)
    return None if weights is None or weights.all() else weights > 0


def choose_categorical(features: Any, source: Source) -> set[int]:
    """The positions that `categorical_features` means."""
    if features is None:
        return set()
    if isinstance(features, str):
        # "from_dtype" is scikit-learn's word for what is always done here.
        features = [] if features == "from_dtype" else [features]
    items: list[Any] = list(features) if isinstance(features, Iterable) else [None]
    flags = [isinstance(item, bool | np.bool_) for item in items]
    if not all(isinstance(item, str | int | np.integer | np.bool_) for item in items) or any(flags) != all(
        flags
    ):
        if not items:
            return set()
        raise ValueError(
            f"categorical_features must be names, positions or a boolean mask, not {quote([features])}."
        )
    if any(flags):
        if len(items) != source.width:
            raise ValueError(
                f"categorical_features is a mask of length {len(items)}, but X has {source.width} columns."
            )
        return set(np.flatnonzero(items).tolist())
    places: dict[Any, int] = {}
    if any(isinstance(item, str) for item in items):
        places = {name: at for at, name in enumerate(name_columns(source.labels or range(source.width)))}
    for item in items:
        if isinstance(item, str) and item not in places:
            raise ValueError(
                f"categorical_features names {item!r}, but the columns of X are {quote(places, 20)}."
            )
        if not isinstance(item, str) and not -source.width <= item < source.width:
            raise ValueError(f"categorical_features has position {item}, but X has {source.width} columns.")
    return {places[item] if isinstance(item, str) else int(item) % source.width for item in items}


def _learn_sparse(
    matrix: SparseColumns, width: int, chosen: set[int], counted: NDArray[np.bool_] | None
) -> tuple[Schema, _core.Table]:
    recoded = {}
    if matrix.is_boolean:
        schema = Schema(Column(name, "category", (False, True)) for name in name_columns(range(width)))
    elif chosen:
        columns = list(plain_schema(width).columns)
        for at in chosen:
            marked = None if counted is None else matrix.mark(at, counted)
            columns[at], recoded[at] = learn_column(columns[at].name, matrix.cells(at), True, marked)
        schema = Schema(columns)
    else:
        schema = plain_schema(width)
    return schema, matrix.table(recoded, schema.category_counts)


def learn_column(
    name: str, cells: Cells, is_chosen: bool, counted: NDArray[np.bool_] | None
) -> tuple[Column, NDArray[Any]]:
    """Decide what one column is, and encode it. `counted` marks the rows that have weight."""
    if is_chosen or isinstance(cells, Coded):
        coded = as_coded(cells)
        column = _learn_categories(name, coded, is_chosen, counted)
        if families_in(cells) & TEMPORAL_FAMILIES:
            column = replace(column, of_times=True)
        return column, column.read_plain(coded)
    if isinstance(cells, Ticks):
        return _learn_times(name, cells)
    return Column(name, blank=first_known(cells) is None), cells


def _learn_categories(name: str, coded: Coded, is_chosen: bool, counted: NDArray[np.bool_] | None) -> Column:
    is_ordinal = coded.ordered and not is_chosen
    values: Sequence[Any] = [v for v in coded.values if v is not None] if is_ordinal else coded.present()
    # Distinct raw values can share a plain form, as do 0.0 and -0.0.
    values = list(dict.fromkeys(values))
    _check_categories(name, coded, values, not is_chosen and not is_ordinal)
    if is_ordinal:
        return Column(name, "ordinal", tuple(values), blank=not values)
    categories = in_order(values if counted is None else set(coded.present(counted)))
    return Column(name, "category", tuple(categories), blank=not categories)


def _check_categories(name: str, coded: Coded, values: Sequence[Any], might_be_mistaken: bool) -> None:
    if might_be_mistaken:
        check_text(name, coded, values)
    if len(values) > (limit := _core.MAX_CATEGORIES):
        raise ColumnError(
            f"Column {name!r} has {len(values):,} categories, and the limit is {limit:,}.", name
        )


def _learn_times(name: str, ticks: Ticks) -> tuple[Column, NDArray[Any]]:
    """Choose the unit and origin from the values alone, so that they are the same from any container."""
    known = ticks.counts[ticks.counts != clock.NAT]
    is_fine = ticks.step % 1000 != 0 and bool((known % 1000 * (ticks.step % 1000) % 1000).any())
    unit = "D" if ticks.kind == "date" else "ns" if is_fine else "us"

    def in_units(count: Any) -> int:
        return int(count) * ticks.step // clock.NANOSECONDS[unit]

    low, high = (in_units(known.min()), in_units(known.max())) if len(known) else (0, 0)
    origin = 0
    if high - low > 2 * EXACT:
        origin = in_units(np.partition(known, len(known) // 2)[len(known) // 2])
    elif max(-low, high) > EXACT:
        origin = (low + high) // 2
    column = Column(name, cast(Kind, ticks.kind), (), unit, origin, ticks.zone, blank=not len(known))
    if max(origin - low, high - origin) > EXACT:
        _refuse_merged(column, Ticks(ticks.kind, np.sort(known), ticks.step, ticks.zone))
    return column, column.read(ticks)


def _refuse_merged(column: Column, rising: Ticks) -> None:
    placed = column.read(rising)
    merged = np.flatnonzero((placed[1:] == placed[:-1]) & (rising.counts[1:] != rising.counts[:-1]))
    if len(merged):
        pair = rising.counts[merged[0] : merged[0] + 2].tolist()
        first, second = (clock.write_value(column.kind, count * rising.step, column.zone) for count in pair)
        coarser = "microseconds" if column.unit == "ns" else "seconds"
        raise ColumnError(
            f"Column {column.name!r} spans too long a time for {first} and {second} to be told apart. Round "
            f"it to {coarser}.",
            column.name,
            first,
        )
