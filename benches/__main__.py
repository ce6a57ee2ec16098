"""The benchmark's command line: `python -m benches [SUITE ...]` and `python -m benches report`."""

import argparse
import re
import shlex
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from time import perf_counter

from benches import report, results
from benches.data import parquet_tables
from benches.running import Run
from benches.suites import SUITES
from benches.verdicts import judge
from sapwood import _core

RESULTS = Path("bench-results.jsonl")


def run(arguments: list[str]) -> int:
    """Measure, print and record. The status is 1 if any contender failed."""
    parser = argparse.ArgumentParser(
        "python -m benches",
        description="Time Sapwood beside its peers. `python -m benches report` renders the results.",
        epilog="suites:\n" + "\n".join(f"  {name:<12} {suite.title}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="the suites to run (default: all)")
    add("-k", "--cases", type=re.compile, default="", metavar="REGEX", help="only the cases that match")
    add("--data", type=Path, metavar="FOLDER", help="Parquet tables, each with its target last")
    add("--seed", type=int, default=0, help="for the synthetic tables and the splits (default: 0)")
    add("--scale", type=float, default=1.0, help="the share of each table's rows to use (default: 1)")
    add("--patience", type=float, default=1.0, help="multiplies the peers' time limits (default: 1)")
    add("--no-peers", action="store_true", help="time Sapwood alone, as for profiling")
    add("--results", type=Path, default=RESULTS, metavar="FILE", help=f"append here (default: {RESULTS})")
    add("--list", action="store_true", help="name the cases and run none")
    options = parser.parse_intermixed_args(arguments)

    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}")
    if options.scale <= 0 or options.patience <= 0 or options.seed < 0:
        parser.error("--scale and --patience must be above 0, and --seed at least 0")
    tables = parquet_tables(options.data) if options.data else []
    if options.data and not tables:
        parser.error(f"{options.data} holds no .parquet files")
    cases = [
        (suite, case)
        for suite in options.suites or SUITES
        for case in SUITES[suite].cases(tables)
        if options.cases.search(case.name)
    ]
    if not cases:
        parser.error(f"no case matches {options.cases.pattern!r}; --list names them")
    if options.list:
        print("\n".join(f"{suite}: {case.name}" for suite, case in cases))
        return 0
    if _core.DEBUG_BUILD:
        parser.error("this is a debug build of Sapwood; install a release build, as `pip install .` makes")

    peers = not options.no_peers
    _preload(peers)
    conditions = results.Conditions(
        options.seed, options.scale, peers, results.hardware(), results.versions(peers)
    )
    current = Run(_command(options), conditions, options.patience)
    began = perf_counter()
    measured = []
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        for suite, case in cases:
            measured.append(result := current.measure(suite, case))
            results.append(result, options.results)
            print(
                f"[{len(measured)}/{len(cases)}, {perf_counter() - began:.0f} s]",
                report.progress(result),
                flush=True,
            )
    print(f"\n{report.summary(measured)}")
    return int(any(result.failures for result in measured))


def render(arguments: list[str]) -> int:
    """Write the tables into a page, and the chart beside it."""
    from benches import chart

    parser = argparse.ArgumentParser("python -m benches report", description=render.__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, metavar="FILE")
    parser.add_argument("--page", type=Path, default=Path("docs/performance.md"))
    options = parser.parse_args(arguments)
    picture = options.page.with_suffix(".png")
    try:
        measured = results.read(options.results)
        if not measured or not measured[-1].conditions.peers:
            parser.error(f"{options.results} does not end with a run beside the peers")
        report.splice(options.page, report.markdown(measured, picture.name))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    chart.draw(judge(measured), picture)
    print(f"Wrote {len(measured)} cases to {options.page} and {picture}")
    return 0


def _preload(peers: bool) -> None:
    """Import once what every measuring process would otherwise import anew."""
    for name in ("ydf", "xgboost", "lightgbm", "skl2onnx") if peers else ():
        # A missing peer is reported by each case that needs it.
        with suppress(ImportError):
            import_module(name)


def _command(options: argparse.Namespace) -> str:
    """The command as the report shows it, without this machine's paths."""
    words = ["python", "-m", "benches", *options.suites, "--seed", str(options.seed)]
    words += ["--data", "TABLES"] if options.data else []
    words += ["-k", options.cases.pattern] if options.cases.pattern else []
    words += [
        f"--{name}={value:g}" for name in ("scale", "patience") if (value := getattr(options, name)) != 1
    ]
    return shlex.join(words)


if __name__ == "__main__":
    sys.exit(render(sys.argv[2:]) if sys.argv[1:2] == ["report"] else run(sys.argv[1:]))
