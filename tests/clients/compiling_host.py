"""A host for test_compiler_process.py. Its arguments are the steps that it takes, in order."""

import ctypes
import os
import resource
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = Path(__file__).with_name("compiling_host.cl").read_text()
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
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


def reload(factor: int = 5) -> None:
    binaries = cl.Program(context, SOURCE).build(f"-DFACTOR={factor}").binaries
    check(cl.Program(context, context.devices, binaries).build(), factor)


def reload_first() -> None:
    reload(3)


def threads() -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(build, range(2, 100)))


def include() -> None:
    for factor in 6, 7:
        os.chdir(Path(os.environ["TMPDIR"], str(factor)))
        check(cl.Program(context, SOURCE).build(), factor)


def include_through_descriptor() -> None:
    folder = os.open("../6", os.O_RDONLY)
    for prefix in "/dev/fd", "/proc/self/fd":
        check(cl.Program(context, SOURCE.replace('"factor.h"', "<factor.h>")).build(
            f"-I{prefix}/{folder} -I../7"), 6)


def include_without_descriptors() -> None:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    program = cl.Program(context, SOURCE.replace('"factor.h"', "<factor.h>"))
    resource.setrlimit(resource.RLIMIT_NOFILE, (1, limits[1]))
    program.build(f"-I../6 -I{os.getcwd()}")
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    check(program, 6)


def remove_folder() -> None:
    folder = Path(os.environ["TMPDIR"], "removed")
    folder.mkdir()
    os.chdir(folder)
    folder.rmdir()


def swell_environment() -> None:
    os.environ.update(LD_DEBUG="all", LARGE="x" * 200_000)


def adopt_orphans() -> None:
    set_child_subreaper = 36
    assert ctypes.CDLL(None).prctl(set_child_subreaper, ctypes.c_ulong(1)) == 0


def wait_for_children() -> None:
    with suppress(ChildProcessError):
        while True:
            os.wait()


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
    with open(Path(os.environ["TMPDIR"], "own"), "w") as own:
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
