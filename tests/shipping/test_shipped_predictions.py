"""DuckDB, SQLite, PostgreSQL and ONNX Runtime give the answers of `predict`."""

import datetime as dt
import math
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from engines import assert_reproduces

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

WORDS = ["a,b", "o'neil", "", "back\\slash", "two\nlines", "好", "A,B", " x", "100%", "?"]
STRATEGIES = [
    *((kind, missing) for kind in (CARTClassifier, CARTRegressor) for missing in ("learned", "surrogate")),
    *((kind, "branch") for kind in (ID3Classifier, C45Classifier)),
    *(
        (kind, missing)
        for kind in (ID3Classifier, C45Classifier, CARTClassifier, CARTRegressor)
        for missing in ("fractional", "impute", "stop")
    ),
]


@cache
def mixed(seed, rows, words):
    """Every kind of column, with gaps and awkward names, and a score that depends on all of them."""
    rng = np.random.default_rng(seed)
    common = rng.normal(size=rows)
    levels = np.clip((1.5 * (common + rng.normal(size=(11, rows))) + 5).astype(int), 0, 9)
    numbers = np.array([-math.inf, -1e300, -0.1, 0, 1e-300, 0.1, 0.7, 2**53, math.inf, math.nan])

    def cells(values, kind=None):
        return pa.array(values, kind, mask=rng.random(rows) < 0.15)

    table = {
        "P&L <1y": cells(numbers[levels[0]]),
        "fee_$_net_$": cells((levels[1] / 10).astype(np.float32)),
        "年収": cells(levels[2] + 20250310),
        'say "it"; --': cells(np.array(WORDS, dtype=object)[levels[3] % words]),
        "true": cells(levels[4] > 4),
        "prediction": cells(np.datetime64("1969-12-28") + levels[5].astype("m8[D]")),
        "select": cells(np.datetime64("2024-03-31T00:59:59.999995") + levels[6].astype("m8[us]")),
        "zoned": cells(1711846790_000 + 3001 * levels[7], pa.timestamp("ms", "Europe/Berlin")),
        "clock": cells(levels[8] * 8_000_000_001, pa.time64("us")),
        "wait": cells((levels[9] - 6) * 40_000_000_001, pa.duration("us")),
        "grade": pa.DictionaryArray.from_arrays(
            cells(levels[10] // 3), ["low", "mid", "high", "top"], ordered=True
        ),
    }
    return pa.table(table), levels.sum(axis=0) + rng.normal(size=rows)


@cache
def fitted(kind, missing, **settings):
    table, score = mixed(0, 250, 8)
    classes = np.array(["it's low", "Mid", "mid"])[np.digitize(score, [42, 58])]
    model = kind(missing=missing, pruning=None, max_depth=6, **settings)
    return model.fit(table, score if kind is CARTRegressor else classes)


@pytest.mark.parametrize(("kind", "missing"), STRATEGIES)
def test_every_strategy_on_every_kind_of_column(engine, kind, missing):
    model = fitted(kind, missing)
    if engine.dialect == "onnx" and missing == "fractional":
        with pytest.raises(ValueError, match=r"fractional.*missing='impute'"):
            model.to_onnx()
    else:
        assert_reproduces(engine, model, mixed(1, 300, len(WORDS))[0])


@pytest.mark.parametrize("missing", ["learned", "surrogate", "stop"])
def test_one_value_against_the_rest(engine, missing):
    table, _ = mixed(0, 250, 8)
    words = table.select(['say "it"; --', "true"])
    labels = [len(word or "") % 3 for word in words[0].to_pylist()]
    model = CARTClassifier(categorical_split="one_vs_rest", missing=missing).fit(words, labels)
    assert_reproduces(engine, model, mixed(1, 300, len(WORDS))[0])


@pytest.mark.parametrize("name", mixed(0, 250, 8)[0].column_names)
def test_a_value_on_a_threshold_goes_left(engine, name):
    """C4.5's thresholds are training values, and a label for each value puts one on nearly all of them."""
    column = mixed(0, 250, 8)[0].select([name])
    labels = [repr(value) for value in column[0].to_pylist()]
    for model in C45Classifier(missing="branch", pruning=None), CARTClassifier():
        model.fit(column, labels)
        assert model.get_n_leaves() > 2
        assert_reproduces(engine, model, column)


def test_neighbouring_floats_fall_apart_at_every_scale(engine):
    rng = np.random.default_rng(0)
    wide = rng.normal(size=150) * 10.0 ** rng.integers(-300, 300, 150)
    values = np.concatenate([wide, rng.normal(size=150), rng.random(150).round(6), [5e-324, 0.4]])
    table = pa.table({"x": np.concatenate([values, np.nextafter(values, math.inf)])})
    model = CARTRegressor().fit(table, rng.normal(size=len(table)))
    assert model.get_n_leaves() == len(table)
    assert_reproduces(engine, model, table)


def test_a_gap_takes_the_side_that_was_learned(engine):
    model = CARTClassifier().fit(pa.table({"x": [1, 2, 8, 9, math.nan]}), [0, 0, 1, 1, 0])
    assert engine.columns(model, pa.table({"x": [math.nan, None, math.inf, 5]}))[0] == [0, 0, 1, 0]


@pytest.mark.parametrize("step", [1, 10**15 + 1])
def test_nanoseconds_are_kept(engine, step):
    ticks = 1_700_000_000_123_456_000 + step * np.arange(40)
    model = CARTClassifier().fit(pa.table({"at": ticks.view("M8[ns]")}), np.arange(40) % 2)
    cuts = [
        model.tree_.schema.columns[0].decode(node.test.threshold) for node in model.tree_.nodes if node.test
    ]
    near = (np.array(cuts, "M8[ns]")[:, None] + np.arange(-2, 3).astype("m8[ns]")).ravel()
    assert_reproduces(
        engine, model, pa.table({"at": near.astype("M8[us]") if engine.dialect == "postgres" else near})
    )


def test_a_far_date_is_an_ordinary_value(engine):
    table = pa.table({"due": [dt.datetime(2024, 1, day) for day in (1, 2, 3, 4)]})
    model = CARTClassifier().fit(table, [0, 0, 1, 1])
    assert_reproduces(
        engine, model, pa.table({"due": [dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), None]})
    )


