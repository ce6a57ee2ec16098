"""Every container gives the same columns, and later tables are matched to them."""

import json
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sapwood import CARTClassifier, CARTRegressor, ID3Classifier, _core
from sapwood.table import DatesAsTextError, IdColumnError, KindError, NumbersAsTextError, Schema, learn

STEP = [0, 0, 1, 1]
MIXED = {
    "size": [1.5, None, 3.0, 4.0, 2.0, 7.0],
    "count": [1, 2, None, 9, 4, 4],
    "colour": ["red", "", None, "o'neil", "red", "年収"],
    "flag": [True, False, None, True, False, False],
}
CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data, dtype=object),
    "pandas nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "arrow chunks": lambda data: pa.concat_tables(
        [pa.table(data)[:1], pa.table(data)[1:1], pa.table(data)[1:]]
    ),
    "records": lambda data: pa.table(data).to_pylist(),
    "rows": lambda data: [list(row) for row in zip(*data.values(), strict=True)],
    "objects": lambda data: np.array(list(data.values()), object).T,
}


def memorise(X, rows, **parameters):
    return CARTRegressor(**parameters).fit(X, np.arange(rows) ** 2)


def column_of(values, **parameters):
    return learn(pd.DataFrame({"x": values}), **parameters)[0].columns[0]


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_columns_and_tree(container):
    X, expected = container(MIXED), memorise(pd.DataFrame(MIXED), 6)
    model = memorise(X, 6)
    assert [(column.kind, column.categories) for column in model.tree_.schema.columns] == [
        ("number", ()),
        ("number", ()),
        ("category", ("", "o'neil", "red", "年収")),
        ("category", (False, True)),
    ]
    assert list(model.tree_.nodes) == list(expected.tree_.nodes)
    assert expected.predict(X).tolist() == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "g", "i1", ">i4", "u8", "q", "O"])
@pytest.mark.parametrize("layout", ["C", "F", "reversed", "unaligned", "read-only"])
def test_numbers_of_any_type_and_layout_give_one_tree(dtype, layout):
    plain = np.random.default_rng(0).integers(0, 100, (20, 3))
    X = plain.astype(dtype, order="F" if layout == "F" else "C")
    if layout == "reversed":
        X = X[::-1, ::-1].copy()[::-1, ::-1]
    if layout == "unaligned" and dtype != "O":
        X = np.frombuffer(b"." + X.tobytes(), dtype, offset=1).reshape(X.shape)
    X.flags.writeable = X.flags.writeable and layout != "read-only"
    model = memorise(X, 20)
    assert list(model.tree_.nodes) == list(memorise(plain, 20).tree_.nodes)
    assert (model.predict(X) == np.arange(20) ** 2).all()


@pytest.mark.parametrize(
    "container",
    [
        lambda x: x[:, None],
        lambda x: pd.DataFrame({"x": x, "s": list("aaaa")}, copy=False),
        lambda x: pa.table({"x": x}),
    ],
)
def test_numbers_are_read_in_place(container):
    x = np.arange(4.0)
    model = CARTClassifier().fit(container(x), STEP)
    table = model.tree_.schema.read(container(x))
    x[:] = 9
    assert model.tree_.core.classify(table, 1).ravel().tolist() == [1, 1, 1, 1]


@given(st.lists(st.none() | st.text("a\0é", max_size=3) | st.text("ab", min_size=6, max_size=40), min_size=2))
def test_strings_are_coded_exactly_in_every_layout(strings):
    layouts = [
        pa.chunked_array([strings, strings], kind)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    ]
    coded = [_core.code_strings(column[1:]) for column in [*layouts, pl.Series(strings * 2, dtype=pl.String)]]
    for codes, values in [*coded, _core.code_objects(np.array(strings * 2, object)[1:])]:
        assert [None if code < 0 else values[code] for code in codes] == (strings * 2)[1:]
        assert len(set(values)) == len(values)


def test_many_distinct_values_stay_distinct():
    numbers = np.random.default_rng(0).integers(0, 50_000, 100_000)
    for x in (numbers, numbers * 0.5, numbers.astype(str), numbers.astype(str).astype(object)):
        assert learn(x[:, None], [0])[0].columns[0].categories == tuple(np.unique(x).tolist())


