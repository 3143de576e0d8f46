"""The scripts provide their packages, and keep the build configured.

They run in a copy, with a PATH of basic tools and of stand-ins for apt, Meson and the rest.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from harness import SOURCE

STAND_IN = Path(__file__).with_name("stand_in.sh")
BASIC_TOOLS = "bash cat cut dirname echo env grep mkdir nproc rm sed sort stat touch xargs".split()
APT = ["apt-get", "apt-cache", "dpkg-query"]
ROWS = [
    line.split()
    for line in (SOURCE / "scripts/packages.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


def packages(*llvm_versions: int) -> set[str]:
    return {row[1].split("|")[0].replace("@", str(v)) for row in ROWS for v in llvm_versions}


class System:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        shutil.copytree(SOURCE / "scripts", folder / "clone/scripts")
        (folder / "bin").mkdir()
        for name in BASIC_TOOLS:
            (folder / "bin" / name).symlink_to(shutil.which(name) or name)
        for name in "installed", "offered", "modules":
            self.write(name, set())
        self.add("id", "meson", "ninja", "pkg-config", "python3")

    def add(self, *programs: str) -> None:
        for name in programs:
            shutil.copy(STAND_IN, self.folder / "bin" / name)

    def write(self, name: str, words: set[str]) -> None:
        (self.folder / name).write_text("".join(f"{word}\n" for word in words))

    def installed(self) -> set[str]:
        return set((self.folder / "installed").read_text().split())

    def run(self, command: str, status: int = 0, **variables: str) -> tuple[str, str]:
        """The calls that changed something, and the complaints."""
        (self.folder / "calls").write_text("")
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", command], cwd=self.folder / "clone",
            env={"PATH": f"{self.folder}/bin", "SYSTEM": str(self.folder)} | variables,
            capture_output=True, text=True,
        )
        assert done.returncode == status, f"status {done.returncode}\n{done.stdout}{done.stderr}"
        return (self.folder / "calls").read_text(), done.stderr


@contextmanager
def system(offered: set[str] | None) -> Iterator[System]:
    """One whose apt offers these packages, or one without apt."""
    with tempfile.TemporaryDirectory() as folder:
        made = System(Path(folder))
        if offered is not None:
            made.add(*APT)
            made.write("offered", offered)
        yield made


def test_packages_are_installed_once() -> None:
    with system(packages(17, 19, 22)) as debian:
        calls, _ = debian.run("scripts/build")
        assert {"meson", "clang-19", "libpolly-19-dev"} <= debian.installed()
        assert " --no-remove " in calls
        assert "-Dllvm=19" in calls and "sudo" not in calls
        assert debian.run("scripts/build")[0].split()[0] == "ninja"


def test_demo_needs_no_tools_for_the_stream_machine() -> None:
    with system(packages(19)) as debian:
        calls, _ = debian.run("scripts/demo", status=127)  # the stand-in builds no example
        assert "graphviz" in debian.installed() and "examples/edges" in calls
        assert not {"verilator", "gcc-riscv64-unknown-elf", "piglit"} & debian.installed()
        debian.run("scripts/test")
        assert {"verilator", "gcc-riscv64-unknown-elf", "piglit"} <= debian.installed()


def test_ordinary_user_goes_through_sudo() -> None:
    with system(packages(19)) as debian:
        calls, complaint = debian.run("scripts/build", status=1, USER_ID="1000")
        assert not calls and "As root, run" in complaint and " clang-19 " in complaint
        debian.add("sudo")
        debian.run("scripts/build", USER_ID="1000")
        assert "clang-19" in debian.installed()


def test_llvm_is_the_oldest_complete_one_from_the_default_on() -> None:
    with system(packages(18, 20, 21, 22) - {"libpolly-20-dev"}) as other:
        assert "-Dllvm=21" in other.run("scripts/build")[0]
        assert {name for name in other.installed() if "clang-2" in name} == {
            "clang-21", "libclang-21-dev"
        }
        assert "apt-get" not in other.run("scripts/build")[0]


def test_chosen_llvm_is_kept() -> None:
    with system(packages(19, 22)) as debian:
        assert "-Dllvm=22" in debian.run("scripts/build", LLVM_VERSION="22")[0]
        debian.run("scripts/build")
        assert "clang-22" in debian.installed() and "clang-19" not in debian.installed()
        assert "another LLVM" in debian.run("scripts/build", status=1, LLVM_VERSION="19")[1]
        assert "from 19 on" in debian.run("scripts/build", status=1, LLVM_VERSION="15")[1]


def test_build_stops_without_a_recent_llvm() -> None:
    with system(packages(14, 18)) as old:
        calls, complaint = old.run("scripts/build", status=1)
        assert "does not offer clang-19" in complaint and "meson" not in calls


def test_other_names_and_absent_packages() -> None:
    with system(packages(19) - {"pkgconf", "piglit"} | {"pkg-config"}) as other:
        _, complaint = other.run("source scripts/packages.sh; need_packages build test")
        assert {"pkg-config", "clinfo"} <= other.installed()
        assert "does not offer piglit" in complaint


def test_without_apt_the_missing_are_listed() -> None:
    with system(None) as other:
        calls, complaint = other.run("scripts/demo", status=1)
        assert not calls and "(meson)" not in complaint
        assert all(name in complaint for name in ("ccache", "libPolly.a", "sleef", "graphviz"))


def test_without_apt_a_complete_system_builds() -> None:
    with system(None) as other:
        other.add("ccache", "clang", "clang++", "ld.lld", "llvm-config")
        other.add("verilator", "riscv64-unknown-elf-gcc")
        other.write("modules", {row[3] for row in ROWS if row[2] == "module"})
        for row in ROWS:
            if row[2] == "llvm_library":
                other.write(row[3], set())
        assert "19 or newer" in other.run("scripts/build", status=1, ITS_LLVM="18.1.8")[1]
        assert "-Dllvm=21" in other.run("scripts/build", ITS_LLVM="21.1.0")[0]
        assert "suffix = ''" in (other.folder / "clone/build/toolchain.ini").read_text()


def test_build_notices_what_comes_and_goes() -> None:
    with system(packages(19)) as debian:
        def reconfigures() -> bool:
            return "--reconfigure" in debian.run("scripts/build")[0]

        assert not reconfigures() and not reconfigures()
        debian.write("modules", {"ompi-c"})
        assert reconfigures() and not reconfigures()
        for program in "verilator", "riscv64-unknown-elf-gcc":
            debian.add(program)
            assert reconfigures() and not reconfigures()
        os.remove(debian.folder / "bin/verilator")
        assert reconfigures()


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
