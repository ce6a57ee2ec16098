"""C4.5 gives the trees of a live J48, on tables built to need the rules that real data seldom does.

The numbers are whole, which keeps J48's 1e-5 gap out of play and makes Weka 3.6 agree with later versions.
"""

import itertools
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import sapwood
from sapwood.pruning import ErrorBased

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
TABLES = 60 * int(os.environ.get("SAPWOOD_ORACLE_EFFORT", 1))
PRUNINGS = [
    (["-C", "0.25"], "error_based"),
    (["-U"], None),
    (["-S"], ErrorBased(subtree_raising=False)),
    (["-C", "0.5"], ErrorBased(0.5)),
    (["-C", "0.0625"], ErrorBased(0.0625)),
]

pytestmark = pytest.mark.skipif(
    not (shutil.which("javac") and Path(WEKA_JAR).exists()), reason="needs a JDK, and Weka at WEKA_JAR"
)


def categories(rng, rows, values):
    return rng.choice([f"v{value:02}" for value in range(values)], rows)


def mixed(rng, rows=None):
    rows = rows or rng.choice([15, 40, 100, 700], p=[0.3, 0.35, 0.3, 0.05])
    X = pd.DataFrame(index=range(rows))
    for column in "abcde"[: rng.integers(2, 6)]:
        numbers = rng.integers(0, rng.choice([3, 10, 1000]), rows)
        X[column] = numbers if rng.random() < 0.5 else categories(rng, rows, rng.integers(2, 5))
    y = labels(rng, X)
    return X.mask(rng.random(X.shape) < rng.choice([0, 0.1, 0.25], X.shape[1])), y


def many_valued(rng):
    """Columns with about 0.3 values a row, on either side of J48's limit. Sometimes there are no others."""
    X, y = mixed(rng, rows=rng.choice([20, 30, 40]))
    for column in ["m", "n"][: rng.integers(1, 3)]:
        X[column] = categories(rng, len(X), len(X) * 3 // 10 + rng.integers(0, 4))
    return (X.drop(columns=list("abcde"), errors="ignore") if rng.random() < 0.15 else X), y


def zero_gain(rng):
    """Every row comes with each value of some further columns, which so gain nothing at any node."""
    X, y = mixed(rng, rows=rng.choice([12, 25]))
    idle = pd.DataFrame(itertools.product("pq", "rs"), columns=["i", "j"])
    X = X.assign(label=y).merge(idle, how="cross")
    return X.drop(columns="label"), X["label"].to_numpy()


def equal_children(rng):
    """Every combination of values occurs equally often, so the children of each test tie in weight.

    The class hangs on two columns together, so noise picks the first tests, and a subtree is then raised.
    """
    X = pd.DataFrame(list(itertools.product("pq", repeat=5)) * rng.integers(1, 4), columns=list("abcde"))
    pattern = (X["d"] == X["e"]) ^ ((X["a"] == "p") & (X["b"] == "p") & (rng.random() < 0.5))
    return X, (pattern ^ (rng.random(len(X)) < 0.15)).to_numpy(dtype=int)


def labels(rng, X):
    signal = sum(np.sin(rng.integers(2, 9) * X[column].rank(pct=True) + rng.random()) for column in X)
    ranks = (signal + rng.normal(scale=rng.choice([0.3, 1]), size=len(X))).rank(method="first") - 1
    return (ranks * rng.choice([2, 2, 3, 4]) // len(X)).to_numpy(dtype=int)


class Case(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    repeats: np.ndarray
    probes: pd.DataFrame
    options: list[str]
    parameters: dict


def make_case(design, seed):
    rng = np.random.default_rng(seed)
    X, y = design(rng)
    X = X.dropna(axis=1, how="all")
    # J48 gets the rows repeated, and Sapwood gets them once with a weight.
    repeats = rng.integers(1, 4, len(X)) if design is mixed and seed % 3 == 0 else np.ones(len(X), dtype=int)
    probes = X.apply(lambda column: column.sample(40, replace=True, random_state=rng).reset_index(drop=True))
    probes = probes.mask(rng.random(probes.shape) < 0.1)
    options, pruning = PRUNINGS[seed % len(PRUNINGS) if design is not equal_children else seed % 2 * 3]
    least = int(rng.choice([1, 2, 2, 2, 5]))
    return Case(
        X, y, repeats, probes, [*options, "-M", str(least)], {"pruning": pruning, "min_samples_leaf": least}
    )


def write_arff(path, case, X, y):
    def declared(values):
        return "{" + ",".join(map(str, sorted(set(values)))) + "}"

    lines = ["@relation table"]
    for name, column in case.X.items():
        kind = "numeric" if column.dtype.kind in "if" else declared(column.dropna())
        lines.append(f"@attribute {name} {kind}")
    lines += [f"@attribute label {declared(case.y)}", "@data"]
    path.write_text("\n".join(lines) + "\n" + X.assign(label=y).to_csv(header=False, index=False, na_rep="?"))
    return str(path)


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """For each design, its cases with J48's count of inner nodes and its probabilities."""
    folder = tmp_path_factory.mktemp("j48")
    designs = [mixed, many_valued, zero_gain, equal_children]
    cases = [make_case(design, seed) for design in designs for seed in range(TABLES)]
    requests = []
    for at, case in enumerate(cases):
        rows = np.repeat(np.arange(len(case.y)), case.repeats)
        train = write_arff(folder / f"{at}.arff", case, case.X.iloc[rows], case.y[rows])
        test = write_arff(folder / f"{at}.test.arff", case, case.probes, "?")
        requests.append("\t".join([train, test, *case.options]))

    command = ["java", "-cp", WEKA_JAR, Path(__file__).with_name("AskJ48.java")]
    reply = subprocess.run(command, input="\n".join(requests), capture_output=True, text=True, timeout=600)
    assert reply.returncode == 0, reply.stderr
    pairs = zip(cases, (np.array(line.split(), float) for line in reply.stdout.splitlines()), strict=True)
    return {design.__name__: list(itertools.islice(pairs, TABLES)) for design in designs}


@pytest.mark.parametrize("library", [sapwood, sapwood.reference], ids=["core", "reference"])
@pytest.mark.parametrize("design", ["mixed", "many_valued", "zero_gain", "equal_children"])
def test_c45_gives_j48s_tree(answers, design, library):
    for seed, (case, (inner_nodes, *probabilities)) in enumerate(answers[design]):
        model = library.C45Classifier(**case.parameters).fit(case.X, case.y, case.repeats)
        nodes = model.tree_.node_count if library is sapwood else len(list(model.tree_.walk()))
        assert nodes - model.get_n_leaves() == inner_nodes, f"seed {seed}"
        ours = model.predict_proba(case.probes).ravel()
        np.testing.assert_allclose(ours, probabilities, rtol=0, atol=1e-9, err_msg=f"seed {seed}")
