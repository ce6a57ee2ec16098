"""Loads damaged copies of saved models: `python tests/model/fuzz_loader.py SECONDS [SEED]`.

A file must be refused with ValueError, or give a model that predicts, exports and pickles.
"""

import faulthandler
import json
import pickle
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from saved_models import models, table

import sapwood
from sapwood import _core
from sapwood.pruning import CostComplexity, MinGain

NUMBERS = [0, 1, 2, 3, -1, 0.5, -0.0, 5e-324, 1e-300, 1e18, 8e307, -1.7e308, 2**24, 2**32 - 1, 2**64, 10**400]
OTHERS = [None, True, "", "inf", "-inf", "nan", "\ud800", "\0", "U999999999", [], {}, [[]], {"float": "nan"}]


def places(value):
    """Every (container, key) inside a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def edit_structure(text, dice):
    document = json.loads(text)
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        found = list(places(document))
        holder, key = dice.choice(found)
        # A value from under the same name elsewhere is the likeliest to get past the parser.
        alike = [other[name] for other, name in found if name == key]
        action = dice.randrange(8)
        if action == 0:
            del holder[key]
        elif action == 1 and isinstance(holder, list):
            holder.insert(key, json.loads(json.dumps(holder[key])))
        else:
            anything = [other[name] for other, name in dice.sample(found, 1)]
            pool = dice.choice([NUMBERS, NUMBERS, OTHERS, alike, alike, anything])
            holder[key] = json.loads(json.dumps(dice.choice(pool)))
    return json.dumps(document).encode()


def edit_bytes(text, dice):
    start = dice.randrange(len(text))
    end = start + dice.choice([0, 1, 1, 1, 5, 200, len(text)])
    inserted = [
        b"",
        dice.randbytes(1),
        b"%d" % dice.randrange(10),
        b"e99",
        b"-",
        b"[" * 5000,
        text[end:][:99],
    ]
    return text[:start] + dice.choice(inserted) + text[end:]


def use(model, X, dice):
    """Anything here may refuse with ValueError, since the table may no longer suit the model."""
    tree = model.tree_
    cells = np.array([[dice.choice([np.nan, np.inf, -1, 0, 1, 2, 3.5]) for _ in range(tree.n_features)]] * 17)
    encoded = _core.Table(len(cells), [cells], tree.core.category_counts)
    assert np.isfinite(tree.core.predict(encoded, 1)).all() or tree.classes is None
    assert tree.core.apply(encoded, 1).max() < len(list(tree.nodes))
    assert pickle.loads(pickle.dumps(model)).tree_.core.to_json() == tree.core.to_json()
    uses = [
        lambda: (model.predict(X), model.decision_path(X), model.feature_importances_, repr(model)),
        lambda: (model.export_text(), str(model.rules())),
        lambda: str(model.explain(X.iloc[dice.randrange(len(X))])),
        lambda: (model.to_dot(), model.to_html()),
        lambda: model.to_sql("t", dialect=dice.choice(["duckdb", "sqlite", "postgres"])),
        lambda: model.to_onnx(),
        lambda: model.prune(dice.choice([CostComplexity(0.01), MinGain(0.1)])).get_n_leaves(),
        lambda: (tree.value, tree.n_node_samples, tree.missing_go_to_left),
    ]
    for attempt in dice.sample(uses, 3):
        with suppress(ValueError):
            attempt()


def trials(folder, seed):
    """Yields "refused" or "loaded" for each damaged file, or the traceback of a fault."""
    dice, path, X, texts = random.Random(seed), folder / "model.json", table(20)[0], []
    for model in models().values():
        model.save(path)
        texts.append(path.read_bytes())
    while True:
        path.write_bytes(dice.choice([edit_structure, edit_bytes])(dice.choice(texts), dice))
        outcome = "refused"
        try:
            with warnings.catch_warnings(action="ignore"):
                try:
                    model = sapwood.load(path)
                except ValueError:
                    pass
                else:
                    use(model, X, dice)
                    outcome = "loaded"
        except KeyboardInterrupt:
            raise
        except BaseException:  # A panic is not an Exception.
            outcome = traceback.format_exc(limit=-3)
        yield outcome


if __name__ == "__main__":
    seconds, seed = float(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    folder, counts, began = Path(tempfile.mkdtemp()), Counter(), time.monotonic()
    faulthandler.enable()
    for outcome in trials(folder, seed):
        faulthandler.dump_traceback_later(60, exit=True)
        counts[outcome] += 1
        if counts[outcome] == 1 and outcome not in ("refused", "loaded"):
            kept = (folder / "model.json").rename(folder / f"fault-{counts.total()}.json")
            print(kept, outcome, sep="\n", flush=True)
        if time.monotonic() - began > seconds:
            break
    faults = counts.total() - counts["refused"] - counts["loaded"]
    print(f"{counts.total()} files: {counts['refused']} refused, {counts['loaded']} loaded, {faults} faults")
    print(f"{time.process_time():.0f} s of processor time")
    sys.exit(faults > 0)
