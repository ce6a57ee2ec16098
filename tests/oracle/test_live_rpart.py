"""CART with surrogates gives a live rpart's splits, surrogates and predictions.

The two trees are walked together. They may part only at a tie, which rpart settles by rounding, or at one of
its accidents. Each such reason is checked where it is claimed, and the test bounds how much they excuse.
"""

import math
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from sapwood import CARTClassifier, CARTRegressor

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
TABLES = 20 * int(os.environ.get("SAPWOOD_ORACLE_EFFORT", 1))
CRITERIA = {"gini": "gini", "entropy": "information", "squared_error": "anova"}
PROBES = 100


class Case(NamedTuple):
    name: str
    model: object
    X: pd.DataFrame
    probes: pd.DataFrame


def random_table(rng, criterion):
    """Columns that share a hidden cause, so that they make good surrogates for one another."""
    rows = rng.choice([120, 300, 600]) + PROBES
    cause = rng.normal(size=rows)
    X = pd.DataFrame(index=range(rows))
    for column in "abcdefg"[: rng.integers(3, 8)]:
        values = rng.choice([-1, 1]) * cause + rng.normal(scale=rng.uniform(0.3, 1.5), size=rows)
        if rng.random() < 0.3:
            values = pd.qcut(values, 5, labels=rng.permutation(list("pqrst"))).astype(str)
        X[column] = pd.Series(values).mask(rng.random(rows) < rng.choice([0, 0.1, 0.3]))
    X.loc[X.isna().all(axis=1)] = X.dropna().iloc[0].tolist()  # rpart drops a row that has no value at all

    y = cause + rng.normal(scale=0.7, size=rows)
    if criterion != "squared_error":
        y = pd.qcut(y, rng.choice([2, 3]), labels=False)
    # Eighths add up exactly. With other weights, rpart's information index can pass over its best cut.
    weights = rng.integers(4, 17, rows) / 8 if rng.random() < 0.5 else np.ones(rows)
    return X.assign(y=y, weight=weights)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The folder of rpart's results, and Sapwood's fits to the same tables under each criterion."""
    if not shutil.which(RSCRIPT) or subprocess.run([RSCRIPT, "-e", "library(rpart)"], timeout=60).returncode:
        pytest.skip("needs R with rpart")
    folder, settings, cases = tmp_path_factory.mktemp("rpart"), [], {criterion: [] for criterion in CRITERIA}
    for criterion, split in CRITERIA.items():
        for seed in range(TABLES):
            rng, name = np.random.default_rng(seed), f"{criterion}-{seed}"
            table = random_table(rng, criterion)
            training, probes = table[:-PROBES], table[-PROBES:].drop(columns=["y", "weight"])
            pd.concat([training, probes]).to_csv(folder / f"{name}.csv", index=False)

            bucket, depth = int(rng.choice([3, 7, 15])), int(rng.choice([3, 5]))
            settings.append((name, split, 3 * bucket, bucket, depth))
            model = (CARTRegressor if split == "anova" else CARTClassifier)(criterion=criterion)
            model.set_params(
                missing="surrogate", min_samples_split=3 * bucket, min_samples_leaf=bucket, max_depth=depth
            )
            X = training[probes.columns]
            cases[criterion].append(
                Case(name, model.fit(X, training["y"], training["weight"]), training, probes)
            )

    header = ["name", "split", "minsplit", "minbucket", "maxdepth"]
    pd.DataFrame(settings, columns=header).to_csv(folder / "cases.csv", index=False)
    subprocess.run([RSCRIPT, Path(__file__).with_name("ask_rpart.R"), folder], check=True, timeout=600)
    return folder, cases


class Question(NamedTuple):
    """A test in terms that both share. `sides` maps each category, or "low" and "high", to 0 or 1."""

    column: str
    threshold: float | None
    sides: dict
    score: float

    def side(self, row):
        value = row[self.column]
        if self.threshold is not None and not math.isnan(value):
            value = "low" if value <= self.threshold else "high"
        return self.sides.get(value)

    def matches(self, other, flip):
        same_sides = self.sides == {value: side ^ flip for value, side in other.sides.items()}
        return (self.column, self.threshold) == (other.column, pytest.approx(other.threshold)) and same_sides


def our_questions(tree, node):
    """A node's test, scored by the fall in weight times impurity, and then its surrogates."""
    listed = [(node.test, False, node.gain * node.weight)]
    for test, flip, score in listed + [
        (each.test, each.reversed, each.agreement) for each in node.surrogates
    ]:
        column = tree.schema.columns[test.column]
        sides = {"low": 0, "high": 1}
        if column.categories:
            sides = {column.categories[code]: side for code, side in test.branches.items()}
        sides = {value: side ^ flip for value, side in sides.items()}
        yield Question(column.name, getattr(test, "threshold", None), sides, score)


