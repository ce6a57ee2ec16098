"""The peers that live in R and Java. Each times its own fit, leaving out start-up and file reading.

A program is started with a folder, the number of samples, the seconds for sampling, and its options. The
folder holds `shape` (training rows, test rows, then each column's number of categories or 0, the target
last) and `cells` (little-endian float64, column by column, NaN for a gap). The program prints `start`
before its first fit and the seconds after each, then `done` with the leaves, then a prediction per line.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from benches.contenders.learners import Codes, Labels
from benches.data import Data
from benches.timing import SAMPLES, SAMPLING_SECONDS, Contender, Measurement, deadline

HERE = Path(__file__).parent
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
R_COMMAND = [RSCRIPT, str(HERE / "time_fit.R")]
WEKA_COMMAND = ["java", "-XX:MaxRAMPercentage=50", "-Xss64m", "-cp", WEKA_JAR, str(HERE / "TimeFit.java")]


def weka(classifier: str = "J48", *options: str) -> Contender:
    """One of Weka's trees, with its command-line options."""
    return _program(" ".join([classifier, *options]), WEKA_COMMAND, [classifier, *options])


def c50() -> Contender:
    """C5.0 with its defaults, through R's C50 package."""
    return _program("C5.0", R_COMMAND, ["C50"])


def rpart(standard_errors: int = 0, **control: float) -> Contender:
    """rpart with `cp=0`. With folds, it is pruned to within some standard errors of the best subtree."""
    settings = ", ".join(f"{name}={value}" for name, value in {"cp": 0, **control}.items())
    return _program("rpart", R_COMMAND, ["rpart", f"rpart.control({settings})", str(standard_errors)])


def _program(name: str, command: Sequence[str], options: Sequence[str]) -> Contender:
    def measure(data: Data, limit: float) -> Measurement:
        # A stopped contender cannot clean up, so this lies in the folder that the run removes.
        folder = Path(mkdtemp())
        labels = _write(data, folder)
        with (folder / "log").open("w") as log:
            arguments = [*command, str(folder), str(SAMPLES), str(SAMPLING_SECONDS), *options]
            process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True)
        assert process.stdout is not None
        process.stdout.readline()
        (folder / "cells").unlink()
        with deadline(limit):
            first = process.stdout.readline()
        times, _, outcome = (first + process.stdout.read()).partition("done")
        if process.wait():
            raise RuntimeError(" ".join((folder / "log").read_text().split())[:300])

        leaves, *predicted = np.array(outcome.split(), dtype=float)
        answers = predicted if data.regression else labels.decode(np.array(predicted, dtype=np.intp))
        return Measurement(min(map(float, times.split())), leaves=int(leaves), error=data.error(answers))

    return Contender(name, measure)


def _write(data: Data, folder: Path) -> Labels:
    codes, labels = Codes(data.X), Labels(data)
    rows, test_rows = len(data.y), len(data.y_test)
    shape = [rows, test_rows, *codes.counts(data.X), len(labels.classes)]
    (folder / "shape").write_text(" ".join(map(str, shape)))

    cells = np.full((data.X.shape[1] + 1, rows + test_rows), np.nan, dtype="<f8")
    cells[:-1, :rows] = codes.X.T
    cells[:-1, rows:] = codes.of(data.X_test).T
    cells[-1, :rows] = labels.y
    cells.tofile(folder / "cells")
    return labels
