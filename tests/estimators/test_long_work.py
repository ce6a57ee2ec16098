"""Threads, Ctrl-C and progress."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sapwood import CARTClassifier
from sapwood.threads import thread_count

random = np.random.default_rng(0)
X = random.random((20_000, 4))
y = (X[:, 0] + X[:, 1] + random.normal(0, 0.2, len(X)) > 1).astype(int)


def test_one_model_serves_many_threads(estimator_class):
    model = estimator_class(max_depth=8, n_jobs=2).fit(X, y)
    batches = [X[start : start + size] for start in range(8) for size in (1, 50, 15_000)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(model.predict, batches))
    for batch, answer in zip(batches, answers, strict=True):
        assert_array_equal(answer, model.predict(batch))


@contextmanager
def ctrl_c_after(seconds):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("pruning", [None, "cv"])
def test_ctrl_c_stops_a_fit_and_leaves_the_last_model(pruning):
    model = CARTClassifier(pruning=pruning).fit(X[:200], y[:200])
    before = dict(vars(model))
    # Alternating classes peel off one row at a time, so this fit would take many minutes.
    endless = np.arange(1_000_000)
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.2):
        model.fit(endless[:, None], endless % 2)
    assert vars(model).keys() == before.keys()
    assert model.tree_ is before["tree_"]
    assert model.fit(X[:500], y[:500]).score(X, y) > 0.7


def test_a_failed_fit_leaves_the_estimator_unfitted(estimator_class):
    model = estimator_class()
    with pytest.raises(ValueError, match="weight"):
        model.fit(X[:9], y[:9], np.zeros(9))
    assert vars(model) == vars(estimator_class())


def test_only_a_verbose_fit_shows_progress(estimator_class, capsys):
    estimator_class(max_depth=3).fit(X, y)
    assert capsys.readouterr() == ("", "")
    estimator_class(max_depth=3, verbose=1).fit(X, y)
    printed = capsys.readouterr()
    assert f"Fitting {estimator_class.__name__} 100%" in printed.err
    assert printed.out == ""


def test_progress_names_its_extra_when_that_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    with pytest.raises(ImportError, match=r"sapwood\[progress\]"):
        CARTClassifier(verbose=1).fit(X, y)


def test_n_jobs_counts_back_from_the_available_cores(monkeypatch):
    monkeypatch.setattr("sapwood.threads._cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n_jobs) for n_jobs in (None, -1, -2, -20, 3, 12)] == [8, 8, 7, 1, 3, 12]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert [thread_count(n_jobs) for n_jobs in (None, -1, 3)] == [2, 2, 3]


def test_a_joblib_worker_keeps_to_its_share_of_the_cores(monkeypatch):
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        (limit,) = joblib.Parallel(2)([joblib.delayed(os.getenv)("OMP_NUM_THREADS")])
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert thread_count(None) == 1
