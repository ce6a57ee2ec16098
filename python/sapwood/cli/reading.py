"""Reads a CSV or Parquet file with DuckDB."""

import functools
import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sapwood.cli import complaints
from sapwood.cli.header import AmbiguousHeaderError, Row, header_row
from sapwood.cli.options import CsvFormat, is_parquet
from sapwood.export.wording import counted

# BOOLEAN is left out, so that yes/no and T/F stay the labels that the file gives.
_TYPES = ["BIGINT", "DOUBLE", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "VARCHAR"]
_BLANK = ["", " "]
_TOP_ROWS = 50
_SAMPLE = 20_000  # rows


def connect() -> duckdb.DuckDBPyConnection:
    """Open a private database that downloads nothing and does not depend on the local time zone."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def read_table(
    path: Path,
    csv: CsvFormat,
    needed: Sequence[str],
    types: Mapping[str, str],
    used: Callable[[str], bool],
    *,
    every_row: bool = False,
) -> pa.Table:
    """Read a file that has the `needed` columns.

    `types` gives DuckDB's type for some columns of a CSV file. Dates must be unambiguous in the columns
    that are `used`. A row of nothing but separators is skipped, unless `every_row` is wanted.
    """
    if path.suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise ValueError(f"{path} is a spreadsheet. Save it as CSV first.")
    with connect() as database, _as_utf8(path, csv.encoding) as source:
        try:
            if not is_parquet(path):
                file = _Csv(database, path, source, csv)
                table = file.read(needed, types, used)
                return table if every_row else file.without_blank_rows(table)
            table = _call(database, "read_parquet", source, {})
        except duckdb.Error as error:
            raise ValueError(f"Cannot read {path}. {complaints.reason(str(error))}") from error
    complaints.require(table.column_names, needed, path)
    return table


class _Csv:
    """The CSV file that the user calls `path`, whose text is at `source`."""

    def __init__(self, database: duckdb.DuckDBPyConnection, path: Path, source: Path, csv: CsvFormat) -> None:
        self._database, self._path, self._source, self._csv = database, path, source, csv
        self._options = _csv_options(csv)

    def read(self, needed: Sequence[str], types: Mapping[str, str], used: Callable[[str], bool]) -> pa.Table:
        if self._csv.skip is None:
            self._skip_title(needed)
        typed: dict[str, Any] = {"types": dict(types)} if types else {}
        try:
            table = self._call(**typed)
        except duckdb.BinderException:
            # DuckDB has refused a type for a column that is not there; the header shows why it is not.
            complaints.require(self._call(limit=0).column_names, needed, self._path)
            raise
        complaints.require(table.column_names, needed, self._path)
        if dates := [name for name in table.column_names if _is_dated(table[name]) and used(name)]:
            (found,) = self._call("sniff_csv", sample_size=_SAMPLE, **typed).to_pylist()
            complaints.check_dates(table.select(dates), found, self._csv)
        # Separators at the end of every line make empty columns, for which DuckDB makes up names.
        padding = [
            name
            for name in table.column_names
            if re.fullmatch(r"column\d+", name)
            and name not in needed
            and table[name].null_count == len(table)
        ]
        return table.drop_columns(padding)

    def _skip_title(self, names: Sequence[str]) -> None:
        rows = self._top(_TOP_ROWS)
        try:
            if header := header_row(rows, names):
                self._options["skip"] = self._lines_above(rows, header)
        except AmbiguousHeaderError as error:
            choices = [
                f"--skip {self._lines_above(rows, at)} for {complaints.some_names(rows[at])}"
                for at in error.args
            ]
            held = next(name for name in names if name in rows[error.args[1]])
            raise ValueError(
                f"{self._path} has {held!r} below a row that also looks like a header. If it is a column's "
                f"name, say which row is the header: {', or '.join(choices)}."
            ) from None

    def _lines_above(self, rows: Sequence[Row], row: int) -> int:
        """Count the lines above a row. They may include empty ones and a short title, which give no rows."""
        # Told to skip a quoted title, DuckDB no longer finds the separator that it finds in the whole file.
        self._options["delim"] = self._call("sniff_csv", sample_size=_SAMPLE)["Delimiter"][0].as_py()
        for skip in range(row, row + _TOP_ROWS):
            with suppress(duckdb.InvalidInputException):  # what is left of the title forms no table
                if self._top(1, skip=skip) == [rows[row]]:
                    return skip
        return row

    def _top(self, rows: int, **options: Any) -> list[Row]:
        table = self._as_text(limit=rows, header=False, sample_size=_SAMPLE, **options)
        return list(
            zip(*(pc.utf8_trim_whitespace(cells).fill_null("").to_pylist() for cells in table), strict=True)
        )

    def without_blank_rows(self, table: pa.Table) -> pa.Table:
        """Drop rows of nothing but separators. One of marks such as NA is a row, and so is a lone gap."""
        if table.num_columns == 1 or pc.all(_has_a_value(table), min_count=0).as_py():
            return table
        kept = table.filter(_has_a_value(self._as_text()))
        if blank := table.num_rows - kept.num_rows:
            click.echo(f"Skipped {counted(blank, 'row', 'rows')} of nothing but separators.", err=True)
        return kept

    def _as_text(self, **options: Any) -> pa.Table:
        return self._call(all_varchar=True, nullstr=_BLANK, **options)

    def _call(self, reader: str = "read_csv", limit: int | None = None, **options: Any) -> pa.Table:
        return _call(self._database, reader, self._source, self._options | options, limit)


def _has_a_value(table: pa.Table) -> pa.ChunkedArray:
    return functools.reduce(pc.or_, (cells.is_valid() for cells in table.columns))


def _is_dated(cells: pa.ChunkedArray) -> bool:
    dated = pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type)
    return bool(dated and cells.null_count < len(cells))


def _csv_options(csv: CsvFormat) -> dict[str, Any]:
    options = {
        "header": True,
        "sample_size": -1,
        "auto_type_candidates": _TYPES,
        # Left to guess these two, DuckDB drops rows that start with # and strips apostrophes.
        "comment": "",
        "quote": '"',
        "nullstr": [*_BLANK, *csv.na, *(f" {mark}" for mark in csv.na)],
        "delim": csv.separator,
        "skip": csv.skip,
        "decimal_separator": csv.decimal,
        "thousands": csv.thousands,
    }
    for form in csv.date_format:
        options["timestampformat" if re.search("%-?[HI]", form) else "dateformat"] = form
    return {name: value for name, value in options.items() if value is not None}


def _call(
    database: duckdb.DuckDBPyConnection,
    reader: str,
    path: Path,
    options: dict[str, Any],
    limit: int | None = None,
) -> pa.Table:
    named = "".join(f", {name} = ${name}" for name in options)
    # DuckDB would take a relative name for a URL, or brackets and stars for a pattern.
    values = {"path": glob.escape(str(path.absolute())), "limit": limit, **options}
    table = pa.table(
        database.sql(f"FROM {reader}($path, hive_partitioning = false{named}) LIMIT $limit", params=values)
    )
    for at, field in enumerate(table.schema):
        if pa.types.is_interval(field.type):  # Arrow's calendar intervals have no order
            spans = database.from_arrow(pa.table({"span": table[at]})).select("epoch_us(span)")
            table = table.set_column(at, field.name, pa.table(spans)[0].cast(pa.duration("us")))
    return table


@contextmanager
def _as_utf8(path: Path, encoding: str) -> Iterator[Path]:
    """A copy in plain UTF-8.

    DuckDB knows few encodings, and refuses mixed line endings, lines of spaces, and a byte-order mark before
    a quoted title.
    """
    if is_parquet(path) or path.suffix in (".gz", ".zst"):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        try:
            with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8") as out:
                out.write(text.readline().removeprefix("\ufeff"))
                out.writelines(line if line.strip(" \n") else "\n" for line in text)
        except LookupError as error:
            raise ValueError(f"--encoding {encoding} is not an encoding that Python knows.") from error
        except UnicodeError as error:
            raise ValueError(
                f"{path} is not {encoding} text. Give its --encoding, such as cp1252, gbk or utf-16."
            ) from error
        if not copy.stat().st_size:
            raise ValueError(f"{path} is empty.")
        yield copy
