"""streamocl offload: a program prints what it does as plain C, or its nest is refused."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import generate
from harness import BUILD, CLANG, SOURCE, main, run, tests_in

TOOL = BUILD / "tools/streamocl"
PROGRAMS = Path(__file__).resolve().parent / "programs"
EXAMPLE = SOURCE / "examples/offload.c"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
OUTPUT = FOLDER / "offloaded.c"
# simdev has memory of its own, so only there does it show if a copy is missing.
DEVICES = ("cpu", "simdev")


def attempt(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def compile_c(source: Path, *flags: str) -> Path:
    program = FOLDER / source.stem
    run(CLANG, "-ffp-contract=off", "-w", f"-I{PROGRAMS}", source, "-o", program, "-lm", *flags)
    return program


def offload(source: Path, *options: str | Path, flags: tuple[str, ...] = ()) -> Path:
    run(TOOL, "offload", source, "-o", OUTPUT, *options, "--", f"-I{PROGRAMS}", *flags)
    return compile_c(OUTPUT, "-lOpenCL", *flags)


def statistics(
    program: Path, expected: str, *arguments: str, device: str = "cpu", **variables: str
) -> Any:
    path = FOLDER / "statistics.json"
    variables |= {"STREAMOCL_DEVICES": device, "STREAMOCL_STATS": str(path)}
    found = run(program, *arguments, **variables)
    for line, wanted in zip(found.splitlines(), expected.splitlines(), strict=True):
        assert line == wanted, f"on {device}: {line}, and not {wanted}"
    return json.loads(path.read_text())


def launches_of(source: Path, *flags: str, devices: tuple[str, ...] = DEVICES) -> int:
    expected = run(compile_c(source, *flags))
    program = offload(source, flags=flags)
    counts = {statistics(program, expected, device=device)["launches"] for device in devices}
    assert len(counts) == 1, counts
    return int(counts.pop())


def errors_in(source: Path) -> dict[int, str]:
    done = attempt(TOOL, "offload", source, "--", f"-I{PROGRAMS}")
    found = re.findall(rf"^{re.escape(str(source))}:(\d+):.*error: (.*)", done.stderr, re.MULTILINE)
    assert done.returncode == (1 if found else 0), done.stderr
    return {int(line): cause for line, cause in found}


def test_pooling_layers() -> None:
    assert launches_of(PROGRAMS / "pooling.c") == 3


def test_kernels_compute_as_c_does() -> None:
    assert launches_of(PROGRAMS / "language.c") == 7
    assert launches_of(PROGRAMS / "language.c", "-funsigned-char", devices=("cpu",)) == 7


def test_signed_arithmetic_wraps_if_it_does_in_c() -> None:
    assert launches_of(PROGRAMS / "wrapping.c", "-fwrapv") == 1


def test_names_of_the_program_do_not_clash() -> None:
    assert launches_of(PROGRAMS / "names.c", "-Dstride=2", devices=("cpu",)) == 6


def test_other_directives_keep_their_meaning() -> None:
    source = PROGRAMS / "directives.c"
    assert launches_of(source, devices=("simdev",)) == 5
    # GCC comes with a runtime for OpenMP, and Clang need not.
    expected = run(compile_c(source))
    offload(source, flags=("-D_OPENMP",))
    program = FOLDER / "threaded"
    run("gcc", "-fopenmp", f"-I{PROGRAMS}", OUTPUT, "-o", program, "-lOpenCL")
    assert statistics(program, expected)["launches"] == 5


def test_host_runs_nests_after_a_fork_and_at_exit() -> None:
    source = PROGRAMS / "process.c"
    done = attempt(offload(source), STREAMOCL_DEVICES="cpu", STREAMOCL_LOG="info")
    assert done.returncode == 0 and done.stdout == run(compile_c(source)), done
    assert re.findall(r"because the \w+ \w+ (\w+)", done.stderr) == ["forked", "ending"], done


def test_file_as_an_editor_on_windows_saves_it() -> None:
    source = FOLDER / 'a "name" with %s\\.c'
    text = (PROGRAMS / "names.c").read_bytes().rstrip() + b" // caf\xe9"
    source.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert launches_of(source, "-Dstride=2", devices=("cpu",)) == 6


def test_host_runs_what_the_kernel_would_get_wrong() -> None:
    assert launches_of(PROGRAMS / "fallback.c") == 2


def test_data_is_fetched_before_the_host_touches_it() -> None:
    assert launches_of(PROGRAMS / "residence.c") == 10 + 10 + 3 + 3 + 3 + 4 + 1


def test_unchanged_array_is_not_written() -> None:
    assert launches_of(PROGRAMS / "constant_data.c") == 2


def test_refusals_give_line_and_cause() -> None:
    source = PROGRAMS / "refused.c"
    lines = enumerate(source.read_text().splitlines(), start=1)
    expected = {number: line.split("// ")[1] for number, line in lines if "// " in line}
    found = errors_in(source)
    assert found.keys() == expected.keys(), found
    for number, cause in expected.items():
        assert cause in found[number], found[number]


def test_time_loop_keeps_its_data_on_the_device() -> None:
    expected = run(compile_c(EXAMPLE), "24", "10")
    program = offload(EXAMPLE)
    run(CLANG, "-fsyntax-only", "-std=c99", "-Wall", "-Wextra", "-Wshadow", "-Werror", OUTPUT)
    assert re.search(r"\n    }\n    streamocl_fetch\(\);\n    return now;", OUTPUT.read_text())
    found = statistics(program, expected, "24", "10", device="simdev")
    assert found["launches"] == 10 and found["transfers"] < 5, found


def test_consecutive_nests_fuse() -> None:
    source = PROGRAMS / "chain.c"
    expected = run(compile_c(source))
    found = statistics(offload(source), expected, device="simdev", STREAMOCL_FUSE_AFTER="0")
    assert found["launches_fused"] > 0, found


def test_binary_is_loaded_and_checked() -> None:
    kernels, binary = FOLDER / "kernels.cl", FOLDER / "kernels.bin"
    expected = run(compile_c(EXAMPLE), "24", "3")
    program = offload(EXAMPLE, "--kernels", kernels, "--binary", binary)
    assert "get_global_id" not in OUTPUT.read_text()
    assert f"cannot read {binary}" in attempt(program).stderr
    run(TOOL, "compile", SOURCE / "examples/smooth.cl", "-o", binary)
    assert "cannot find the kernel spread_" in attempt(program).stderr
    run(TOOL, "compile", kernels, "-o", binary)
    assert statistics(program, expected, "24", "3")["launches"] == 3


def test_innermost_loops_get_an_unroll_hint() -> None:
    kernels = FOLDER / "kernels.cl"
    run(TOOL, "offload", PROGRAMS / "pooling.c", "--kernels", kernels)
    hints = re.findall(r"#pragma (.*)\s+for \(int (\w+)", kernels.read_text())
    assert hints == [("unroll 2", "u_"), ("unroll", "u_")], hints


def test_other_flags_for_the_c_compiler_give_no_wrong_code() -> None:
    source = PROGRAMS / "constants.c"
    offload(source, flags=("-DCOUNT=8",))
    assert run(compile_c(OUTPUT, "-lOpenCL", "-DCOUNT=12")) == run(compile_c(source, "-DCOUNT=12"))


def test_bad_input() -> None:
    for words, status, message in (
        ((EXAMPLE, "-o", EXAMPLE), 2, "would overwrite the source"),
        ((EXAMPLE, "--", "-m32"), 1, "does not support the compiler flag '-m32'"),
        ((EXAMPLE, "--", "-std=gnu89"), 1, "the host code needs C99 or later"),
        ((FOLDER,), 1, "not a regular file"),
        ((PROGRAMS / "show.h",), 1, "no loop has a '#pragma streamocl kernel'"),
        ((PROGRAMS / "constants.c", "--", "-DCOUNT=x"), 1, "undeclared identifier 'x'"),
    ):
        done = attempt(TOOL, "offload", *map(str, words))
        assert done.returncode == status and message in done.stderr, done.stderr


def test_random_nests_match_or_are_refused() -> None:
    """SEEDS='FIRST COUNT' runs others."""
    first, count = map(int, os.environ.get("SEEDS", "0 24").split())
    seeds = range(first, first + count)
    source = FOLDER / "random.c"
    source.write_text(generate.program(seeds, set()))
    refused = {seeds[(line - 1) // 5] for line in errors_in(source)}
    source.write_text(generate.program(seeds, refused))
    launches = launches_of(source)
    print(f"# {len(refused)} of {count} were refused, and the rest made {launches} launches")
    assert len(refused) < count * 3 // 4 and launches > count // 2


if __name__ == "__main__":
    main(tests_in(globals()))
