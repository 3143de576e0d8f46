"""Runs the benchmarks in stream mode, in normal mode and on peers, and prints the comparison.

Every run checks its results against a serial version, and the two modes must agree bit for bit.
With --against, compares stream mode with one other runtime instead, in steady state and in the
first run. Every process starts with empty caches.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LIBRARY_FOLDER = Path("../../../lib")  # of a prefix, seen from its etc/OpenCL/vendors

# The wave workload at a base size, with ten times the work-groups, and ten times the launches.
SCALING = {"base": (1500, 20), "10x work-groups": (4740, 20), "10x launches": (1500, 200)}

# Where runtimes and libraries keep compiled kernels. PyOpenCL follows the first.
CACHE_VARIABLES = (
    "XDG_CACHE_HOME", "STREAMOCL_CACHE_DIR", "OPENCV_OPENCL_CACHE_DIR", "POCL_CACHE_DIR",
)

Environment = dict[str, str]
Gains = dict[tuple[str, str], list[float]]  # by group and baseline


class Benchmark(NamedTuple):
    group: str
    name: str
    command: list[str]


class Result(NamedTuple):
    ms: float
    first_ms: float  # of the process's first run
    digest: str
    planning_ms: float  # the mean of all runs, the warm-up included; 0 for a peer
    gain: float  # over normal mode, if the modes took turns; otherwise 0


def parse_peer(text: str) -> tuple[str, Environment]:
    name, _, folder = text.partition("=")
    vendors = Path(folder).expanduser().resolve()
    if name in ("", "stream", "normal") or not folder or not any(vendors.glob("*.icd")):
        raise argparse.ArgumentTypeError(f"'{text}' is not a new NAME=FOLDER with an .icd file")
    # A peer from Conda needs its own, newer libraries, even where Python loads the system's.
    libraries = [vendors / LIBRARY_FOLDER / file for file in ("libstdc++.so.6", "libtbb.so.12")]
    preload = " ".join(str(library.resolve()) for library in libraries if library.exists())
    return name, {"OCL_ICD_VENDORS": str(vendors), "LD_PRELOAD": preload}


def list_benchmarks(build: Path, wanted: list[str]) -> list[Benchmark]:
    """Listing the clients imports their libraries, so that is done only if they may be wanted."""
    clients = [sys.executable, "-B", str(HERE / "clients.py")]
    found: list[Benchmark] = []
    for program in ([str(build / "benchmarks/measure")], clients):
        rows = map(str.split, subprocess.check_output(program, text=True).splitlines())
        found += [Benchmark(group, name, [*program, name]) for group, name in rows]
        if wanted and set(wanted) <= {name for b in found for name in (b.group, b.name)}:
            break
    return found


def own_runtime(build: Path, mode: str) -> Environment:
    return {"OCL_ICD_VENDORS": str(build / "vendors"), "STREAMOCL_MODE": mode}


def run_process(
    benchmark: Benchmark, runner: str, environment: Environment, options: list[str]
) -> Result | None:
    """Reports a failure itself. The caches are empty, so no process gains from an earlier one."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        stats = Path(folder, "stats.json")
        caches = {variable: str(Path(folder, variable.lower())) for variable in CACHE_VARIABLES}
        for cache in caches.values():
            os.mkdir(cache)
        done = subprocess.run(
            [*benchmark.command, *options],
            env=os.environ | environment | caches | {"STREAMOCL_STATS": str(stats)},
            capture_output=True,
            text=True,
        )
        planning_ms = json.loads(stats.read_text())["planning_ms"] if stats.exists() else 0

    if done.returncode != 0:
        reason = done.stderr.strip().splitlines()[-1:] or [f"status {done.returncode}"]
        print(f"{benchmark.name} failed on {runner}: {reason[0]}", file=sys.stderr)
        return None
    report = json.loads(done.stdout.splitlines()[-1])
    planning_ms /= report["all_runs"]
    return Result(report["ms"], report["first_ms"], report["digest"], planning_ms, report["gain"])


