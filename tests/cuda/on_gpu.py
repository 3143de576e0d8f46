"""Runs the tests that need an NVIDIA GPU, and reports in TAP. Without one, they are skipped.

It needs only a finished build and this folder's parent, so it also runs where nothing can be built.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).resolve().parents[1]
BOTH_MODES = ("command_buffers", "events", "images", "memory", "programs", "sampling")
STREAM_MODE = ("errors", "language", "launches", "random", "shared", "streaming", "stress")
NEEDS_SHARED_LLVM = "/process/other-copies-of-its-libraries"  # and has nothing to do with a GPU


class Test(NamedTuple):
    name: str
    command: list[str | Path]
    mode: str = "stream"


def list_paths(program: Path) -> list[str]:
    listing = subprocess.check_output(
        [program, "-l"], env=os.environ | {"STREAMOCL_DEVICES": "cuda"}, text=True
    )
    return [line.removeprefix("# ") for line in listing.splitlines() if "/sequences/" in line]


def list_tests(build: Path) -> list[Test]:
    built = build / "tests"
    contract = [built / "contract/streamocl-driver-test", build / "drivers/cuda/streamocl-cuda.so"]
    sanitizer = ["compute-sanitizer", "--error-exitcode=1", "--report-api-errors=no",
                 "--target-processes=application-only"]
    threads = built / "cuda/test_threads"
    tests = [Test(f"threads-{part}", [threads, "-p", f"/threads/{part}"])
             for part in ("shapes", "generated", "sub-groups", "limits")]
    sequences = built / "scheduler/test_sequences"
    tests += [Test(path[1:].replace("/", "-"), [sequences, "-p", path])
              for path in list_paths(sequences)]
    for mode in ("stream", "normal"):
        tests.append(Test(f"contract-{mode}", [*contract], mode))
        tests += [Test(f"{name}-{mode}", [built / f"api/test_{name}"], mode) for name in BOTH_MODES]
    tests += [Test(name, [built / f"api/test_{name}"]) for name in STREAM_MODE]
    tests += [Test(f"compiler-{name}", [built / f"compiler/test_{name}"])
              for name in ("builtins", "maths", "images", "printf")]
    tests += [Test(f"fusion-{name}", [built / f"fusion/test_{name}"])
              for name in ("chains", "hazards", "memos", "stencils")]
    tests.append(Test("process", [built / "api/test_process", "-s", NEEDS_SHARED_LLVM]))
    tests.append(Test("ensemble", [built / "cuda/test_ensemble"]))
    tests.append(Test("ordered", [built / "scheduler/test_ordered"]))
    tests.append(Test("piglit", [sys.executable, "-B", TESTS / "clients/test_piglit.py"]))
    tests += [
        Test("sanitizer-jobs", [*sanitizer, *contract, "-p", "/jobs"]),
        Test("sanitizer-shapes", [*sanitizer, threads, "-p", "/threads/shapes"]),
        Test("sanitizer-stencils", [*sanitizer, built / "fusion/test_stencils"]),
        Test("sanitizer-shared", [*sanitizer, built / "cuda/test_ensemble"]),
        Test("sanitizer-builtins", [*sanitizer, built / "compiler/test_builtins"]),
    ]
    return tests


def find_obstacle(build: Path, environment: dict[str, str]) -> str:
    """Why there is no device, or nothing."""
    command = [str(build / "tools/streamocl"), "devices"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return "" if done.returncode == 0 else done.stderr.strip().splitlines()[0]


def run(test: Test, environment: dict[str, str], timeout: float) -> tuple[bool, str]:
    """Whether it has passed, and what follows its name in the report."""
    if test.command[0] == "compute-sanitizer" and not shutil.which("compute-sanitizer"):
        return True, "# SKIP compute-sanitizer is not installed"
    start = time.monotonic()
    try:
        done = subprocess.run(
            test.command, env=environment | {"STREAMOCL_MODE": test.mode}, timeout=timeout,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )
        passed, output = done.returncode == 0, done.stdout + b"status %d" % done.returncode
    except subprocess.TimeoutExpired as expired:
        passed, output = False, (expired.stdout or b"") + b"\nout of time"
    lines = output.decode(errors="replace").splitlines()
    cases = sum(line.startswith("ok ") and "# SKIP" not in line for line in lines)
    report = f"({cases} cases passed in {time.monotonic() - start:.0f} s)"
    if not passed:
        complaints = [line for line in lines if not line.startswith("ok ")]
        report += "".join(f"\n# {line}" for line in complaints[-30:])
    return passed, report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help="tests whose names start so")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build", metavar="FOLDER")
    parser.add_argument("--jobs", type=int, default=4, help="tests that share the GPU at a time")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    environment = os.environ | {
        "G_TEST_SRCDIR": str(TESTS),
        "G_TEST_BUILDDIR": str(build / "tests"),
        "OCL_ICD_VENDORS": str(build / "vendors"),
        "STREAMOCL_CACHE_DIR": str(build / "tests/cache"),
        "STREAMOCL_DEVICES": "cuda",
    }
    tests = [t for t in list_tests(build) if t.name.startswith(tuple(arguments.only) or "")]
    if not tests:
        parser.error("no test has such a name")
    obstacle = find_obstacle(build, environment)

    def outcome(test: Test) -> tuple[bool, str]:
        if obstacle:
            return True, f"# SKIP {obstacle}"
        return run(test, environment, arguments.timeout)

    print(f"1..{len(tests)}", flush=True)
    failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for number, (passed, report) in enumerate(pool.map(outcome, tests)):
            verdict = "ok" if passed else "not ok"
            print(f"{verdict} {number + 1} {tests[number].name} {report}", flush=True)
            failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
