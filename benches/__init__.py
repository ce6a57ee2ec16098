"""Sapwood and its peers, side by side. Run `python -m benches --help`, and see docs/benchmark.md."""
