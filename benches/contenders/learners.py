"""The tree learners that Python calls, with settings matched so that their trees are alike.

Everything between the table as loaded and a fitted tree happens inside a learner, and so is timed.
Peers are imported where they are used, so that a run without them needs none installed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn.tree

import sapwood
from benches.data import Data
from benches.timing import THREADS, Contender, Measurement, time_call

WARM_UP_ROWS = 100
# XGBoost's exact method has no setting for unlimited depth.
DEEPER_THAN_ANY_TREE = 1000


@dataclass(frozen=True)
class Fitted:
    """A library's model, with uniform ways to look at it."""

    model: Any
    leaves: Callable[[], int]
    predict: Callable[[Any], Any]


@dataclass(frozen=True)
class Learner:
    """A library with its settings."""

    name: str
    fit: Callable[[Data], Fitted]
    peer: bool = True

    def fitting(self, convert: Callable[[Any], Any] = lambda X: X) -> Contender:
        """Time the fit. `convert` puts the table into another container beforehand."""

        def measure(data: Data, limit: float) -> Measurement:
            data = data.converted(convert)
            self.fit(data.head(WARM_UP_ROWS))
            measurement, fitted = time_call(lambda: self.fit(data), limit)
            return replace(measurement, leaves=fitted.leaves(), error=data.error(fitted.predict(data.X_test)))

        return Contender(self.name, measure, self.peer)


class Codes:
    """The cheapest way to make a table numeric: each string column becomes its hash-table codes."""

    def __init__(self, X: Any) -> None:
        self.values: dict[Any, Any] = {}
        self.X = X
        if isinstance(X, pd.DataFrame):
            columns = {}
            for name in [name for name, dtype in X.dtypes.items() if dtype.kind not in "iuf"]:
                columns[name], self.values[name] = pd.factorize(X[name])
            self.X = self._matrix(X, columns)

    def of(self, X: Any) -> Any:
        """Encode other rows alike."""
        if not isinstance(X, pd.DataFrame):
            return X
        return self._matrix(X, {name: values.get_indexer(X[name]) for name, values in self.values.items()})

    def counts(self, X: Any) -> list[int]:
        """Each column's number of categories, or 0 if it holds numbers."""
        return [len(self.values.get(name, ())) for name in getattr(X, "columns", range(X.shape[1]))]

    @staticmethod
    def _matrix(X: pd.DataFrame, codes: dict[str, Any]) -> Any:
        with_gaps = {name: np.where(code < 0, np.nan, code) for name, code in codes.items()}
        return X.assign(**with_gaps).to_numpy(np.float32)


class Labels:
    """A target as numbers, and the way back."""

    def __init__(self, data: Data) -> None:
        self.y: Any
        self.y, classes = (np.asarray(data.y), ()) if data.regression else pd.factorize(data.y)
        self.classes = np.asarray(classes)

    def decode(self, numbers: Any) -> Any:
        """Turn class numbers into labels."""
        return self.classes[numbers] if len(self.classes) else numbers

    def decode_scores(self, scores: Any) -> Any:
        """Turn a score per class, or that of the second of two classes, into labels."""
        if not len(self.classes):
            return scores
        return self.classes[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0.5).astype(np.intp)]


def ours(algorithm: str = "CART", **settings: Any) -> Learner:
    """Sapwood, given the table and the target as they are."""

    def fit(data: Data) -> Fitted:
        estimator = getattr(sapwood, algorithm + ("Regressor" if data.regression else "Classifier"))
        model = estimator(**settings).fit(data.X, data.y, sample_weight=data.weights)
        return Fitted(model, model.get_n_leaves, model.predict)

    return Learner("Sapwood", fit, peer=False)


def scikit_learn(**settings: Any) -> Learner:
    """scikit-learn's tree, which reads category codes as numbers."""

    def fit(data: Data) -> Fitted:
        codes, labels = Codes(data.X), Labels(data)
        tree = sklearn.tree.DecisionTreeRegressor if data.regression else sklearn.tree.DecisionTreeClassifier
        model = tree(random_state=0, **settings).fit(codes.X, labels.y, sample_weight=data.weights)
        return Fitted(
            model, lambda: int(model.get_n_leaves()), lambda X: labels.decode(model.predict(codes.of(X)))
        )

    return Learner("scikit-learn", fit)


