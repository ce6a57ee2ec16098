"""Says what is wrong with a file in terms of the command's options."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sapwood.cli.options import CsvFormat, is_parquet
from sapwood.escaping import printable

_NAMES_SHOWN = 12


def some_names(names: Sequence[str]) -> str:
    """List the first of a row's cells."""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")


def reason(message: str) -> str:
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


def require(names: Sequence[str], needed: Sequence[str], path: Path) -> None:
    """Refuse a file whose columns lack one that is needed."""
    absent = next((name for name in needed if name not in names), None)
    if absent is None:
        return
    by_lower_case = {name.lower(): name for name in names}
    if len(names) == 1 and absent in names[0]:
        cure = "Its lines differ in their number of cells, or it has an unusual --separator."
    elif close := difflib.get_close_matches(absent.lower(), by_lower_case, 1, 0.75):
        cure = f"Did you mean {by_lower_case[close[0]]!r}?"
    else:
        cure = "" if is_parquet(path) else "If that is not its header, give --skip and --separator."
    raise ValueError(f"{path} has no column {absent!r}. Its columns are {some_names(names)}. {cure}".rstrip())


def check_dates(dates: pa.Table, found: dict[str, Any], csv: CsvFormat) -> None:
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
