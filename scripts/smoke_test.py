"""Runs the main job once on an installed Sapwood, with nothing but the base install."""

import pickle
import tempfile
from pathlib import Path

import numpy as np

import sapwood
from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, _core
from sapwood.reference import cross_check


def main() -> None:
    assert not _core.DEBUG_BUILD, "this is a debug build"
    assert (Path(sapwood.__file__).parent / "py.typed").exists()

    # Enough rows to start the threads and the binned search.
    random = np.random.default_rng(0)
    X = random.random((100_000, 8))
    y = np.where((X[:, 0] > 0.5) & (X[:, 1] > 0.25), "yes", "no")
    X[::50, 2] = np.nan
    for model in (ID3Classifier(), C45Classifier(), CARTClassifier(pruning="cv")):
        assert model.fit(X, y).score(X, y) > 0.999, model
    assert CARTRegressor(max_depth=8).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99

    rows = [[colour, size] for colour in ("red", "green", "青") for size in (1.5, 2.5, 4.0, None)]
    labels = ["ripe" if colour == "red" else "unripe" for colour, _ in rows]
    model = CARTClassifier().fit(rows, labels)
    assert list(model.predict(rows)) == labels
    assert cross_check(model, rows, labels).ok
    assert "red" in model.export_text()
    assert "red" in model.to_sql("fruit", dialect="sqlite")
    assert "red" in model.to_html()

    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.json")
        loaded = sapwood.load(Path(folder) / "model.json")
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert list(copy.predict(rows)) == labels

    print(f"Sapwood {_core.__version__} works from {Path(sapwood.__file__).parent}")


if __name__ == "__main__":
    main()
