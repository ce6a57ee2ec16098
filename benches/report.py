"""Results in words: a few lines per case while running, and Markdown tables afterwards."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benches.results import Result
from benches.suites import SUITES
from benches.timing import Measurement
from benches.verdicts import Ratio, Target, judge, main_figure, speedup

BEGIN = "<!-- benchmark: begin -->"
END = "<!-- benchmark: end -->"
TIMES = "\N{MULTIPLICATION SIGN}"
BUSY = " (busy machine)"
LEGEND = (
    "`>` marks a peer that was stopped, and `≥` a ratio that is therefore a lower bound. "
    "Error is the share of wrong classes, or the root mean squared error, on held-out rows. "
    "Memory is the peak beyond the input. Pairs read Sapwood / rival. "
    "A rival with a note in brackets is a baseline: it cannot do the same work."
)


def progress(result: Result) -> str:
    """A finished case, with a line per contender."""
    lines = [f"{result.suite}: {result.case}  {show_ratio(main_figure(result))}{BUSY * result.busy}"]
    for name, each in {"Sapwood": result.ours, **result.rivals}.items():
        if each.failure:
            lines.append(f"    {name:<30} FAILED: {each.failure}")
        else:
            figures = f"{_leaves(each):>9} leaves  error {_error(each):<9} memory {_memory(each)}"
            lines.append(f"    {name:<30} {_time(each):>10} {figures}")
    return "\n".join(lines)


def summary(results: Sequence[Result]) -> str:
    """The table of targets and verdicts, and whatever failed."""
    rows = [
        [
            verdict.target.work,
            verdict.target.against,
            _goal(verdict.target),
            show_ratio(verdict.mean),
            f"{show_ratio(verdict.ratios[verdict.worst_case])} ({verdict.worst_case})",
            verdict.word + BUSY * verdict.busy,
        ]
        for verdict in judge(results)
    ]
    failures = [
        f"- {name} failed on {result.suite}: {result.case}. {' '.join(why.split())}"
        for result in results
        for name, why in result.failures.items()
    ]
    table = markdown_table(["work", "against", "target", "geometric mean", "worst case", "verdict"], rows)
    return f"{table}\n\n" + "\n".join(failures) if failures else table


def markdown(results: Sequence[Result], chart: str) -> str:
    """The whole report, with a link to the chart's file."""
    conditions = results[-1].conditions
    commands = "\n".join(dict.fromkeys(result.command for result in results))
    versions = ", ".join(f"{name} {version}" for name, version in conditions.versions.items())
    parts = [
        summary(results),
        f"![Sapwood's speed-up on every case, by kind of work]({chart})",
        f"Measured on {conditions.hardware}, with {versions}, by:",
        f"```sh\n{commands}\n```",
        LEGEND,
    ]
    header = ["case", "ratio", "Sapwood", "fastest rival", "leaves", "error", "memory", "other rivals"]
    for name, suite in SUITES.items():
        if rows := [_row(result) for result in results if result.suite == name]:
            parts += [f"### {suite.title}", markdown_table(header, rows)]
    return "\n\n".join(parts)


def splice(page: Path, report: str) -> None:
    """Replace what stands between a page's two markers."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"{page} needs a line {BEGIN} and, after it, a line {END}")
    page.write_text(f"{before}{BEGIN}\n\n{report}\n\n{END}{after}", encoding="utf-8")


def show_ratio(ratio: Ratio | None) -> str:
    """A ratio, marked if it is a lower bound."""
    return "" if ratio is None else f"{'≥ ' if ratio.bound else ''}{_digits(ratio.value)}{TIMES}"


def _row(result: Result) -> list[str]:
    fastest, rival = result.fastest or ("", None)
    pair = [result.ours] if rival is None else [result.ours, rival]
    others = [f"{name} {_time(each)}" for name, each in result.rivals.items() if name != fastest]
    return [
        result.case + BUSY * result.busy,
        show_ratio(main_figure(result)),
        _time(result.ours),
        "" if rival is None else f"{fastest} {_time(rival)}",
        *(" / ".join(map(show, pair)) for show in (_leaves, _error, _memory)),
        ", ".join(others),
    ]


def _goal(target: Target) -> str:
    limit = "" if target.figure is speedup else "at most "
    goals = {"in the mean": target.mean, "on each": target.each}
    return ", ".join(f"{limit}{goal:g}{TIMES} {where}" for where, goal in goals.items() if goal)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table in Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _time(measurement: Measurement) -> str:
    seconds = measurement.seconds
    if seconds is None:
        return "failed"
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{'> ' if measurement.stopped else ''}{_digits(seconds / size)} {unit}"


def _leaves(measurement: Measurement) -> str:
    return "-" if measurement.leaves is None else f"{measurement.leaves:,}"


def _error(measurement: Measurement) -> str:
    return "-" if measurement.error is None else _digits(measurement.error)


def _memory(measurement: Measurement) -> str:
    return "-" if measurement.extra_bytes is None else f"{measurement.extra_bytes / 1e6:,.0f} MB"
