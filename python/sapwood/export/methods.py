"""The estimators' methods that put a fitted tree before a reader."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from sklearn.utils.validation import check_is_fitted

from sapwood.extras import needs_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sapwood.export.explain import Explanation
    from sapwood.export.rules import Rules
    from sapwood.tree import Tree


class ExportMethods:
    """Gives an estimator its text, rules and pictures. Each exporter is imported when it is first called."""

    tree_: Tree

    def export_text(self, *, max_depth: int | None = None) -> str:
        """Write the tree as indented text, with counts, rates and the way that missing values go.

        Parameters
        ----------
        max_depth : int, optional
            The deepest level to write; the root's is 0. By default, the whole tree.

        Returns
        -------
        str
            A line per node. Thresholds are exact.
        """
        from sapwood.export.text import export_text

        check_is_fitted(self)
        return export_text(self.tree_, max_depth=max_depth)

    def rules(self) -> Rules:
        """Restate the tree as one rule per leaf, with each column's tests merged into one condition.

        Returns
        -------
        Rules
            A sequence of rules. Print it, or call its ``to_frame`` for a table.
        """
        from sapwood.export.rules import rules

        check_is_fitted(self)
        return rules(self.tree_)

    def explain(self, row: Any) -> Explanation:
        """Show how one row gets its prediction.

        Parameters
        ----------
        row : mapping, Series, sequence or table of one row
            Its values, by column name or in the order of the training columns.

        Returns
        -------
        Explanation
            The tests that it met, its values, and each leaf's share if it was divided. Print it.
        """
        from sapwood.export.explain import explain

        check_is_fitted(self)
        return explain(self.tree_, row)

    def plot(
        self,
        *,
        max_depth: int | None = None,
        highlight: Any = None,
        direction: Literal["auto", "down", "right"] = "auto",
        title: str | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the tree. It needs the ``plot`` extra.

        Parameters
        ----------
        max_depth : int, optional
            The deepest level to draw; the root's is 0. By default a tree of up to 64 leaves is drawn
            whole, and a larger one down to its 24 heaviest parts.
        highlight : mapping, Series, sequence or table of one row, optional
            A row whose path is picked out.
        direction : {"auto", "down", "right"}, default="auto"
            The way that the tree grows. "auto" takes the one that fits a page better.
        title : str, optional
            A heading.
        ax : matplotlib.axes.Axes, optional
            Axes to fit the drawing into. By default a new figure is sized to the tree.

        Returns
        -------
        matplotlib.figure.Figure
        """
        check_is_fitted(self)
        with needs_extra("plot", "plot()"):
            from sapwood.export.picture.tree_plot import plot

        return plot(
            self.tree_, max_depth=max_depth, highlight=highlight, direction=direction, title=title, ax=ax
        )

    def plot_pruning(self, *, ax: Axes | None = None) -> Figure:
        """Draw error against leaves along the pruning sequence. It needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Axes to draw in. By default, those of a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            Training error, validation error with its standard error, and the chosen tree.

        Raises
        ------
        ValueError
            If the model has no `pruning_table_`, which ``pruning="cv"`` leaves.
        """
        check_is_fitted(self)
        table = getattr(self, "pruning_table_", None)
        if table is None:
            raise ValueError(
                "plot_pruning() draws pruning_table_, which this model does not have: "
                "fit it with pruning='cv' or pruning='cv_1se'."
            )
        with needs_extra("plot", "plot_pruning()"):
            from sapwood.export.picture.pruning_plot import plot_pruning

        scoring = getattr(getattr(self, "pruning", None), "scoring", None)
        return plot_pruning(self.tree_, table, scoring=scoring, ax=ax)

    def to_dot(self, *, max_depth: int | None = None) -> str:
        """Write the tree in Graphviz's DOT language.

        Parameters
        ----------
        max_depth : int, optional
            The deepest level to write; the root's is 0. By default, the whole tree.

        Returns
        -------
        str
        """
        from sapwood.export.picture.dot import to_dot

        check_is_fitted(self)
        return to_dot(self.tree_, max_depth=max_depth)

    def to_html(self, *, title: str = "Decision tree") -> str:
        """Write one page, which uses no network, on which to fold, pan, zoom and inspect the tree.

        Parameters
        ----------
        title : str, default="Decision tree"
            The page's heading.

        Returns
        -------
        str
            The page. It is ASCII, so it can be saved in any encoding.
        """
        from sapwood.export.picture.page import to_html

        check_is_fitted(self)
        return to_html(self.tree_, title=title)