@pytest.mark.parametrize("dtype", ["U", "S", "T", "O"])
def test_digit_strings_are_categories(dtype):
    X = np.array([["01"], ["01"], ["1"], ["1"]], dtype)
    model = CARTClassifier().fit(X, STEP)
    assert model.tree_.schema.columns[0].categories == ("01", "1")
    assert model.predict([["1"], ["01"]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.array([1, 2, pd.NA, 9], "Int64")}),
        pd.DataFrame({"x": pd.Series([1, 2, pd.NA, 9], dtype=object)}),
        pd.DataFrame({"x": pd.Series(["a", "b", pd.NaT, "c"], dtype=object)}),
        pd.DataFrame({"x": pd.array(["a", "b", None, "c"], "string[python]")}),
        pd.DataFrame({"x": pd.to_datetime(["2020", "2021", None, "2022"])}),
        pd.DataFrame({"x": pd.Categorical(["a", "b", None, "c"], ordered=True)}),
        pd.DataFrame({"x": pd.arrays.SparseArray([1, 2, np.nan, 9])}),
        pl.DataFrame({"x": pl.Series([1, 2, None, 9], dtype=pl.Int128)}),
        pl.DataFrame({"x": pl.Series(["a", "b", None, "c"], dtype=pl.Categorical)}),
        pa.table({"x": pa.array(["a", "b", None, "c"]).dictionary_encode(null_encoding="encode")}),
        pa.table({"x": pa.array([1.0, 2.0, None, 9.0], pa.float16())}),
        np.ma.masked_equal([[1], [2], [3], [9]], 3),
        np.ma.masked_equal([["a"], ["b"], ["?"], ["c"]], "?"),
        [["a"], ["b"], [np.float32("nan")], ["c"]],
        [[Decimal(1)], [Decimal(2)], [Decimal("NaN")], [Decimal(9)]],
    ],
)
def test_every_kind_of_gap_is_missing(X):
    model = CARTClassifier().fit(X, [0, 0, 1, 0])
    assert model.get_n_leaves() == 2
    assert model.predict([[None]]).tolist() == [1]
    assert model.predict(X).tolist() == [0, 0, 1, 0]
    assert len(model.tree_.schema.columns[0].categories) in (0, 3)


@pytest.mark.parametrize("container", ["pandas", "pandas arrow", "polars", "arrow"])
def test_decimals_are_their_nearest_floats(container):
    cents = range(1, 400)
    X = CONTAINERS[container]({"x": [Decimal(n) / 100 for n in cents]})
    schema = learn(X)[0]
    assert [schema.encode_row(X[n - 1 : n])[0] for n in cents] == [n / 100 for n in cents]


@pytest.mark.parametrize("container", ["pandas objects", "pandas arrow", "polars", "arrow", "rows"])
def test_large_integer_codes_stay_distinct_beside_gaps(container):
    X = CONTAINERS[container]({"x": [2**60, None, 2**60 + 1]})
    assert learn(X, [0])[0].columns[0].categories == (2**60, 2**60 + 1)


def test_ordered_categories_keep_their_order_and_are_matched_by_name():
    levels, x = ["low", "mid", "high", "top"], ["low", "low", "high", "top"]
    frame = pd.DataFrame({"x": pd.Categorical(x, levels, ordered=True)})
    for X in (frame, pa.table(frame), pl.DataFrame({"x": pl.Series(x, dtype=pl.Enum(levels))})):
        model = CARTClassifier().fit(X, STEP)
        assert model.tree_.schema.columns[0].categories == tuple(levels)
        later = pd.DataFrame({"x": pd.Categorical(levels, levels[::-1], ordered=True)})
        assert model.predict(later).tolist() == model.predict([[level] for level in levels]).tolist() == STEP


def test_bins_from_pandas_are_ordered_and_can_be_saved():
    X = pd.DataFrame({"x": pd.cut([1, 2, 11, 21], [0, 5, 15, 25])})
    model = pickle.loads(pickle.dumps(CARTClassifier().fit(X, STEP)))
    assert model.tree_.schema.columns[0].categories == ("(0, 5]", "(5, 15]", "(15, 25]")
    assert model.predict(X).tolist() == STEP


