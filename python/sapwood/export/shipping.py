"""The estimators' methods that carry a fitted tree into another engine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from sklearn.utils.validation import check_is_fitted

if TYPE_CHECKING:
    from onnx import ModelProto

    from sapwood.tree import Tree


class ShippingMethods:
    """Gives an estimator `to_sql` and `to_onnx`. Each exporter is imported when it is first called."""

    tree_: Tree

    def to_sql(
        self,
        table: str | Sequence[str],
        dialect: Literal["duckdb", "sqlite", "postgres"] = "duckdb",
        *,
        keep: str | Sequence[str] = (),
        duration_unit: Literal["s", "ms", "us", "ns"] | None = None,
    ) -> str:
        """Write a query that predicts for each row of a database table what `predict` would.

        Parameters
        ----------
        table : str or sequence of str
            The table or view, named literally, or the parts of a qualified name: ``("sales", "leads")``.
        dialect : {"duckdb", "sqlite", "postgres"}, default="duckdb"
            The engine that will run the query.
        keep : str or sequence of str, default=()
            Columns to copy to the front of the result, such as the table's key.
        duration_unit : {"s", "ms", "us", "ns"}, optional
            What the numbers in a duration column count. Only SQLite needs it, having no such type.

        Returns
        -------
        str
            One ``SELECT`` of ``prediction`` and, for a classifier, a probability per class in the order of
            `classes_`.

        Raises
        ------
        ValueError
            If the engine could not hold the query, or could not tell the tree's names apart.
        """
        from sapwood.export.sql import to_sql

        check_is_fitted(self)
        return to_sql(self.tree_, table, dialect, keep=keep, duration_unit=duration_unit)

    def to_onnx(self) -> ModelProto:
        """Build an ONNX model that predicts what `predict` would. It needs the ``onnx`` extra.

        Returns
        -------
        onnx.ModelProto
            Its inputs are one ``(rows, 1)`` tensor per column, or the float64 matrix ``X`` if the tree was
            fitted on unnamed numbers. Its outputs are ``prediction`` and, for a classifier,
            ``probabilities``.

        Raises
        ------
        ValueError
            If the tree divides rows among branches, as ``missing="fractional"`` does.
        """
        from sapwood.export.onnx import to_onnx

        check_is_fitted(self)
        return to_onnx(self.tree_)
