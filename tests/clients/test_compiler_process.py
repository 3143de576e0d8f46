"""The compiler is a process of its own, which its host neither notices nor outlives."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import harness

HOST = sys.executable, "-B", "-Wignore", str(Path(__file__).with_name("compiling_host.py"))
COMPILER = harness.BUILD / "src/streamocl-compiler"


class Trial:
    """Hosts with a cache of their own. Their compilers inherit the variable that names it."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.variables = {"TMPDIR": folder, "STREAMOCL_CACHE_DIR": f"{folder}/cache"}

    def run(self, *steps: str, **variables: str) -> str:
        return harness.run(*HOST, *steps, **(self.variables | variables))

    def start(self, *steps: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*HOST, *steps], env=os.environ | self.variables | variables, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )

    def compilers(self) -> list[int]:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "exe").samefile(COMPILER) and (
                    f"TMPDIR={self.folder}\0".encode() in (process / "environ").read_bytes()
                ):
                    found.append(int(process.name))
        return found


@contextmanager
def trial() -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        yield Trial(folder)


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_host_gets_no_child_and_no_signal() -> None:
    with trial() as here:
        here.run("build", "threads", "has_no_child")
        eventually(lambda: not here.compilers())


def test_host_loads_little() -> None:
    with trial() as here:
        libraries = here.run("build", "print_libraries").splitlines()
    assert len(libraries) >= 3
    assert sum(Path(path).stat().st_size for path in libraries) < 10 << 20


def test_warm_cache_needs_no_compiler() -> None:
    with trial() as here:
        here.run("build", "link", "reload")
        here.run("build", "link", "reload", STREAMOCL_COMPILER="/nonexistent")


def test_build_log_says_why_it_cannot_start() -> None:
    with trial() as here:
        other = here.folder / "other"
        other.write_text("#!/bin/sh\nprintf '0123\\0' >&2\n")
        broken = here.folder / "broken"
        broken.write_text("#!/bin/sh\necho libz is missing >&2\n")
        for path in other, broken:
            path.chmod(0o755)
        for path, reason in (
            (here.folder / "absent", "No such file or directory"),
            (broken, "libz is missing"),
            (other, "it is from another build"),
        ):
            _, errors = here.start("build", STREAMOCL_COMPILER=str(path)).communicate()
            assert f"error: cannot start the compiler {path}: {reason}" in errors, errors
        here.run("build")  # none of those failures was remembered
        _, errors = here.start("reload_first", STREAMOCL_COMPILER="/nonexistent").communicate()
        assert "clCreateProgramWithBinary failed: OUT_OF_RESOURCES" in errors, errors


def test_killing_it_at_random_moments_harms_nothing() -> None:
    with trial() as here:
        host = here.start("threads", "link", "reload", "has_no_child")
        kills = 0
        while host.poll() is None:
            compilers = here.compilers()
            if compilers and kills < 30:
                with suppress(ProcessLookupError):
                    cause = random.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
                    os.kill(random.choice(compilers), cause)
                    kills += 1
            time.sleep(random.uniform(0.03, 0.15))
        _, errors = host.communicate()
        assert kills >= 3 and host.returncode == 0 and not errors, errors


def test_busy_compiler_ends_with_its_host() -> None:
    with trial() as here, here.start("build", "fork", "run_away") as host:
        assert host.stdout and host.stdout.readline() == "starting\n"
        time.sleep(0.3)
        assert here.compilers()
        host.kill()
        eventually(lambda: not here.compilers())  # while the forked child lives on


def test_includes_follow_the_hosts_folder() -> None:
    with trial() as here:
        for factor in "6", "7":
            (here.folder / factor).mkdir()
            (here.folder / factor / "factor.h").write_text(f"#define FACTOR {factor}\n")
        here.run("build", "include", "include_through_descriptor", "include_without_descriptors",
                 STREAMOCL_CACHE_SIZE="0")
        here.run("remove_folder", "build")


def test_hosts_environment_is_not_the_compilers() -> None:
    with trial() as here:
        here.run("swell_environment", "build")


def test_subreaper_can_wait_for_all_its_children() -> None:
    with trial() as here:
        here.run("adopt_orphans", "build", "wait_for_children", "link")


def test_descriptor_that_the_host_took_over_is_left_alone() -> None:
    with trial() as here:
        here.run("build", "reuse_descriptors", "link")
        assert not (here.folder / "own").read_bytes()


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