def test_unordered_categories_forget_their_declared_order_and_unused_values():
    assert column_of(pd.Categorical(["b", "a"], ["z", "b", "a"])) == column_of(["a", "b"])


def test_a_category_held_only_by_rows_of_weight_zero_is_unseen():
    assert column_of(["a", "b", "c"], sample_weight=[1, 0, 1]).categories == ("a", "c")


def test_an_unseen_category_is_missing():
    model = ID3Classifier().fit([["a"], ["a"], ["b"], ["b"]], STEP)
    assert model.predict_proba([["z"], [None], ["a"]]).tolist() == [[0.5, 0.5], [0.5, 0.5], [1, 0]]


@pytest.mark.parametrize("features", [["b"], "b", [1], [-1], np.array([False, True]), pd.Index(["b"])])
def test_categorical_features_are_chosen_by_name_position_or_mask(features):
    schema = learn(pd.DataFrame({"a": [1, 2, 3], "b": [10.0, 2.0, None]}), features)[0]
    assert [column.categories for column in schema.columns] == [(), (2, 10)]
    assert schema.encode_row([1, 10]) == [1, 1]


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        (["c"], "names 'c'"),
        ([2], "position 2"),
        ([True], "length 1"),
        ([0.5], "must be"),
        ([True, 1], "must be"),
    ],
)
def test_bad_categorical_features_are_refused(features, cause):
    with pytest.raises(ValueError, match=cause):
        learn(pd.DataFrame({"a": [1], "b": [2]}), features)


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1], [7, "b"], [("a", 1), ("a", 2)]])
def test_columns_are_matched_by_label_and_extras_ignored(labels):
    X = pd.DataFrame([[0, 5], [1, 5], [2, 5], [3, 5]], columns=pd.Index(labels, tupleize_cols=False))
    model = CARTClassifier().fit(X, STEP)
    extras = pd.DataFrame([[[], {}]] * 4, columns=["extra", "extra"])
    assert model.predict(pd.concat([extras, X.iloc[:, ::-1]], axis=1)).tolist() == STEP
    assert model.predict(X.to_numpy()).tolist() == model.predict(pd.DataFrame(X.to_numpy())).tolist() == STEP
    assert model.tree_.schema.named == (labels == ["a", "b"])


def test_absent_and_repeated_columns_are_named():
    X = pd.DataFrame({"a": [1], "b": [2]})
    schema = learn(X)[0]
    for renamed in (["a", "c"], ["c", "d"]):
        with pytest.raises(ValueError, match=r"lacks .*'b'"):
            schema.read(X.set_axis(renamed, axis=1))
    for read in (learn, schema.read):
        with pytest.raises(ValueError, match="more than one column named 'a'"):
            read(X[["a", "b", "a"]])
    with pytest.raises(ValueError, match="X has 3 features, but the model is expecting 2"):
        schema.read(np.ones((1, 3)))


KINDS = {
    "numbers": [1.0, 0.0],
    "text": ["1", "0"],
    "booleans": [True, False],
    "naive": pd.to_datetime(["2020", "2021"]),
    "aware": pd.to_datetime(["2020", "2021"], utc=True),
    "durations": pd.to_timedelta([1, 2], "s"),
}


@pytest.mark.parametrize("before", KINDS)
@pytest.mark.parametrize("after", KINDS)
def test_a_change_of_kind_is_refused_unless_all_is_missing(before, after):
    schema, later = learn(pd.DataFrame({"x": KINDS[before]}))[0], pd.DataFrame({"x": KINDS[after]})
    gaps = later.reindex([8, 9])
    assert np.isnan(schema.encode_row(gaps[:1])).all()
    assert learn(gaps)[0].read(pd.DataFrame({"x": KINDS[before]})).shape == (2, 1)
    if before != after:
        with pytest.raises(KindError, match=r"'x' held .* such as .* Convert it"):
            schema.read(later, used=())


