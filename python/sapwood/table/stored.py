"""A column as JSON data, and back. What is read is checked, since a saved file may have been edited."""

import math
from dataclasses import MISSING, fields
from typing import Any

from sapwood import _core
from sapwood.table.column import Column
from sapwood.table.errors import quote
from sapwood.table.values import Category, in_order

_DEFAULTS = {field.name: field.default for field in fields(Column)}
_FINE = ("us", "ns")
_UNITS: dict[str, tuple[str | None, ...]] = {
    "number": (None,),
    "ordinal": (None,),
    "category": (None,),
    "date": ("D",),
    "datetime": _FINE,
    "time": _FINE,
    "duration": _FINE,
}


def store_column(column: Column) -> dict[str, Any]:
    """The name, the kind, and each other field that is not at its default."""
    stored = {"name": column.name, "kind": column.kind}
    stored |= {key: value for key, default in _DEFAULTS.items() if (value := getattr(column, key)) != default}
    if not column.categories:
        return stored
    # JSON has no infinity.
    return stored | {
        "categories": [{"float": str(c)} if c in (math.inf, -math.inf) else c for c in column.categories]
    }


def restore_column(stored: object) -> Column:
    """The column that `store_column` described."""
    if not isinstance(stored, dict) or not isinstance(stored.get("name"), str):
        raise ValueError(f"Each column of a schema must be an object with a name, not {quote([stored])}.")

    def require(holds: bool, key: str) -> None:
        if not holds:
            found = quote([stored[key]]) if key in stored else "nothing"
            raise ValueError(f"Column {stored['name']!r} of the schema has invalid {key!r}: {found}.")

    for key in stored:
        require(key in _DEFAULTS, key)
    given: dict[str, Any] = {
        key: stored.get(key, None if default is MISSING else default) for key, default in _DEFAULTS.items()
    }
    kind, origin, zone, listed = (
        stored.get("kind"),
        given["origin"],
        given["zone"],
        stored.get("categories", []),
    )
    require(isinstance(kind, str) and kind in _UNITS, "kind")
    require(given["unit"] in _UNITS[given["kind"]], "unit")
    require(type(origin) is int and abs(origin) < (2**100 if given["unit"] else 1), "origin")
    require(zone is None or (kind == "datetime" and isinstance(zone, str) and 0 < len(zone) < 100), "zone")
    for flag in ("blank", "of_times"):
        require(isinstance(given[flag], bool), flag)
    most = _core.MAX_CATEGORIES if kind in ("category", "ordinal") else 0
    require(isinstance(listed, list) and len(listed) <= most, "categories")
    categories = [_restore_category(category) for category in listed]
    require(None not in categories and len(set(categories)) == len(categories), "categories")
    require(kind != "category" or categories == in_order(categories), "categories")
    require(bool(categories) or not most or given["blank"], "categories")
    given["categories"] = tuple(categories)
    return Column(**given)


def _restore_category(stored: Any) -> Category | None:
    if stored in ({"float": "inf"}, {"float": "-inf"}):
        return float(stored["float"])
    return stored if isinstance(stored, Category) and stored == stored else None
