"""Array programs as PyOpenCL's users write them. NumPy runs the same code to check them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyopencl
import pyopencl.array
import pyopencl.clmath

from . import Entry, Workload


class Library(NamedTuple):
    """What NumPy and PyOpenCL spell differently. Sums come back to the host."""

    sin: Callable[[Any], Any]
    cos: Callable[[Any], Any]
    asin: Callable[[Any], Any]
    sqrt: Callable[[Any], Any]
    sum: Callable[[Any], float]
    dot: Callable[[Any, Any], float]


NUMPY = Library(np.sin, np.cos, np.arcsin, np.sqrt, np.sum, np.dot)
PYOPENCL = Library(
    pyopencl.clmath.sin,
    pyopencl.clmath.cos,
    pyopencl.clmath.asin,
    pyopencl.clmath.sqrt,
    lambda x: float(pyopencl.array.sum(x).get()),
    lambda x, y: float(pyopencl.array.dot(x, y).get()),
)

# A program takes a library and arrays of numbers in [0, 1), and leaves those as they are.
Results = tuple[Any, ...]
Program = Callable[..., Results]


def expression(_: Library, a: Any, b: Any, c: Any) -> Results:
    """Eight operations, each a launch into a new temporary array."""
    return ((a * b + 2 * c - a) * (b + 1) / (c + 3),)


def haversine(lib: Library, latitude: Any, longitude: Any) -> Results:
    """The angles between many places on a sphere and one, all in radians."""
    home_latitude, home_longitude = 0.9, 0.2
    north = lib.sin((latitude - home_latitude) / 2)
    east = lib.sin((longitude - home_longitude) / 2)
    chord = north * north + float(np.cos(home_latitude)) * lib.cos(latitude) * east * east
    return (2 * lib.asin(lib.sqrt(chord)),)


def potential(_: Library, x: Any, y: Any, z: Any) -> Results:
    """A softened Lennard-Jones potential at many points."""
    depth, softening = 0.25, 0.8
    inverse_square = 1 / (x * x + y * y + z * z + softening)
    attraction = inverse_square * inverse_square * inverse_square
    return (4 * depth * (attraction * attraction - attraction),)


def regression(lib: Library, x: Any, y: Any) -> Results:
    """A least-squares line and its mean squared error, from five sums."""
    mean_x, mean_y = lib.sum(x) / x.size, lib.sum(y) / y.size
    centred = x - mean_x
    slope = lib.dot(centred, y - mean_y) / lib.dot(centred, centred)
    intercept = mean_y - slope * mean_x
    return slope, intercept, lib.sum((y - (slope * x + intercept)) ** 2) / x.size


def oscillators(_: Library, start: Any, start_speed: Any) -> Results:
    """Ten semi-implicit Euler steps of damped springs, which update both states in place."""
    stiffness, damping, dt = 4.0, 0.3, 0.05
    position, speed = start.copy(), start_speed.copy()
    for _step in range(10):
        speed -= dt * (stiffness * position + damping * speed)
        position += dt * speed
    return position, speed


def heat(_: Library, start: Any) -> Results:
    """Five explicit steps of diffusion along a rod, written with slices."""
    u = start.copy()
    for _step in range(5):
        u[1:-1] = u[1:-1] + 0.2 * (u[:-2] - 2 * u[1:-1] + u[2:])
    return (u,)


@functools.cache  # Intel's runtime does not let a queue keep its context alive
def context() -> Any:
    return pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])


def random_arrays(count: int, size: int, dtype: Any) -> tuple[Any, list[Any], list[Any]]:
    queue = pyopencl.CommandQueue(context())
    random = np.random.default_rng(1)
    on_host = [random.random(size, dtype=dtype) for _ in range(count)]
    return queue, on_host, [pyopencl.array.to_device(queue, array) for array in on_host]


def array_workload(program: Program, inputs: int, dtype: Any, size: int) -> Workload:
    queue, on_host, on_device = random_arrays(inputs, size, dtype)
    results: Results = ()

    def run() -> None:
        nonlocal results
        results = program(PYOPENCL, *on_device)
        queue.finish()

    def found() -> Any:
        return np.hstack([r if isinstance(r, float) else r.get() for r in results])

    def expected(_runs: int) -> Any:
        # In doubles, since NumPy's own long sums of floats would be further off than the device's.
        return np.hstack(program(NUMPY, *(array.astype(np.float64) for array in on_host)))

    return Workload(run, found, expected, 1e-5 if dtype == np.float32 else 1e-12, queue)


def addition(size: int, plain: bool) -> Workload:
    """PyOpenCL's `a += b`, a grid-stride loop; or the same with one element per work-item."""
    queue, (host_a, host_b), (a, b) = random_arrays(2, size, np.float32)
    source = Path(__file__).with_name("addition.cl").read_text()
    kernel = pyopencl.Program(context(), source).build().add

    def run() -> None:
        nonlocal a
        if plain:
            kernel(queue, (size,), None, a.data, b.data)
        else:
            a += b
        queue.finish()

    def expected(runs: int) -> Any:
        total = host_a.copy()
        for _ in range(runs):  # rounds as the device does, however many runs there are
            total += host_b
        return total

    return Workload(run, a.get, expected, 0, queue, reset=functools.partial(a.set, host_a))


def entry(program: Program, inputs: int, size: int, dtype: Any = np.float32) -> Entry:
    prepare = functools.partial(array_workload, program, inputs, dtype)
    return Entry("pyopencl", prepare, size, 100_000)


WORKLOADS = {
    "pyopencl_add": Entry("addition", lambda size: addition(size, plain=False), 4 << 20, 100_000),
    "pyopencl_plain": Entry("addition", lambda size: addition(size, plain=True), 4 << 20, 100_000),
    "pyopencl_expression": entry(expression, inputs=3, size=16 << 20),
    "pyopencl_haversine": entry(haversine, inputs=2, size=12 << 20),
    "pyopencl_potential": entry(potential, inputs=3, size=8 << 20, dtype=np.float64),
    "pyopencl_regression": entry(regression, inputs=2, size=16 << 20),
    "pyopencl_oscillators": entry(oscillators, inputs=2, size=8 << 20),
    "pyopencl_heat": entry(heat, inputs=1, size=12 << 20),
}
