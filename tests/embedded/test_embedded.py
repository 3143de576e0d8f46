"""Executables that hold their kernels and the runtime, on the cpu device."""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

import harness
from example import INSTALLED, WORK, draw, make
from harness import BUILD, CLANG, SOURCE, run
from tool import complaint, eventually, result

KERNELS = SOURCE / "tests/embedded/launches.cl"
LAUNCHES = BUILD / "tests/embedded/launches"
OPTIONS = "-cl-std=CL3.0 -DFACTOR=3"
# Results depend on the instruction set, through sub-groups and fused multiply-adds.
ISA = "sse2" if platform.machine() == "x86_64" else "neon"


@cache
def edges() -> Path:
    return make("edges")


def embed(name: str, *words: str | Path) -> Path:
    result("compile", "--embed", "--processor", ISA, *words, "-o", WORK / f"{name}.o")
    return WORK / f"{name}.o"


@cache
def plain_object() -> Path:
    return embed("plain", KERNELS, "--options=-cl-std=CL3.0", "-D", "FACTOR=3")


def link(*objects: Path) -> Path:
    program = objects[0].with_suffix("")
    libraries = BUILD / "tests/embedded/liblaunches.a", BUILD / "tests/support/libtest-support.a"
    flags = shlex.split(run("pkg-config", "--libs", "streamocl-embedded", "glib-2.0"))
    run(CLANG, *libraries, *objects, *flags, "-o", program)
    return program


def results(program: Path, number: int, **variables: str) -> list[str]:
    found = re.findall("^result .*", run(program, OPTIONS, str(number), **variables), re.M)
    assert len(found) == 13
    return found


def refusal(*command: str | Path, **variables: str) -> str:
    """What a program is told when it finds no device."""
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode != 0 and "clGetDeviceIDs" in done.stderr, done
    return done.stderr


def test_example_is_small_and_needs_only_the_c_library() -> None:
    assert edges().stat().st_size < 10 << 20
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", edges()))
    assert needed and all(re.match(r"lib[cm]\.so|ld-linux", name) for name in needed), needed


def test_example_gives_the_same_bytes_and_streams() -> None:
    expected, _ = draw(INSTALLED, 1200)
    assert draw(edges(), 1200)[0] == expected
    eventually(lambda: draw(edges(), 1200)[1], lambda found: found["launches_streamed"])


def test_example_writes_no_file() -> None:
    home = WORK / "home"
    home.mkdir()
    draw(edges(), 600, **dict.fromkeys(("HOME", "TMPDIR", "STREAMOCL_CACHE_DIR"), str(home)))
    assert not list(home.iterdir())


def test_library_defines_only_opencl() -> None:
    library = BUILD / "src/embedded/libstreamocl-embedded.a"
    names = run("nm", "--extern-only", "--defined-only", "--just-symbols", library).split()
    assert "clBuildProgram" in names and all(re.match("cl[A-Z]", name) for name in names)


def test_every_kind_of_launch_has_code() -> None:
    assert results(link(plain_object()), 1) == results(LAUNCHES, 1, STREAMOCL_CPU_ISA=ISA)


def test_record_adds_fused_kernels_and_suits_other_launches() -> None:
    record, statistics = WORK / "record", WORK / "launches.json"
    trial = {"STREAMOCL_RECORD": str(record), "STREAMOCL_FUSE_AFTER": "0"}

    def fused(program: Path, **variables: str) -> int:
        results(program, 1, STREAMOCL_STATS=str(statistics), **variables)
        return int(json.loads(statistics.read_text())["launches_fused"])

    eventually(lambda: fused(LAUNCHES, **trial), bool)
    program = link(embed("recorded", "--record", record))
    eventually(lambda: fused(program), bool)
    assert fused(link(plain_object())) == 0
    for number in 1, 2:
        assert results(program, number) == results(LAUNCHES, number, STREAMOCL_CPU_ISA=ISA)


def test_other_options_are_not_available_until_they_are_added() -> None:
    other = "-cl-std=CL3.0 -DFACTOR=4 -cl-opt-disable"
    output = run(link(plain_object()), other, "1")
    assert "status -3" in output  # CL_COMPILER_NOT_AVAILABLE
    assert f"--embed --device cpu --processor {ISA} FILE.cl --options '{other}'" in output

    both = link(embed("other", KERNELS, "--options", other), plain_object())
    expected = re.findall("^result .*", run(LAUNCHES, other, "1", STREAMOCL_CPU_ISA=ISA), re.M)
    assert re.findall("^result .*", run(both, other, "1"), re.M) == expected != results(both, 1)


def test_object_of_another_build_is_refused() -> None:
    [source_id] = re.findall(rb'= "(\w+)"', (BUILD / "src/source_id.c").read_bytes())
    altered = WORK / "altered.o"
    altered.write_bytes(plain_object().read_bytes().replace(source_id, b"0" * len(source_id)))
    assert "from build 0000000000000000" in refusal(link(altered), OPTIONS, "1")


def test_object_of_another_format_is_refused() -> None:
    later = WORK / "later.o"
    run(CLANG, "-c", SOURCE / "tests/embedded/later_format.S", "-o", later)
    assert "have format 1000" in refusal(link(later), OPTIONS, "1")


def test_processor_without_the_instructions_gets_an_error() -> None:
    if platform.machine() == "x86_64":
        program = make("avx2", "--processor avx2")
        hidden = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
        assert "this processor lacks" in refusal(program, "/dev/null", **hidden)


def test_settings_that_need_the_compiler_are_refused() -> None:
    assert "check needs the compiler" in refusal(edges(), "/dev/null", STREAMOCL_CHECK="1")


def test_object_can_be_for_another_architecture() -> None:
    for processor, machine in ("neon", "AArch64"), ("sse2", "X86-64"):
        target = WORK / "cross.o"
        words = "--processor", processor, SOURCE / "examples/smooth.cl", "-o", target
        assert result("compile", "--embed", *words)["kernels"] == 1
        assert machine in run("readelf", "--file-header", target)
        kernel = WORK / "kernel.o"
        kernel.write_bytes(b"\x7fELF" + target.read_bytes().split(b"\x7fELF", 2)[2])
        assert machine in run("readelf", "--file-header", kernel)


def test_mistakes_are_named() -> None:
    def fault(*words: str | Path, status: int) -> str:
        return complaint("compile", "--embed", *words, "-o", WORK / "no.o", status=status)

    smooth = SOURCE / "examples/smooth.cl"
    assert "kernel files or --record" in fault(status=2)
    assert "avx512, avx2" in fault(smooth, "--processor", "native", status=2)
    assert "not for cuda" in fault(smooth, "--device", "cuda", status=2)
    assert "FACTOR" in fault(KERNELS, "--options=-cl-std=CL3.0", status=1)
    assert "same text" in fault(smooth, shutil.copy(smooth, WORK), status=1)
    assert "is not a record" in fault("--record", smooth, status=1)

    record = WORK / "short"
    draw(INSTALLED, 12, STREAMOCL_RECORD=str(record))
    whole = record.read_bytes()
    for bytes_, cause in (whole[:99], "is damaged"), (whole[:8] + whole[9:], "another build"):
        record.write_bytes(bytes_)
        assert cause in fault("--record", record, status=1)
    assert not (WORK / "no.o").exists()


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
