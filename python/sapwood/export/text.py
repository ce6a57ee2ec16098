"""A tree as indented text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sapwood.export.outcomes import Outcomes
from sapwood.export.outline import down_to, notes, outline
from sapwood.export.wording import Wording, counted

if TYPE_CHECKING:
    from sapwood.tree import Tree

# Deeper lines give their depth as a number, or a chain of n nodes would take n squared characters.
_DEEPEST_INDENT = 40


def export_text(tree: Tree, *, max_depth: int | None = None) -> str:
    """Write a line per node: its branch's condition, its answer if rows end there, and its figures."""
    wording, outcomes = Wording(tree.schema), Outcomes(tree)
    nodes = down_to(tree, max_depth)
    lines = []
    last_children = set()
    margins = [""]  # margins[depth] stands before the children of the current node of that depth
    for (node, condition, stop), outcome in zip(outline(tree, nodes), outcomes.of_nodes(nodes), strict=True):
        line = "all rows"
        if condition is not None:
            last = node.id in last_children
            del margins[node.depth :]
            line = _line(margins[-1], node.depth, "`-- " if last else "|-- ", wording.condition(condition))
            margins.append(
                margins[-1] + ("" if node.depth >= _DEEPEST_INDENT else "    " if last else "|   ")
            )
        evidence = "; ".join(outcomes.evidence(node, outcome))
        if node.test is None:
            lines.append(f"{line} -> {outcomes.answer(outcome)}  [{evidence}]")
            continue
        value = "" if outcomes.labels else f"{outcomes.centre(outcome)}; "
        lines.append(f"{line}  [{value}{evidence}]")
        margin, depth = margins[-1], node.depth + 1
        if node.depth == max_depth:
            hidden = counted(len(node.children), "branch", "branches")
            lines.append(_line(margin, depth, "`-- ", f"... {hidden} on {wording.name(node.test.column)}"))
            continue
        last_children.add(node.children[-1])
        if node.surrogates:
            lines.append(_line(margin, depth, "|   ", wording.surrogates(node)))
        if stop is not None:
            ending = f"{wording.condition(stop)} -> {outcomes.answer(outcome)}  [stops here]"
            lines.append(_line(margin, depth, "|-- ", ending))
    if remarks := notes(tree):
        lines += ["", *remarks]
    return "\n".join(lines) + "\n"


def _line(margin: str, depth: int, joint: str, text: str) -> str:
    return f"{margin}{joint}{text}" if depth < _DEEPEST_INDENT else f"{margin}{joint}(depth {depth}) {text}"
