"""Names for the types of the estimators' richer parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sapwood.pruning.methods import Method

ClassWeight: TypeAlias = Mapping[Any, float] | list[Mapping[Any, float]] | str | None
Columns: TypeAlias = Sequence[str] | Sequence[int] | NDArray[Any] | None
Directions: TypeAlias = Sequence[int] | NDArray[Any] | Mapping[str, int] | None
Pruning: TypeAlias = Method | str | None
Seed: TypeAlias = int | np.random.RandomState | None
