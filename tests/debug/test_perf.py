"""perf names kernels, fused ones too."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, main, run, tests_in

CHAIN = BUILD / "tests/debug/chain"
RECORD = ("perf", "record", "--no-buildid-cache", "--no-buildid", "-e", "cpu-clock:u", "-o")


def profile(options: str, column: str, **variables: str) -> tuple[list[str], bool]:
    """The words of perf's report, and whether the process has written a map."""
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/perf.data"
        output = run(*RECORD, data, CHAIN, options, STREAMOCL_FUSE_AFTER="0", **variables)
        perf_map = Path(f"/tmp/perf-{output.split()[-1]}.map")
        try:
            report = run("perf", "report", "--stdio", "-i", data, "--sort", column)
            return report.split(), perf_map.exists()
        finally:
            perf_map.unlink(missing_ok=True)


def test_mappings_name_fused_kernels_without_a_file() -> None:
    words, has_map = profile("", "dso")
    assert "memfd:streamocl:produce+consume" in words and not has_map, words


def test_debuggable_kernels_are_named_and_stay_apart() -> None:
    words, _ = profile("-g", "dso")
    assert {"memfd:streamocl:produce", "memfd:streamocl:consume"} <= set(words), words


def test_the_map_gives_symbols() -> None:
    words, _ = profile("", "symbol", STREAMOCL_CPU_PERF="map")
    assert "produce+consume" in words, words


def obstacle() -> str:
    if not shutil.which("perf"):
        return "perf is not installed"
    with tempfile.TemporaryDirectory() as folder:
        trial = subprocess.run([*RECORD, f"{folder}/perf.data", "true"], capture_output=True)
    return "perf may not record here" if trial.returncode else ""


if reason := obstacle():
    print(f"1..0 # SKIP {reason}")
else:
    main(tests_in(globals()))
