"""What is printed is what is applied: these tests read the words as a person would, beside predict."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from samples import SETTINGS, SIZES, fitted, mixed_table

ROWS = pd.concat([mixed_table(250, seed=1)[0], mixed_table(100, seed=2, unseen=True)[0]], ignore_index=True)
# The notes say that a category not seen in training counts as missing.
KNOWN = ROWS.assign(town=ROWS["town"].mask(ROWS["town"] == "t12"))
READERS = {"age": float, "size": str, "seen": pd.Timestamp, "wait": pd.Timedelta}
assert list(KNOWN["size"].cat.categories) == SIZES


@cache
def holds(condition):
    """Tell which rows meet a printed condition."""
    if match := re.fullmatch(r"(\w+) is (not )?missing", condition):
        return KNOWN[match[1]].isna().to_numpy() ^ bool(match[2])
    known = condition.removesuffix(" or missing")
    low, name, operator, right = re.fullmatch(r"(?:(.+) < )?(\w+) (<=|>|=|!=|in|not in) (.+)", known).groups()
    values = KNOWN[name]
    if operator in ("<=", ">"):
        met = values <= READERS[name](right) if operator == "<=" else values > READERS[name](right)
        met = met if low is None else met & (values > READERS[name](low))
    else:
        met = values.astype(str).isin(right.strip("{}").split(", ")) ^ (operator in ("!=", "not in"))
    return np.where(values.isna(), known != condition, met)


def meeting(rule):
    return np.logical_and.reduce([np.ones(len(ROWS), bool), *map(holds, rule.conditions)])


@pytest.mark.parametrize("name", SETTINGS)
def test_a_row_meets_the_one_rule_that_gives_its_prediction(name):
    model = fitted(name)
    rules = model.rules()
    assert len(rules) == model.get_n_leaves() > 5
    predictions, ends = model.predict(ROWS), model.apply(ROWS)
    met = np.zeros(len(ROWS), int)
    for rule in [*rules, *rules.stops]:
        rows = meeting(rule)
        met += rows
        assert (ends[rows] == rule.node).all(), rule
        assert (predictions[rows] == rule.prediction).all(), rule
    assert met.max() == 1

    # Only a row that is divided, or that meets surrogates, is left to the notes.
    for row in ROWS[met == 0].to_dict("records"):
        reasons = {step.by for step in model.explain(row).steps}
        assert reasons & ({"surrogate", "missing"} if model.missing == "surrogate" else {"divided"})
    assert met.all() or any("divided" in note or "failing that" in note for note in rules.notes)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_rule_tests_each_column_once(name):
    for rule in fitted(name).rules():
        columns = [re.search("|".join(ROWS.columns), condition)[0] for condition in rule.conditions]
        assert len(columns) == len(set(columns))


@pytest.mark.parametrize("name", [name for name in SETTINGS if "fractional" not in name])
def test_following_the_text_by_hand_gives_the_prediction_of_every_row(name):
    model = fitted(name)
    answers = np.full(len(ROWS), None)
    here = [np.ones(len(ROWS), bool)]
    placed = {}
    for line in model.export_text().split("\n\n")[0].splitlines()[1:]:
        margin, words = re.fullmatch(r"([|` -]*[ ])(\S.*?)(?:  \[.*\])?", line).groups()
        depth = len(margin) // 4
        del here[depth:]
        if words.startswith("if "):
            placed[depth] = by_surrogates(words)
            continue
        condition, _, answer = words.partition(" -> ")
        rows = holds(condition)
        if depth in placed:
            first, unplaced = placed[depth]
            is_last = margin.endswith("`-- ")
            rows = np.where(unplaced, first ^ is_last, rows)
            if is_last:
                del placed[depth]
        here.append(here[-1] & rows)
        if answer:
            assert all(earlier is None for earlier in answers[here[-1]])
            answers[here[-1]] = answer
    if name == "regression":
        assert answers.astype(float) == pytest.approx(model.predict(ROWS), rel=1e-5)
    else:
        assert answers.tolist() == model.predict(ROWS).tolist()


def by_surrogates(sentence):
    """Tell which rows a sentence about surrogates sends to the first branch, and which rows it is about."""
    first, *choices = re.findall(r"\((.*?)\)", sentence)
    first, _, second = first.partition(", against ")
    goes_first = np.full(len(ROWS), sentence.endswith("true"))
    for choice in reversed(choices):
        yes, _, no = choice.partition(", against ")
        known = holds(no) | holds(yes) if no else holds(re.search(r"[a-z]+", yes)[0] + " is not missing")
        goes_first = np.where(known, holds(yes), goes_first)
    return goes_first, ~(holds(first) | holds(second)) if second else holds(
        f"{sentence.split()[1]} is missing"
    )


@pytest.mark.parametrize("name", SETTINGS)
def test_explain_agrees_with_predict_on_every_row(name):
    model = fitted(name)
    rows = ROWS.iloc[250:]
    predictions = model.predict(rows)
    answers = model.predict_proba(rows) if hasattr(model, "classes_") else predictions[:, None]
    for at, row in enumerate(rows.to_dict("records")):
        explanation = model.explain(row)
        assert explanation.prediction == predictions[at]
        blend = sum(leaf.share * model.tree_.answer(leaf.node) for leaf in explanation.leaves)
        assert blend == pytest.approx(answers[at])
        if explanation.probabilities is not None:
            assert explanation.probabilities.tolist() == answers[at].tolist()
            assert str(explanation).splitlines()[-1].startswith(f"prediction: {predictions[at]}  [")


@pytest.mark.parametrize("name", ["id3-branch", "cart-learned", "one-vs-rest", "c45-fractional"])
def test_a_row_meets_each_condition_that_explain_says_it_met(name):
    for at in range(250, 265):
        for step in fitted(name).explain(ROWS.iloc[at]).steps:
            assert holds(step.condition)[at] == (step.by != "divided")