def print_cells(benchmark: Benchmark | None, cells: list[str]) -> None:
    """A row of a table; its heading, if there is no benchmark."""
    label = f"{benchmark.group:10}{benchmark.name}" if benchmark else ""
    print(f"{label:30}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def print_means(gains: Gains) -> None:
    print()
    for (group, baseline), values in gains.items():
        print(
            f"{group} over {baseline}: "
            f"geometric mean {geometric_mean(values):.2f}x, worst {min(values):.2f}x"
        )


class Comparison:
    """Stream mode against normal mode and any peers, by the best time of each."""

    def __init__(self, build: Path, peers: dict[str, Environment], options: list[str]) -> None:
        self.peers = list(peers)
        self.runners = peers | {mode: own_runtime(build, mode) for mode in ("normal", "stream")}
        self.options = options
        self.gains: Gains = defaultdict(list)
        self.faults = 0

    def measure(self, benchmark: Benchmark, runner: str, *options: str) -> Result | None:
        result = run_process(benchmark, runner, self.runners[runner], [*self.options, *options])
        self.faults += result is None and runner not in self.peers
        return result

    def print_heading(self, runs: int) -> None:
        print(f"Best of {runs} runs in ms; stream mode's speed-ups; planning's share of a run")
        columns = [*self.runners, "/ normal", *["/ peers"] * bool(self.peers), "planning"]
        print_cells(None, columns)

    def measure_all(self, benchmark: Benchmark, rounds: int) -> dict[str, Result | None]:
        """The runners take turns, so that a slow spell of the machine does not hit just one."""
        turns = [{r: self.measure(benchmark, r) for r in self.runners} for _ in range(rounds)]
        best: dict[str, Result | None] = {}
        for runner in self.runners:
            results = [result for turn in turns if (result := turn[runner])]
            best[runner] = min(results) if len(results) == rounds else None
        return best

    def print_row(self, benchmark: Benchmark, rounds: int, pairs: int) -> None:
        results = self.measure_all(benchmark, rounds)
        cells = [f"{result.ms:.2f}" if result else "FAILED" for result in results.values()]
        stream, normal = results["stream"], results["normal"]
        if stream and normal and stream.digest != normal.digest:
            self.faults += 1
            cells.append("  WRONG: the modes differ")
        elif stream and normal:
            paired = self.measure(benchmark, "stream", f"--pairs={pairs}") if pairs else None
            normal_ms = paired.gain * stream.ms if paired and paired.gain else normal.ms
            baselines = {"normal mode": normal_ms}
            if peer_times := [result.ms for peer in self.peers if (result := results[peer])]:
                baselines["the fastest peer"] = min(peer_times)
            for baseline, ms in baselines.items():
                self.gains[benchmark.group, baseline].append(ms / stream.ms)
                cells.append(f"{ms / stream.ms:.2f}x")
            cells += ["-"] * bool(self.peers and not peer_times)
            cells.append(f"{stream.planning_ms / stream.ms:.1%}")
        print_cells(benchmark, cells)

    def print_scaling(self, benchmark: Benchmark) -> None:
        print(f"\nPlanning of {benchmark.name}, in ms a run")
        base_ms = 0.0
        for case, (size, steps) in SCALING.items():
            # A warm-up would spread the first plan's cost over a different number of runs in each.
            options = [f"--size={size}", f"--steps={steps}", "--warm-up=0"]
            if result := self.measure(benchmark, "stream", *options):
                growth = f"{result.planning_ms / base_ms:.1f}x" if base_ms else ""
                base_ms = base_ms or result.planning_ms
                print(f"{case:30}{result.planning_ms:10.3f}{growth:>10}", flush=True)


class PairedComparison:
    """Stream mode against one other runtime, by the median of pairs of processes."""

    def __init__(self, build: Path, other: tuple[str, Environment], options: list[str]) -> None:
        self.other = other[0]
        self.runners = [other, ("stream", own_runtime(build, "stream"))]
        self.options = options
        self.gains: Gains = defaultdict(list)
        self.faults = 0

    def print_heading(self, runs: int, rounds: int) -> None:
        print(f"Medians of {rounds} pairs of processes: times in ms, and stream mode's speed-up")
        print(f"{'':30}{f'steady state, best of {runs}':>30}{'first run, empty caches':>30}")
        print_cells(None, [self.other, "stream", "gain"] * 2)

    def measure_pairs(self, benchmark: Benchmark, rounds: int) -> list[tuple[Result, Result]]:
        """The other's result and ours; none if one fails. They take turns to go first."""
        pairs = []
        for turn in range(rounds):
            results = {}
            for runner, environment in self.runners[::-1] if turn % 2 else self.runners:
                if not (result := run_process(benchmark, runner, environment, self.options)):
                    self.faults += runner != self.other
                    return []
                results[runner] = result
            pairs.append((results[self.other], results["stream"]))
        return pairs

    def print_row(self, benchmark: Benchmark, rounds: int) -> None:
        if not (pairs := self.measure_pairs(benchmark, rounds)):
            print_cells(benchmark, ["FAILED"])
            return
        states = {
            "in steady state": [(other.ms, own.ms) for other, own in pairs],
            "in the first run": [(other.first_ms, own.first_ms) for other, own in pairs],
        }
        cells = []
        for state, times in states.items():
            gain = median(other / own for other, own in times)
            self.gains[benchmark.group, f"{self.other} {state}"].append(gain)
            cells += [*(f"{median(column):.2f}" for column in zip(*times)), f"{gain:.2f}x"]
        print_cells(benchmark, cells)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help="workloads, groups or 'scaling'")
    parser.add_argument(
        "--peer", action="append", default=[], type=parse_peer, metavar="NAME=FOLDER",
        help="another implementation, by a folder that holds only its .icd file",
    )
    parser.add_argument(
        "--against", type=parse_peer, metavar="NAME=FOLDER",
        help="compare only with this implementation, by the median of the rounds",
    )
    parser.add_argument(
        "--warm-up", type=float, metavar="SECONDS",
        help="of untimed runs in each process, after its first (2, or 0 with --small)",
    )
    parser.add_argument("--runs", type=int, default=6, help="the best of so many runs counts")
    parser.add_argument(
        "--rounds", type=int, help="processes, each with all the runs (1, or 5 with --against)"
    )
    parser.add_argument(
        "--pairs", type=int, default=0,
        help="compare the modes by the median of so many pairs of runs in one process",
    )
    parser.add_argument("--small", action="store_true", help="sizes for checking, not for timing")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", metavar="FOLDER")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.rounds is None:
        arguments.rounds = 5 if arguments.against else 1

    build = arguments.build.resolve()
    if not (build / "benchmarks/measure").exists():
        parser.error(f"{build} holds no build; run scripts/build")
    if min(arguments.runs, arguments.rounds) < 1:
        parser.error("--runs and --rounds must be positive")
    if arguments.against and (arguments.peer or arguments.pairs or "scaling" in arguments.only):
        parser.error("--against does not go with --peer, --pairs or 'scaling'")
    benchmarks = list_benchmarks(build, arguments.only)
    names = {name for b in benchmarks for name in (b.group, b.name)} | {"scaling"}
    wanted = set(arguments.only) or names
    if unknown := wanted - names:
        parser.error(f"'{min(unknown)}' is not one of {', '.join(sorted(names))}")

    rows = [b for b in benchmarks if wanted & {b.group, b.name}]
    options = [f"--runs={arguments.runs}"] + ["--small"] * arguments.small
    if arguments.warm_up is not None:
        options.append(f"--warm-up={arguments.warm_up}")

    if arguments.against:
        paired = PairedComparison(build, arguments.against, options)
        paired.print_heading(arguments.runs, arguments.rounds)
        for benchmark in rows:
            paired.print_row(benchmark, arguments.rounds)
        print_means(paired.gains)
        return 1 if paired.faults else 0

    comparison = Comparison(build, dict(arguments.peer), options)
    if rows:
        comparison.print_heading(arguments.runs)
        for benchmark in rows:
            comparison.print_row(benchmark, arguments.rounds, arguments.pairs)
        print_means(comparison.gains)
    if "scaling" in wanted:
        comparison.print_scaling(next(b for b in benchmarks if b.name == "wave"))
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
