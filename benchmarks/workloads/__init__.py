"""The workloads that clients.py times: programs that use OpenCL only through a library."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Workload(NamedTuple):
    run: Callable[[], None]  # timed; waits for the device
    found: Callable[[], Any]
    expected: Callable[[int], Any]  # both give a NumPy array; this one, after so many runs
    tolerance: float
    queue: Any = None  # PyOpenCL's; OpenCV does not show its own
    reset: Callable[[], None] = lambda: None  # undoes all runs, if each builds on the last


class Entry(NamedTuple):
    group: str
    prepare: Callable[[int], Workload]  # for a size
    size: int
    small_size: int  # for a quick check of the results
