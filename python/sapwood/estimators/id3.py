"""ID3: the test of greatest information gain, with a branch per category."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from sapwood.estimators.classifier import TreeClassifier
from sapwood.estimators.docstrings import with_shared_docs
from sapwood.estimators.parameters import CLASS_WEIGHT, MANY_WAY_MISSING, NONE, SHARED, Allowed

if TYPE_CHECKING:
    from sapwood.estimators import hints
    from sapwood.estimators.examples import Problem


@with_shared_docs
class ID3Classifier(TreeClassifier):
    """The ID3 decision tree, as the textbooks give it.

    Each node takes the test of greatest information gain, if that is above zero. A column of categories gets
    a branch per value, and an ordered one is cut midway between two values.

    Parameters
    ----------
    %(many_way_missing)s
    min_samples_split : int or float, optional
        The fewest rows in a node that is split. A float is a share of the rows.
    min_samples_leaf : int or float, optional
        The fewest rows that two branches of a test must get. A float is a share of the rows.
    %(stopping)s
    %(class_weight)s
    pruning : str or method from `sapwood.pruning`, optional
        How the grown tree is cut back, such as ``"cv"`` or ``"reduced_error"``.
    %(common)s

    Attributes
    ----------
    %(classes)s
    %(attributes)s

    Examples
    --------
    >>> model = ID3Classifier().fit([["sun"], ["rain"], ["fog"]], ["go", "stay", "stay"])
    >>> model.get_n_leaves()
    3
    """

    _allowed: ClassVar[Allowed] = {
        **SHARED,
        "missing": MANY_WAY_MISSING,
        "min_samples_split": (*SHARED["min_samples_split"], NONE),
        "min_samples_leaf": (*SHARED["min_samples_leaf"], NONE),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        *,
        missing: str = "fractional",
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        max_depth: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        class_weight: hints.ClassWeight = None,
        pruning: hints.Pruning = None,
        ccp_alpha: float = 0.0,
        categorical_features: hints.Columns = None,
        max_features: float | str | None = None,
        random_state: hints.Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def _policy(self, problem: Problem) -> dict[str, Any]:
        return {"algorithm": "id3"}
