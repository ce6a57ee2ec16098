"""Tables in memory and on Dask, and the comparison of the trees that they give."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
from sklearn.base import clone

from sapwood.distributed.cluster import Cluster


def mixed_table(rows=1500, seed=0):
    """Numbers, few-valued numbers, gaps, text, dates and ordered categories, with three kinds of target."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "wide": random.standard_normal(rows),
            "narrow": random.random(rows, dtype=np.float32),
            "few": random.integers(6, size=rows),
            "gappy": np.where(random.random(rows) < 0.25, np.nan, random.standard_normal(rows).round(1)),
            "town": random.choice(np.array([*"abcdefg", None], object), rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D"),
            "size": pd.Categorical.from_codes(random.integers(3, size=rows), ["S", "M", "L"], ordered=True),
        }
    )
    score = (
        table["wide"] * table["narrow"]
        + table["few"] / 4
        + table["gappy"].fillna(1.0)
        + table["town"].isin(["b", "e"])
        + (table["day"] > "2021-03-01")
        + (table["size"] == "L")
        + random.standard_normal(rows) / 2
    )
    columns = list(table)
    table["value"] = score
    table["two"] = score > score.median()
    table["three"] = pd.qcut(score, 3, ["low", "middle", "high"]).astype(str)
    table["weight"] = random.choice([0.0, 0.3, 1.0, 2.5], rows)
    return table, columns


def cut_at(table, ends):
    """A Dask table whose partitions end at these rows."""
    pieces = [table.iloc[start:end] for start, end in zip([0, *ends], [*ends, len(table)], strict=True)]
    return from_pieces(pieces)


def from_pieces(pieces):
    return dd.from_map(lambda piece: piece, pieces, meta=pieces[0].iloc[:0], enforce_metadata=False)


def in_parts(table, count):
    return cut_at(table, [len(table) * part // count for part in range(1, count)])


def limit(monkeypatch, **limits):
    """Replace some of the limits on a task, so that a small table is treated as a large one would be."""
    capacity = Cluster.capacity
    monkeypatch.setattr(Cluster, "capacity", lambda *given: capacity(*given) | limits)


def assert_same_fit(model, table, lazy, columns, target, weight=None):
    """Fit on the Dask table and in memory, compare, and give the first."""
    on_dask, in_memory = (
        clone(model).fit(each[columns], each[target], sample_weight=each[weight] if weight else None)
        for each in (lazy, table)
    )
    assert_same_tree(on_dask, in_memory)
    return on_dask


def assert_same_tree(model, expected):
    tree, wanted = model.tree_, expected.tree_
    assert tree.schema == wanted.schema
    assert tree.node_count == wanted.node_count
    for name, values in wanted.arrays.items():
        if name in ("rows", "weight", "impurity"):
            np.testing.assert_allclose(tree.arrays[name], values, rtol=1e-9, err_msg=name)
        elif name == "gain":
            assert not (abs(tree.arrays[name] - values) > 1e-9 * wanted.arrays["impurity"]).any()
        else:
            np.testing.assert_array_equal(tree.arrays[name], values, err_msg=name)
    nodes = range(wanted.node_count)
    assert list(map(tree.core.categories, nodes)) == list(map(wanted.core.categories, nodes))
    np.testing.assert_allclose(tree.answers(nodes), wanted.answers(nodes), rtol=1e-12, atol=1e-12)
    if wanted.classes is not None:
        np.testing.assert_array_equal(model.classes_, expected.classes_, strict=True)
