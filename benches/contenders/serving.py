"""Work on a tree that is already fitted: predicting, saving, loading and exporting."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import sapwood
from benches.contenders.learners import Learner, scikit_learn
from benches.data import Data
from benches.timing import THREADS, Contender, Measurement, time_call


def predicting(learner: Learner, rows: int, method: str = "predict") -> Contender:
    """Time a scikit-learn style method on the first test rows."""

    def measure(data: Data, limit: float) -> Measurement:
        fitted = learner.fit(data)
        X = data.X_test[:rows]
        # A peer's own method takes no strings, so on a DataFrame its time includes encoding them.
        call = fitted.predict if hasattr(X, "columns") and learner.peer else getattr(fitted.model, method)
        measurement, _ = time_call(partial(call, X), limit)
        return replace(measurement, leaves=fitted.leaves(), error=data.error(fitted.predict(data.X_test)))

    return Contender(learner.name, measure, learner.peer)


def onnx_runtime(max_depth: int | None, rows: int, method: str = "predict") -> Contender:
    """Time ONNX Runtime on scikit-learn's tree as skl2onnx converts it: a single operator, no ZipMap."""

    def measure(data: Data, limit: float) -> Measurement:
        import onnxruntime
        import skl2onnx

        fitted = scikit_learn(max_depth=max_depth).fit(data)
        graph = skl2onnx.to_onnx(
            fitted.model, data.X[:1], options=None if data.regression else {"zipmap": False}
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])
        output = session.get_outputs()[1 if method == "predict_proba" else 0].name
        measurement, _ = time_call(partial(session.run, [output], {"X": data.X_test[:rows]}), limit)
        return replace(measurement, leaves=fitted.leaves(), error=data.error(fitted.predict(data.X_test)))

    return Contender("ONNX Runtime", measure)


def storing(learner: Learner, step: str) -> Contender:
    """Time the "save" or the "load" of a model file. A peer's file is a pickle, which nothing validates."""

    def measure(data: Data, limit: float) -> Measurement:
        fitted = learner.fit(data)
        path = Path(mkdtemp()) / "model"
        steps: dict[str, Callable[[], object]]
        if learner.peer:
            steps = {
                "save": lambda: path.write_bytes(pickle.dumps(fitted.model)),
                "load": lambda: pickle.loads(path.read_bytes()),
            }
        else:
            steps = {"save": lambda: fitted.model.save(path), "load": lambda: sapwood.load(path)}
        steps["save"]()
        measurement, _ = time_call(steps[step], limit)
        return replace(measurement, leaves=fitted.leaves(), output_bytes=path.stat().st_size)

    return Contender(f"{learner.name} pickle" if learner.peer else learner.name, measure, learner.peer)


def exporting(learner: Learner, export: Callable[[Any], str]) -> Contender:
    """Time the making of a text from a model."""

    def measure(data: Data, limit: float) -> Measurement:
        export(learner.fit(data.head(10)).model)
        fitted = learner.fit(data)
        measurement, text = time_call(partial(export, fitted.model), limit)
        return replace(measurement, leaves=fitted.leaves(), output_bytes=len(text.encode()))

    return Contender(learner.name, measure, learner.peer)
