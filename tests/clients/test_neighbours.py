"""StreamOCL shares its process with whatever else the application loads."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import harness
from harness import BUILD, LLVM_PROGRAMS, run

LIBRARY = Path((BUILD / "vendors/streamocl.icd").read_text().strip())
COMPILER = next(BUILD.glob("src/libstreamocl-compiler-*.so"))
DRIVER = BUILD / "drivers/cpu/streamocl-cpu.so"


def check_beside(libraries: str) -> None:
    """Preloaded libraries take precedence, so they would capture any symbol that we left open."""
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        variables = {"LD_PRELOAD": libraries, "STREAMOCL_CACHE_SIZE": "0"}
        mapped = run("cat", "/proc/self/maps", **variables)
        assert all(name.partition(".so")[0] in mapped for name in libraries.split())
        run(
            BUILD / "benchmarks/measure", "wave", "--small", "--runs=1",
            STREAMOCL_TILE_SIZE="16K", STREAMOCL_STATS=str(stats), **variables,
        )
        assert json.loads(stats.read_text())["launches_streamed"] > 0


def llvm_libraries_of(program: str | Path) -> str:
    names = re.findall(r"^\s*(lib(?:LLVM|clang-cpp)[-.]\S+) =>", run("ldd", program), re.M)
    assert len(names) == 2, names
    return " ".join(names)


def test_the_llvm_of_another_implementation() -> None:
    pocl = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    folder = Path(run("pkg-config", "--variable=libdir", "OpenCL").strip())
    check_beside(llvm_libraries_of(folder / pocl))


def test_another_copy_of_our_llvm() -> None:
    check_beside(llvm_libraries_of(LLVM_PROGRAMS / "clang"))


def test_another_isl() -> None:
    check_beside("libisl.so.23")


def test_another_implementation() -> None:
    with tempfile.TemporaryDirectory() as vendors:
        shutil.copy(BUILD / "vendors/streamocl.icd", vendors)
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        sums = run(
            sys.executable, Path(__file__).with_name("every_platform.py"),
            OCL_ICD_VENDORS=vendors, STREAMOCL_CACHE_SIZE="0",
        )
    expected = 2 * ["Portable Computing Language 4950", "StreamOCL 4950"]
    assert sorted(sums.splitlines()) == sorted(expected)


def test_no_shared_cxx_library_or_llvm_is_needed() -> None:
    for library in LIBRARY, COMPILER, DRIVER:
        needed = run(LLVM_PROGRAMS / "llvm-readelf", "--needed-libs", library)
        assert "libc.so" in needed
        assert not re.findall(r"libstdc\+\+|libLLVM|libclang|libisl", needed)


def test_only_our_own_names_are_exported() -> None:
    # gdb looks the driver's two others up. They are protected, so they displace nobody's.
    of_driver = "streamocl_driver|__jit_debug_(descriptor|register_code)$"
    for library, ours in (LIBRARY, "cl[A-Z]"), (COMPILER, "socl_"), (DRIVER, of_driver):
        names = run(LLVM_PROGRAMS / "llvm-nm", "--dynamic", "--defined-only", "-j", library)
        strangers = [name for name in names.split() if not re.match(ours, name)]
        assert names and not strangers, f"{library} exports {strangers[:10]}"


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
