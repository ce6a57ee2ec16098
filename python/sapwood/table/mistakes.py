"""Refuses the text columns that would silently give a useless tree."""

import re
from collections.abc import Sequence

import numpy as np

from sapwood.table.cells import Coded, find_gaps
from sapwood.table.errors import DatesAsTextError, IdColumnError, NumbersAsTextError, quote
from sapwood.table.values import Category

_MANY_VALUES = 20
_FEW_STRAYS = 5
_STRAY_SHARE = 0.05
_SMALL_TABLE = 100
_MANY_IDS = 50
_NEARLY_ALL = 0.9

# A number as people write it: with either decimal mark, groups of thousands, a currency or a percent sign.
_NUMBER = re.compile(
    r"\s*[-+]?[$€£¥]?(?:(?:[0-9]{1,3}(?:[,.' \xa0][0-9]{3})+|[0-9]+)(?:[.,][0-9]*)?|\.[0-9]+)"
    r"(?:[eE][-+]?[0-9]+)?\s?[%€]?\s*"
)
_FRACTION = re.compile(r"[.,][0-9]")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# The command line gives this to Arrow too, so it keeps to the syntax that RE2 shares with Python.
WRITTEN_DATE = (
    rf"^(\d{{1,4}}(-\d\d?-|/\d\d?/)\d{{1,4}}|\d\d?\.\d\d?\.(\d\d|\d{{4}})|\d{{4}}\.\d\d?\.\d\d?"
    rf"|\d\d?[ -]{_MONTH}[ ,-]+\d{{2,4}}|{_MONTH}\.? \d\d?,? \d{{4}})([ T,].*)?$"
)
_DATE_OR_TIME = re.compile(rf"{WRITTEN_DATE}|\d\d?:[0-5]\d(:[0-5]\d(\.\d+)?)?( ?(?i:[ap]m))?")


def check_text(name: str, coded: Coded, distinct: Sequence[Category]) -> None:
    """Refuse ids, and dates or numbers that were read as text. `distinct` are the column's known values."""
    if len(distinct) > _MANY_VALUES and any(isinstance(value, str) for value in distinct):
        _check_numbers(name, distinct)
        _check_dates(name, distinct)
        _check_ids(name, coded, distinct)


def _find_strays(form: re.Pattern[str], distinct: Sequence[Category]) -> list[str] | None:
    """The few strings that are not of a form that most values have; None if they do not have it."""
    few = max(_FEW_STRAYS, _STRAY_SHARE * len(distinct))
    strays = []
    for value in distinct:
        if isinstance(value, str) and not form.fullmatch(value):
            strays.append(value)
            if len(strays) > few:
                return None
    return strays if len(distinct) - len(strays) > _MANY_VALUES else None


def _check_dates(name: str, distinct: Sequence[Category]) -> None:
    texts = [value for value in distinct if isinstance(value, str)]
    if _find_strays(_DATE_OR_TIME, texts) is None:
        return
    shown = min(filter(_DATE_OR_TIME.fullmatch, texts))
    raise DatesAsTextError(
        f"Column {name!r} holds dates or times written as text, such as {quote([shown])}, so each would be a "
        "category with no order. Convert the column (as with pandas.to_datetime, or parse_dates in "
        "read_csv), or name it in categorical_features if they are labels.",
        name,
        shown,
    )


def _check_numbers(name: str, distinct: Sequence[Category]) -> None:
    strays = _find_strays(_NUMBER, distinct)
    if strays is None:
        return
    shown: Category | None
    if strays:
        shown = min(strays)
        fault = f"mixed with the text {quote(sorted(strays))}"
        cure = f"Replace that by missing values (as with na_values=[{quote([shown])}]) and convert the column"
    else:
        # Strings of digits alone may well be codes, such as postcodes.
        shown = next((v for v in distinct if not isinstance(v, str) or _FRACTION.search(v)), None)
        if shown is None:
            return
        shown = shown if isinstance(shown, str) else next(v for v in distinct if isinstance(v, str))
        fault = f"written as text, such as {quote([shown])}"
        cure = "Convert the column" + " (is its comma a decimal mark, or for thousands?)" * ("," in shown)
    raise NumbersAsTextError(
        f"Column {name!r} holds {len(distinct) - len(strays):,} distinct numbers {fault}, so each number "
        f"would be a category. {cure} to numbers, or name it in categorical_features if they are codes.",
        name,
        shown,
    )


def _check_ids(name: str, coded: Coded, distinct: Sequence[Category]) -> None:
    rows = len(coded.codes)
    if rows <= _SMALL_TABLE or len(distinct) <= _MANY_IDS:
        return
    known = np.count_nonzero(~find_gaps(coded) if None in coded.values else coded.codes >= 0)
    if len(distinct) >= _NEARLY_ALL * known:
        raise IdColumnError(
            f"Column {name!r} looks like an id or a name: its {known:,} values hold {len(distinct):,} "
            f"distinct ones, such as {quote(distinct[:1])}, so a tree would only memorise the rows. Drop it, "
            "convert it if it holds dates or numbers, or name it in categorical_features to keep it.",
            name,
            distinct[0],
        )
