"""Names for the types of the estimators' richer parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood.pruning.methods import Method

type ClassWeight = Mapping[Any, float] | list[Mapping[Any, float]] | str | None
type Columns = Sequence[str] | Sequence[int] | NDArray[Any] | None
type Directions = Sequence[int] | NDArray[Any] | Mapping[str, int] | None
type Pruning = Method | str | None
type Seed = int | np.random.RandomState | None
