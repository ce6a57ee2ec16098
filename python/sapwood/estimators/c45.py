"""C4.5: the best gain ratio among tests of at least average gain, then error-based pruning."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from sapwood.estimators.classifier import TreeClassifier
from sapwood.estimators.docstrings import with_shared_docs
from sapwood.estimators.parameters import CLASS_WEIGHT, MANY_WAY_MISSING, SHARED, Allowed, one_of

if TYPE_CHECKING:
    from sapwood.estimators import hints
    from sapwood.estimators.examples import Problem


@with_shared_docs
class C45Classifier(TreeClassifier):
    """The C4.5 decision tree. With its defaults it is Weka's J48.

    Each node takes the test with the best gain ratio among those of at least average gain. A column of
    categories gets a branch per value, and an ordered one is cut in two.

    C4.5 reads weights as counts of rows. Whole-number sample weights are repeated rows, and any others are
    scaled to average 1. `class_weight` never changes the total.

    Parameters
    ----------
    variant : {"j48", "textbook", "gain_ratio"}, default="j48"
        ``"textbook"`` keeps the average-gain filter, cuts at midpoints and has none of J48's other rules.
        ``"gain_ratio"`` drops the filter too, and applies `min_gain` to the ratio.
    %(many_way_missing)s
    min_samples_split : int or float, default=2
        The least weight in a node that is split. A float is a share of the total.
    min_samples_leaf : int or float, default=2
        The least weight that two branches of a test must get: J48's M. A float is a share of the total.
    %(stopping)s
    %(class_weight)s
    pruning : str, method from `sapwood.pruning` or None, default="error_based"
        How the grown tree is cut back.
    %(common)s

    Attributes
    ----------
    %(classes)s
    %(attributes)s

    Examples
    --------
    >>> model = C45Classifier().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> model.predict_proba([[3], [None]]).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """

    _allowed: ClassVar[Allowed] = {
        **SHARED,
        "variant": (one_of("j48", "textbook", "gain_ratio"),),
        "missing": MANY_WAY_MISSING,
        "class_weight": CLASS_WEIGHT,
    }
    _weights_are_counts = True

    variant: str

    def __init__(
        self,
        *,
        variant: str = "j48",
        missing: str = "fractional",
        min_samples_split: float = 2,
        min_samples_leaf: float = 2,
        max_depth: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        class_weight: hints.ClassWeight = None,
        pruning: hints.Pruning = "error_based",
        ccp_alpha: float = 0.0,
        categorical_features: hints.Columns = None,
        max_features: float | str | None = None,
        random_state: hints.Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def _policy(self, problem: Problem) -> dict[str, Any]:
        return {"algorithm": self.variant}