def test_a_stray_among_numbers_is_the_value_named_at_predict():
    with pytest.raises(KindError, match=r"such as '\?'"):
        learn([[1.0]])[0].read([[2.0], ["?"]])


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_an_id_column_is_refused_unless_chosen(dtype):
    X = pd.DataFrame({"useful": range(500), "who": pd.Series([f"id{n}" for n in range(500)], dtype=dtype)})
    with pytest.raises(IdColumnError, match=r"'who'.*'id0'.*categorical_features") as raised:
        learn(X)
    assert pickle.loads(pickle.dumps(raised.value)).column == "who"
    assert len(learn(X, ["who"])[0].columns[1].categories) == 500
    assert len(learn(X[:100])[0].columns[1].categories) == 100


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([f"{n}.99" for n in range(497)] + ["?"] * 3, "?"),
        ([str(n % 60) for n in range(300)] + ["?"] * 200, "?"),
        ([n / 4 for n in range(50)] + ["n/a"], "n/a"),
        ([f"{n},5" for n in range(50)], "0,5"),
    ],
)
def test_numbers_read_as_text_are_refused_unless_chosen(values, shown):
    with pytest.raises(NumbersAsTextError, match="categorical_features") as raised:
        column_of(values)
    assert (raised.value.column, raised.value.value) == ("x", shown)
    assert repr(shown) in str(raised.value)
    assert column_of(values, categorical_features=["x"]).kind == "category"


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S+01:00", "%H:%M", "%I:%M %p"]
)
@pytest.mark.parametrize("others", [[], [None, "unknown"]])
def test_dates_read_as_text_are_refused_unless_chosen(form, others):
    values = [*pd.date_range("2024-01-01", periods=40, freq="1507min").strftime(form), *others] * 5
    with pytest.raises(DatesAsTextError, match=r"'x'.*to_datetime.*categorical_features") as raised:
        column_of(values)
    assert raised.value.value == min(values[:40])
    assert column_of(values, categorical_features=["x"]).kind == "category"
    assert column_of(values[:20]).kind == "category"


def test_a_misspelt_column_of_a_wide_table_is_shown_beside_the_one_lacking():
    X = pd.DataFrame(np.eye(9), columns=list("abcdefghi"))
    with pytest.raises(ValueError, match=r"lacks .*'i'\. It has 'I'"):
        learn(X)[0].read(X.rename(columns={"i": "I"}))


@pytest.mark.parametrize(
    "values",
    [[f"{n % 50:05}" for n in range(500)], ["1", "2", "3", "5more"] * 100, ["a", "b", "c"] + [None] * 200],
)
def test_postcodes_grades_and_rare_text_are_categories(values):
    assert column_of(values).kind == "category"


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize(("dtype", "features"), [("f4", None), ("i8", [0, 2]), ("?", None)])
def test_sparse_matrices_give_the_dense_tree(layout, dtype, features):
    dense = np.random.default_rng(1).choice([-1, 0, 0, 2, 5], (30, 3)).astype(dtype)
    X = sparse.coo_array(dense).asformat(layout)
    model, expected = (memorise(table, 30, categorical_features=features) for table in (X, dense))
    assert [node.test for node in model.tree_.nodes] == [node.test for node in expected.tree_.nodes]
    assert expected.predict(X) == pytest.approx(model.predict(dense), rel=1e-12)


def test_repeated_sparse_entries_add_up_and_are_left_alone():
    X = sparse.csc_matrix(([1.0, 1.0, 2.0, 5.0], [3, 0, 3, 2], [0, 4]), shape=(4, 1))
    assert CARTClassifier().fit(X, STEP).tree_.threshold[0] == 2
    assert X.indices.tolist() == [3, 0, 3, 2]


def test_a_sparse_matrix_too_large_to_be_dense_is_read():
    assert learn(sparse.eye_array(1_000_000))[1].shape == (1_000_000, 1_000_000)