def ydf(max_depth: int | None = None, validation_ratio: float = 0.0) -> Learner:
    """YDF's CART, which takes strings itself, splits classes by entropy and counts the root as a level."""

    def columns(X: Any) -> dict[str, Any]:
        if not isinstance(X, pd.DataFrame):
            return {"x": X}
        return {
            name: column.to_numpy() if column.dtype.kind in "iuf" else column.to_numpy(object, na_value="")
            for name, column in X.items()
        }

    def fit(data: Data) -> Fitted:
        import ydf

        ydf.verbose(0)
        labels = Labels(data)
        weights = {} if data.weights is None else {"_weight": data.weights}
        model = ydf.CartLearner(
            label="_target",
            weights="_weight" if weights else None,
            task=ydf.Task.REGRESSION if data.regression else ydf.Task.CLASSIFICATION,
            max_depth=-1 if max_depth is None else max_depth + 1,
            min_examples=1,
            validation_ratio=validation_ratio,
            min_vocab_frequency=1,
            max_vocab_count=-1,
            num_threads=THREADS,
        ).train({**columns(data.X), **weights, "_target": labels.y})

        def predict(X: Any) -> Any:
            if data.regression:
                return model.predict(columns(X))
            return labels.decode(model.predict_class(columns(X)).astype(np.intp))

        return Fitted(model, lambda: (model.num_nodes() + 1) // 2, predict)

    return Learner("YDF", fit)


def xgboost(method: str, max_depth: int | None = None) -> Learner:
    """One unregularised round of XGBoost, which reads category codes as numbers.

    Squared error on two classes coded 0 and 1 grows the Gini tree. More classes take a tree each.
    """

    def fit(data: Data) -> Fitted:
        import xgboost

        codes, labels = Codes(data.X), Labels(data)
        classes = len(labels.classes)
        settings = {
            "tree_method": method,
            "max_depth": max_depth or DEEPER_THAN_ANY_TREE,
            "eta": 1,
            "lambda": 0,
            "min_child_weight": 0,
            "nthread": THREADS,
            **({"objective": "multi:softprob", "num_class": classes} if classes > 2 else {}),
        }
        matrix = xgboost.QuantileDMatrix if method == "hist" else xgboost.DMatrix
        model = xgboost.train(settings, matrix(codes.X, labels.y, weight=data.weights, nthread=THREADS), 1)
        return Fitted(
            model,
            lambda: sum(tree.count("leaf=") for tree in model.get_dump()),
            lambda X: labels.decode_scores(model.inplace_predict(codes.of(X))),
        )

    return Learner(f"XGBoost {method}", fit)


def lightgbm(max_depth: int) -> Learner:
    """One round of LightGBM, set up as XGBoost is, and told which codes are categories."""

    def fit(data: Data) -> Fitted:
        import lightgbm

        codes, labels = Codes(data.X), Labels(data)
        classes = len(labels.classes)
        settings = {
            "max_depth": max_depth,
            "num_leaves": 2**max_depth,
            "learning_rate": 1,
            "min_data_in_leaf": 1,
            "force_col_wise": True,
            "num_threads": THREADS,
            "verbose": -1,
            **({"objective": "multiclass", "num_class": classes} if classes > 2 else {}),
        }
        categories = np.flatnonzero(codes.counts(data.X)).tolist()
        rows = lightgbm.Dataset(codes.X, labels.y, weight=data.weights, categorical_feature=categories)
        # Without keep_training_booster, train() spends time on printing and parsing the model.
        model = lightgbm.train(settings, rows, 1, keep_training_booster=True)
        return Fitted(
            model,
            lambda: sum(tree["num_leaves"] for tree in model.dump_model()["tree_info"]),
            lambda X: labels.decode_scores(model.predict(codes.of(X))),
        )

    return Learner("LightGBM", fit)
