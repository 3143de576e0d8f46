"""What compiling for a debugger must leave alone."""

import platform
import tempfile
from pathlib import Path

from harness import BUILD, main, run, tests_in

HOST = BUILD / "tests/debug/host"


def digest(options: str, kernel: str, **variables: str) -> str:
    return run(HOST, "source", options, kernel, **variables).split()[-1]


def test_debug_options_change_no_bit() -> None:
    cases = [("", kernel) for kernel in ("plain", "reduce", "rounds", "rounding")]
    cases += [("-cl-fast-relaxed-math", "rounding"), ("-cl-std=CL3.0", "counting"),
              ("-cl-std=CL3.0", "together")]
    for options, kernel in cases:
        expected = digest(options, kernel)
        for more in ("-g", "-g -cl-opt-disable"):
            found = digest(f"{options} {more}", kernel, STREAMOCL_VERIFY_EACH="1")
            assert found == expected, (options, more, kernel)


def test_constants_round_alike_without_a_fused_multiply_add() -> None:
    isa = "sse2" if platform.machine() == "x86_64" else "native"
    expected = digest("", "folding", STREAMOCL_CPU_ISA=isa)
    assert digest("-g -cl-opt-disable", "folding", STREAMOCL_CPU_ISA=isa) == expected


def test_sources_are_written_only_for_debugging() -> None:
    for options, copies in (("", 0), ("-cl-opt-disable", 0), ("-g -g0", 0), ("-g0 -g2", 1)):
        with tempfile.TemporaryDirectory() as cache:
            digest(options, "plain", STREAMOCL_CACHE_DIR=cache)
            assert len(list(Path(cache).rglob("program.cl"))) == copies, options


def test_sources_go_to_the_temporary_folder_without_a_cache() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "file").touch()
        digest("-g", "plain", STREAMOCL_CACHE_DIR=f"{folder}/file/cache", TMPDIR=folder)
        assert list(Path(folder).glob("streamocl-sources-*/*/program.cl"))


main(tests_in(globals()))
