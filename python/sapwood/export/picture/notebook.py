"""How a tree shows itself in a notebook."""

from __future__ import annotations

import base64
import io
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sapwood.export.text import export_text

if TYPE_CHECKING:
    from sapwood.tree import Tree

_TIPS = 16
_TEXT_NODES = 200
_TEXT_DEPTH = 3


def mimebundle(tree: Tree) -> dict[str, Any]:
    """Give the top of a tree as text and, if Matplotlib is installed, as a picture."""
    depth = None if tree.core.node_count <= _TEXT_NODES else _TEXT_DEPTH
    bundle = {"text/plain": export_text(tree, max_depth=depth)}
    if find_spec("matplotlib") is not None:
        from matplotlib import pyplot

        from sapwood.export.picture.tree_plot import plot

        figure = plot(tree, tips=_TIPS)
        pyplot.close(figure)  # or the notebook would show it a second time
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=100)
        bundle["image/png"] = base64.b64encode(image.getvalue()).decode("ascii")
    return bundle
