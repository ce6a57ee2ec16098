"""Reads `random_state` as the one number that seeds the core."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_random_state


def seed_of(random_state: Any) -> int:
    """A number as it is, or one drawn from a ``RandomState``, or for None from NumPy's global one."""
    # Making a RandomState from a number would take longer than a small fit.
    is_number = isinstance(random_state, int | Integral)
    return int(random_state if is_number else check_random_state(random_state).randint(2**31))
