"""A tree as indented text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sapwood.export.evidence import centre, evidence
from sapwood.export.outcomes import Outcomes
from sapwood.export.outline import down_to, notes, outline
from sapwood.export.wording import Wording, counted, joined

if TYPE_CHECKING:
    from sapwood.tree import Tree

# Deeper lines give their depth as a number, or a chain of n nodes would take n squared characters.
_DEEPEST_INDENT = 40


def export_text(tree: Tree, *, max_depth: int | None = None) -> str:
    """Write a line per node: its branch's condition, its answer if rows end there, and its figures."""
    nodes, arrays = down_to(tree, max_depth), tree.arrays
    wording, outcomes, branches = Wording(tree.schema), Outcomes(tree, nodes), outline(tree, nodes)
    name_of_value = None if outcomes.votes else centre(tree)
    lines = []
    margins = [""]  # margins[depth] stands before the children of the current node of that depth
    for node, condition, cut, stop, depth, fork, has_surrogates, is_last, answer, figures in zip(
        nodes.tolist(),
        *branches,
        *(arrays[name][nodes].tolist() for name in ("depth", "branches", "surrogates")),
        (arrays["end"][nodes] == arrays["end"][arrays["parent"][nodes]]).tolist(),
        outcomes.answers(),
        joined("; ", evidence(tree, nodes, outcomes)),
        strict=True,
    ):
        line = "all rows"
        if condition is not None:
            joint = "`-- " if is_last else "|-- "
            line = _line(margins[depth - 1], depth, joint, wording.condition(condition, cut))
        if not fork:
            lines.append(f"{line} -> {answer}  [{figures}]")
            continue
        lines.append(
            f"{line}  [{name_of_value} {answer}; {figures}]" if name_of_value else f"{line}  [{figures}]"
        )
        if depth:
            indent = "" if depth >= _DEEPEST_INDENT else "    " if is_last else "|   "
            margins[depth:] = [margins[depth - 1] + indent]
        if depth == max_depth:
            hidden = f"{counted(fork, 'branch', 'branches')} on {wording.name(arrays['column'][node])}"
            lines.append(_line(margins[depth], depth + 1, "`-- ", f"... {hidden}"))
            continue
        if has_surrogates:
            lines.append(_line(margins[depth], depth + 1, "|   ", wording.surrogates(tree.nodes[node])))
        if stop is not None:
            ending = f"{wording.condition(stop)} -> {answer}  [stops here]"
            lines.append(_line(margins[depth], depth + 1, "|-- ", ending))
    if remarks := notes(tree):
        lines += ["", *remarks]
    return "\n".join([*lines, ""])


def _line(margin: str, depth: int, joint: str, text: str) -> str:
    return f"{margin}{joint}{text}" if depth < _DEEPEST_INDENT else f"{margin}{joint}(depth {depth}) {text}"
