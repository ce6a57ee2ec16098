"""The values that each parameter may take, and the error for any other."""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """A parameter has a value that it cannot take. Like scikit-learn's, it is both kinds of error."""


class Kind(NamedTuple):
    """One kind of value that a parameter takes, with the words that an error uses for it."""

    words: str
    holds: Callable[[Any], bool]


type Allowed = Mapping[str, tuple[Kind, ...]]


def is_whole(value: object) -> bool:
    """Whether a value has an integer type. Size limits read those as counts, and others as fractions."""
    return isinstance(value, (int, Integral))


def whole(least: int) -> Kind:
    """Integers from `least` up."""
    return Kind(f"an int in the range [{least}, inf)", lambda value: is_whole(value) and value >= least)


def real(span: str, holds: Callable[[Any], bool]) -> Kind:
    """Numbers for which `holds` is true, as `span` puts it."""
    return Kind(
        f"a float in the range {span}", lambda value: isinstance(value, (float, Real)) and holds(value)
    )


def one_of(*names: str) -> Kind:
    """Any of some strings."""
    words = ", ".join(map(repr, names))
    return Kind(
        words if len(names) == 1 else f"one of {words}",
        lambda value: isinstance(value, str) and value in names,
    )


def instance(words: str, *types: type) -> Kind:
    """Any object of some types."""
    return Kind(words, lambda value: isinstance(value, types))


NONE = Kind("None", lambda value: value is None)
NOT_NEGATIVE = real("[0.0, inf)", lambda value: 0 <= value < math.inf)
SHARE = real("(0.0, 1.0]", lambda value: not is_whole(value) and 0 < value <= 1)
LIST = Kind("a list", lambda value: np.iterable(value) and not isinstance(value, (str, bytes)))
SEED = Kind("an int in the range [0, 2**32 - 1]", lambda value: is_whole(value) and 0 <= value < 2**32)

SHARED: Allowed = {
    "max_depth": (whole(1), NONE),
    "min_samples_split": (whole(2), SHARE),
    "min_samples_leaf": (whole(1), real("(0.0, 1.0)", lambda value: 0 < value < 1)),
    "min_weight_fraction_leaf": (real("[0.0, 0.5]", lambda value: 0 <= value <= 0.5),),
    "min_gain": (NOT_NEGATIVE,),
    "min_impurity": (NOT_NEGATIVE,),
    "max_features": (whole(1), SHARE, one_of("sqrt", "log2"), NONE),
    "random_state": (SEED, instance("a numpy.random.RandomState", np.random.RandomState), NONE),
    "ccp_alpha": (NOT_NEGATIVE,),
    "n_jobs": (Kind("an int other than 0", lambda value: is_whole(value) and value != 0), NONE),
    "verbose": (whole(0), instance("a bool", np.bool_)),
}
"""What every estimator takes. `pruning` and `categorical_features` are checked where they are read."""

MANY_WAY_MISSING = (one_of("fractional", "branch", "impute", "stop"),)
CLASS_WEIGHT = (instance("a dict", Mapping), instance("a list of dicts", list), one_of("balanced"), NONE)


def check_parameters(estimator: object, allowed: Allowed) -> None:
    """Raise an error for the first parameter whose value is not allowed.

    Defaults are skipped, since checking them all would take as long as fitting a small table.
    """
    defaults = _defaults(estimator.__class__)  # type: ignore[arg-type]
    for name, kinds in allowed.items():
        value = getattr(estimator, name)
        if value is not defaults.get(name, kinds) and not any(kind.holds(value) for kind in kinds):
            raise invalid(estimator, name, " or ".join(kind.words for kind in kinds))


def invalid(estimator: object, name: str, wanted: str) -> InvalidParameterError:
    """The error for a parameter that is not what is `wanted`."""
    return InvalidParameterError(
        f"The {name!r} parameter of {type(estimator).__name__} must be {wanted}. "
        f"Got {getattr(estimator, name)!r} instead."
    )


@cache
def _defaults(cls: type) -> dict[str, object]:
    return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}
