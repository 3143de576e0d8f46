"""Whole programs: clinfo, the examples, and the benchmarks at small sizes."""

import functools
import json
import re
import sys
import tempfile
from pathlib import Path

import harness
from harness import BUILD, SOURCE, run


def test_clinfo_gets_every_answer() -> None:
    report = run("clinfo")
    assert re.search(r"Platform Name +StreamOCL\n", report)
    assert re.search(r"Device Name +cpu", report)
    assert not re.findall(r".*<.*error.*>.*", report)


def test_workers_come_from_the_settings() -> None:
    report = run("clinfo", "--raw", STREAMOCL_CPU_WORKERS="7")
    assert re.search(r"CL_DEVICE_MAX_COMPUTE_UNITS +7\n", report)


def test_wavefront_is_drawn_exactly() -> None:
    blocks = 6
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "align.dot")
        run(BUILD / "examples/align", str(blocks), STREAMOCL_LLDG=str(graph))
        drawing = [line.split() for line in run("dot", "-Tplain", graph).splitlines()]

    def node(x: int, y: int) -> str:
        return f"k{x + y}_{x - max(0, x + y - blocks + 1)}"

    cells = [(x, y) for x in range(blocks) for y in range(blocks)]
    expected = [(node(x - 1, y), node(x, y)) for x, y in cells if x > 0]
    expected += [(node(x, y - 1), node(x, y)) for x, y in cells if y > 0]
    edges = [(words[1], words[2]) for words in drawing if words[0] == "edge"]
    assert sorted(edge for edge in edges if edge[0][0] == edge[1][0] == "k") == sorted(expected)


def compare(*arguments: str) -> str:
    script = SOURCE / "benchmarks/compare.py"
    return run(sys.executable, script, "--build", BUILD, "--small", "--runs=1", *arguments)


def test_comparison_is_printed() -> None:
    table = compare("--pairs=2", "addition", "wave")
    assert re.search(r"chain +wave( +[\d.]+){3}x +[\d.]+%\n", table), table
    assert "addition over normal mode: geometric mean" in table


def test_library_programs_are_right_in_both_modes() -> None:
    table = compare("pyopencl", "opencv")
    assert "pyopencl over normal mode" in table and "opencv over normal mode" in table


def test_results_do_not_depend_on_the_warm_up() -> None:
    clients = [sys.executable, "-B", str(SOURCE / "benchmarks/clients.py")]
    for command in [str(BUILD / "benchmarks/measure"), "shuffled"], [*clients, "pyopencl_add"]:
        cold, warm = (
            json.loads(run(*command, "--small", "--runs=2", f"--warm-up={seconds}"))
            for seconds in (0, 0.2)
        )
        assert cold["all_runs"] == 2 < warm["all_runs"]
        assert cold["digest"] == warm["digest"]


def test_first_runs_are_compared_with_another_runtime() -> None:
    table = compare(f"--against=twin={BUILD / 'vendors'}", "--rounds=2", "formula")
    assert re.search(r"library +formula(( +[\d.]+){3}x){2}\n", table), table
    assert "library over twin in steady state: geometric mean" in table
    assert "library over twin in the first run: geometric mean" in table


def test_replay_gives_right_answers_on_many_clusters() -> None:
    replay = SOURCE / "benchmarks/replay/replay.py"
    table = run(sys.executable, replay, "--build", BUILD, "--runs=2", "wave:1200", "diffuse:80")
    shares = [int(share) for share in re.findall(r"(\d+)%", table)]
    assert len(shares) == 4 and max(shares) <= 100, table


def check_workload(name: str) -> None:
    """It checks its own results. Small tiles and many workers make it interleave."""
    command = [str(BUILD / "benchmarks/measure"), name, "--small", "--runs=2"]
    normal = run(*command, STREAMOCL_MODE="normal")
    stream = run(*command, STREAMOCL_TILE_SIZE="16K", STREAMOCL_CPU_WORKERS="5")
    assert json.loads(stream)["digest"] == json.loads(normal)["digest"]


if __name__ == "__main__":
    workloads = {
        f"{group}/{name}": functools.partial(check_workload, name)
        for group, name in map(str.split, run(BUILD / "benchmarks/measure").splitlines())
    }
    harness.main({**harness.tests_in(globals()), **workloads})