@pytest.mark.parametrize("values", [[3, 1, 2, 7], [0.1, 0.0, 2.5, 1e-9], [2**53 + step for step in range(4)]])
def test_numbers_named_as_categories_are_matched_by_value(engine, values):
    model = CARTClassifier(categorical_features=["x"]).fit(pa.table({"x": values[:3] * 2}), [0, 1, 2] * 2)
    assert_reproduces(engine, model, pa.table({"x": [*values, None, -values[1]]}))


@pytest.mark.parametrize("labels", [[True, False], [-1, 7], [1.0, 2.0], ["", "'"]])
def test_classes_keep_their_type(engine, labels):
    table = pa.table({"x": [1.0, 2.0]})
    assert engine.columns(CARTClassifier().fit(table, labels), table)[0] == labels


@pytest.mark.parametrize("model", [CARTClassifier(), CARTRegressor()])
def test_a_tree_of_one_leaf_answers_for_every_row(engine, model):
    table = pa.table({"x": ["a", "a", "a"]})
    assert_reproduces(engine, model.fit(table, [0, 1, 1]), table)


@pytest.mark.parametrize("kind", [CARTClassifier, CARTRegressor])
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_several_outputs(engine, kind, missing):
    if (engine.dialect, missing) == ("onnx", "fractional"):
        missing = "stop"
    table, score = mixed(0, 250, 8)
    targets = np.column_stack([score > 50, np.digitize(score, [40, 55])])
    assert_reproduces(engine, kind(missing=missing, max_depth=3).fit(table, targets), table)


def test_class_weights_and_monotonic_constraints_reach_the_probabilities(engine):
    rng = np.random.default_rng(0)
    table = pa.table({"a": rng.normal(size=200), "b": rng.normal(size=200)})
    model = CARTClassifier(class_weight="balanced", monotonic_cst=[1, 0])
    assert_reproduces(engine, model.fit(table, table["a"].to_numpy() + rng.normal(size=200) > 1), table)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("titanic", CARTClassifier(missing="surrogate", min_samples_leaf=3)),
        ("adult", CARTClassifier(max_leaf_nodes=150)),
        ("hypothyroid", C45Classifier()),
        ("soybean", C45Classifier()),
        ("vote", ID3Classifier(missing="branch")),
        ("flights", CARTRegressor(max_depth=5, categorical_features=["tailnum"])),
    ],
)
def test_real_tables(engine, real, name, model):
    if engine.dialect == "onnx" and model.missing == "fractional":
        model = C45Classifier(missing="stop")
    X, y = real(name)
    drawn = np.random.default_rng(0).permutation(len(X))[:2000]
    table = pa.Table.from_pandas(X.iloc[drawn], preserve_index=False)
    half = len(drawn) // 2
    assert_reproduces(engine, model.fit(table[:half], y.iloc[drawn[:half]]), table)
