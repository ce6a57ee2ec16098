"""Looks at a CSV file's columns of text, so that numbers and dates never pass for categories."""

import shlex

import pyarrow as pa
import pyarrow.compute as pc

from sapwood.table.mistakes import WRITTEN_DATE

_PLAIN = r"^[+\x{2212}-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_UNBREAKABLE = r"[\x{a0}\x{202f}]"
_PADDED = r"^0\d+$"
_DECORATED = (
    r"^([A-Z]{3}\pZ)?[\p{Sc}\pZ(+\x{2212}=\"'-]*[.,]?\d[\d.,'\x{2019}_\pZ]*([eE][+-]?\d+)?[\p{Sc}\pZ)%\"-]*$"
)
_NUMBER_LIKE = f"{_PLAIN}|{_DECORATED}"
# A few values such as "10 years" are bands, which make fair categories. Many are measurements.
_WITH_UNIT = r"^-?\d[\d.,]*\pZ\S{1,6}$"
_FEW_BANDS = 20


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop the spaces around each cell. A cell of nothing else is missing."""
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def are_codes(cells: pa.ChunkedArray) -> bool:
    """Tell whether text is digits with leading zeros, as postal codes are."""
    values = pc.unique(cells)
    return bool(pc.all(pc.utf8_is_digit(values)).as_py() and _matching(values, _PADDED))


def settled(name: str, cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Give a text column back as numbers if it plainly is, or refuse it if it nearly is numbers or dates."""
    values = pc.unique(cells).drop_null()
    if not values or are_codes(cells):
        return cells
    if not _matching(_respelled(values, decimal), _PLAIN, invert=True):
        return as_numbers(name, cells, decimal)
    otherwise = f"--categorical {shlex.quote(name)} or --ignore {shlex.quote(name)}"
    numbers = _NUMBER_LIKE + (f"|{_WITH_UNIT}" if len(values) > _FEW_BANDS else "")
    for what, pattern in (("dates", WRITTEN_DATE), ("numbers", numbers)):
        alike = _matching(values, pattern)
        strays = _matching(values, pattern, invert=True)
        if len(strays) > min(len(alike), max(3, len(values) // 10)):
            continue
        if strays:
            cause = _stray(strays)
        elif what == "dates":
            cause = (
                f"the form of {alike[0].as_py()!r} is unknown or not kept to. Give a --date-format, "
                "as in '%d %b %Y' for 31 Jan 2024 or '%d.%m.%Y %H:%M' for 31.01.2024 18:30"
            )
        else:
            cause = _number_form(alike, decimal)
        raise ValueError(f"Column {name!r} looks like {what}, but {cause}. Otherwise give {otherwise}.")
    return cells


def as_numbers(name: str, cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Read a text column that has to be numbers, or say which cell is not one."""
    respelled = _respelled(cells, decimal)
    if odd := cells.filter(pc.invert(pc.match_substring_regex(respelled, _PLAIN))):
        strays = _matching(odd, _NUMBER_LIKE, invert=True)
        cause = _stray(strays) if strays else _number_form(odd, decimal)
        raise ValueError(f"Column {name!r} should hold numbers, but {cause}.")
    return pc.cast(respelled, pa.float64())


def _stray(strays: pa.Array) -> str:
    stray = strays[0].as_py()
    return (
        f"{stray!r} is not one. If it marks a missing cell, give --na={shlex.quote(stray)}, "
        "and if its row holds totals or units, delete that row"
    )


def _respelled(cells: pa.Array, decimal: str) -> pa.Array:
    """Undo the typesetting that has one meaning: a true minus sign, and unbreakable spaces in digits."""
    cells = pc.replace_substring_regex(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"), _UNBREAKABLE, "")
    if decimal == ",":  # a point is then no decimal mark, and must not become one
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    return cells


def _number_form(values: pa.Array, decimal: str) -> str:
    odd = _matching(values, _PLAIN.replace(r"\.", f"[{decimal}]"), invert=True) or values
    if signs := _matching(odd, r"[^\d.,'\x{2019}_\pZeE+-]|-$"):
        return f"{signs[0].as_py()!r} has more than a number in it. Save the column as plain numbers"
    return (
        f"{odd[0].as_py()!r} is written another way. Give --decimal , for a decimal comma, and --thousands "
        "with any mark between groups of digits"
    )


def _matching(values: pa.Array, pattern: str, *, invert: bool = False) -> pa.Array:
    matches = pc.match_substring_regex(values, pattern)
    return values.filter(pc.invert(matches) if invert else matches)
