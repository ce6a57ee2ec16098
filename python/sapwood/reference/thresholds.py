"""Where to put the threshold between two neighbouring values, low < high."""

from collections.abc import Iterable
from fractions import Fraction
from math import floor, isfinite, log10


def midpoint(low: float, high: float) -> float:
    """Halfway, as a person would work it out: between 0.1 and 0.7 it is 0.4, not 0.39999999999999997."""
    middle = low / 2 + high / 2
    if isfinite(low) and isfinite(high):
        # A float holds 15 significant digits for certain, and powers of ten exactly up to the 22nd.
        places = min(22, 14 - floor(log10(max(abs(low), abs(high)))))
        if places >= 0:
            written = [round(Fraction(value), places) for value in (low, high)]
            if [float(decimal) for decimal in written] == [low, high]:
                middle = float(sum(written) / 2)
    return middle if low <= middle < high else low


def training_value(low: float, high: float, column: Iterable[float]) -> float:
    """C4.5's choice: the largest value in the whole training column that does not pass the midpoint."""
    middle = (low + high) / 2
    return max(value for value in column if value <= middle) if low <= middle < high else low
