"""The rest of the product, one thing varied at a time, beside the peers that do it or a baseline."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from benches.contenders.learners import lightgbm, ours, scikit_learn, xgboost, ydf
from benches.contenders.programs import c50, rpart, weka
from benches.contenders.serving import onnx_runtime, predicting, storing
from benches.data import Data, Source
from benches.generators import clusters, few_values, friedman, heavy_tails, sparse, strings
from benches.suites.case import Case, baseline, exact_peers
from benches.timing import Contender
from sapwood.pruning import MinGain

ROWS = 30_000
DEPTH = 8


def methods(tables: list[Source]) -> Iterator[Case]:
    """Every estimator, criterion, missing-value strategy and pruning method."""
    yield from _estimators()
    yield from _missing_values()
    yield from _pruning()


def inputs(tables: list[Source]) -> Iterator[Case]:
    """CART at depth 8 on every shape, kind of column, number type and container."""
    fit = ours(max_depth=DEPTH).fitting()
    sources = [
        *(clusters(rows) for rows in (100, 1000, ROWS)),
        *(clusters(ROWS, classes=classes) for classes in (10, 100)),
        clusters(ROWS, columns=3),
        clusters(10_000, columns=784),
        few_values(ROWS, values=2),
        heavy_tails(ROWS),
        strings(ROWS),
        strings(ROWS, values=3000),
        clusters(ROWS).altered("weights", _weighted),
        friedman(ROWS).altered("weights", _weighted),
    ]
    for dtype, order in product(("float32", "float64", "uint8"), "CF"):
        source = few_values(ROWS) if dtype == "uint8" else clusters(ROWS)
        sources.append(source.altered(f"{dtype} in {order} order", partial(_laid_out, dtype, order)))
    for source in sources:
        yield Case(source.name, source, fit, exact_peers(source, DEPTH))

    text = strings(ROWS)
    for container, convert in (("Polars", _to_polars), ("PyArrow", pa.table)):
        contender = ours(max_depth=DEPTH).fitting(convert)
        yield Case(f"{text.name}, {container}", text, contender, baseline(exact_peers(text, DEPTH), "pandas"))
    sparse_peers = [xgboost("exact", DEPTH).fitting(), scikit_learn(max_depth=DEPTH).fitting()]
    yield Case(sparse(ROWS).name, sparse(ROWS), fit, sparse_peers)
    huge = clusters(10_000_000)
    yield Case(huge.name, huge, fit, baseline([lightgbm(DEPTH).fitting()], "approximate"))


def serving(tables: list[Source]) -> Iterator[Case]:
    """Predicting, saving and loading."""
    cart, peer = ours(max_depth=DEPTH), scikit_learn(max_depth=DEPTH)
    for rows in (1, 100, 1_000_000):
        test_rows = max(rows, 10_000)
        numbers, text = clusters(ROWS, test_rows=test_rows), strings(ROWS, test_rows=test_rows)
        for method in ("predict", "predict_proba"):
            rivals = [onnx_runtime(DEPTH, rows, method), predicting(peer, rows, method)]
            yield Case(f"{method} {rows:,}", numbers, predicting(cart, rows, method), rivals)
        rivals = [predicting(peer, rows), predicting(ydf(DEPTH), rows)]
        yield Case(f"predict {rows:,}, pandas with strings", text, predicting(cart, rows), rivals)

    gaps = numbers.with_gaps(0.3)
    rivals = [predicting(peer, rows)]
    yield Case(f"predict {rows:,}, 30% gaps", gaps, predicting(cart, rows), rivals)
    for missing in ("fractional", "surrogate"):
        contender = predicting(ours(max_depth=DEPTH, missing=missing), rows)
        yield Case(f"predict {rows:,}, 30% gaps, {missing}", gaps, contender, baseline(rivals, "learned"))
    rivals = baseline([predicting(peer, rows)], "CART")
    yield Case(f"predict {rows:,}, C4.5 on strings", text, predicting(ours("C45"), rows), rivals)

    for step in ("save", "load"):
        yield Case(
            f"{step}, 100,000 nodes", friedman(50_000), storing(ours(), step), [storing(scikit_learn(), step)]
        )


def _case(source: Source, rivals: list[Contender], algorithm: str = "CART", **settings: Any) -> Case:
    shown = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return Case(
        f"{algorithm}({shown}) on {source.name}", source, ours(algorithm, **settings).fitting(), rivals
    )


def _like_scikit_learn(source: Source, **settings: Any) -> Case:
    return _case(source, [scikit_learn(**settings).fitting()], **settings)


def _estimators() -> Iterator[Case]:
    classes, values = clusters(ROWS), friedman(ROWS)
    yield _case(strings(ROWS, values=5, texts=12, numbers=0), [weka("Id3")], "ID3")
    yield _case(classes, baseline([ydf().fitting()], "CART by entropy"), "ID3")
    for variant in ("j48", "textbook", "gain_ratio"):
        yield _case(classes, [weka("J48", "-U")], "C45", variant=variant, pruning=None)

    yield _case(classes, exact_peers(classes, DEPTH), criterion="gini", max_depth=DEPTH)
    for depth in (DEPTH, None):
        rivals = [ydf(depth).fitting(), scikit_learn(criterion="entropy", max_depth=depth).fitting()]
        yield _case(classes, rivals, criterion="entropy", max_depth=depth)
    yield _case(values, exact_peers(values, DEPTH), criterion="squared_error", max_depth=DEPTH)
    yield _like_scikit_learn(values, criterion="absolute_error", max_depth=DEPTH)
    yield _like_scikit_learn(values, criterion="poisson", max_depth=DEPTH)

    yield _like_scikit_learn(classes, max_leaf_nodes=200)
    yield _like_scikit_learn(classes, max_features="sqrt")
    yield _like_scikit_learn(classes, splitter="random")
    yield _like_scikit_learn(classes, class_weight="balanced", max_depth=DEPTH)
    yield _like_scikit_learn(friedman(ROWS, columns=5), monotonic_cst=[0, 0, 0, 1, 1], max_depth=DEPTH)
    yield _like_scikit_learn(values.altered("2 outputs", _two_outputs), max_depth=DEPTH)


def _missing_values() -> Iterator[Case]:
    source = clusters(ROWS).with_gaps(0.3)
    learning = [xgboost("exact", DEPTH).fitting(), scikit_learn(max_depth=DEPTH).fitting()]
    unlimited = partial(rpart, xval=0, maxdepth=DEPTH, minsplit=2, minbucket=1, maxcompete=0)
    for missing, rivals in {
        "learned": learning,
        "fractional": baseline(learning, "learned"),
        "surrogate": [unlimited()],
        "impute": [ydf(DEPTH).fitting()],
        "stop": [unlimited(maxsurrogate=0, usesurrogate=0)],
    }.items():
        yield _case(source, rivals, missing=missing, max_depth=DEPTH)
    yield _case(source, baseline([c50()], "fractional"), "C45", missing="branch")


def _pruning() -> Iterator[Case]:
    source = clusters(10_000)
    on_validation_rows = ydf(validation_ratio=0.25).fitting()
    yield _like_scikit_learn(source, ccp_alpha=0.0005)
    yield _case(source, [rpart(xval=10)], pruning="cv")
    yield _case(source, [rpart(standard_errors=1, xval=10)], pruning="cv_1se")
    yield _case(source, [c50(), weka()], "C45", pruning="error_based")
    yield _case(source, [on_validation_rows], pruning="reduced_error")
    yield _case(source, baseline([on_validation_rows], "reduced error"), pruning="early_stopping")
    yield _case(source, baseline(exact_peers(source, None), "unpruned"), pruning=MinGain(0.05))


def _weighted(data: Data, random: np.random.Generator) -> Data:
    return replace(data, weights=random.uniform(0.2, 3, len(data.y)))


def _two_outputs(data: Data, random: np.random.Generator) -> Data:
    def beside(X: Any, y: Any) -> Any:
        return np.column_stack([y, 10 * X[:, 5] * X[:, 6] + random.standard_normal(len(y))])

    return replace(data, y=beside(data.X, data.y), y_test=beside(data.X_test, data.y_test))


def _laid_out(dtype: str, order: Any, data: Data, random: np.random.Generator) -> Data:
    return data.converted(lambda X: np.asarray(X, dtype, order))


def _to_polars(X: Any) -> Any:
    # Polars' threads do not survive a fork, so only the measuring process may start them.
    import polars

    return polars.from_pandas(X)
