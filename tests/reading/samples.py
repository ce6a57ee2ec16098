"""Made-up tables, and models of every kind fitted on them, for the tests of text and pictures."""

from functools import cache

import numpy as np
import pandas as pd

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

SIZES = ["tiny", "small", "medium", "large", "huge"]
AWKWARD_COLUMNS = ["P&L <1y", "fee_$_net_$", "年収", 'a\\N "b" &amp; </div></script>']
AWKWARD_CATEGORIES = ["a,b", "o'neil", "", "$x$", "<b>"]

SETTINGS = {
    **{
        f"id3-{gaps}": (ID3Classifier, {"missing": gaps})
        for gaps in ("fractional", "branch", "impute", "stop")
    },
    **{f"c45-{gaps}": (C45Classifier, {"missing": gaps}) for gaps in ("fractional", "branch")},
    **{
        f"cart-{gaps}": (CARTClassifier, {"missing": gaps})
        for gaps in ("learned", "fractional", "surrogate", "impute", "stop")
    },
    "one-vs-rest": (CARTClassifier, {"categorical_split": "one_vs_rest"}),
    "one-vs-rest-stop": (CARTClassifier, {"categorical_split": "one_vs_rest", "missing": "stop"}),
    "class-weights": (CARTClassifier, {"class_weight": "balanced"}),
    "regression": (CARTRegressor, {}),
    "regression-fractional": (CARTRegressor, {"missing": "fractional"}),
}


def mixed_table(rows, seed, *, unseen=False):
    """A column of each kind, with gaps, and a score that depends on them all."""
    random = np.random.default_rng(seed)
    age, size = random.integers(0, 400, rows) / 10, random.integers(0, 5, rows)
    town, day, hour = (
        random.integers(0, 12 + unseen, rows),
        random.integers(0, 90, rows),
        random.integers(0, 24, rows),
    )
    member = random.random(rows) < 0.5
    table = pd.DataFrame(
        {
            "age": age,
            "town": [f"t{code}" for code in town],
            "size": pd.Categorical.from_codes(size, SIZES, ordered=True),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "wait": pd.to_timedelta(hour, "h"),
            "member": pd.array(member, dtype="boolean"),
        }
    )
    score = age / 20 + town % 3 + size / 2 + day / 45 + hour / 12 + member + random.normal(0, 0.3, rows)
    return table.mask(random.random(table.shape) < 0.08), score


@cache
def fitted(name, max_depth=6):
    estimator, parameters = SETTINGS[name]
    table, score = mixed_table(250, seed=1)
    target = (
        score if estimator is CARTRegressor else np.array(["low", "mid", "top"])[np.digitize(score, [5, 6.5])]
    )
    return estimator(max_depth=max_depth, **parameters).fit(table, target)


@cache
def awkward_model():
    """A tree that tests each awkward column and category, and predicts awkward classes."""
    rows = [[1, 0, 0, "o'neil"], [0, 1, 0, "o'neil"], [0, 0, 1, "o'neil"]]
    rows += [[0, 0, 0, category] for category in AWKWARD_CATEGORIES]
    labels = ["$1 & $2", "$1 & $2", "$1 & $2", "<i>", "是", "c", "d", "e"]
    return ID3Classifier().fit(pd.DataFrame(rows, columns=AWKWARD_COLUMNS), labels)


@cache
def chain():
    """A tree that is 4,999 levels deep."""
    return CARTClassifier().fit(np.arange(5000)[:, None], np.arange(5000) % 2)
