"""Saving, loading and pickling."""

import copy
import datetime as dt
import itertools
import json
import pickle
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import saved_models
from fuzz_loader import trials
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold

import sapwood
from sapwood import C45Classifier, CARTClassifier, CARTRegressor
from sapwood.atomic import replacing
from sapwood.pruning import CostComplexity

X4, Y4 = [[1], [2], [3], [4]], [0, 0, 1, 1]


@pytest.fixture(scope="module")
def models():
    return saved_models.models()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    return sapwood.load(path)


def test_a_loaded_pickled_or_copied_model_is_the_same_model(models, path):
    for model in models.values():
        for other in reloaded(model, path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
            assert repr(other) == repr(model)
            assert list(other.tree_.nodes) == list(model.tree_.nodes)
            assert saved_models.answers(other) == saved_models.answers(model)
            assert other.export_text() == model.export_text()
            assert other.tree_.schema == model.tree_.schema
            np.testing.assert_equal(other.tree_.class_weight, model.tree_.class_weight)
            np.testing.assert_equal(vars(other).get("pruning_table_"), vars(model).get("pruning_table_"))


def test_saving_a_loaded_model_gives_the_same_bytes(models, path):
    for model in models.values():
        loaded, first = reloaded(model, path), path.read_bytes()
        loaded.save(path)
        assert path.read_bytes() == first


@pytest.mark.parametrize("folder", sorted(saved_models.FIXTURES.glob("*")), ids=lambda folder: folder.name)
def test_the_files_of_every_format_version_still_give_their_answers(folder):
    for name, expected in json.loads((folder / "answers.txt").read_text()).items():
        model = sapwood.load(folder / f"{name}.json")
        found = saved_models.answers(model)
        assert found["answers"] == pytest.approx(expected["answers"], abs=1e-12)
        assert model.tree_.classes is None or found["predict"] == expected["predict"]


def test_a_pickle_holds_the_tree_in_the_saved_format(models):
    assert models["c45"].tree_.core.to_json().encode() in pickle.dumps(models["c45"])


@pytest.mark.parametrize(
    "pair",
    [
        np.array([False, True]),
        np.array([-3, 4], np.int8),
        np.array([1, 2**64 - 1], np.uint64),
        np.array([1, 2], np.float32),
        np.array(["", "年\ud800"]),
        np.array(["a", "b"], "U20"),
        np.array([b"a", b"\xff"]),
        np.array(["a", "b"], object),
        np.array([-1, 2**70], object),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
        np.array([1, 2], "m8[ns]"),
        np.array([dt.date(2020, 1, 1), dt.date(2020, 1, 2)]),
        np.array([dt.time(1), dt.time(2, 3)]),
        np.array([dt.timedelta(-1, 5), dt.timedelta(2)]),
        np.array([dt.datetime(2020, month, 1, tzinfo=ZoneInfo("Asia/Tokyo")) for month in (1, 2)]),
        pd.cut([1, 9], 2),
    ],
    ids=lambda pair: str(pair.dtype),
)
def test_classes_keep_their_values_and_their_type(pair, path):
    model = CARTClassifier().fit(X4, pair[Y4])
    loaded = reloaded(model, path)
    assert loaded.classes_.dtype == model.classes_.dtype
    assert loaded.predict(X4).tolist() == model.predict(X4).tolist()


@pytest.mark.parametrize(
    "x",
    [[-np.inf, 0], [0, np.inf], [-np.inf, np.inf], [1 + 2**-52, 1 + 2**-51], [0, 5e-324], [1e308, 1.7e308]],
)
def test_extreme_thresholds_are_exact(x, path):
    model = CARTClassifier().fit(np.c_[x], [0, 1])
    loaded = reloaded(model, path)
    assert loaded.tree_.threshold.tobytes() == model.tree_.threshold.tobytes()
    assert loaded.predict(np.c_[x]).tolist() == [0, 1]


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e140])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_extreme_targets_and_weights_can_be_saved(scale, criterion, path):
    X, y = saved_models.table()
    wild = 10.0 ** (np.arange(len(y)) % 30 - 15)
    for target, weights in (y * scale, None), (y, np.full(len(y), scale)), (y, wild):
        model = CARTRegressor(criterion=criterion, missing="fractional").fit(X, target, weights)
        assert reloaded(model, path).predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": np.int64(3), "min_gain": np.float32(0.25), "max_features": "sqrt"},
        {"class_weight": {0: 2.0, np.int64(1): 1}, "categorical_features": (0,)},
        {"monotonic_cst": np.array([1]), "ccp_alpha": 1e-17},
        {"categorical_features": np.array([True])},
        {"pruning": CostComplexity(cv=[(np.array([0, 2]), np.array([1, 3])), ([1, 3], [0, 2])])},
    ],
)
def test_parameters_come_back(parameters, path):
    model = CARTClassifier(**parameters).fit(X4, Y4)
    loaded = reloaded(model, path)
    for name, value in model.get_params().items():
        if name != "pruning":
            np.testing.assert_equal(loaded.get_params()[name], value)
    assert loaded.fit(X4, Y4).export_text() == model.export_text()


