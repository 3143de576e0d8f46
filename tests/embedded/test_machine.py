"""Kernels that are embedded for the stream machine."""

import shutil

import harness
from example import INSTALLED, WORK, draw, make
from harness import BUILD, SOURCE


def test_executable_holds_its_machine() -> None:
    """Its code would not be found for the default machine, which has no custom operations."""
    folder = shutil.copytree(SOURCE / "tests/simdev", WORK / "descriptions")
    machine = {"STREAMOCL_SIMDEV_MACHINE": f"{folder}/machines/operations.yaml"}
    program = make("simdev", "--device simdev", **machine)
    expected, _ = draw(INSTALLED, 180, STREAMOCL_DEVICES="simdev", **machine)
    shutil.rmtree(folder)
    picture, statistics = draw(program, 180)
    assert picture == expected and statistics["launches_streamed"] > 0
    assert list(statistics["devices"]) == ["simdev"]


def test_executable_runs_on_the_rtl() -> None:
    program = make("streamfpga", "--device streamfpga")
    shutil.copy(BUILD / "drivers/streamfpga/streamfpga-model.so", program.parent)
    picture, statistics = draw(program, 12)
    assert picture == draw(INSTALLED, 12, STREAMOCL_DEVICES="simdev")[0]
    assert statistics["devices"]["streamfpga"]["launches"] == 30


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
