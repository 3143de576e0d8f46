"""What the client tests share. Meson's test environment says where the build is."""

import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["G_TEST_BUILDDIR"]).parent
LLVM_PROGRAMS = Path((BUILD / "src/llvm-bindir").read_text().strip())
CLANG = LLVM_PROGRAMS / "clang"

Test = Callable[[], None]


def run(*command: str | Path, **variables: str) -> str:
    """The output of a command that must succeed, run with these extra variables."""
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, f"status {done.returncode}\n{done.stdout[-2000:]}{done.stderr}"
    assert "outside its predicted footprint" not in done.stderr, done.stderr  # STREAMOCL_CHECK
    return done.stdout


def tests_in(names: Mapping[str, Test]) -> dict[str, Test]:
    prefix = "test_"
    return {name[len(prefix):]: test for name, test in names.items() if name.startswith(prefix)}


def main(tests: Mapping[str, Test]) -> None:
    """Runs the tests that the command line names, or all, and reports in TAP as GLib's do."""
    chosen = sys.argv[1:] or list(tests)
    print(f"1..{len(chosen)}")
    failed = False
    for number, name in enumerate(chosen, start=1):
        try:
            tests[name]()
            print(f"ok {number} {name}", flush=True)
        except Exception:
            failed = True
            traceback.print_exc()
            print(f"not ok {number} {name}", flush=True)
    sys.exit(failed)
