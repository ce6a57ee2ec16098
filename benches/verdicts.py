"""The targets, and whether a set of results meets them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benches.results import Result


@dataclass(frozen=True)
class Ratio:
    """A figure for one case. It is a `bound` if the peer was stopped, and the true figure is better."""

    value: float
    bound: bool = False


def speedup(result: Result) -> Ratio | None:
    """The fastest rival's time over Sapwood's."""
    if result.fastest is None:
        return None
    rival = result.fastest[1]
    return _divide(rival.seconds, result.ours.seconds, rival.stopped)


def growth(result: Result) -> Ratio | None:
    """Sapwood's time over its own on the smaller job."""
    ratio = speedup(result)
    return ratio and Ratio(1 / ratio.value)


def growth_per_byte(result: Result) -> Ratio | None:
    """The growth of time over the growth of the output."""
    ratio = growth(result)
    if ratio is None or result.fastest is None:
        return None
    return _divide(ratio.value * (result.fastest[1].output_bytes or 0), result.ours.output_bytes)


def memory_share(result: Result) -> Ratio | None:
    """Sapwood's peak extra memory over the size of its input."""
    return _divide(result.ours.extra_bytes, result.input_bytes)


def error_ratio(result: Result) -> Ratio | None:
    """Sapwood's test error over the rival's, where that finished."""
    if result.fastest is None or result.fastest[1].error is None or result.ours.error is None:
        return None
    # One more wrong row on each side keeps the ratio finite where a tree makes no errors.
    slack = 0 if result.regression else 1 / result.test_rows
    return _divide(result.ours.error + slack, result.fastest[1].error + slack)


def _divide(above: float | None, below: float | None, bound: bool = False) -> Ratio | None:
    return Ratio(above / below, bound) if above and below else None


@dataclass(frozen=True)
class Target:
    """Goals for the geometric `mean` of a suite's figures, for `each` of them, or both.

    A speed-up must reach its goal; any other figure must stay within it.
    """

    suite: str
    work: str
    against: str
    mean: float | None = None
    each: float | None = None
    figure: Callable[[Result], Ratio | None] = speedup

    def reaches(self, ratio: Ratio, goal: float | None) -> bool:
        """Whether a figure is as good as a goal."""
        return goal is None or (ratio.value >= goal if self.figure is speedup else ratio.value <= goal)


TARGETS = [
    Target(
        "exact", "CART fit, 10k rows or more", "fastest of scikit-learn, YDF, XGBoost exact", mean=10, each=4
    ),
    Target("continuous", "CART fit, continuous, 200k rows or more", "scikit-learn", each=50),
    Target("approximate", "CART fit, depth 8, 200k rows or more", "faster of LightGBM, XGBoost hist", each=5),
    Target("small", "CART fit, 100 to 1,000 rows", "scikit-learn", each=5),
    Target("c45", "C4.5 fit, 10k rows or more", "faster of J48, C5.0", mean=10),
    Target("cv", 'pruning="cv", 10 folds', "rpart", each=10),
    Target(
        "cv-error", 'Test error of pruning="cv"', "rpart's, where it finishes", mean=1, figure=error_ratio
    ),
    Target("predict", "Predict 1M rows", "ONNX Runtime", each=2.5),
    Target("predict-one", "Predict one row", "ONNX Runtime", each=1),
    Target("memory", "Extra memory, 10M rows, depth 12", "the input's size", each=1, figure=memory_share),
    Target("rows", "Time on ten times the rows", "a tenth of them", each=13, figure=growth),
    Target(
        "scaling",
        "Time on ten times the columns, classes or values",
        "a tenth of them",
        each=13,
        figure=growth,
    ),
    Target("export", "Export time per byte, 100,000 nodes", "10,000 nodes", each=1.5, figure=growth_per_byte),
    Target("methods", "Estimators, criteria, gaps and pruning", "fastest peer or baseline"),
    Target("inputs", "Shapes, columns and containers", "fastest peer or baseline"),
    Target("serving", "Predicting, saving and loading", "fastest peer or baseline"),
]


@dataclass(frozen=True)
class Verdict:
    """How the results of a target's suite stand against it."""

    target: Target
    ratios: dict[str, Ratio]
    failed: bool
    busy: bool

    @property
    def mean(self) -> Ratio:
        ratios = self.ratios.values()
        return Ratio(geometric_mean(ratio.value for ratio in ratios), any(ratio.bound for ratio in ratios))

    @property
    def worst_case(self) -> str:
        pick = min if self.target.figure is speedup else max
        return pick(self.ratios, key=lambda case: self.ratios[case].value)

    @property
    def word(self) -> str:
        """The verdict. "Not shown" means that only stopped peers stand between the figures and the goal."""
        target = self.target
        if self.failed:
            return "incomplete"
        if target.mean is None and target.each is None:
            return ""
        goals = [(self.mean, target.mean), *((ratio, target.each) for ratio in self.ratios.values())]
        short = [ratio for ratio, goal in goals if not target.reaches(ratio, goal)]
        if not short:
            return "met"
        if all(ratio.bound for ratio in short):
            return "not shown"
        if target.mean is None and target.reaches(self.mean, target.each):
            return "met in the mean only"
        return "missed"


def judge(results: Sequence[Result]) -> list[Verdict]:
    """A verdict for each target that the results have a figure for."""
    verdicts = []
    for target in TARGETS:
        own = [result for result in results if result.suite == target.suite]
        ratios = {result.case: ratio for result in own if (ratio := target.figure(result))}
        if ratios:
            failed, busy = any(result.failures for result in own), any(result.busy for result in own)
            verdicts.append(Verdict(target, ratios, failed, busy))
    return verdicts


def main_figure(result: Result) -> Ratio | None:
    """A case's figure under the first target of its suite."""
    return next(target for target in TARGETS if target.suite == result.suite).figure(result)
