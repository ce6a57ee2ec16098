"""How Weka's J48 chooses a test: C4.5 with the rules that the textbooks leave out."""

from collections.abc import Sequence
from math import fsum, log2

from sapwood.reference.candidates import Candidate, ColumnAtNode
from sapwood.reference.choosing import branch_weights, columns, is_allowed
from sapwood.reference.rows import TOLERANCE, class_weights
from sapwood.reference.running import j48_information
from sapwood.reference.settings import J48_TOLERANCE
from sapwood.reference.training import Training
from sapwood.reference.tree import Node


def choose(node: Node, training: Training) -> Candidate | None:
    """The best gain ratio among the columns' tests of about average gain or more."""
    if node.weight - max(class_weights(node.rows).values()) < J48_TOLERANCE:
        return None
    offers = [_offer(column, training) for column in columns(node, training)]
    tests = [test for test in offers if test is not None]

    # A column with nearly a value per row gains much by chance, so it may win but sets no standard.
    many_valued = [
        categories is not None and training.settings.reaches(len(values), 0.3 * training.weight)
        for categories, values in zip(training.settings.categories, training.values, strict=True)
    ]
    gains = [test.gain for test in tests if all(many_valued) or not many_valued[test.test.column]]
    if not gains:
        return None
    tests = [test for test in tests if test.gain >= fsum(gains) / len(gains) - 0.001]

    best = _running_best([_ratio(test, node, training) for test in tests])
    if best is None or tests[best].gain < training.settings.min_gain - TOLERANCE * node.impurity:
        return None
    return tests[best]


def _offer(column: ColumnAtNode, training: Training) -> Candidate | None:
    """A column's one test, if it has a valid one."""
    least = training.settings.min_samples_leaf
    if column.is_ordered:
        cuts = _allowed(column.candidates(), _least_side(column, training), column)
        if cuts:
            return _best_cut(cuts, column.node)
    tests = column.missing_or_not() if column.is_ordered else column.candidates()
    return next(iter(_allowed(tests, least, column)), None)


def _allowed(tests: list[Candidate], least: float, column: ColumnAtNode) -> list[Candidate]:
    """The tests with large enough branches, and with a gain that is all but nothing made 0."""
    return [
        test if abs(test.gain) * column.judged.weight >= J48_TOLERANCE else test._replace(gain=0.0)
        for test in tests
        if is_allowed(test, least, column)
    ]


def _least_side(column: ColumnAtNode, training: Training) -> float:
    """A side of a cut needs a tenth of an average class, up to 25, or the leaf limit if that is more."""
    limit = training.settings.min_samples_leaf
    tenth = 0.1 * column.judged.weight / training.classes
    return limit if training.settings.reaches(limit, tenth) else min(tenth, 25)


def _best_cut(cuts: list[Candidate], node: Node) -> Candidate | None:
    """The cut of greatest gain, less the bits that it takes to say which cut that is (the MDL correction)."""
    best = _running_best([cut.gain for cut in cuts])
    if best is None:
        return None
    gain = cuts[best].gain - log2(len(cuts)) / node.weight
    return cuts[best]._replace(gain=gain) if gain >= J48_TOLERANCE else None


def _ratio(test: Candidate, node: Node, training: Training) -> float:
    information = j48_information(branch_weights(test, node, training))
    return test.gain / (information / node.weight) if abs(information) >= J48_TOLERANCE else 0.0


def _running_best(scores: Sequence[float]) -> int | None:
    """The last score that clearly beat the best before it, starting from 0."""
    holder, best = None, 0.0
    for place, score in enumerate(scores):
        if score - best > J48_TOLERANCE:
            holder, best = place, score
    return holder
