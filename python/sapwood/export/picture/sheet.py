"""A sheet to draw on in points, from the top left, which becomes a Matplotlib figure when it is full."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

_POINTS_PER_INCH = 72
_DOTS_PER_INCH = 130
_MOST_PIXELS = 40e6
_LEADING = 1.3

type Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle, by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float


class Style(NamedTuple):
    """How a line of text is set."""

    size: float
    colour: str
    weight: str = "normal"

    @property
    def height(self) -> float:
        """The distance between lines."""
        return self.size * _LEADING


class Sheet:
    """Collects shapes and text, so that the figure can be sized to them. Later ones lie on top."""

    def __init__(self, families: list[str]) -> None:
        self._families = families
        self._marks: list[Callable[[Axes, float], object]] = []
        self._widths: dict[tuple[str, float, str], float] = {}

    def width(self, text: str, style: Style) -> float:
        """Measure a line of text."""
        key = (text, style.size, style.weight)
        if key not in self._widths:
            measured = text_to_path.get_text_width_height_descent(text, self._font(style, 1), ismath=False)
            self._widths[key] = measured[0] * 1.04  # a little more, as glyphs are fitted to whole pixels
        return self._widths[key]

    def text(self, at: Point, text: str, style: Style, *, align: str = "center", opacity: float = 1) -> None:
        """Write a line whose top is at a point. Dollar signs and backslashes in it mean nothing."""

        def mark(axes: Axes, scale: float) -> None:
            font = self._font(style, scale)
            options: dict[str, Any] = {
                "color": style.colour,
                "alpha": opacity,
                "parse_math": False,
                "usetex": False,
            }
            axes.text(
                at[0], at[1] + style.size, text, fontproperties=font, ha=align, va="baseline", **options
            )

        self._marks.append(mark)

    def rectangle(self, box: Box, fill: str) -> None:
        """Fill a rectangle."""
        self._patch(partial(Rectangle, box[:2], box.width, box.height, facecolor=fill), 0)

    def panel(self, box: Box, fill: str, outline: str, line: float) -> None:
        """Draw a rectangle with round corners."""
        shape = partial(
            FancyBboxPatch, box[:2], box.width, box.height, boxstyle="round,pad=0,rounding_size=4"
        )
        self._patch(partial(shape, facecolor=fill, edgecolor=outline), line)

    def curve(self, points: Sequence[Point], colour: str, line: float) -> None:
        """Draw a straight stretch, a cubic curve and another straight stretch, through six points."""
        path = Path(points, [Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO])
        self._patch(partial(PathPatch, path, fill=False, edgecolor=colour, capstyle="butt"), line)

    def figure(self, width: float, height: float, axes: Axes | None) -> Figure:
        """Draw everything on a new figure of the given size, or shrink it to fit the user's axes."""
        scale = 1.0
        if axes is None:
            inches = (width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
            dots = min(_DOTS_PER_INCH, (_MOST_PIXELS / (inches[0] * inches[1])) ** 0.5)
            axes = pyplot.figure(figsize=inches, dpi=dots, facecolor="white", layout="none").add_axes(
                (0, 0, 1, 1)
            )
        else:
            room = axes.get_window_extent()
            scale = min(room.width / width, room.height / height) * _POINTS_PER_INCH / axes.figure.dpi
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
        axes.set_axis_off()
        for mark in self._marks:
            mark(axes, scale)
        figure = axes.get_figure(root=True)
        assert figure is not None
        return figure

    def _patch(self, shape: Callable[..., Any], line: float) -> None:
        # add_artist, unlike add_patch, does not work out the limits of each curve.
        self._marks.append(lambda axes, scale: axes.add_artist(shape(linewidth=line * scale)))

    def _font(self, style: Style, scale: float) -> FontProperties:
        return FontProperties(family=self._families, size=style.size * scale, weight=style.weight)
