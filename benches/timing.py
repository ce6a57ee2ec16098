"""How one contender is timed on one table.

Each measurement has a forked process to itself. So a slow peer can be stopped in the middle of native
code, no idle worker thread spins on into the next timing, and peak memory belongs to one contender.
"""

import ctypes
import math
import multiprocessing
import os
import platform
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter

import psutil

from benches.data import Data, Source

THREADS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

# Everyone's time is the best of this many samples, or of as many as begin within this many seconds.
SAMPLES = 5
SAMPLING_SECONDS = 3.0
# Quicker calls are timed in batches that last this long.
BATCH_SECONDS = 0.02


@dataclass(frozen=True)
class Measurement:
    """One contender's showing. If it was `stopped`, its true time is longer than `seconds`."""

    seconds: float | None = None
    stopped: bool = False
    leaves: int | None = None
    error: float | None = None
    extra_bytes: int | None = None
    output_bytes: int | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Contender:
    """A way to do a case's work. `measure` takes the data and a limit in seconds.

    It runs on the case's data unless it has a `source` of its own.
    """

    name: str
    measure: Callable[[Data, float], Measurement]
    peer: bool = True
    source: Source | None = None


def machine_is_busy() -> bool:
    """Whether other work holds half a core. That can slow an OpenMP peer a hundredfold, and flatter us."""
    # The last look outlasts the freeing of a stopped peer's memory.
    return all(sum(psutil.cpu_percent(seconds, percpu=True)) > 50 for seconds in (0.05, 0.2, 2))


def measure_apart(contender: Contender, data: Data, limit: float) -> Measurement:
    """Measure in a process of its own, and leave nothing of it running."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_measure_and_send, args=(contender, data, limit, sender))
    child.start()
    sender.close()
    try:
        measurement: Measurement = receiver.recv()
        return measurement
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGALRM:
            return Measurement(limit, stopped=True)
        return Measurement(failure=f"the process ended with status {child.exitcode}")
    finally:
        assert child.pid is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.join()


def _measure_and_send(contender: Contender, data: Data, limit: float, sender: Connection) -> None:
    # A process group of its own lets the parent end an R or Java process along with this one.
    os.setpgid(0, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    try:
        sender.send(contender.measure(data, limit))
    except Exception as error:
        sender.send(Measurement(failure=f"{type(error).__name__}: {error}"))


@contextmanager
def deadline(limit: float) -> Iterator[None]:
    """End this process if the block outlasts the limit. Only for use under `measure_apart`."""
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    except Exception:
        # YDF takes the signal itself, and raises.
        if not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGALRM)
        raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def time_call[Result](call: Callable[[], Result], limit: float) -> tuple[Measurement, Result]:
    """Time a call. Returns its best time with the first call's peak memory, and what that call gave."""
    resident = _reset_peak_memory()
    with deadline(limit):
        began = perf_counter()
        result = call()
        best = latest = perf_counter() - began
    extra_bytes = None if resident is None else max(0, _peak_memory() - resident)

    for _ in range(SAMPLES - 1):
        if perf_counter() - began > SAMPLING_SECONDS:
            break
        batch = math.ceil(BATCH_SECONDS / latest)
        start = perf_counter()
        for _ in range(batch):
            call()
        latest = (perf_counter() - start) / batch
        best = min(best, latest)
    return Measurement(best, extra_bytes=extra_bytes), result


def _reset_peak_memory() -> int | None:
    if platform.libc_ver()[0] != "glibc":
        return None
    # Freed memory that the allocator still holds could be used again without raising the peak.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _peak_memory()


def _peak_memory() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