def test_every_parameter_that_cannot_be_stored_is_named_and_the_old_file_stays(path):
    path.write_text("old")
    pruning = CostComplexity(cv=KFold(2))
    model = CARTClassifier(random_state=np.random.RandomState(0), pruning=pruning).fit(X4, Y4)
    with pytest.raises(ValueError, match=r"'pruning'.*'cv'.*KFold.*'random_state'.*RandomState"):
        model.save(path)
    assert path.read_text() == "old"
    assert pickle.loads(pickle.dumps(model)).pruning.cv.n_splits == 2
    assert reloaded(model.set_params(random_state=0, pruning__cv=2), path).pruning.cv == 2


def test_an_unfitted_model_or_a_subclass_is_not_saved(path):
    class Mine(C45Classifier):
        pass

    with pytest.raises(NotFittedError):
        C45Classifier().save(path)
    with pytest.raises(ValueError, match="Mine"):
        Mine().fit(X4, Y4).save(path)
    assert not path.exists()


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(path):
    def write():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_saving_over_a_file_keeps_its_permissions_and_the_links_to_it(models, path):
    path.touch(0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path)
    models["c45"].save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert isinstance(sapwood.load(path), C45Classifier)


def test_a_missing_folder_is_reported_by_the_name_given(models, path):
    with pytest.raises(FileNotFoundError, match=r"absent.model\.json"):
        models["c45"].save(path.parent / "absent" / "model.json")


def test_a_file_that_an_editor_reformatted_still_loads(models, path):
    models["c45"].save(path)
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert sapwood.load(path).export_text() == models["c45"].export_text()


def test_a_file_cut_short_anywhere_is_refused(path):
    CARTClassifier().fit(X4, Y4).save(path)
    text = path.read_bytes().rstrip()
    for length in range(0, len(text), 7):
        path.write_bytes(text[:length])
        with pytest.raises(ValueError, match=r"model\.json: it is (cut short|not JSON: invalid number)"):
            sapwood.load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps([1]), "not UTF-8 text"),
        (b"a,b\n1,2\n", "not JSON"),
        (b'"a","b"\n1,2\n', "not JSON"),
        (b'{"learner": {}}', "not a Sapwood model"),
        (b'{"nodes": 7, "format": "sapwood", "version": 2}', "version 2, which is newer"),
        (b'{"a":' * 100_000, "cut short"),
    ],
    ids=range(6),
)
def test_another_kind_of_file_is_refused(content, cause, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        sapwood.load(path)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("version", 2, "newer"),
        ("nodes", [], "not one tree"),
        ("nodes 0 split", None, "not one tree"),
        ("nodes 0 split children", [0, 0], "unknown field `children`"),
        ("nodes 0 split column", 1, "node 0 tests column 1"),
        ("nodes 0 split branches", 2**32 - 1, "node 0 has 4294967295 branches"),
        ("nodes 0 split gap", {"branch": 2}, "gaps to branch 2"),
        ("nodes 0 split test", {"at_most": "nan"}, "expected a number"),
        ("nodes 0 split test", {"subset": [[0, 0], [1, 1]]}, "column 0 does not have"),
        ("nodes 1 weight", -1, "node 1 has a weight of -1"),
        ("nodes 1 classes", [[0, 2], [2, 1]], "node 1 has class 2"),
        ("nodes 1 classes", [[0, 5]], "its parts have 5"),
        ("nodes 1 classes", [], "leaf with no classes"),
        ("nodes 2 values", [0.5], "node 2 has 1 values"),
        ("header task", {"classification": {"classes": [2**32 - 1]}}, "more than 1048576 classes"),
        ("header kinds", ["ordered", "ordered"], "disagree on the columns"),
        ("model estimator", "os.system", "is none of"),
        ("model estimator", "CARTRegressor", "class_weight"),
        ("model parameters max_depth", "deep", "max_depth"),
        ("model parameters pruning", {"eval": "1"}, "unknown type"),
        ("model classes", [{"array": ["i8", [0]]}], "classes do not match"),
        ("model classes", [{"array": ["i8", [0, 0]]}], "the same"),
        ("model classes", [{"array": ["i8", [0, 1.5]]}], "another type"),
        ("model class_weight", [{"array": ["f8", [1, -1]]}], "multiplier"),
        ("model pruning_table", {"dict": []}, "pruning table"),
    ],
)
def test_an_edited_file_is_refused_with_the_cause(place, value, cause, path):
    CARTClassifier().fit(X4, Y4).save(path)
    holder = document = json.loads(path.read_text())
    *way, last = (int(key) if key.isdigit() else key for key in place.split())
    for key in way:
        holder = holder[key]
    holder[last] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=cause):
        sapwood.load(path)


@pytest.mark.parametrize("threshold", ["inf", -1e300])
@pytest.mark.parametrize("x", [np.arange(4).astype("M8[D]"), pd.Categorical(list("abcd"), ordered=True)])
def test_a_threshold_that_no_date_or_category_can_stand_for_is_refused(x, threshold, path):
    CARTClassifier().fit(pd.DataFrame({"x0": x}), Y4).save(path)
    document = json.loads(path.read_text())
    document["nodes"][0]["split"] |= {"test": {"at_most": threshold}, "between": None}
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="'x0' lies beyond any"):
        sapwood.load(path)


def test_a_huge_width_of_text_allocates_nothing(path):
    CARTClassifier().fit(X4, np.array(list("aabb"))).save(path)
    path.write_text(path.read_text().replace('"U1"', '"U500000000"'))
    assert sapwood.load(path).classes_.nbytes < 100


def test_damaged_files_are_refused_or_safe_to_use(tmp_path):
    assert set(itertools.islice(trials(tmp_path, seed=0), 600)) == {"refused", "loaded"}
