"""Exact, fast and readable decision trees: ID3, C4.5 and CART on real tables.

Names are imported when they are first used, so the command line starts at once and `sapwood.reference`
loads without the extension.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sapwood import measures, pruning, reference
    from sapwood._core import __version__
    from sapwood.estimators import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
    from sapwood.measures import rank_features
    from sapwood.reference import cross_check
    from sapwood.saving import load

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "ID3Classifier",
    "__version__",
    "cross_check",
    "load",
    "measures",
    "pruning",
    "rank_features",
    "reference",
]

_SUBMODULES = ("measures", "pruning", "reference")
_HOMES = {
    "C45Classifier": "estimators",
    "CARTClassifier": "estimators",
    "CARTRegressor": "estimators",
    "ID3Classifier": "estimators",
    "__version__": "_core",
    "cross_check": "reference",
    "load": "saving",
    "rank_features": "measures",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"sapwood.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'sapwood' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"sapwood.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
