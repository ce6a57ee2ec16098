"""`cross_check`: fit the reference beside a model, and find the first place where they differ."""

from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
from sklearn.base import clone

from sapwood.reference import algorithms, table
from sapwood.reference.comparing import Comparison
from sapwood.reference.estimator import Estimator


@dataclass(frozen=True, repr=False)
class CrossCheck:
    """The outcome of `cross_check`. Print it to read the verdict.

    Attributes
    ----------
    ok : bool
        Whether the trees and their predictions agree. It is also the outcome's truth value.
    message : str
        What was compared, or the first difference.
    reference : estimator
        The fitted reference.
    """

    ok: bool
    message: str
    reference: Estimator = field(compare=False)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.message


def cross_check(
    model: Any, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
) -> CrossCheck:
    """Fit the reference with a model's parameters, and compare the two trees and their predictions.

    Parameters
    ----------
    model : estimator
        One of Sapwood's four. If it is not fitted, a copy is.
    X, y, sample_weight, X_val, y_val
        What the model was fitted on. The validation rows of a pruned copy are those that ``prune`` was given.
        A data frame's columns are matched by name, and a Dask table is collected into memory.

    Returns
    -------
    CrossCheck
        It has ``ok``, and prints the first node that differs and why.

    Raises
    ------
    OutsideReferenceError
        For sparse input, several outputs, monotonic constraints, and random columns or thresholds.

    Examples
    --------
    >>> from sapwood import CARTClassifier
    >>> X, y = [[1], [2], [3], [None]], [0, 0, 1, 1]
    >>> cross_check(CARTClassifier().fit(X, y), X, y)
    The model agrees with the reference at all 3 nodes and on all 4 rows.
    """
    reference, given = _twin(model), (X, y, sample_weight, X_val, y_val)
    # The model goes first, since only it explains what is wrong with a parameter or a table.
    if not hasattr(model, "tree_"):
        model = clone(model).fit(*given)
    X, y, sample_weight, X_val, y_val = map(_in_memory, given)
    X = _training_columns(X, model)
    reference.fit(X, y, sample_weight, X_val, y_val)

    tables = {"X": X} if X_val is None else {"X": X, "X_val": X_val}
    difference = next(Comparison(model, reference).differences(tables), None)
    if difference is not None:
        return CrossCheck(False, difference, reference)
    rows = sum(len(table.columns_of(part)[0].values) for part in tables.values())
    nodes = model.tree_.node_count
    message = f"The model agrees with the reference at all {nodes} nodes and on all {rows} rows."
    return CrossCheck(True, message, reference)


def _in_memory(data: Any) -> Any:
    return data.compute() if hasattr(data, "__dask_graph__") else data


def _training_columns(X: Any, model: Any) -> Any:
    """A data frame cut down to the model's columns, in their order, if it has them all."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    names = list(getattr(model, "feature_names_in_", ()))
    if names and isinstance(frame, nw.DataFrame) and set(names) <= set(frame.columns):
        return frame[:, names].to_native()
    return X


def _twin(model: Any) -> Estimator:
    """The reference's estimator of the same name, with the same parameters."""
    names = ("ID3Classifier", "C45Classifier", "CARTClassifier", "CARTRegressor")
    for cls in type(model).__mro__:
        if cls.__name__ in names and not isinstance(model, Estimator):
            twin: Estimator = getattr(algorithms, cls.__name__)()
            twin.set_params(**{name: getattr(model, name) for name in twin.get_params(deep=False)})
            return twin
    raise TypeError(f"cross_check takes one of sapwood's {', '.join(names)}, not {type(model).__name__}.")