@pytest.mark.parametrize(
    ("X", "error", "cause"),
    [
        (np.empty((0, 2)), ValueError, "no rows"),
        ([], ValueError, "no rows"),
        (pd.DataFrame(index=[0]), ValueError, "no columns"),
        ([1, 2], ValueError, "Reshape your data"),
        (pl.Series([1, 2]), ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "dim 3"),
        ([[1, 2], [3]], ValueError, "different lengths"),
        ("table.csv", TypeError, "not str"),
        (pl.LazyFrame({"a": [1]}), TypeError, "Collect"),
        (np.ones((1, 1), complex), ValueError, "Complex"),
        ([[1, 10**400]], ValueError, "'x1' holds a number"),
        (pl.DataFrame({"tags": [[1, 2]]}), TypeError, r"'tags' holds \[1, 2\]"),
        (pa.table({"tags": [{"a": 1}]}), TypeError, "'tags' holds"),
        (np.broadcast_to(0.0, (_core.MAX_ROWS + 1, 1)), ValueError, "limit"),
        (np.broadcast_to(0.0, (1, _core.MAX_COLUMNS + 1)), ValueError, "limit"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(X, error, cause):
    with pytest.raises(error, match=cause):
        learn(X)


def test_one_row_is_read_from_any_form():
    X = pd.DataFrame({"n": [1, 2], "s": ["a", "b"]})
    schema, later = learn(X)[0], pd.DataFrame({"s": ["z"], "n": [5]})
    for row in (
        {"s": "z", "n": 5, "other": []},
        later.iloc[0],
        later,
        [5, "z"],
        [[5, "z"]],
        later.to_records()[0],
    ):
        assert schema.row_values(row) == [5, "z"]
        assert schema.encode_row(row) == pytest.approx([5, np.nan], nan_ok=True)
    with pytest.raises(ValueError, match="one row"):
        schema.row_values(X)


def test_a_schema_survives_strict_json():
    when = pd.to_datetime([1, 2**61, 1, 1, 1, 1], utc=True).tz_convert("Asia/Tokyo")
    schema = learn(pd.DataFrame(MIXED | {"when": when, "code": [np.inf, 0.5, 2] * 2, "no": None}), ["code"])[
        0
    ]
    assert Schema.from_dict(json.loads(json.dumps(schema.to_dict(), allow_nan=False))) == schema


@pytest.mark.parametrize(
    "edit",
    [
        {"name": 1},
        {"kind": []},
        {"kind": "number"},
        {"categories": ["b", "a"]},
        {"categories": ["a", "a"]},
        {"categories": [["a"]]},
        {"categories": []},
        {"unit": "us"},
        {"origin": 1.5},
        {"zone": "UTC"},
        {"colour": "red"},
    ],
)
def test_an_edited_schema_is_refused(edit):
    stored = learn([["a"], ["b"]])[0].to_dict()
    stored["columns"][0] |= edit
    with pytest.raises(ValueError, match="schema"):
        Schema.from_dict(stored)


WITHOUT = """
import sys, datetime as dt, importlib

class Absent:
    def find_spec(self, name, *_):
        if name in {"pandas", "polars", "pyarrow"} - {sys.argv[1]}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
from sapwood.table import learn

library = importlib.import_module(sys.argv[1])
now = dt.datetime(2020, 1, 1, tzinfo=dt.UTC)
values = [1, "a", True, now, now.date(), now.time(), dt.timedelta(1)]
data = {str(at): [value, None] for at, value in enumerate(values)}
X = library.table(data) if sys.argv[1] == "pyarrow" else library.DataFrame(data)
assert learn(X)[0].row_values(X[:1]) == values
"""


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_each_library_is_read_without_the_others(library):
    assert subprocess.run([sys.executable, "-c", WITHOUT, library], timeout=120).returncode == 0


@pytest.mark.parametrize("count", [3, 128, 129, 32_768, 32_769])
@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_text_is_sorted_as_python_sorts_it_however_many_values_there_are(container, count):
    values = ["zé\U0001f333\uffee"[at % 4] + str(at) for at in range(count)]
    cells = [*values, None, *values]
    y = [len(cell or "") + ord((cell or " ")[0]) % 7 for cell in cells]
    model = CARTRegressor(max_depth=2, n_jobs=2).fit(container({"text": cells}), y)
    by_objects = CARTRegressor(max_depth=2).fit(pd.DataFrame({"text": cells}, dtype=object), y)
    assert model.tree_.schema.columns[0].categories == tuple(sorted(values))
    assert model.tree_.core.to_json() == by_objects.tree_.core.to_json()
