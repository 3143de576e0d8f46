"""Runs the benchmarks in stream mode, in normal mode and on peers, and prints the comparison.

Every run checks its results against a serial version, and the two modes must agree bit for bit.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LIBRARY_FOLDER = Path("../../../lib")  # of a prefix, seen from its etc/OpenCL/vendors

# The wave workload at a base size, with ten times the work-groups, and ten times the launches.
SCALING = {"base": (1500, 20), "10x work-groups": (4740, 20), "10x launches": (1500, 200)}

Environment = dict[str, str]


class Benchmark(NamedTuple):
    group: str
    name: str
    command: list[str]


class Result(NamedTuple):
    ms: float
    digest: str
    planning_ms: float  # the mean of all runs, the first included; 0 for a peer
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


def list_benchmarks(build: Path) -> list[Benchmark]:
    programs = [[str(build / "benchmarks/measure")], [sys.executable, str(HERE / "clients.py")]]
    return [
        Benchmark(group, name, [*program, name])
        for program in programs
        for group, name in map(str.split, subprocess.check_output(program, text=True).splitlines())
    ]


class Comparison:
    def __init__(self, build: Path, peers: dict[str, Environment], runs: int, small: bool) -> None:
        vendors = str(build / "vendors")
        self.peers = list(peers)
        self.runners = peers | {
            mode: {"OCL_ICD_VENDORS": vendors, "STREAMOCL_MODE": mode}
            for mode in ("normal", "stream")
        }
        self.runs = runs
        self.options = [f"--runs={runs}"] + (["--small"] if small else [])
        self.gains: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.faults = 0

    def measure(self, benchmark: Benchmark, runner: str, *options: str) -> Result | None:
        with tempfile.TemporaryDirectory() as folder:
            stats = Path(folder, "stats.json")
            done = subprocess.run(
                [*benchmark.command, *self.options, *options],
                env=os.environ | self.runners[runner] | {"STREAMOCL_STATS": str(stats)},
                capture_output=True,
                text=True,
            )
            planning_ms = json.loads(stats.read_text())["planning_ms"] if stats.exists() else 0

        if done.returncode != 0:
            reason = done.stderr.strip().splitlines()[-1:] or [f"status {done.returncode}"]
            print(f"{benchmark.name} failed on {runner}: {reason[0]}", file=sys.stderr)
            self.faults += runner not in self.peers
            return None
        report = json.loads(done.stdout.splitlines()[-1])
        return Result(report["ms"], report["digest"], planning_ms / self.runs, report["gain"])

    def print_heading(self) -> None:
        print(f"Best of {self.runs} runs in ms; stream mode's speed-ups; planning's share of a run")
        columns = [*self.runners, "/ normal", *["/ peers"] * bool(self.peers), "planning"]
        print(f"{'':30}" + "".join(f"{column:>10}" for column in columns))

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
        row = "".join(f"{cell:>10}" for cell in cells)
        print(f"{benchmark.group:10}{benchmark.name:20}{row}", flush=True)

    def print_means(self) -> None:
        print()
        for (group, baseline), gains in self.gains.items():
            print(
                f"{group} over {baseline}: "
                f"geometric mean {geometric_mean(gains):.2f}x, worst {min(gains):.2f}x"
            )

    def print_scaling(self, benchmark: Benchmark) -> None:
        print(f"\nPlanning of {benchmark.name}, in ms a run")
        base_ms = 0.0
        for case, (size, steps) in SCALING.items():
            if result := self.measure(benchmark, "stream", f"--size={size}", f"--steps={steps}"):
                growth = f"{result.planning_ms / base_ms:.1f}x" if base_ms else ""
                base_ms = base_ms or result.planning_ms
                print(f"{case:30}{result.planning_ms:10.3f}{growth:>10}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help="workloads, groups or 'scaling'")
    parser.add_argument(
        "--peer", action="append", default=[], type=parse_peer, metavar="NAME=FOLDER",
        help="another implementation, by a folder that holds only its .icd file",
    )
    parser.add_argument("--runs", type=int, default=6, help="the best of so many runs counts")
    parser.add_argument("--rounds", type=int, default=1, help="processes, each with all the runs")
    parser.add_argument(
        "--pairs", type=int, default=0,
        help="compare the modes by the median of so many pairs of runs in one process",
    )
    parser.add_argument("--small", action="store_true", help="sizes for checking, not for timing")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", metavar="FOLDER")
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    if not (build / "benchmarks/measure").exists():
        parser.error(f"{build} holds no build; run scripts/build")
    if min(arguments.runs, arguments.rounds) < 1:
        parser.error("--runs and --rounds must be positive")
    benchmarks = list_benchmarks(build)
    names = {name for b in benchmarks for name in (b.group, b.name)} | {"scaling"}
    wanted = set(arguments.only) or names
    if unknown := wanted - names:
        parser.error(f"'{min(unknown)}' is not one of {', '.join(sorted(names))}")

    comparison = Comparison(build, dict(arguments.peer), arguments.runs, arguments.small)
    if rows := [b for b in benchmarks if wanted & {b.group, b.name}]:
        comparison.print_heading()
        for benchmark in rows:
            comparison.print_row(benchmark, arguments.rounds, arguments.pairs)
        comparison.print_means()
    if "scaling" in wanted:
        comparison.print_scaling(next(b for b in benchmarks if b.name == "wave"))
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
