"""Reads a CSV or Parquet file with DuckDB, and explains a failure in terms of the command's options."""

from __future__ import annotations

import difflib
import glob
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sapwood.cli.options import CsvFormat
from sapwood.export.wording import printable

# BOOLEAN is left out, so that yes/no and T/F stay the labels that the file gives.
_TYPES = ["BIGINT", "DOUBLE", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "VARCHAR"]
_TITLE_ROWS = 50


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its name. Any other is taken for CSV."""
    return path.suffix.lower() in (".parquet", ".parq", ".pq")


def connect() -> duckdb.DuckDBPyConnection:
    """Open a private database that downloads nothing and does not depend on the local time zone."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def read_table(
    path: Path, csv: CsvFormat, needed: Sequence[str], types: Mapping[str, str], used: Callable[[str], bool]
) -> pa.Table:
    """Read a file that has the `needed` columns.

    `types` gives DuckDB's type for some columns of a CSV file. Dates must be unambiguous in the columns
    that are `used`.
    """
    if path.suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise ValueError(f"{path} is a spreadsheet. Save it as CSV first.")
    with connect() as database, _as_utf8(path, csv.encoding) as source:
        reader = "read_parquet" if is_parquet(path) else "read_csv"
        options = {"hive_partitioning": False} | ({} if is_parquet(path) else _csv_options(csv))
        typed = {"types": dict(types)} if types and not is_parquet(path) else {}
        try:
            try:
                table = _call(database, reader, source, options | typed)
            except duckdb.BinderException:
                # DuckDB has refused a type for a column that is not there; the header shows why it is not.
                _require(_call(database, reader, source, options), needed, path)
                raise
            _require(table, needed, path)
            dates = [name for name in table.column_names if _is_dated(table[name]) and used(name)]
            if dates and not is_parquet(path):
                found = _call(database, "sniff_csv", source, options | typed | {"sample_size": 20_000})
                _check_dates(table.select(dates), found.to_pylist()[0], csv)
        except duckdb.Error as error:
            raise ValueError(f"Cannot read {path}. {_reason(str(error))}") from error
    return table


def _csv_options(csv: CsvFormat) -> dict[str, Any]:
    options = {
        "header": True,
        "sample_size": -1,
        "auto_type_candidates": _TYPES,
        # Left to guess these two, DuckDB drops rows that start with # and strips apostrophes.
        "comment": "",
        "quote": '"',
        "nullstr": ["", " ", *csv.na, *(f" {mark}" for mark in csv.na)],
        "delim": csv.separator,
        "skip": csv.skip,
        "decimal_separator": csv.decimal,
        "thousands": csv.thousands,
    }
    for form in csv.date_format:
        options["timestampformat" if re.search("%-?[HI]", form) else "dateformat"] = form
    return {name: value for name, value in options.items() if value is not None}


def _call(database: duckdb.DuckDBPyConnection, reader: str, path: Path, options: dict[str, Any]) -> pa.Table:
    named = "".join(f", {name} = ${name}" for name in options)
    # DuckDB would take a relative name for a URL, or brackets and stars for a pattern.
    values = {"path": glob.escape(str(path.absolute())), **options}
    table = pa.table(database.sql(f"FROM {reader}($path{named})", params=values))
    for at, field in enumerate(table.schema):
        if pa.types.is_interval(field.type):  # Arrow's calendar intervals have no order
            spans = database.from_arrow(pa.table({"span": table[at]})).select("epoch_us(span)")
            table = table.set_column(at, field.name, pa.table(spans)[0].cast(pa.duration("us")))
    return table


@contextmanager
def _as_utf8(path: Path, encoding: str) -> Iterator[Path]:
    """A copy in UTF-8 with one line ending: DuckDB knows few encodings, and refuses mixed endings."""
    if is_parquet(path) or path.suffix in (".gz", ".zst"):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        try:
            with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8") as out:
                shutil.copyfileobj(text, out)
        except LookupError as error:
            raise ValueError(f"--encoding {encoding} is not an encoding that Python knows.") from error
        except UnicodeError as error:
            raise ValueError(
                f"{path} is not {encoding} text. Give its --encoding, such as cp1252, gbk or utf-16."
            ) from error
        if not copy.stat().st_size:
            raise ValueError(f"{path} is empty.")
        yield copy


def _reason(message: str) -> str:
    """The facts in DuckDB's message, with its advice, which names its own options, replaced by ours."""
    if "sniffing" in message:
        return (
            "Its lines do not form one table: they differ in their number of cells, or a quote is left open. "
            "Check --separator, and --skip for the lines above the header."
        )
    facts = re.split(r"\n\n|\nPossible", message.partition("Error: ")[2] or message)[0]
    facts = " ".join(printable(line) for line in facts.splitlines() if not line.startswith("Original Line"))
    if "Could not convert" in message or "Could not parse" in message:
        return f"{facts}. Say how the cell is written with --na, --decimal, --thousands or --date-format."
    return facts


def _require(table: pa.Table, needed: Sequence[str], path: Path) -> None:
    names = table.column_names
    absent = next((name for name in needed if name not in names), None)
    if absent is None:
        return
    shown = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    rows = table.slice(0, _TITLE_ROWS).to_pylist() if not is_parquet(path) else []
    header = next((at for at, row in enumerate(rows, start=1) if absent in row.values()), None)
    close = difflib.get_close_matches(absent.lower(), {name.lower(): name for name in names}, 1, 0.75)
    if header is not None:
        cure = f"The real header lies below a title: count the lines above it, such as --skip {header}."
    elif len(names) == 1 and absent in names[0]:
        cure = "Its lines differ in their number of cells, or it has an unusual --separator."
    elif close:
        cure = f"Did you mean {next(name for name in names if name.lower() == close[0])!r}?"
    else:
        cure = "" if is_parquet(path) else "If that is not its header, give --skip and --separator."
    raise ValueError(f"{path} has no column {absent!r}. Its columns are {shown}. {cure}".rstrip())


def _is_dated(cells: pa.ChunkedArray) -> bool:
    dated = pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type)
    return bool(dated and cells.null_count < len(cells))


def _check_dates(dates: pa.Table, found: dict[str, Any], csv: CsvFormat) -> None:
    """Refuse dates whose order of day, month and year DuckDB could only guess."""
    for key, holds in (("DateFormat", pa.types.is_date), ("TimestampFormat", pa.types.is_timestamp)):
        form = found[key]
        names = [field.name for field in dates.schema if holds(field.type)]
        if not names or not form or form.startswith("%Y") or form in csv.date_format:
            continue
        if "%y" in form or all(pc.max(pc.day(dates[name])).as_py() <= 12 for name in names):
            mark, year, clock = form[2], "%y" if "%y" in form else "%Y", form[8:]
            raise ValueError(
                f"The dates in column {names[0]!r} do not show which part is the day. Say so with "
                f"--date-format '%d{mark}%m{mark}{year}{clock}' or '%m{mark}%d{mark}{year}{clock}'."
            )
