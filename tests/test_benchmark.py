"""The benchmark's verdicts, report and process handling. Nothing here depends on how fast anything is."""

import sys
import time
from dataclasses import replace

import pandas as pd
import pytest

if sys.platform == "win32":
    pytest.skip("the benchmark forks", allow_module_level=True)

from benches import __main__ as command
from benches import report, results
from benches.data import Draw, parquet_tables
from benches.generators import clusters, strings
from benches.results import Conditions, Result
from benches.suites import SUITES
from benches.timing import Contender, Measurement, measure_apart, time_call
from benches.verdicts import TARGETS, judge

CONDITIONS = Conditions(seed=0, scale=1.0, peers=True, hardware="a machine", versions={"Sapwood": "0"})


def result(suite, case, *rivals, error=None):
    named = {f"peer {number}": rival for number, rival in enumerate(rivals)}
    return Result(suite, case, 100, 99, 800, False, Measurement(1.0, error=error), named, "run", CONDITIONS)


@pytest.mark.parametrize(
    ("suite", "rivals", "word"),
    [
        ("exact", [Measurement(5), Measurement(40)], "met"),
        ("exact", [Measurement(3), Measurement(400)], "missed"),
        ("exact", [Measurement(5), Measurement(10)], "missed"),
        ("exact", [Measurement(5), Measurement(40, stopped=True)], "met"),
        ("exact", [Measurement(5), Measurement(10, stopped=True)], "not shown"),
        ("exact", [Measurement(50), Measurement(failure="not installed")], "incomplete"),
        ("small", [Measurement(4), Measurement(40)], "met in the mean only"),
        ("rows", [Measurement(1 / 12)], "met"),
        ("rows", [Measurement(1 / 14)], "missed"),
    ],
)
def test_a_verdict_weighs_the_mean_the_worst_case_and_stopped_peers(suite, rivals, word):
    (verdict,) = judge([result(suite, f"case {number}", rival) for number, rival in enumerate(rivals)])
    assert verdict.word == word


def test_the_ratio_is_to_the_fastest_peer_and_a_bound_only_if_that_was_stopped():
    finished = result("exact", "a", Measurement(9), Measurement(6), Measurement(7, stopped=True))
    assert "| 6.00" in report.summary([finished])
    assert "| ≥ 7.00" in report.summary([result("exact", "a", Measurement(7, stopped=True))])


def test_a_verdict_from_a_busy_machine_says_so():
    quiet = result("exact", "a", Measurement(20))
    assert "| met |" in report.summary([quiet])
    assert "| met (busy machine) |" in report.summary([replace(quiet, busy=True)])


def test_errors_are_compared_only_where_the_peer_finished():
    cases = [
        result("cv-error", "no errors", Measurement(20, error=0.0), error=0.0),
        result("cv-error", "stopped", Measurement(20, stopped=True), error=0.5),
    ]
    (errors,) = judge(cases)
    assert list(errors.ratios) == ["no errors"]
    assert errors.word == "met"


def test_every_suite_has_a_target_and_distinct_case_names():
    assert {target.suite for target in TARGETS} == set(SUITES)
    for suite in SUITES.values():
        names = [case.name for case in suite.cases([])]
        assert len(set(names)) == len(names) > 0


def test_the_report_shows_the_latest_comparable_results_and_keeps_the_rest_of_the_page(tmp_path):
    file, page = tmp_path / "results.jsonl", tmp_path / "page.md"
    tiny = replace(result("exact", "tiny", Measurement(2)), conditions=replace(CONDITIONS, scale=0.1))
    for each in (result("exact", "a", Measurement(3)), tiny, result("exact", "a", Measurement(12))):
        results.append(each, file)
    page.write_text(f"before\n{report.BEGIN}\nstale\n{report.END}\nafter\n")

    command.render(["--results", str(file), "--page", str(page)])

    text = page.read_text(encoding="utf-8")
    assert text.startswith("before\n")
    assert text.endswith("\nafter\n")
    assert "| a | 12.0" in text
    assert not any(gone in text for gone in ("stale", "tiny", "3.00"))
    assert (tmp_path / "page.png").exists()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_contender_is_stopped_at_its_limit_and_a_failure_is_kept():
    endless = Contender("endless", lambda data, limit: time_call(lambda: time.sleep(600), limit)[0])
    assert measure_apart(endless, None, 0.01) == Measurement(0.01, stopped=True)
    broken = Contender("broken", lambda data, limit: 1 / 0)
    assert "ZeroDivisionError" in measure_apart(broken, None, 1).failure


def test_a_parquet_table_keeps_its_strings_and_its_last_column_sets_the_task(tmp_path):
    table = pd.DataFrame({"name": list("ab") * 50, "size": range(100)})
    table.to_parquet(tmp_path / "numbers.parquet")
    table[["size", "name"]].to_parquet(tmp_path / "words.parquet")
    numbers, words = (source.make(Draw(0, 1)) for source in parquet_tables(tmp_path))
    assert (numbers.regression, words.regression) == (True, False)
    assert set(numbers.X["name"]) == {"a", "b"}
    assert sorted([*numbers.y, *numbers.y_test]) == list(range(100))


@pytest.mark.parametrize("generator", [clusters, strings])
def test_the_seed_fixes_the_synthetic_data(generator):
    first, again, other = (list(generator(200).make(Draw(seed, 1)).y) for seed in (1, 1, 2))
    assert first == again != other


def test_a_debug_build_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(command._core, "DEBUG_BUILD", True)
    with pytest.raises(SystemExit):
        command.run(["small"])
    assert "debug build" in capsys.readouterr().err
