"""Times one unmodified PyOpenCL or OpenCV program, with the interface of measure.c."""

import argparse
import ctypes
import hashlib
import importlib
import json
import sys
import time
from statistics import median

import numpy as np

from workloads import Entry, Workload

LIBRARIES = ("pyopencl", "opencv")  # a workload's name starts with one of them


def entries(library: str) -> dict[str, Entry]:
    """Imports on demand, so that a timed process holds no library but its own."""
    return dict(importlib.import_module(f"workloads.{library}_programs").WORKLOADS)


def time_one_run(workload: Workload) -> float:
    start = time.perf_counter()
    workload.run()
    return time.perf_counter() - start


def warm_up(workload: Workload, seconds: float) -> list[float]:
    """Runs once, and then for so many seconds more, as in measure.c. Gives each run's time."""
    times = [time_one_run(workload)]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        times.append(time_one_run(workload))
    workload.reset()  # the result must not depend on how many runs there was time for
    return times


def time_pairs(workload: Workload, pairs: int) -> float:
    """Stream mode's median speed-up over normal mode, as in measure.c."""
    stream, normal = 0, 1
    find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    find.restype, find.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_char_p]
    address = find(workload.queue.device.platform.int_ptr, b"clSetCommandQueueModeSTREAMOCL")
    if not address:
        sys.exit("error: --pairs needs StreamOCL")
    signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_uint, ctypes.c_void_p)
    set_mode = signature(address)

    gains = []
    for pair in range(pairs):
        seconds = {}
        for mode in (normal, stream) if pair % 2 else (stream, normal):
            set_mode(workload.queue.int_ptr, mode, None)
            seconds[mode] = time_one_run(workload)
        gains.append(seconds[normal] / seconds[stream])
    return median(gains)


def measure(workload: Workload, warm_up_seconds: float, runs: int, pairs: int) -> None:
    times = warm_up(workload, warm_up_seconds) if warm_up_seconds else []
    times += [time_one_run(workload) for _ in range(runs)]
    pairs = pairs if workload.queue else 0
    gain = time_pairs(workload, pairs) if pairs else 0

    found = workload.found()
    error = np.abs(found.astype(np.float64) - workload.expected(runs + 2 * pairs)).max()
    if not error <= workload.tolerance:
        sys.exit(f"error: wrong result: an element is off by {error}")
    report = {
        "ms": 1000 * min(times[-runs:]),
        "first_ms": 1000 * times[0],
        "all_runs": len(times) + 2 * pairs,
        "gain": gain,
        "digest": hashlib.sha1(found.tobytes()).hexdigest(),
    }
    print(json.dumps(report))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="?", help="without one, list them")
    parser.add_argument(
        "--warm-up", type=float, metavar="SECONDS",
        help="first run for so long, untimed (2, or 0 with --small)",
    )
    parser.add_argument("--runs", type=int, default=5, help="report the best of so many runs")
    parser.add_argument("--pairs", type=int, default=0, help="then so many in each mode, by turns")
    parser.add_argument("--small", action="store_true", help="a size for checking, not for timing")
    arguments = parser.parse_args()
    if arguments.warm_up is None:
        arguments.warm_up = 0 if arguments.small else 2
    if arguments.runs < 1 or arguments.pairs < 0 or arguments.warm_up < 0:
        parser.error("expected positive numbers")

    if not arguments.workload:
        for library in LIBRARIES:
            print("\n".join(f"{entry.group} {name}" for name, entry in entries(library).items()))
        return
    library = arguments.workload.partition("_")[0]
    entry = entries(library).get(arguments.workload) if library in LIBRARIES else None
    if not entry:
        parser.error(f"there is no workload '{arguments.workload}'; give no name to list them")
    workload = entry.prepare(entry.small_size if arguments.small else entry.size)
    measure(workload, arguments.warm_up, arguments.runs, arguments.pairs)


if __name__ == "__main__":
    main()
