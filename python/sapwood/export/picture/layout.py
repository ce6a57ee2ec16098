"""A tidy layout: subtrees are packed as closely as their outlines allow, and parents are centred."""

from collections.abc import Sequence


def tidy(parents: Sequence[int | None], breadths: Sequence[float], gap: float) -> list[float]:
    """Place the centre of each node along its level, so that the drawing starts at 0.

    Nodes are in preorder, and `parents` gives places in that same order. This is Reingold and Tilford's
    method, for nodes of any breadth and any number of children.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents):
        if parent is not None:
            children[parent].append(node)

    # An outline is a subtree's lowest and highest extent at each of its levels, measured from its root.
    outlines: dict[int, list[tuple[float, float]]] = {}
    offsets = [0.0] * len(parents)
    for node in reversed(range(len(parents))):
        row: list[tuple[float, float]] = []
        for child in children[node]:
            outline = outlines.pop(child)
            shift = max(
                (high + gap - low for (_, high), (low, _) in zip(row, outline, strict=False)), default=0.0
            )
            offsets[child] = shift
            for level, (low, high) in enumerate(outline):
                if level < len(row):
                    row[level] = (row[level][0], high + shift)
                else:
                    row.append((low + shift, high + shift))
        centre = offsets[children[node][-1]] / 2 if row else 0.0
        for child in children[node]:
            offsets[child] -= centre
        half = breadths[node] / 2
        outlines[node] = [(-half, half), *((low - centre, high - centre) for low, high in row)]

    centres = [-min(low for low, _ in outlines[0])] * len(parents)
    for node, parent in enumerate(parents):
        if parent is not None:
            centres[node] = centres[parent] + offsets[node]
    return centres
