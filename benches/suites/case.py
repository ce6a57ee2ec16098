"""A case is one piece of work for Sapwood and its rivals; a suite is the cases behind a table of results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from benches.contenders.learners import scikit_learn, xgboost, ydf
from benches.data import Source
from benches.timing import Contender


@dataclass(frozen=True)
class Case:
    """Rivals run in order, the likeliest winner first. Several `splits` of the rows are averaged."""

    name: str
    source: Source
    ours: Contender
    rivals: Sequence[Contender]
    splits: int = 1


@dataclass(frozen=True)
class Suite:
    """`cases` takes the user's tables. A peer is stopped after `limit` seconds."""

    title: str
    cases: Callable[[list[Source]], Iterable[Case]]
    limit: float


def describe_depth(depth: int | None) -> str:
    """Word a depth limit for the name of a case."""
    return "full" if depth is None else f"depth {depth}"


def exact_peers(source: Source, depth: int | None) -> list[Contender]:
    """The exact CART learners. XGBoost tends to win, except where it grows a tree per class."""
    boosted, others = [xgboost("exact", depth)], [ydf(depth), scikit_learn(max_depth=depth)]
    return [peer.fitting() for peer in (others + boosted if source.classes > 2 else boosted + others)]


def baseline(rivals: Iterable[Contender], difference: str) -> list[Contender]:
    """Mark rivals that cannot do the case's own work, and say what they do instead."""
    return [replace(rival, name=f"{rival.name} ({difference})") for rival in rivals]
