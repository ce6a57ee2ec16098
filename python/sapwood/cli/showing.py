"""A model in each format that ``sapwood show`` and ``sapwood fit`` can write."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from sapwood.atomic import replacing
from sapwood.extras import needs_extra

FIGURES = ("png", "svg", "pdf")
PICTURES = (*FIGURES, "html", "dot")
FORMATS = ("text", "rules", *PICTURES, "sql", "onnx")
_BINARY = ("png", "pdf", "onnx")
_OTHER_SUFFIXES = {"txt": "text", "htm": "html", "gv": "dot"}


@dataclass(frozen=True)
class View:
    """A format with its settings, and the file that takes it, or None for standard output."""

    format: str
    path: Path | None = None
    max_depth: int | None = None
    of_pruning: bool = False
    table: str = "data"
    dialect: str = "duckdb"
    keep: Sequence[str] = ()
    duration_unit: str | None = None

    def __post_init__(self) -> None:
        if self.format in FIGURES:
            with needs_extra("plot", f"A {self.format.upper()} picture"):
                import matplotlib  # noqa: F401 (a missing extra is reported before a long fit, not after it)
        if self.format in _BINARY and self.path is None and click.open_file("-", "wb").isatty():
            raise ValueError(f"{self.format.upper()} is not text. Name a file for it with --output.")
        if self.max_depth is not None and self.format not in ("text", "dot", *FIGURES):
            raise ValueError(
                f"--max-depth cuts text and pictures short, and has no meaning for {self.format}."
            )

    def write(self, model: Any) -> None:
        """Write the model. A file appears whole or not at all."""
        content = self._render(model)
        if isinstance(content, str):
            content = content.rstrip("\n") + "\n"
        if self.path is None:
            click.echo(content, nl=False)
        else:
            with replacing(self.path) as temporary:
                temporary.write_bytes(content.encode() if isinstance(content, str) else content)

    def _render(self, model: Any) -> Any:
        match self.format:
            case "text":
                return model.export_text(max_depth=self.max_depth)
            case "rules":
                return str(model.rules())
            case "dot":
                return model.to_dot(max_depth=self.max_depth)
            case "html":
                return model.to_html()
            case "sql":
                table = self.table.split(".")
                return model.to_sql(table, self.dialect, keep=self.keep, duration_unit=self.duration_unit)
            case "onnx":
                return model.to_onnx().SerializeToString()
        figure = model.plot_pruning() if self.of_pruning else model.plot(max_depth=self.max_depth)
        picture = io.BytesIO()
        figure.savefig(picture, format=self.format)
        return picture.getvalue()


def format_of(path: Path, allowed: Sequence[str]) -> str:
    """Tell a format by a file's suffix."""
    suffix = path.suffix.lower().removeprefix(".")
    found = _OTHER_SUFFIXES.get(suffix, suffix)
    if found not in allowed:
        suffixes = ", ".join(".txt" if name == "text" else f".{name}" for name in allowed)
        raise ValueError(
            f"The name {path} does not say which format to write. End it with one of {suffixes}."
        )
    return found
