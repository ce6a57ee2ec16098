"""What a saved estimator holds beside its tree, which the core writes and checks."""

import json
import os
from pathlib import Path
from typing import Any

from sapwood import _core, estimators
from sapwood.atomic import replacing
from sapwood.estimators.base import TreeEstimator
from sapwood.saving import checks
from sapwood.saving.values import UnstorableError, construct, restore, store, store_parameters
from sapwood.table import Schema
from sapwood.threads import thread_count
from sapwood.tree import Tree

_ESTIMATORS = {name: getattr(estimators, name) for name in estimators.__all__}
_FIELDS = ("estimator", "parameters", "schema", "classes", "class_weight", "pruning_table")

# What constructors raise when an edited file hands them values of the wrong type or size.
_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError, OSError, ImportError)


def save(model: TreeEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator as JSON. The file is replaced in one step, or not at all.

    Parameters
    ----------
    model : estimator
        One of Sapwood's four, fitted.
    path : str or path
        The file.

    Raises
    ------
    ValueError
        If JSON cannot hold a parameter, such as a splitter or a ``RandomState``. The message names it.
    """
    tree, name = model._fitted(), type(model).__name__
    if type(model) is not _ESTIMATORS.get(name):
        raise ValueError(f"Cannot save {name}: loading runs no code, so it makes no subclass. Pickle it.")
    checks.parameters(model)
    try:
        parameters = store_parameters(model)
    except UnstorableError as error:
        raise ValueError(
            f"Cannot save this model as JSON: {error}. Give it a plain value with set_params(), which leaves "
            "the fitted tree as it is, or pickle the model."
        ) from None
    try:
        classes = store(tree.classes)
    except UnstorableError as error:
        raise ValueError(f"Cannot save this model as JSON: its classes hold {error}. Pickle it.") from None
    table = getattr(model, "pruning_table_", None)
    parts = name, parameters, tree.schema.to_dict(), classes, store(tree.class_weight), store(table)
    described = json.dumps(dict(zip(_FIELDS, parts, strict=True)), allow_nan=False)
    with replacing(path) as temporary, temporary.open("wb") as file:
        tree.core.write_json(file, described, thread_count(model.n_jobs))


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that ``save`` wrote. Everything is checked, and nothing in the file is run.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is not a saved model, is damaged, or is in a newer format.
    """
    content = Path(path).read_bytes()
    try:
        text = content.decode("utf-8-sig")
        if text.lstrip()[:1] not in ("{", ""):
            raise ValueError("it is not JSON that save() wrote")
        core, described = _core.Tree.from_json(text)
        return _assemble(core, json.loads(described))
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text, so it is not a model that save() wrote"
    except _FAULTS as error:
        cause = str(error).rstrip(".")
    raise ValueError(f"Cannot load {os.fspath(path)}: {cause}.")


def _assemble(core: _core.Tree, described: Any) -> TreeEstimator:
    if not isinstance(described, dict) or described.keys() != set(_FIELDS):
        raise ValueError(f'its "model" must have exactly the fields {", ".join(_FIELDS)}')
    name, parameters, schema, classes, class_weight, table = (described[field] for field in _FIELDS)
    if not isinstance(name, str) or name not in _ESTIMATORS:
        raise ValueError(f"its estimator, {name!r:.80}, is none of {', '.join(_ESTIMATORS)}")
    model: TreeEstimator = construct(_ESTIMATORS[name], parameters)
    tree, table = (
        Tree(core, Schema.from_dict(schema), restore(classes), restore(class_weight)),
        restore(table),
    )
    checks.parameters(model)
    checks.task(model, core)
    checks.columns(tree)
    checks.thresholds(tree)
    checks.classes(tree)
    checks.pruning_table(table)
    return model._adopt(tree, table)
