"""The words of the text, the rules and the explanations, on small tables whose trees are known."""

import datetime as dt
import re
import sys

import numpy as np
import pandas as pd
import pytest
from samples import AWKWARD_COLUMNS, awkward_model, chain, fitted
from sklearn.exceptions import NotFittedError

from sapwood import CARTClassifier, CARTRegressor, ID3Classifier

HALVES = [0, 0, 1, 1]


def on(values, target=HALVES, estimator=CARTClassifier, **parameters):
    return estimator(**parameters).fit(pd.DataFrame({"x": values}), target)


def test_the_text_shows_conditions_counts_rates_and_gaps():
    assert on([1, 2, 8, 9, np.nan], [0, 0, 1, 1, 0]).export_text() == (
        "all rows  [5 rows; 0: 60%, 1: 40%]\n"
        "|-- x <= 5 or missing -> 0  [3 rows; 0: 100%]\n"
        "`-- x > 5 -> 1  [2 rows; 1: 100%]\n"
    )


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        ([0.1, 0.1, 0.7, 0.7], "x <= 0.4"),
        ([0.001, 0.002, 0.003, 0.004], "x <= 0.0025"),
        ([20250315, 20250315, 20250316, 20250316], "x <= 20250315.5"),
        ([1 + 2**-52] * 2 + [1 + 2**-51] * 2, "x <= 1.0000000000000002"),
        ([-np.inf, -np.inf, 0, 0], "x <= -inf"),
        ([1, 2, np.nan, np.nan], "x is not missing"),
        ([dt.date(2024, 1, day) for day in (1, 2, 5, 6)], "x <= 2024-01-03"),
        ([dt.time(hour) for hour in (8, 9, 10, 11)], "x <= 09:30:00"),
        (pd.to_datetime(["2024-01-01"] * 2 + ["2024-01-02"] * 2), "x <= 2024-01-01 12:00:00"),
        (pd.Categorical(["S", "M", "L", "L"], ["S", "M", "L"], ordered=True), "x <= M"),
        (["a,b", "o'neil", "z", "z"], 'x in {"a,b", o\'neil}'),
        (["", "", "z", "z"], 'x = ""'),
        (["missing", "missing", "z", "z"], 'x = "missing"'),
        (["a\nb", "a\nb", "z", "z"], "x = a\\nb"),
    ],
)
def test_a_test_reads_the_same_in_the_text_the_rules_and_an_explanation(values, condition):
    model = on(values)
    assert f"|-- {condition} -> 0" in model.export_text()
    assert model.rules()[0].conditions == (condition,)
    assert model.explain({"x": values[0]}).steps[0].condition == condition


def test_a_value_on_the_printed_threshold_goes_left():
    assert str(on([0.1, 0.7], [0, 1]).explain({"x": 0.4})).startswith("x <= 0.4  (x is 0.4)\n-> 0")


def test_missing_or_not_never_reads_as_infinity():
    model = on([1, 2, np.nan, np.nan])
    for text in (model.export_text(), str(model.rules()), str(model.explain([np.nan])), model.to_dot()):
        assert "x is missing" in text
        assert "inf" not in text


def test_rules_merge_the_tests_on_a_column():
    rules = on([10, 30, 40], [0, 1, 0], missing="fractional").rules()
    assert [rule.conditions for rule in rules] == [("x <= 20",), ("20 < x <= 35",), ("x > 35",)]
    assert str(rules[1]) == "if 20 < x <= 35 then 1  [1 row; support 33.3%; confidence 100%]"


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_rules_make_a_table_in_each_library(backend):
    model = fitted("class-weights")
    table = model.rules().to_frame(backend)
    assert type(table).__module__.startswith(backend)
    assert table.shape == (model.get_n_leaves(), 7)
    assert np.sum(np.asarray(table["support"])) == pytest.approx(1)
    assert np.sum(np.asarray(table["rows"])) == 250


def test_class_weights_show_the_observed_rates_too():
    model = on([1] * 10, [0] * 9 + [1], class_weight="balanced")
    assert "0: 50%, 1: 50%; observed 0: 90%, 1: 10%" in model.export_text()
    assert "observed 0: 90%, 1: 10%" in str(model.rules())
    assert "observed 0: 90%, 1: 10%" in str(model.explain([1]))
    assert "1: 10%" in model.to_dot()
    assert "1: 10%" in model.to_html()
    assert (model.rules()[0].confidence, model.rules()[0].observed) == pytest.approx((0.5, 0.9))


