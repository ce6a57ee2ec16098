"""Small models on a made-up table that between them use every part of the saved format.

Run this to add the fixtures of a new format version. Those of earlier versions are never rewritten.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.pruning import CostComplexity, ErrorBased

FIXTURES = Path(__file__).parent / "fixtures"


def table(rows=90):
    """Made by arithmetic alone, so that it is the same under every NumPy."""
    at = np.arange(rows)
    X = pd.DataFrame(
        {
            "size": np.where(at % 11 == 0, np.nan, at * 37 % 50 / 10),
            "ratio": np.select([at % 13 == 1, at % 13 == 2], [np.inf, -np.inf], at * 37 % 50 / 7 + at % 3),
            "颜色": [None if row % 8 == 3 else ["red", "o'live", "", "青"][row * row % 7 % 4] for row in at],
            "grade": pd.Categorical.from_codes(at % 4 - 1, ["low", "mid", "high"], ordered=True),
            "seen": pd.Timestamp("2020-03-01", tz="Europe/Oslo") + pd.to_timedelta(at * 17 % 40, "D"),
            "member": at % 5 < 2,
        }
    )
    score = X["size"].fillna(6) + 2 * (X["颜色"] == "red") + at % 4 + (at * 17 % 40 > 25) + 4 * (at % 13 == 2)
    return X, score.to_numpy()


def models():
    X, score = table()
    high, band = score > 5, np.array(["a", "b", "c"])[np.digitize(score, [4, 7])]
    rising = [1, 0, 0, 0, 0, 0]
    return {
        "id3_branch": ID3Classifier(missing="branch", max_depth=3).fit(X, band),
        "id3_stop": ID3Classifier(missing="stop", max_depth=2).fit(X, high),
        "c45": C45Classifier(pruning=ErrorBased(0.4), class_weight={"a": 2, "b": 1, "c": 0.5}).fit(X, band),
        "cart_cv": CARTClassifier(pruning=CostComplexity(cv=3), max_depth=4).fit(X, high.astype(np.int8)),
        "cart_outputs": CARTClassifier(categorical_split="one_vs_rest", max_depth=4).fit(
            X, np.c_[band, high]
        ),
        "cart_monotonic": CARTClassifier(monotonic_cst=rising, max_depth=3).fit(X, high),
        "cart_surrogate": CARTRegressor(missing="surrogate", max_depth=3).fit(X, score),
        "cart_fractional": CARTRegressor(missing="fractional", max_depth=3).fit(X, np.c_[score, -score]),
    }


def answers(model):
    X = table()[0]
    return {"predict": model.predict(X).tolist(), "answers": model.tree_.predict(X).ravel().tolist()}


if __name__ == "__main__":
    fitted = models()
    folder = FIXTURES / f"version-{json.loads(fitted['c45'].tree_.core.to_json())['version']}"
    folder.mkdir(parents=True)
    for name, model in fitted.items():
        model.save(folder / f"{name}.json")
    lines = [f"{json.dumps(name)}: {json.dumps(answers(model))}" for name, model in fitted.items()]
    (folder / "answers.txt").write_text("{\n" + ",\n".join(lines) + "\n}\n")
