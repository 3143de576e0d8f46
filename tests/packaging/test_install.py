"""Installs and packages a clone, deletes the clone, and uses what is left.

The clone's objects come from ccache, which scripts/build has filled, so it is only linked again.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import harness
from harness import BUILD, CLANG, SOURCE, run

WORK = Path(tempfile.mkdtemp())
PREFIX = WORK / "prefix"
PACKAGE = WORK / "streamocl.deb"
ARCHIVE = WORK / "streamocl.tar.gz"
SPIRV_ARCHIVE = WORK / "streamocl-spirv.tar.gz"
EXAMPLE = SOURCE / "examples/smooth"


def clone(target: Path) -> None:
    """Of the files as they are now, so that neither a commit nor a checkout is needed."""
    origin = WORK / "origin.git"
    git = ["git", f"--git-dir={origin}", f"--work-tree={SOURCE}"]
    run("git", "init", "--quiet", "--bare", origin)
    run(*git, "add", "--all", ":/")
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=Snapshot")
    run("git", "clone", origin.as_uri(), target)


def install() -> None:
    tree = WORK / "clone"
    clone(tree)
    package = tree / "scripts/package", f"-Dwerror={os.environ['WERROR']}"
    shutil.move(run(*package, "archive").splitlines()[-1], ARCHIVE)
    shutil.move(run(*package, "spirv").splitlines()[-1], SPIRV_ARCHIVE)
    deb = run(*package, "-Dtests=false", f"-Dprefix={PREFIX}", "deb").splitlines()[-1]
    shutil.move(deb, PACKAGE)
    run("meson", "install", "-C", tree / "build")
    shutil.rmtree(tree)


def find(root: Path, name: str) -> Path:
    [path] = root.rglob(name)
    return path


def build_example(root: Path, *, linked: bool) -> Path:
    def ask(*question: str) -> list[str]:
        # With no other module in sight, as on a machine without development packages.
        folder = str(find(root, "streamocl.pc").parent)
        return shlex.split(run("pkg-config", *question, "streamocl", PKG_CONFIG_LIBDIR=folder))

    rpath = f"-Wl,-rpath,{ask('--variable=libdir')[0]}"
    libraries = [*ask("--libs"), rpath] if linked else ["-lOpenCL"]
    program = WORK / "smooth"
    run(CLANG, "-Werror", "-o", program, f"{EXAMPLE}.c", *ask("--cflags"), *libraries)
    return program


def run_example(*command: str | Path, vendors: str | Path = "/nonexistent") -> None:
    output = run(*command, f"{EXAMPLE}.cl", OCL_ICD_VENDORS=str(vendors))
    assert re.findall(r"(\w+) mode: 184756 degrees", output) == ["stream", "normal"]  # 20 over 10


def test_example_runs_through_the_loader() -> None:
    run_example(build_example(PREFIX, linked=False), vendors=PREFIX / "etc/OpenCL/vendors")


def test_example_runs_linked_by_pkg_config() -> None:
    program = build_example(PREFIX, linked=True)
    assert "libOpenCL" not in run("readelf", "--dynamic", program)
    run_example(program)


def test_example_becomes_one_executable() -> None:
    run(
        "make", "-C", WORK, "-f", SOURCE / "examples/embedded/Makefile", f"CC={CLANG}",
        f"STREAMOCL={PREFIX}/bin/streamocl",
        PKG_CONFIG_PATH=str(find(PREFIX, "streamocl-embedded.pc").parent),
    )
    assert "best of" in run(WORK / "edges", "/dev/null", "60", STREAMOCL_CHECK="0")


def test_only_public_symbols_are_exported() -> None:
    def exports(library: Path) -> set[str]:
        return set(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())

    public = exports(find(PREFIX, "libstreamocl.so.0"))
    assert {"clEnqueueNDRangeKernel", "clGetReportSTREAMOCL"} <= public
    assert not [name for name in public if not re.match("cl[A-Z]", name)]
    for_gdb = {"__jit_debug_descriptor", "__jit_debug_register_code"}
    assert exports(find(PREFIX, "streamocl-cpu.so")) == {"streamocl_driver_table"} | for_gdb


def test_installation_can_be_moved() -> None:
    moved = PREFIX.rename(WORK / "moved")
    try:
        assert (moved / "share/man/man1/streamocl.1").is_file()
        run_example(moved / "bin/streamocl", "run", "--", build_example(moved, linked=False))
        run_example(build_example(moved, linked=True))
    finally:
        moved.rename(PREFIX)


def test_installed_rtl_is_simulated_and_can_be_rebuilt() -> None:
    root = WORK / "rtl"
    run("dpkg-deb", "--extract", PACKAGE, root)
    tool, machine = root / "usr/bin/streamocl", SOURCE / "tests/simdev/machines/one-core.yaml"
    assert "2 x 4 RV32 cores" in run(tool, "devices", STREAMOCL_DEVICES="streamfpga")
    run(root / "usr/bin/streamocl-verilate", machine, WORK / "model.so", CXX=f"ccache {CLANG}++")
    assert "1 x 1 RV32 cores" in run(
        tool, "devices", STREAMOCL_DEVICES="streamfpga", STREAMOCL_STREAMFPGA_MACHINE=str(machine),
        STREAMOCL_STREAMFPGA_RTL_MODEL=str(WORK / "model.so"),
    )


def test_package_works_where_it_is_unpacked() -> None:
    root = WORK / "root"
    run("dpkg-deb", "--extract", PACKAGE, root)
    named = (root / "etc/OpenCL/vendors/streamocl.icd").read_text().strip()
    assert Path(f"{root}{named}").is_file()
    tool = root / "usr/bin/streamocl"
    assert "StreamOCL" in run(tool, "run", "--", "clinfo", "-l")
    run_example(tool, "run", "--", build_example(root, linked=False))


def test_package_depends_on_what_it_loads() -> None:
    depends = run("dpkg-deb", "--field", PACKAGE, "Depends")
    for library in "libc6", "libglib2.0-0", "libyaml-0-2", "libjansson4", "libsleef":
        assert re.search(rf"(^|, ){library}", depends)
    assert "llvm" not in depends and "streamocl" not in depends


def unpacked(folder: str) -> Path:
    (WORK / folder).mkdir()
    run("tar", "--extract", "--file", ARCHIVE, "--directory", WORK / folder)
    [root] = (WORK / folder).iterdir()
    return root


def test_archive_runs_its_examples_from_a_folder_with_a_space() -> None:
    run(SOURCE / "tests/packaging/try_archive.sh", ARCHIVE, WORK / "my programs")


def test_archive_passes_the_driver_contract() -> None:
    root = unpacked("contract")
    run(root / "bin/streamocl-driver-test", root / "lib/streamocl/streamocl-cpu.so")
    assert "RV32 cores" in run(root / "bin/streamocl", "devices", STREAMOCL_DEVICES="streamfpga")


def test_second_archive_adds_spirv() -> None:
    root = unpacked("spirv")
    run("tar", "-xf", SPIRV_ARCHIVE, "-C", root.parent)
    module = WORK / "chain.spv"
    source = SOURCE / "tests/spirv/modules/chain.spvasm"
    run("spirv-as", "--target-env", "spv1.4", source, "-o", module)
    assert "3 kernels" in run(root / "bin/streamocl", "compile", module, PATH="/nowhere")


def test_archive_shares_no_name_with_a_hosts_libraries() -> None:
    root = unpacked("names")
    # ZSTD_trace_* are hooks that a host may define, and that no copy of the library does.
    theirs = re.compile(r"^(?:g_|glib_|yaml_|json_|pcre2_|ZSTD_(?!trace_)|(?:in|de)flate).*", re.M)
    files = [root / "bin/streamocl", *(root / "lib").rglob("*.so")]
    assert len(files) >= 8
    for file in files:
        assert not theirs.findall(run("nm", "--dynamic", "--just-symbols", file)), file
    licences = " ".join(path.name for path in (root / "share/licenses").iterdir())
    assert all(name in licences for name in ("glib", "yaml", "sleef", "jansson", "llvm"))


def test_archive_and_installation_share_a_process() -> None:
    root = unpacked("both")
    vendors = root / "vendors"
    vendors.mkdir()
    (vendors / "archive.icd").write_text(f"{root}/lib/libstreamocl.so.0\n")
    shutil.copy(BUILD / "vendors/streamocl.icd", vendors)
    script = "import pyopencl; pyopencl.get_platforms(); print(open('/proc/self/maps').read())"
    mapped = run(sys.executable, "-c", script, OCL_ICD_VENDORS=str(vendors))
    assert len(set(re.findall(r"/.*/libstreamocl-compiler.*", mapped))) == 2


def test_archive_serves_a_host_that_has_its_own_glib() -> None:
    root = unpacked("host")
    host = BUILD / "examples/edges"
    assert "libglib-2.0" in run("readelf", "--dynamic", host)
    run(root / "bin/streamocl", "run", "--", host, WORK / "host.pgm")
    run(root / "bin/streamocl", "run", "--", root / "examples/edges", WORK / "own.pgm")
    assert (WORK / "host.pgm").read_bytes() == (WORK / "own.pgm").read_bytes()


if __name__ == "__main__":
    os.environ["STREAMOCL_CACHE_DIR"] = str(WORK / "cache")
    try:
        install()
        harness.main(harness.tests_in(globals()))
    finally:
        shutil.rmtree(WORK)
