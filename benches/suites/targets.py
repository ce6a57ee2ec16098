"""The cases behind the speed and memory targets. verdicts.py holds the figures that they must reach."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from benches.contenders.learners import lightgbm, ours, scikit_learn, xgboost
from benches.contenders.programs import c50, rpart, weka
from benches.contenders.serving import exporting, onnx_runtime, predicting
from benches.data import Data, Source
from benches.generators import clusters, few_values, friedman, heavy_tails, strings
from benches.suites.case import Case, describe_depth, exact_peers
from benches.timing import Contender

DEPTHS = (8, None)
MILLION = 1_000_000


def exact(tables: list[Source]) -> Iterator[Case]:
    """CART against the exact learners, on every table of 10,000 rows or more."""
    synthetic = [
        clusters(10_000),
        clusters(200_000),
        clusters(MILLION),
        clusters(50_000, classes=10),
        friedman(200_000),
        heavy_tails(100_000),
        few_values(100_000),
        strings(100_000),
    ]
    for source, depth in product(_sized(tables, 10_000) + synthetic, DEPTHS):
        yield _cart(source, depth, exact_peers(source, depth))


def continuous(tables: list[Source]) -> Iterator[Case]:
    """CART against scikit-learn on large continuous tables."""
    for source, depth in [*product([clusters(200_000), friedman(200_000)], DEPTHS), (clusters(MILLION), 8)]:
        yield _cart(source, depth, [scikit_learn(max_depth=depth).fitting()])


def approximate(tables: list[Source]) -> Iterator[Case]:
    """CART against one histogram tree."""
    synthetic = [clusters(200_000), clusters(MILLION), friedman(200_000), friedman(MILLION)]
    for source in _sized(tables, 200_000) + synthetic:
        yield _cart(source, 8, [lightgbm(8).fitting(), xgboost("hist", 8).fitting()])


def small(tables: list[Source]) -> Iterator[Case]:
    """CART against scikit-learn where the cost of the call matters."""
    synthetic = [generator(rows) for generator in (clusters, friedman) for rows in (100, 300, 1000)]
    for source in [table for table in tables if 100 <= table.rows <= 1000] + synthetic:
        yield _cart(source, None, [scikit_learn().fitting()])


def c45(tables: list[Source]) -> Iterator[Case]:
    """C4.5 with its pruning, with and without gaps."""
    real = [table for table in _sized(tables, 10_000) if table.classes]
    for sources, share in ((real, 0.1), ([clusters(50_000), strings(50_000)], 0.3)):
        for source in sources:
            for variant in (source, source.with_gaps(share)):
                yield Case(variant.name, variant, ours("C45").fitting(), [c50(), weka()])


def cross_validated(tables: list[Source]) -> Iterator[Case]:
    """The time of pruning by ten folds, both sides with rpart's size limits so that the trees are alike."""
    matched = ours(pruning="cv", min_samples_split=20, min_samples_leaf=7, max_depth=30).fitting()
    for source in tables or _without_tables():
        yield Case(source.name, source, matched, [rpart(xval=10)])


def cross_validated_error(tables: list[Source]) -> Iterator[Case]:
    """The test error of pruning by ten folds, each side with its default size limits."""
    for source in tables or _without_tables():
        # One split of a small table leaves too few test rows to tell two learners apart.
        splits = 5 if source.rows < 10_000 else 1
        yield Case(source.name, source, ours(pruning="cv").fitting(), [rpart(xval=10)], splits)


def predict(tables: list[Source]) -> Iterator[Case]:
    """Predicting a million rows."""
    return _predictions(MILLION)


def predict_one(tables: list[Source]) -> Iterator[Case]:
    """Predicting one row."""
    return _predictions(1)


def memory(tables: list[Source]) -> Iterator[Case]:
    """Peak memory on ten million rows."""
    yield _cart(clusters(10 * MILLION), 12, [])
    yield _cart(friedman(10 * MILLION), 12, [])


def more_rows(tables: list[Source]) -> Iterator[Case]:
    """Ten times the rows, at a fixed depth."""
    fit = ours(max_depth=8).fitting()
    for source in (clusters(MILLION), clusters(10 * MILLION), friedman(MILLION), strings(MILLION)):
        yield _cart(source, 8, [_on_a_tenth(fit)])


def more_of_the_rest(tables: list[Source]) -> Iterator[Case]:
    """Ten times the columns, classes and category values."""
    steps = [
        (clusters(100_000, columns=20), clusters(100_000, columns=200)),
        (clusters(100_000, classes=10), clusters(100_000, classes=100)),
        (strings(100_000, values=20), strings(100_000, values=200)),
        (strings(100_000, values=200), strings(100_000, values=2000)),
    ]
    for (lesser, greater), depth in product(steps, DEPTHS):
        rival = replace(ours(max_depth=depth).fitting(), name=f"Sapwood on {lesser.name}", source=lesser)
        yield _cart(greater, depth, [rival])


def exports(tables: list[Source]) -> Iterator[Case]:
    """Exports of a tree of 100,000 nodes: a fully grown regression tree has a leaf per row."""
    forms: dict[str, Callable[[Any], str]] = {
        "text": lambda model: model.export_text(),
        "rules": lambda model: str(model.rules()),
        "SQL": lambda model: model.to_sql("rows", dialect="duckdb"),
        "HTML": lambda model: model.to_html(),
        "DOT": lambda model: model.to_dot(),
    }
    for name, export in forms.items():
        contender = exporting(ours(), export)
        yield Case(f"{name}, 100,000 nodes", friedman(50_000), contender, [_on_a_tenth(contender)])


def _without_tables() -> list[Source]:
    return [clusters(20_000), friedman(20_000), strings(20_000)]


def _sized(tables: list[Source], rows: int) -> list[Source]:
    return [table for table in tables if table.rows >= rows]


def _cart(source: Source, depth: int | None, rivals: list[Contender]) -> Case:
    return Case(f"{source.name}, {describe_depth(depth)}", source, ours(max_depth=depth).fitting(), rivals)


def _predictions(rows: int) -> Iterator[Case]:
    test_rows = max(rows, 10_000)
    sources = [clusters(50_000, test_rows=test_rows), friedman(20_000, test_rows=test_rows)]
    for source, depth in product(sources, DEPTHS):
        name = f"tree from {source.name}, {describe_depth(depth)}"
        yield Case(name, source, predicting(ours(max_depth=depth), rows), [onnx_runtime(depth, rows)])


def _on_a_tenth(contender: Contender) -> Contender:
    def tenth(data: Data) -> Data:
        return data.head(len(data.y) // 10)

    return Contender(
        "Sapwood on a tenth", lambda data, limit: contender.measure(tenth(data), limit), peer=False
    )
