"""The results file: JSON Lines, each a finished case with the conditions of its run."""

import json
import platform
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

import psutil

from benches.contenders.programs import RSCRIPT, WEKA_JAR
from benches.timing import THREADS, Measurement

PACKAGES = ("numpy", "pandas", "scikit-learn", "ydf", "xgboost", "xgboost-cpu", "lightgbm", "onnxruntime")


@dataclass(frozen=True)
class Conditions:
    """Results belong in one report only if these are the same."""

    seed: int
    scale: float
    peers: bool
    hardware: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Result:
    """What one case measured. `rows` and `input_bytes` describe the training table.

    It is `busy` if the machine was doing other work when the case ended.
    """

    suite: str
    case: str
    rows: int
    test_rows: int
    input_bytes: int | None
    regression: bool
    ours: Measurement
    rivals: dict[str, Measurement]
    command: str
    conditions: Conditions
    busy: bool = False

    @property
    def fastest(self) -> tuple[str, Measurement] | None:
        """The rival with the least time, if any has a time."""
        timed = [(name, rival) for name, rival in self.rivals.items() if rival.seconds is not None]
        return min(timed, key=lambda pair: (pair[1].seconds, pair[1].stopped), default=None)

    @property
    def failures(self) -> dict[str, str]:
        """Why each contender that has no time has none."""
        everyone = {"Sapwood": self.ours, **self.rivals}
        return {name: each.failure for name, each in everyone.items() if each.failure}


def append(result: Result, path: Path) -> None:
    """Add a result to the file, so that an interrupted run loses nothing."""
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(asdict(result)), file=file)


def read(path: Path) -> list[Result]:
    """Read the latest result of each case, among those measured under the conditions of the last."""
    results = []
    for line in path.read_text(encoding="utf-8").splitlines():
        fields = json.loads(line)
        fields["ours"] = Measurement(**fields["ours"])
        fields["rivals"] = {name: Measurement(**rival) for name, rival in fields["rivals"].items()}
        fields["conditions"] = Conditions(**fields["conditions"])
        results.append(Result(**fields))
    alike = [result for result in results if result.conditions == results[-1].conditions]
    return list({(result.suite, result.case): result for result in alike}.values())


def hardware() -> str:
    """Describe this machine."""
    processor = platform.processor() or platform.machine()
    if platform.system() == "Linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next((line.split(": ")[1] for line in lines if line.startswith("model name")), processor)
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {THREADS} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}"


def versions(peers: bool) -> dict[str, str]:
    """The version of everything that takes part and is installed."""
    from sapwood import _core

    found = {"Sapwood": _core.__version__, "Python": platform.python_version()}
    found |= {name: each.version for name in PACKAGES for each in metadata.distributions(name=name)}
    if peers:
        for package in ("base", "rpart", "C50"):
            found["R" if package == "base" else package] = _first_line(
                [RSCRIPT, "-e", f"cat(format(packageVersion('{package}')))"]
            )
        found["Weka"] = _first_line(["java", "-cp", WEKA_JAR, "weka.core.Version"])
    return {name: version for name, version in found.items() if version}


def _first_line(command: Sequence[str]) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.partition("\n")[0]
    except OSError, subprocess.CalledProcessError:
        return ""
