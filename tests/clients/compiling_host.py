"""A host for test_compiler_process.py. Its arguments are the steps that it takes, in order."""

import os
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = Path(__file__).with_name("compiling_host.cl").read_text()
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
warnings.filterwarnings("ignore", "Pre-build attribute access")  # PyOpenCL's, on its own cache
signals: list[int] = []
signal.signal(signal.SIGCHLD, lambda number, _: signals.append(number))


def check(program: cl.Program, factor: int) -> None:
    queue = cl.CommandQueue(context)
    numbers = np.arange(1 << 16, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    cl.Kernel(program, "scale")(queue, numbers.shape, None, buffer)
    result = np.empty_like(numbers)
    cl.enqueue_copy(queue, result, buffer)
    assert (result == factor * numbers).all()


def build(factor: int = 3) -> None:
    check(cl.Program(context, SOURCE).build(f"-DFACTOR={factor}"), factor)


def link() -> None:
    unit = cl.Program(context, SOURCE).compile("-DFACTOR=4")
    check(cl.link_program(context, [unit]), 4)


def reload() -> None:
    binaries = cl.Program(context, SOURCE).build("-DFACTOR=5").binaries
    check(cl.Program(context, context.devices, binaries).build(), 5)


def threads() -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(build, range(2, 100)))


def include() -> None:
    for factor in 6, 7:
        os.chdir(Path(os.environ["FOLDER"], str(factor)))
        check(cl.Program(context, SOURCE).build(), factor)


def run_away() -> None:
    print("starting", flush=True)
    hostile = Path(__file__).parents[1] / "limits/hostile.cl"
    cl.Program(context, hostile.read_text()).build("-Ddeep_types")


def fork() -> None:
    """The child lives until its input ends."""
    if os.fork() == 0:
        sys.stdin.read()
        os._exit(0)


def reuse_descriptors() -> None:
    with open(Path(os.environ["FOLDER"], "own"), "w") as own:
        for descriptor in range(3, 64):
            if Path(f"/proc/self/fd/{descriptor}").is_socket():
                os.dup2(own.fileno(), descriptor)


def has_no_child() -> None:
    assert not signals
    try:
        os.waitpid(-1, os.WNOHANG | 0x40000000)  # __WALL
    except ChildProcessError:
        return
    raise AssertionError("the host has a child")


def print_libraries() -> None:
    mapped = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
    print("\n".join(path for path in mapped if "streamocl" in Path(path).name))


for step in sys.argv[1:]:
    globals()[step]()
