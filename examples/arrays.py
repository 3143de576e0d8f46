"""A formula over PyOpenCL's arrays. Each operation is a kernel with a temporary array of its own,
and StreamOCL fuses them into one kernel that stores only the result.

    streamocl compare --match '([0-9.]+) ms' -- /usr/bin/python3 examples/arrays.py
"""

import time
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

LENGTH = 1 << 23
RUNS = 30


def rosenbrock(x: Any, y: Any) -> Any:
    valley, slope = y - x * x, 1 - x
    return 100 * valley * valley + slope * slope


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    x, y = np.random.default_rng(1).random((2, LENGTH), dtype=np.float32)
    device_x, device_y = cl.array.to_device(queue, x), cl.array.to_device(queue, y)

    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        heights = rosenbrock(device_x, device_y)
        queue.finish()
        seconds.append(time.perf_counter() - start)

    np.testing.assert_allclose(heights.get(), rosenbrock(x, y), rtol=1e-4, atol=1e-4)
    print(f"{min(seconds) * 1e3:.1f} ms (best of {RUNS}); NumPy agrees")


if __name__ == "__main__":
    main()
