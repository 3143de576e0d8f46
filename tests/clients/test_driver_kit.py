"""An outsider's view: install StreamOCL, then build and test a driver with nothing else."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import harness
from harness import BUILD, CLANG, LLVM_PROGRAMS, SOURCE, run


def test_example_builds_and_passes_outside_the_tree() -> None:
    with tempfile.TemporaryDirectory() as root:
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
        copy = shutil.copytree(SOURCE / "examples/driver", Path(root, "my-driver"))
        programs = next(Path(root).rglob("streamocl-driver-test")).parent
        stats = Path(root, "stats.json")
        report = run(
            "make", "-C", copy, "check", f"CC={CLANG}",
            PATH=f"{programs}:{os.environ['PATH']}",
            PKG_CONFIG_PATH=str(next(Path(root).rglob("streamocl.pc")).parent),
            PKG_CONFIG_SYSROOT_DIR=root,
            STREAMOCL_STATS=str(stats),
        )
        assert "/jobs/dependences-are-kept" in report
        assert json.loads(stats.read_text())["devices"]["example"]["descriptors"] > 100
        needed = run(LLVM_PROGRAMS / "llvm-readelf", "--needed-libs", *copy.glob("*.so"))
        assert "streamocl" not in needed


def test_suite_fails_a_driver_that_drops_jobs() -> None:
    """The example, changed to skip one job in fifty."""
    source = (SOURCE / "examples/driver/example.c").read_text()
    call = "execute(&next);"
    assert source.count(call) == 1
    with tempfile.TemporaryDirectory() as folder:
        skipping = f"if (!next.launch || device->finished % 50 != 49) {call}"
        Path(folder, "example.c").write_text(source.replace(call, skipping))
        module = Path(folder, "streamocl-example.so")
        run(
            CLANG, "-D_GNU_SOURCE", "-I", SOURCE / "include", "-shared", "-fPIC",
            Path(folder, "example.c"), "-o", module, "-lm",
        )
        suite = subprocess.run(
            [BUILD / "tests/contract/streamocl-driver-test", module], capture_output=True, text=True
        )
    assert suite.returncode != 0 and "jobs.c" in suite.stderr, suite.stderr


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
