"""Runs cases: Sapwood first, then each rival for as long as it could still be the fastest."""

from dataclasses import dataclass, replace
from statistics import fmean

from benches.data import Data, Draw
from benches.results import Conditions, Result
from benches.suites import SUITES
from benches.suites.case import Case
from benches.timing import Contender, Measurement, machine_is_busy, measure_apart

# A peer is stopped once it is this much behind the fastest so far, but never within its first second.
BEHIND = 1.1
LEAST_LIMIT = 1.0
# A case that takes Sapwood this long has failed, and must not hold up the rest.
OWN_LIMIT = 90.0


@dataclass(frozen=True)
class Run:
    """One invocation of the benchmark. `patience` multiplies every time limit."""

    command: str
    conditions: Conditions
    patience: float

    def measure(self, suite: str, case: Case) -> Result:
        """Measure a case on each of its splits."""
        rivals = [rival for rival in case.rivals if self.conditions.peers or not rival.peer]
        ours, theirs = [], []
        for split in range(case.splits):
            draw = Draw(self.conditions.seed + split, self.conditions.scale)
            data = case.source.make(draw)
            ours.append(self._measure_ours(case.ours, data))
            theirs.append(self._race(rivals, data, draw, SUITES[suite].limit))
        return Result(
            suite=suite,
            case=case.name,
            rows=len(data.y),
            test_rows=len(data.y_test) * case.splits,
            input_bytes=getattr(data.X, "nbytes", None),
            regression=data.regression,
            ours=_average(ours),
            rivals={rival.name: _average([each[rival.name] for each in theirs]) for rival in rivals},
            command=self.command,
            conditions=self.conditions,
            busy=machine_is_busy(),
        )

    def _measure_ours(self, contender: Contender, data: Data) -> Measurement:
        limit = OWN_LIMIT * max(1, self.patience)
        measurement = measure_apart(contender, data, limit)
        return (
            Measurement(failure=f"it did not finish in {limit:g} s") if measurement.stopped else measurement
        )

    def _race(self, rivals: list[Contender], data: Data, draw: Draw, limit: float) -> dict[str, Measurement]:
        measured = {}
        for rival in rivals:
            own_data = data if rival.source is None else rival.source.make(draw)
            if rival.peer:
                measurement = measure_apart(rival, own_data, limit * self.patience)
            else:
                measurement = self._measure_ours(rival, own_data)
            if measurement.seconds is not None:
                limit = min(limit, max(LEAST_LIMIT, BEHIND * measurement.seconds))
            measured[rival.name] = measurement
        return measured


def _average(splits: list[Measurement]) -> Measurement:
    for each in splits:
        if each.failure:
            return each

    def mean(field: str) -> float | None:
        values = [getattr(each, field) for each in splits]
        return None if None in values else fmean(values)

    leaves = mean("leaves")
    return replace(
        splits[0],
        seconds=mean("seconds"),
        stopped=any(each.stopped for each in splits),
        leaves=None if leaves is None else round(leaves),
        error=mean("error"),
    )
