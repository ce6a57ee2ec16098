"""What is particular to the ONNX export: its inputs, its outputs and its two ways of walking a tree."""

import subprocess
import sys

import numpy as np
import onnx
import pyarrow as pa
import pytest
from engines import assert_reproduces

from sapwood import CARTClassifier, CARTRegressor


def operators(model):
    return {node.op_type for node in model.to_onnx().graph.node}


@pytest.mark.parametrize(("missing", "operator"), [("learned", "TreeEnsemble"), ("surrogate", "Loop")])
@pytest.mark.parametrize("rows", [0, 1, 400])
def test_unnamed_numbers_go_in_as_one_matrix(runtime, missing, operator, rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) + rng.normal(size=(400, 4))
    y = X.sum(axis=1) > 0
    X[rng.random(X.shape) < 0.2] = np.nan
    model = CARTClassifier(missing=missing).fit(X[:200], y[:200])
    assert operator in operators(model)
    prediction, probabilities = runtime.session(model).run(["prediction", "probabilities"], {"X": X[:rows]})
    np.testing.assert_array_equal(prediction, model.predict(X)[:rows], strict=True)
    np.testing.assert_array_equal(probabilities, model.predict_proba(X)[:rows], strict=True)


def test_every_named_column_is_an_input_and_an_output_gives_way_to_it(runtime):
    table = pa.table({"prediction": [1.0, 2.0], "constant_0": ["a", "a"]})
    session = runtime.session(CARTRegressor().fit(table, [1, 2]))
    assert [(given.name, given.type) for given in session.get_inputs()] == [
        ("prediction", "tensor(double)"),
        ("constant_0", "tensor(string)"),
    ]
    assert [given.name for given in session.get_outputs()] == ["2_prediction"]


def test_a_very_deep_tree_runs(runtime):
    table = pa.table({"x": np.arange(2000)})
    assert_reproduces(runtime, CARTClassifier().fit(table, np.arange(2000) % 2), table[::41])


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['onnx'] = None; import sapwood.export.onnx"
    assert (
        "'onnx' extra"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )


def test_a_category_beyond_every_float_is_taken_as_text():
    table = np.array([[1], [10**400]], dtype=object)
    model = CARTClassifier(categorical_features=[0]).fit(table, [0, 1])
    assert model.to_onnx().graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.STRING
