"""CART on Dask tables: the tree that one machine would grow, from a table that no machine holds.

`partitions` lines up X, y and the weights. A `survey` of them decides the columns and classes, `growing`
carries the core's level-by-level passes, and `fitting` ties those together. `cluster` runs the graphs, with
`memory` and `stalls` to keep a tight one moving. Every task is a pure function of its inputs, so Dask may
repeat it on any worker.
"""
