"""Runs gdb in batch mode on a host whose kernels are compiled for debugging."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, LLVM_PROGRAMS, SOURCE, main, run, tests_in

HOST = BUILD / "tests/debug/host"
LINES = (SOURCE / "tests/debug/kernels.cl").read_text().splitlines()
OPTIMISED = "-cl-std=CL3.0 -g"
FULL = OPTIMISED + " -cl-opt-disable"
GDB = ("gdb", "-q", "-nx", "-batch", "-iex", "set debuginfod enabled off")


def line(name: str) -> int:
    return next(number for number, text in enumerate(LINES, 1) if text.endswith("// " + name))


def at(name: str, condition: str = "") -> str:
    return f"break program.cl:{line(name)}" + (f" if {condition}" if condition else "")


def listed(name: str) -> str:
    return f"{line(name)}\t{LINES[line(name) - 1]}"


def debug(
    options: str, kernel: str, *commands: str,
    host: Path = HOST, way: str = "source", items: int = 64, **variables: str,
) -> str:
    script = [word for text in ("set breakpoint pending on", *commands) for word in ("-ex", text)]
    done = subprocess.run(
        [*GDB, *script, "--args", host, way, options, kernel, str(items)],
        env=os.environ | {"STREAMOCL_CPU_WORKERS": "1"} | variables,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120,
    )
    return done.stdout


def expect(output: str, *parts: str) -> None:
    """The parts must appear in this order."""
    assert re.search(".*".join(map(re.escape, parts)), output, re.DOTALL), f"{parts}\n{output}"


def test_stops_by_name_with_arguments_and_source() -> None:
    output = debug(FULL, "plain", "break plain if __global_id[0] == 13", "run", "info locals", "bt")
    expect(output, "plain (out=0x", "scale=3)", listed("plain-first"), "__global_id = {13, 0, 0}",
           "__local_id = {5, 0, 0}", "__group_id = {1, 0, 0}", " in main ")


def test_shows_private_and_constant_variables() -> None:
    output = debug(FULL, "plain", at("plain-store", "i > 4 && scale == 3"), "run", "info locals",
                   "print own - out", "print primes", "print ratio")
    expect(output, "i = 5", "unused = 105", "list = {5, 6, 5}",
           "entry = {count = 3, colour = {1, 2, 3, 2.5}}", "area = 25", "$1 = 5", "$2 = {2, 3, 5}",
           "$3 = 0.5")


def test_stops_only_where_a_branch_is_taken() -> None:
    output = debug(FULL, "plain", at("plain-return"), "run", "print i", "continue")
    expect(output, "$1 = 41", "exited normally")


def test_steps_through_a_call_and_on_to_the_next_work_item() -> None:
    output = debug(FULL, "plain", at("plain-call", "i == 3"), "run", "step", "bt 2", "next",
                   "print area", "print __global_id[0]", "finish", "next", "next", "next",
                   "print __global_id[0]")
    expect(output, "#0  square (side=3)", "#1  plain (", listed("square-return"), "$1 = 9",
           "$2 = 3", listed("plain-store"), listed("plain-first"), "$3 = 4")


def test_stops_in_a_function_that_takes_a_structure() -> None:
    output = debug(FULL, "plain", "break weigh if __local_id[0] == 4", "run", "print entry")
    expect(output, "factor=2)", "$1 = {count = 3, colour = {1, 2, 3, 2}}")


def test_a_changed_variable_takes_effect() -> None:
    output = debug(FULL, "plain", at("plain-call", "i == 3"), "run", "set var i = 7", "next",
                   "print area")
    expect(output, "$1 = 49")


def test_variables_and_local_memory_survive_barriers() -> None:
    output = debug(FULL, "reduce", at("reduce-add", "step == 2 && __global_id[0] == 17"), "run",
                   "print sums", "print kept", "print me")
    expect(output, "$1 = {36, 18, 24, 30, 12, 15, 18, 21}", "$2 = {3, 2}", "$3 = 1")


def test_breakpoints_are_hit_once_each_time_despite_barriers() -> None:
    output = debug(FULL, "rounds", "break rounds", at("rounds-add"), "ignore 1 999", "ignore 2 999",
                   "run", "info breakpoints", items=60)
    expect(output, "hit 60 times", "hit 180 times")


def test_shows_program_scope_variables_in_any_frame() -> None:
    output = debug(FULL, "counting", "break square", "run", "print counts", "print unrelated")
    expect(output, "square (side=8)", "$1 = {7, 8}", "$2 = 11")


def test_shows_live_variables_under_fast_maths() -> None:
    output = debug(FULL + " -cl-fast-relaxed-math", "plain", at("plain-store", "i == 5"), "run",
                   "print list", "print area")
    expect(output, "scale=3)", "$1 = {5, 6, 5}", "$2 = 25")


def test_sub_groups_have_lines() -> None:
    output = debug(FULL, "together", at("together-sum"), "run", "next")
    expect(output, "together (", listed("together-sum"), listed("together-store"))


def test_optimised_code_has_lines() -> None:
    output = debug(OPTIMISED, "reduce", "break reduce", "run", "delete", at("reduce-store"),
                   "continue")
    expect(output, "Breakpoint 1", "reduce (", "Breakpoint 2", listed("reduce-store"))


def test_binaries_and_linked_programs_keep_the_information() -> None:
    for way in ("binary", "linked"):
        with tempfile.TemporaryDirectory() as cache:
            output = debug(FULL, "plain", "break plain", "run", way=way, STREAMOCL_CACHE_DIR=cache)
        expect(output, "scale=3)", listed("plain-first"))


def test_cached_code_gets_its_source_back() -> None:
    with tempfile.TemporaryDirectory() as cache:
        run(HOST, "source", FULL, "plain", STREAMOCL_CACHE_DIR=cache)
        shutil.rmtree(Path(cache) / f"sources-{os.geteuid()}")
        output = debug(FULL, "plain", "break plain", "run", STREAMOCL_CACHE_DIR=cache)
    expect(output, listed("plain-first"))


def test_the_setting_debugs_a_program_without_options() -> None:
    output = debug("-w", "plain", "break plain", "run", STREAMOCL_DEBUG="1")
    expect(output, "scale=3)", listed("plain-first"))


def test_the_host_may_have_a_compiler_of_its_own() -> None:
    output = debug(FULL, "plain", "break plain", "run", "delete", "continue",
                   host=HOST.with_name("host-with-jit"))
    expect(output, listed("plain-first"), "exited normally")


def test_the_driver_may_be_stripped() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(LLVM_PROGRAMS / "llvm-strip", BUILD / "drivers/cpu/streamocl-cpu.so", "-o",
            f"{folder}/streamocl-cpu.so")
        output = debug(FULL, "plain", "break plain", "run", "bt 2", STREAMOCL_DRIVER_PATH=folder)
    expect(output, listed("plain-first"), f"?? () from {folder}")


def obstacle() -> str:
    if not shutil.which("gdb"):
        return "gdb is not installed"
    trial = subprocess.run([*GDB, "-ex", "run", "true"], capture_output=True, text=True, timeout=60)
    return "" if "exited normally" in trial.stdout else "gdb may not trace a process here"


if reason := obstacle():
    print(f"1..0 # SKIP {reason}")
else:
    main(tests_in(globals()))