def test_a_divided_row_shows_each_leaf_s_share():
    model = on([1, 2, 3, 9], [0, 0, 0, 1], missing="fractional")
    explanation = model.explain({"x": None})
    assert [(leaf.share, leaf.prediction) for leaf in explanation.leaves] == [(0.75, 0), (0.25, 1)]
    assert "x is missing, so the row is divided" in str(explanation)
    assert "-> 1 for 25% of the row" in str(explanation)


def test_an_unseen_category_is_named_in_the_explanation():
    assert "x is z, not seen in training" in str(on(list("aabb")).explain({"x": "z"}))


def test_a_category_with_no_branch_gets_its_node_s_answer(textbook):
    model = ID3Classifier().fit(*textbook("watermelon_2.0"))
    assert "色泽 = 浅白 -> 是  [stops here]" in model.export_text()
    assert [rule.conditions for rule in model.rules().stops] == [
        ("纹理 = 清晰", "根蒂 = 稍蜷", "色泽 = 浅白")
    ]


def test_awkward_names_are_written_as_they_are():
    model = awkward_model()
    for text in (model.export_text(), str(model.rules())):
        for name in [*AWKWARD_COLUMNS, '"a,b"', "o'neil", '= ""', "$x$", "<b>", "$1 & $2"]:
            assert name in text
    assert "<b>" not in model.rules()._repr_html_().replace("<b>if", "").replace("<b>then", "")


def test_values_on_a_large_offset_are_told_apart():
    text = on([1, 2, 3, 4], 1e9 + np.array([0, 0, 0.25, 0.25]), CARTRegressor).export_text()
    assert "-> 1000000000  [" in text
    assert "-> 1000000000.25  [" in text


@pytest.mark.parametrize("estimator", [CARTClassifier, CARTRegressor])
def test_several_outputs_are_written_side_by_side(estimator):
    model = on([1, 2, 3, 4], [[0, 5], [0, 5], [1, 7], [1, 7]], estimator)
    assert "-> (1, 7)" in model.export_text()
    assert model.explain([4]).prediction == (1, 7)
    assert model.rules().to_dict()["prediction_1"] == [5, 7]


def test_several_outputs_claim_no_observed_rates_under_class_weights():
    text = on([1, 2, 3, 4], [[0, 5], [0, 5], [0, 7], [1, 7]], class_weight="balanced").export_text()
    assert "class-weighted" in text
    assert "observed" not in text.lower()


def test_only_the_likeliest_of_many_classes_are_named():
    text = on([1] * 14, [*range(12), 7, 7]).export_text()
    assert text == "all rows -> 7  [14 rows; 0: 7.1%, 1: 7.1%, 2: 7.1%, 7: 21.4%, 8 more]\n"


def test_a_very_deep_tree_is_written_in_lines_of_bounded_length():
    model = chain()
    lines = model.export_text().splitlines()
    assert len(lines) == model.tree_.node_count == 9999
    assert max(map(len, lines)) < 260
    assert max(len(rule.conditions) for rule in model.rules()) == 1
    assert len(model.explain([4999]).steps) == model.tree_.nodes[model.apply([[4999]])[0]].depth


def test_max_depth_cuts_the_text_and_says_so():
    text = fitted("cart-learned").export_text(max_depth=1)
    assert len(re.findall(r"\.\.\. 2 branches on \w+", text)) == 2
    with pytest.raises(ValueError, match="max_depth"):
        fitted("cart-learned").export_text(max_depth=-1)


@pytest.mark.parametrize("method", ["export_text", "rules", "plot", "plot_pruning", "to_dot", "to_html"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(CARTClassifier(), method)()


def test_a_missing_extra_is_named(monkeypatch):
    for module in [
        name for name in sys.modules if name.startswith(("matplotlib", "sapwood.export.picture."))
    ]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    model = fitted("cart-learned")
    with pytest.raises(ImportError, match=r"plot\(\) needs matplotlib.*sapwood\[plot\]"):
        model.plot()
    assert list(model.tree_._repr_mimebundle_()) == ["text/plain"]
    assert "digraph" in model.to_dot()
