"""Makes a worker give back the memory that it has freed.

Allocators keep freed memory until they are next used. Dask counts it against the worker and pauses it, and a
paused worker runs nothing that would use them.
"""

import sys
from collections.abc import Callable
from typing import Any

from sapwood import _core


def release() -> None:
    """Return what the core's and Arrow's allocators hold unused to the operating system."""
    _core.stop_hoarding()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()


def frugally(function: Callable[..., Any], *inputs: Any) -> Any:
    """Call a function, and then `release` if this is a worker that is short of memory."""
    result = function(*inputs)
    if _is_short():
        release()
    return result


def _is_short() -> bool:
    try:
        worker = sys.modules["distributed"].get_worker()
    except KeyError, ValueError:
        return False
    limit = worker.memory_manager.memory_limit
    return bool(limit and worker.monitor.get_process_memory() > limit / 2)
