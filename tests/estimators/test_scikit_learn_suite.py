"""scikit-learn's own tests of its trees, loaded from the installed package and run on Sapwood's."""

import importlib.util
from functools import partialmethod
from unittest import mock

import pytest
import sklearn.tree

from sapwood import CARTClassifier, CARTRegressor

PRIVATE = {
    "test_absolute_errors_precomputation_function",
    "test_build_pruned_tree_infinite_loop",
    "test_build_pruned_tree_py",
    "test_categorical_features_mixed_containers",
    "test_categorical_preprocessor_preserves_feature_order",
    "test_check_n_classes",
    "test_check_node_ndarray",
    "test_check_value_ndarray",
    "test_criterion_copy",
    "test_different_bitness_joblib_pickle",
    "test_different_bitness_pickle",
    "test_fit_categorical_missing_values",
    "test_fit_categorical_raw_labels_are_reencoded",
    "test_random_splitter_categorical",
    "test_random_splitter_high_cardinality_categorical",
    "test_realloc",
    "test_splitter_serializable",
}
"""Tests of scikit-learn's private parts, which are not run."""

DIFFERENCES = {
    "test_almost_constant_feature": "values less than 1e-7 apart are told apart",
    "test_big_input": "values are not cast to float32",
    "test_huge_allocations": "max_leaf_nodes reserves no memory",
    "test_missing_value_errors": "a sparse matrix may hold NaN",
    "test_random_splitter_missing_values_uses_non_missing_min_max[single-non-missing]": (
        "known against missing has no finite threshold"
    ),
    "test_categorical_split_exact_tree": "only a numeric tree has children_left",
    "test_decision_tree_best_splitter_rejects_categorical_limits": "categories go with any target",
    "test_error": "a column may have more than 256 categories",
    "test_fit_categorical_with_absolute_error": "categories go with any criterion",
    "test_fit_categorical_with_monotonic_constraint": "the refusal has other words",
    "test_invalid_categorical": "the refusals have other words",
    "test_no_sparse_with_categorical": "a sparse matrix may hold categories",
    "test_predict_sparse_int64_indices_raises": "a sparse matrix may have 64-bit indices",
}
"""Tests that must fail, for a reason that docs/migrating.md gives."""


class ExtraTreeClassifier(CARTClassifier):
    __init__ = partialmethod(CARTClassifier.__init__, splitter="random", max_features="sqrt")


class ExtraTreeRegressor(CARTRegressor):
    __init__ = partialmethod(CARTRegressor.__init__, splitter="random", max_features=1.0)


def swapped():
    return mock.patch.multiple(
        sklearn.tree,
        DecisionTreeClassifier=CARTClassifier,
        DecisionTreeRegressor=CARTRegressor,
        ExtraTreeClassifier=ExtraTreeClassifier,
        ExtraTreeRegressor=ExtraTreeRegressor,
    )


def load_tests():
    spec = importlib.util.find_spec("sklearn.tree.tests.test_tree")
    module = importlib.util.module_from_spec(spec)
    with swapped():
        spec.loader.exec_module(module)
    return {name: test for name, test in vars(module).items() if name.startswith("test_")}


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(autouse=True)
def _run_on_sapwood(request):
    if reason := DIFFERENCES.get(request.node.name) or DIFFERENCES.get(request.node.originalname):
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    with swapped():
        yield


pytestmark = pytest.mark.filterwarnings("ignore:.*friedman_mse:FutureWarning")
globals().update({name: test for name, test in load_tests().items() if name not in PRIVATE})