def their_tree(folder, case):
    """For each of rpart's node numbers, the weight and the questions, scored as ours are."""
    frame = pd.read_csv(folder / f"{case.name}.frame", index_col=0)
    splits = pd.read_csv(folder / f"{case.name}.splits").itertuples(index=False)
    levels = pd.read_csv(folder / f"{case.name}.levels", index_col=0).to_numpy()
    tree = {}
    for number, node in frame.iterrows():
        # rpart measures information in nats, and a regression's improvement as a share of the node's error.
        unit = {"gini": 1, "entropy": 1 / math.log(2), "squared_error": node.dev}[case.model.criterion]
        questions = []
        for rank in range(0 if node["var"] == "<leaf>" else 1 + node.nsurrogate):
            column, _, kind, score, index, _ = next(splits)
            threshold, sides = index, {"low": int(kind > 0), "high": int(kind < 0)}
            if kind > 1:
                pairs = zip(sorted(set(case.X[column].dropna())), levels[int(index) - 1], strict=False)
                threshold, sides = None, {value: int(way == 3) for value, way in pairs if way != 2}
            questions.append(Question(column, threshold, sides, score * (1 if rank else unit)))
        tree[number] = node.wt, questions
    return tree


def why_splits_differ(ours, theirs, rows):
    """A reason, which is shown to hold."""
    if ours.score == pytest.approx(theirs.score):
        return "tied splits"
    # Both try the prefixes of one order. Where a leaf limit binds, the order of tied categories matters.
    better = max(ours, theirs, key=lambda question: question.score)
    assert better.threshold is None, (ours, theirs)
    groups = pd.DataFrame(rows).groupby(better.column)
    means = [np.average(group["y"], weights=group["weight"]) for _, group in groups]
    assert len(set(means)) < len(means), (ours, theirs)
    return "tied categories"


def why_surrogates_differ(ours, theirs, flip, rows):
    """None if they do not. Otherwise a reason, which is shown to hold."""
    primary = ours[0]
    for mine, other in zip(ours[1:], [*theirs[1:], None], strict=False):
        if other is not None and mine.matches(other, flip):
            assert mine.score == pytest.approx(other.score)
            continue
        if other is not None and mine.score == pytest.approx(other.score):
            return "tied surrogates"
        disagreeing = sum({primary.side(row), mine.side(row)} == {0, 1} for row in rows)
        assert mine.threshold is None, (ours, theirs)
        assert disagreeing < 2, (ours, theirs)
        return "rpart drops a near-perfect surrogate on categories"
    assert len(ours) == len(theirs)
    return None


def side_of(row, questions):
    """Where the first question that can place a row sends it."""
    return next((side for each in questions if (side := each.side(row)) is not None), None)


def in_step(row, ours, theirs, flip, majorities_agree):
    """Whether both trees send a row the same way."""
    mine, other = side_of(row, ours), side_of(row, theirs)
    return (mine is None and majorities_agree) if other is None else mine == other ^ flip


def compare(folder, case):
    """Walk both trees, and count the nodes and predictions that agreed, and the reasons for parting."""
    tree, other, tally = case.model.tree_, their_tree(folder, case), Counter()
    expected = pd.read_csv(folder / f"{case.name}.predicted", index_col=0).to_numpy()
    predicted = getattr(case.model, "predict_proba", case.model.predict)(case.probes).reshape(expected.shape)
    waiting = [(tree.nodes[0], 1, case.X.to_dict("records"), dict(enumerate(case.probes.to_dict("records"))))]
    while waiting:
        node, number, rows, probes = waiting.pop()
        weight, theirs = other[number]
        assert (node.rows, node.weight) == pytest.approx((len(rows), weight))
        if node.is_leaf or not theirs:
            assert not theirs
            assert node.gain < 1e-9 * node.impurity or node.is_leaf, (
                "only a split of no gain may be ours alone"
            )
            if node.is_leaf:
                np.testing.assert_allclose(predicted[list(probes)], expected[list(probes)], atol=1e-12)
                tally.update(nodes=1, predictions=len(probes))
            continue

        ours = list(our_questions(tree, node))
        flip = int(ours[0].matches(theirs[0], flip=1))
        if not ours[0].matches(theirs[0], flip):
            tally[why_splits_differ(ours[0], theirs[0], rows)] += 1
            continue
        assert ours[0].score == pytest.approx(theirs[0].score)
        tally[why_surrogates_differ(ours, theirs, flip, rows) or "nodes"] += 1

        # rpart leaves a row behind if the sides weigh the same, and predicts by the side with more rows.
        children = [tree.nodes[child] for child in node.children]
        known = [sum(row["weight"] for row in rows if ours[0].side(row) == branch) for branch in (0, 1)]
        if not all(in_step(row, ours, theirs, flip, known[0] != known[1]) for row in rows):
            tally["rows part"] += 1
            continue
        more_rows = children[node.gap].rows > children[1 - node.gap].rows
        probes = {at: row for at, row in probes.items() if in_step(row, ours, theirs, flip, more_rows)}
        for branch, child in enumerate(children):
            takes = [branch, None] if branch == node.gap else [branch]
            down = [row for row in rows if side_of(row, ours) in takes]
            probes_down = {at: row for at, row in probes.items() if side_of(row, ours) in takes}
            waiting.append((child, 2 * number + (branch ^ flip), down, probes_down))
    return tally


@pytest.mark.parametrize("criterion", CRITERIA)
def test_cart_with_surrogates_is_rpart(fitted, criterion):
    folder, cases = fitted
    tally = sum((compare(folder, case) for case in cases[criterion]), Counter())
    nodes = sum(case.model.tree_.node_count for case in cases[criterion])
    print(f"of {nodes} nodes and {PROBES * TABLES} predictions: {dict(tally)}")
    assert tally["nodes"] > 0.95 * nodes
    assert tally["predictions"] > 0.95 * PROBES * TABLES
