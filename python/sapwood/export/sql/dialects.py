"""Where DuckDB, SQLite and PostgreSQL differ: limits, literals, and how they hold each kind of value."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from sapwood.table.clock import NANOSECONDS

_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class Dialect(ABC):
    """What the engines share."""

    title: str
    max_columns: int
    max_nesting: int
    max_stages: int
    # Ends a step, so that the planner computes its columns once and does not paste them into each use.
    fence = ""
    holds_nanoseconds = True
    _spelled_out = re.compile("([\x00-\x1f])")
    _character = "chr"

    def check_width(self, columns: int) -> None:
        """Refuse a ``SELECT`` of more columns than the engine takes."""
        if columns > self.max_columns:
            raise ValueError(
                f"The query needs {columns:,} columns at once, and {self.title} allows {self.max_columns:,}. "
                "Fit a tree with fewer classes or on fewer columns, or use another dialect."
            )

    def for_size(self, select: str, size: int) -> str:
        """Adapt the step that reads the table to a query of so many characters."""
        return select

    def identifier(self, name: str) -> str:
        """Quote a name."""
        if not name or "\0" in name:
            raise ValueError(f"{name!r} cannot be a name in {self.title}. Rename it, and fit again.")
        return '"' + name.replace('"', '""') + '"'

    def fold(self, name: str) -> str:
        """Reduce a name to what the engine tells it apart by."""
        return name.translate(_ASCII_LOWER)

    def literal(self, value: object) -> str:
        """Write a category or a class."""
        if isinstance(value, bool | np.bool_):
            return self.boolean(bool(value))
        if isinstance(value, int | np.integer):
            return str(value)
        return self.number(float(value)) if isinstance(value, float | np.floating) else self.text(str(value))

    def boolean(self, value: bool) -> str:
        """Write true or false."""
        return str(value).upper()

    def text(self, value: str) -> str:
        """Write a string on one line, in a form that no setting of the engine reads differently."""
        pieces = self._spelled_out.split(value)
        return " || ".join(
            f"{self._character}({ord(piece)})" if at % 2 else "'" + piece.replace("'", "''") + "'"
            for at, piece in enumerate(pieces)
            if piece or len(pieces) == 1
        )

    @abstractmethod
    def number(self, value: float) -> str:
        """Write a float64 so that the engine reads back the same one."""

    def among(self, alias: str, values: Sequence[str], *, negated: bool = False) -> str:
        """Ask whether a value is one of some literals. The answer for NULL is NULL."""
        if len(values) == 1:
            return f"{alias} {'<>' if negated else '='} {values[0]}"
        return self._in_list(alias, ", ".join(values), "NOT " if negated else "")

    def _in_list(self, alias: str, values: str, negation: str) -> str:
        return f"{alias} {negation}IN ({values})"

    def greatest(self, values: Sequence[str]) -> str:
        """Take the largest of some values."""
        return f"GREATEST({', '.join(values)})"

    def read_number(self, cell: str) -> str:
        """Read a cell as float64, with NULL for NaN."""
        return f"NULLIF(CAST({cell} AS float8), 'NaN')"

    def read_text(self, cell: str) -> str:
        """Read a cell as text that is compared byte for byte."""
        return f'CAST({cell} AS TEXT) COLLATE "C"'

    def read_time(self, cell: str, kind: str) -> str:
        """Read a date, a time or a duration so that it compares with what `moment` or `duration` writes."""
        return cell

    def moment(self, nanoseconds: int, kind: str, zoned: bool) -> str:
        """Write a date, a date with a time or a time of day, given the time since 1970 or midnight."""
        if not self.holds_nanoseconds:
            nanoseconds -= nanoseconds % 1000
        name = {"date": "DATE", "time": "TIME", "datetime": "TIMESTAMPTZ" if zoned else "TIMESTAMP"}[kind]
        text = _iso(nanoseconds, kind)
        return f"{name}{'_NS' if nanoseconds % 1000 else ''} '{text}{'+00:00' if zoned else ''}'"

    def duration(self, nanoseconds: int) -> str:
        """Write a duration as hours, minutes and seconds, rounded down to microseconds."""
        sign = "-" if nanoseconds < 0 else ""
        hours, rest = divmod(abs(nanoseconds // 1000) * 1000, 3600 * 10**9)
        return f"INTERVAL '{sign}{hours:02}{_iso(rest, 'time')[2:]}'"


class DuckDB(Dialect):
    """DuckDB."""

    title = "DuckDB"
    max_columns = 100_000
    # It allows 1,000 levels in an expression or a chain of steps, and one CASE of a sum takes up to 20.
    max_nesting = 32
    max_stages = 100

    def number(self, value: float) -> str:
        if math.isinf(value):
            return f"'{value}'::float8"
        # Without an exponent it would be read as a decimal.
        return repr(value) if "e" in repr(value) else repr(value).removesuffix(".0") + "e0"

    def _in_list(self, alias: str, values: str, negation: str) -> str:
        # It would plan each longer IN (...) as a join.
        return f"{negation}list_contains([{values}], {alias})"


class Postgres(Dialect):
    """PostgreSQL 12 and later."""

    title = "PostgreSQL"
    max_columns = 1664
    # These fit its default stack of 2 MB. Planning takes time in the square of the steps.
    max_nesting = 32
    max_stages = 100
    fence = "\nOFFSET 0"
    holds_nanoseconds = False
    _LONGEST_COMPILED = 20_000
    _TENTHS = 8
    _spelled_out = re.compile(r"([\x00-\x1f\\])")

    def for_size(self, select: str, size: int) -> str:
        """Keep a long query from the JIT compiler, which takes minutes over it and cannot be cancelled.

        The compiler starts above an estimated cost. ``LIMIT NULL`` limits nothing, but where the planner
        cannot see the NULL it expects a tenth of the rows.
        """
        for _ in range(self._TENTHS if size > self._LONGEST_COMPILED else 0):
            select = f"SELECT * FROM ({select}\nLIMIT (SELECT NULL::bigint)) AS no_jit"
        return select

    def fold(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def text(self, value: str) -> str:
        if "\0" in value:
            raise ValueError(
                f"PostgreSQL cannot hold the NUL character in {value!r}. Remove it, and fit again."
            )
        return super().text(value)

    def number(self, value: float) -> str:
        if math.isinf(value):
            return f"'{'-' if value < 0 else ''}Infinity'::float8"
        return f"{value!r}".removesuffix(".0") + "::float8"


class SQLite(Dialect):
    """SQLite, which holds dates and times as ISO 8601 text, and durations as numbers of `duration_unit`."""

    title = "SQLite"
    max_columns = 2000
    # Before version 3.46 the parser's stack holds 100 symbols, and a level takes up to 8.
    max_nesting = 8
    max_stages = 1000
    fence = "\nLIMIT -1 OFFSET 0"
    _character = "char"
    _MAX_ARGUMENTS = 100

    def __init__(self, duration_unit: str | None) -> None:
        self._duration_unit = duration_unit

    def boolean(self, value: bool) -> str:
        return str(int(value))

    def number(self, value: float) -> str:
        """SQLite can misread a decimal's last bit, so one that is near a tie becomes a binary fraction."""
        if math.isinf(value):
            return "-9e999" if value < 0 else "9e999"
        text = repr(value)
        error = abs(float(Decimal(text) - Decimal.from_float(value)))
        if "e" not in text and error / math.ulp(value) < 0.49:
            return text
        fraction, exponent = math.frexp(value)
        whole, rest = divmod(abs(exponent - 53), 62)
        factors = [f"CAST({int(fraction * 2**53)} AS REAL)", str(2**rest), *[str(2**62)] * whole]
        return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"

    def greatest(self, values: Sequence[str]) -> str:
        while len(values) > 1:
            groups = [
                values[at : at + self._MAX_ARGUMENTS] for at in range(0, len(values), self._MAX_ARGUMENTS)
            ]
            values = [f"max({', '.join(group)})" if len(group) > 1 else group[0] for group in groups]
        return values[0]

    def read_number(self, cell: str) -> str:
        # Any cell may hold text, such as the '' of an imported CSV file, which a bare cast would make 0.
        return f"CASE WHEN CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS REAL) END"

    def read_text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) COLLATE BINARY"

    def read_time(self, cell: str, kind: str) -> str:
        if kind == "duration":
            if self._duration_unit is None:
                raise ValueError(
                    f"SQLite has no type for the durations in {cell[2:]}. Say what its numbers count with "
                    "duration_unit='s', 'ms', 'us' or 'ns'."
                )
            return f"CASE WHEN CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS NUMERIC) END"
        # SQLite's own functions apply an offset but round to milliseconds, so the fraction goes round them.
        function, length = ("time", 8) if kind == "time" else ("datetime", 19)
        tail = f"substr({cell}, {length + 1})"
        whole = f"{function}(substr({cell}, 1, {length}) || ltrim({tail}, '.0123456789'))"
        return f"{whole} || rtrim(substr(printf('%.9f', '0' || {tail}), 2), '.0')"

    def moment(self, nanoseconds: int, kind: str, zoned: bool) -> str:
        return self.text(_iso(nanoseconds, "datetime" if kind == "date" else kind))

    def duration(self, nanoseconds: int) -> str:
        unit = NANOSECONDS[self._duration_unit or "s"]
        if nanoseconds % unit == 0 or abs(nanoseconds) >= 2**52 * unit:
            return str(nanoseconds // unit)
        return self.number(nanoseconds / unit)


def named(name: str, duration_unit: str | None) -> Dialect:
    """Look a dialect up."""
    if duration_unit not in (None, "s", "ms", "us", "ns"):
        raise ValueError(f"duration_unit must be 's', 'ms', 'us' or 'ns', not {duration_unit!r}.")
    dialects = {"duckdb": DuckDB(), "sqlite": SQLite(duration_unit), "postgres": Postgres()}
    if name not in dialects:
        raise ValueError(f"dialect must be 'duckdb', 'sqlite' or 'postgres', not {name!r}.")
    return dialects[name]


def _iso(nanoseconds: int, kind: str) -> str:
    seconds, fraction = divmod(nanoseconds, 10**9)
    day, _, clock = str(np.datetime64(seconds, "s")).partition("T")
    if not re.fullmatch(r"(?!0000)\d{4}-\d\d-\d\d", day):
        raise ValueError(f"The tree compares with {day}, and SQL's dates run from the year 1 to 9999.")
    clock += f".{fraction:09}".rstrip(".0")
    return {"date": day, "time": clock, "datetime": f"{day} {clock}"}[kind]
