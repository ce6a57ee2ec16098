"""Which test a node takes: the rule that tells ID3, C4.5 and CART apart."""

from math import fsum, isfinite

from sapwood.reference.candidates import Candidate, ColumnAtNode, Cut
from sapwood.reference.impurity import entropy
from sapwood.reference.rows import TOLERANCE, first_best
from sapwood.reference.training import Training
from sapwood.reference.tree import Node


def by_gain(node: Node, training: Training) -> Candidate | None:
    """ID3 and CART: the first test with the greatest gain. Only CART takes one that gains nothing."""
    settings, tie = training.settings, TOLERANCE * node.impurity
    tests = [test for column in columns(node, training) for test in _offered(column, training)]
    if not tests:
        return None
    best = tests[first_best([test.gain for test in tests], tie)]
    if settings.algorithm == "id3" and best.gain <= tie:
        return None
    return best if best.gain >= settings.min_gain - tie else None


def by_gain_ratio(node: Node, training: Training) -> Candidate | None:
    """The textbooks' C4.5: each column offers its best test by gain, and the best gain ratio wins."""
    settings, tie = training.settings, TOLERANCE * node.impurity
    offers = [_offered(column, training) for column in columns(node, training)]
    tests = [offer[first_best([test.gain for test in offer], tie)] for offer in offers if offer]
    if tests and settings.algorithm == "textbook":
        # A lopsided test has little split information, and could win on ratio while gaining next to nothing.
        average = fsum(test.gain for test in tests) / len(tests)
        tests = [test for test in tests if test.gain >= average - tie]
    tests = [test for test in tests if test.gain > tie]
    if not tests:
        return None

    ratios = [test.gain / entropy(branch_weights(test, node, training)) for test in tests]
    best = first_best(ratios, TOLERANCE)
    if settings.algorithm == "gain_ratio":
        return tests[best] if ratios[best] >= settings.min_gain - TOLERANCE else None
    return tests[best] if tests[best].gain >= settings.min_gain - tie else None


def columns(node: Node, training: Training) -> list[ColumnAtNode]:
    """Every column of a node."""
    return [ColumnAtNode(node, column, training) for column in range(len(training.values))]


def branch_weights(test: Candidate, node: Node, training: Training) -> list[float]:
    """The weights whose entropy is the split information. The missing rows count as one more branch."""
    weights = [branch.weight for branch in test.branches]
    if training.settings.missing != "branch":
        weights.append(fsum(row.weight for row in node.rows if row.values[test.test.column] is None))
    return weights


def is_allowed(test: Candidate, least_count: float, column: ColumnAtNode) -> bool:
    """Whether two branches are large enough. For a cut, they must be its own two sides."""
    settings, (count, weight) = column.settings, column.node_size
    least_weight = settings.min_weight_fraction_leaf * column.training.weight
    large = [
        settings.reaches(branch.rows, least_count, count)
        and settings.reaches(branch.weight, least_weight, weight)
        for branch in (test.branches[:2] if isinstance(test.test, Cut) else test.branches)
    ]
    return sum(large) >= 2 and isfinite(test.gain)


def _offered(column: ColumnAtNode, training: Training) -> list[Candidate]:
    """A column's allowed tests. Where gaps have a branch but no cut is allowed, it asks "missing or not"."""
    least = training.settings.min_samples_leaf
    tests = [test for test in column.candidates() if is_allowed(test, least, column)]
    if not tests and column.is_ordered and training.settings.missing == "branch":
        return [test for test in column.missing_or_not() if is_allowed(test, least, column)]
    return tests
