"""A tree as a SQL query for DuckDB, SQLite or PostgreSQL."""

from sapwood.export.sql.query import to_sql

__all__ = ["to_sql"]
