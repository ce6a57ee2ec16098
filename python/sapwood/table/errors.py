"""The refusals that concern one column, as types that a program can react to."""

from collections.abc import Iterable
from itertools import islice


class ColumnError(ValueError):
    """A column cannot be used as it is.

    Attributes
    ----------
    column : str
        The column's name.
    value : object
        A value that shows the fault.
    """

    # The defaults let an error be unpickled, as when it leaves a joblib worker.
    def __init__(self, message: str, column: str = "", value: object = None) -> None:
        super().__init__(message)
        self.column = column
        self.value = value


class IdColumnError(ColumnError):
    """A text column has nearly as many distinct values as rows."""


class NumbersAsTextError(ColumnError):
    """A text column holds what was meant to be numbers."""


class DatesAsTextError(ColumnError):
    """A text column holds what was meant to be dates or times of day."""


class KindError(ColumnError):
    """A column holds another kind of value than it did in training."""


class UnreadableError(Exception):
    """Raised where a column's name is not known. Its text continues a sentence that starts with the name."""

    def __init__(self, predicate: str, reported_as: type[Exception] = ValueError) -> None:
        super().__init__(predicate)
        self.reported_as = reported_as

    def about(self, subject: str) -> Exception:
        """The error to show to the user."""
        return self.reported_as(f"{subject} {self}")


def quote(values: Iterable[object], most: int = 5) -> str:
    """The first few values, for a message."""
    shown = [text if len(text) <= 60 else f"{text[:57]}..." for text in map(repr, islice(values, most + 1))]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)
