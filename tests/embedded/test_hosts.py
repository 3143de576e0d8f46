"""Ways in which a host program may build its kernels and be linked."""

import re
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

import harness
from example import WORK
from harness import BUILD, CLANG, SOURCE, run
from test_embedded import ISA, embed, plain_object, refusal
from tool import TOOL, complaint, result

CONSTANTS = BUILD / "tests/embedded/constants"
FOLDER = SOURCE / "tests/embedded/constant"
STORE, FIVE, SIX = FOLDER / "store.cl", FOLDER / "five", FOLDER / "six"


@cache
def five() -> Path:
    return embed("five", STORE, "-I", FIVE)


def link(*words: str | Path) -> Path:
    flags = shlex.split(run("pkg-config", "--libs", "streamocl-embedded", "glib-2.0"))
    run(CLANG, BUILD / "tests/embedded/libconstants.a", *words, *flags, "-o", WORK / "constants")
    return WORK / "constants"


def record(name: str, *words: str | Path) -> Path:
    run(CONSTANTS, *words, STREAMOCL_RECORD=str(WORK / name))
    return WORK / name


@cache
def binary() -> Path:
    result("compile", STORE, "-I", SIX, "-o", WORK / "six.bin")
    return WORK / "six.bin"


def test_constructors_and_destructors_can_use_opencl() -> None:
    assert run(link(five()), AROUND_MAIN=str(STORE)) == "5\n5\n"
    assert run(link(five()), AROUND_MAIN=str(FIVE / "value.h")).count("status -3") == 2


if shutil.which("ld.gold"):  # which newer binutils lack
    def test_gold_can_link_the_library() -> None:
        assert run(link(five(), "-fuse-ld=gold"), STORE) == "5\n"


def test_record_needs_the_headers_of_its_run() -> None:
    def fault(trial: Path, folder: Path) -> str:
        words = "--record", trial, "-I", folder, "-o", WORK / "no.o"
        return complaint("compile", "--embed", "--processor", ISA, *words, status=1)

    once = record("once", f"{FIVE}/", STORE)
    assert run(link(embed("once", "--record", once, "-I", FIVE)), STORE) == "5\n"
    assert "header value.h is not as" in fault(once, SIX)
    twice = record("twice", f"{FIVE}/", STORE, f"{SIX}/", STORE)
    assert "header value.h is not as" in fault(twice, FIVE)


def test_objects_must_agree_on_headers() -> None:
    copy = embed("copy", STORE, "-I", shutil.copytree(FIVE, WORK / "copy"))
    assert run(link(five(), copy), STORE) == "5\n"
    assert "other headers" in refusal(link(five(), embed("six", STORE, "-I", SIX)), STORE)


def test_objects_must_agree_on_the_processor() -> None:
    if ISA == "sse2":
        other = embed("sse4", STORE, "-I", FIVE, "--processor", "sse4")
        assert "different devices, machines or processors" in refusal(link(five(), other), STORE)


def test_command_in_the_log_adds_the_program() -> None:
    command = re.findall("streamocl (compile .*)", run(link(plain_object()), STORE))[0]
    added = WORK / "added.o"
    files = {"FILE.cl": str(STORE), "FILE.o": str(added)}
    run(TOOL, *(files.get(word, word) for word in shlex.split(command)), "-I", FIVE)
    assert run(link(plain_object(), added), STORE) == "5\n"


def test_setting_that_hides_the_programs_is_named() -> None:
    assert "A setting has chosen" in run(link(five()), STORE, STREAMOCL_CPU_ISA="native")


def test_binary_of_another_program_is_invalid() -> None:
    """That is the status on which a program with a stale cache turns to its source."""
    assert run(link(five()), binary()) == "status -42\n"


def test_program_that_a_record_lacks_is_named() -> None:
    words = "--record", record("binary", binary()), "-o", WORK / "none.o"
    done = subprocess.run([TOOL, "compile", "--embed", *words], capture_output=True, text=True)
    assert "the program of kernel store is left out" in done.stderr


def test_embedding_adds_nothing_to_a_record() -> None:
    words = STORE, "-I", FIVE, "-o", WORK / "unrecorded.o"
    run(TOOL, "compile", "--embed", "--processor", ISA, *words, STREAMOCL_RECORD=str(WORK / "not"))
    assert not (WORK / "not").exists()


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
