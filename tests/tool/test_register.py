"""streamocl register, with folders of its own in place of the system's and the user's."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness
from harness import BUILD
from tool import TOOL, scratch

LIBRARY = Path((BUILD / "vendors/streamocl.icd").read_text().strip()).resolve()
# Without these capabilities, permissions bind root as they do an ordinary user.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)


class Host:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.system = top / "etc/vendors"
        self.system.mkdir(parents=True)
        (top / "my home").mkdir()
        self.variables = {"HOME": str(top / "my home"), "OPENCL_VENDOR_PATH": str(self.system)}

    def run(self, *command: str | Path, status: int = 0) -> str:
        done = subprocess.run(
            [*UNPRIVILEGED, *command], env={"PATH": os.environ["PATH"]} | self.variables,
            capture_output=True, text=True, umask=0o077,
        )
        assert done.returncode == status, f"status {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout

    def register(self, *options: str, status: int = 0) -> Any:
        return json.loads(self.run(TOOL, "register", "--json", *options, status=status))

    def platforms(self) -> int:
        return self.run("clinfo", "--list").count(": StreamOCL\n")

    def files(self) -> dict[Path, str]:
        return {path: path.read_text() for path in self.top.rglob("*") if path.is_file()}


@contextmanager
def host() -> Iterator[Host]:
    with scratch() as top:
        yield Host(top)


def outcomes(result: Any) -> list[str]:
    return [f"{step['loader']} {step['outcome']}" for step in result["steps"]]


def test_system_loader_finds_it_until_undone() -> None:
    with host() as here:
        assert here.platforms() == 0
        assert outcomes(here.register()) == ["system written"]
        [file] = here.files()
        assert file.stat().st_mode & 0o777 == 0o644
        assert outcomes(here.register()) == ["system present"]
        assert here.platforms() == 1
        assert outcomes(here.register("--undo")) == ["system removed"]
        assert here.platforms() == 0 and not here.files()
        assert "Nothing was registered" in here.run(TOOL, "register", "--undo")


def test_ordinary_user_gets_a_folder_with_the_other_platforms() -> None:
    with host() as here:
        (here.system / "other.icd").write_text("libother.so\n")
        here.system.chmod(0o555)
        before = here.files()
        advice = here.run(TOOL, "register").splitlines()[-1]
        assert ": StreamOCL\n" in here.run("sh", "-c", f"{advice}; clinfo --list")

        folder = here.variables["OCL_ICD_VENDORS"] = here.register()["ocl_icd_vendors"]
        assert Path(folder, "other.icd").read_text() == "libother.so\n"
        assert here.register()["ocl_icd_vendors"] is None
        assert "unset OCL_ICD_VENDORS" in here.run(TOOL, "register", "--undo")
        assert here.files() == before and not Path(folder).exists()


def test_folder_that_hides_the_systems_is_served() -> None:
    with host() as here:
        (here.top / "chosen").mkdir()
        here.variables["OCL_ICD_VENDORS"] = str(here.top / "chosen")
        assert outcomes(here.register()) == ["system written", "OCL_ICD_VENDORS written"]
        assert here.platforms() == 1


def test_platforms_of_a_locked_folder_stay_visible() -> None:
    with host() as here:
        site = here.top / "site"
        site.mkdir()
        (site / "site.icd").write_text("libsite.so\n")
        site.chmod(0o555)
        here.variables["OCL_ICD_VENDORS"] = str(site)
        folder = here.variables["OCL_ICD_VENDORS"] = here.register()["ocl_icd_vendors"]
        assert Path(folder, "site.icd").read_text() == "libsite.so\n"
        here.register("--undo")
        assert not Path(folder).exists() and (site / "site.icd").exists()


def test_conda_and_wheels_are_served() -> None:
    with host() as here:
        conda, venv = here.top / "conda", here.top / "venv"
        here.variables |= {"CONDA_PREFIX": str(conda), "VIRTUAL_ENV": str(venv)}
        old, new = conda / "lib/python3.9/site-packages", venv / "lib/python3.13/site-packages"
        (old / "pyopencl/.libs").mkdir(parents=True)
        assert outcomes(here.register())[-1] == "PyOpenCL skipped"
        (new / "pyopencl").mkdir(parents=True)
        (new / "pyopencl.libs").mkdir()
        here.register()
        assert {path.parent: text for path, text in here.files().items()} == dict.fromkeys(
            [here.system, conda / "etc/OpenCL/vendors", old / "pyopencl/.libs",
             new / "pyopencl/.libs"],
            f"{LIBRARY}\n",
        )
        here.register("--undo")
        assert not here.files()


def test_environment_that_cannot_be_written_is_a_failure() -> None:
    with host() as here:
        (here.top / "conda").mkdir(0o555)
        here.variables["CONDA_PREFIX"] = str(here.top / "conda")
        result = here.register(status=1)
        assert outcomes(result) == ["system written", "conda failed"]
        assert result["steps"][1]["reason"] == "Permission denied"


def test_files_of_others_are_left_alone() -> None:
    with host() as here:
        ours = Path(here.register()["steps"][0]["path"])
        ours.write_text("libsomething-else.so\n")
        (here.system / "streamocl.icd").write_text("/gone/libstreamocl.so.0\n")
        before = here.files()
        assert outcomes(here.register(status=1))[:2] == ["system left", "system failed"]
        here.register("--undo")
        assert here.files() == before

        (here.system / "streamocl.icd").write_text(f"{LIBRARY}\n")
        before = here.files()
        assert outcomes(here.register()) == outcomes(here.register("--undo")) == ["system present"]
        assert here.files() == before


def test_file_of_an_installation_goes_only_when_that_has_gone() -> None:
    with host() as here, scratch() as other:
        shutil.copy(LIBRARY, other)
        here.variables["LD_LIBRARY_PATH"] = f"{other}:{BUILD / 'src'}"
        assert here.register()["library"] == str(other / LIBRARY.name)
        del here.variables["LD_LIBRARY_PATH"]
        assert outcomes(here.register()) == ["system left", "system written"]
        assert outcomes(here.register("--undo")) == ["system removed"] and here.files()
        (other / LIBRARY.name).unlink()
        assert outcomes(here.register()) == ["system removed", "system written"]


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
