"""Everything public has a numpydoc docstring, and the examples in docstrings print what they say."""

import doctest
import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest

import sapwood

PUBLIC = ["sapwood", "sapwood.measures", "sapwood.pruning", "sapwood.reference", "sapwood.tree"]
RESULTS = {
    "sapwood.export.explain": ["Explanation"],
    "sapwood.export.rules": ["Rule", "Rules"],
    "sapwood.table": ["Column", "ColumnError", "Schema"],
}
PACKAGE = Path(sapwood.__file__).parent


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("sapwood")


def public_things():
    """Each public function and class, and each method and property that Sapwood gives such a class."""
    exported = {module: import_module(module).__all__ for module in PUBLIC} | RESULTS
    things = [getattr(import_module(module), name) for module, names in exported.items() for name in names]
    for owner in list(filter(inspect.isclass, things)):
        for name in dir(owner):
            member = inspect.getattr_static(owner, name)
            if isinstance(member, property | cached_property):
                member = member.fget if isinstance(member, property) else member.func
            if not name.startswith("_") and inspect.isroutine(member):
                things.append(inspect.unwrap(getattr(member, "__func__", member)))
    return {f"{thing.__module__}.{thing.__qualname__}": thing for thing in things if is_ours(thing)}


def twin(thing):
    """The reference leaves the parameters of an estimator or a measure to the one that it repeats."""
    if not thing.__module__.startswith("sapwood.reference"):
        return thing
    return getattr(sapwood, thing.__qualname__, None) or getattr(sapwood.measures, thing.__qualname__, thing)


def undescribed(thing):
    text = inspect.getdoc(thing) if inspect.isfunction(thing) else thing.__doc__
    if not text or text.startswith(f"{thing.__name__}("):  # a dataclass falls back on its signature
        return ["a docstring"]
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return []
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(twin(thing)), re.MULTILINE)
    described = {"self", "cls", *", ".join(entries).split(", ")}
    return [name for name in inspect.signature(thing).parameters if name not in described and name[0] != "_"]


def test_everything_public_describes_itself_and_its_parameters():
    things = public_things()
    assert "sapwood.export.methods.ExportMethods.explain" in things
    lacking = {name: undescribed(thing) for name, thing in things.items()}
    assert not "\n".join(f"{name} lacks {', '.join(parts)}" for name, parts in lacking.items() if parts)


@pytest.mark.parametrize(
    "module",
    [
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        for file in sorted(PACKAGE.rglob("*.py"))
        if ">>> " in file.read_text(encoding="utf-8")
    ],
)
def test_the_examples_in_docstrings_print_what_they_say(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(import_module(module), verbose=False)
    assert outcome.attempted > 0
    assert outcome.failed == 0
