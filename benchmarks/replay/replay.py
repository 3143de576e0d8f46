"""Simulates the chain benchmarks on more clusters than the machine has.

A real run records its tiles' times. The whole runtime then runs on simulated threads, whose clocks
advance by those times; see threads.c. Prints the share of the time, from a run's first issue to
the end of its wait, for which the clusters were running tiles, in the median run.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

# A tile that took this much longer than usual, and three times as long, had lost its processor.
INTERRUPTED_NS = 100_000
WAIT = re.compile(r"^replay launches=(\d+) busy_ns=(\d+) span_ns=(\d+)$", re.M)


def run(command: list[str], **settings: str) -> str:
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed: {done.stderr.strip()[-300:]}")
    return done.stderr


def record(build: Path, command: list[str], mode: str, times: Path) -> None:
    """Keeps the later half of each kernel's tiles on each core, which leaves out the cold run."""
    trace = times.with_suffix(".json")
    run([*command, "--runs=3"], OCL_ICD_VENDORS=str(build / "vendors"), STREAMOCL_MODE=mode,
        STREAMOCL_TRACE=str(trace))
    lanes: dict[tuple[str, int], list[tuple[int, float]]] = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") in ("tile", "transfer"):
            items = math.prod(event["args"][d][1] - event["args"][d][0] for d in "xyz")
            lanes[event["name"], event["tid"]].append((items, event["dur"] * 1000))
    with times.open("w") as file:
        for (name, _), tiles in lanes.items():
            usual = median(ns / items for items, ns in tiles)
            file.writelines(
                f"{items} {ns:.0f} {name}\n"
                for items, ns in tiles[len(tiles) // 2:]
                if ns - items * usual < INTERRUPTED_NS or ns < 3 * items * usual
            )


def replay(
    build: Path, command: list[str], mode: str, times: Path, clusters: int, delays: dict[str, str]
) -> float:
    report = run(command, OCL_ICD_VENDORS=str(build / "benchmarks/replay"), STREAMOCL_MODE=mode,
                 STREAMOCL_CPU_WORKERS=str(clusters), REPLAY_TIMES=str(times), **delays)
    waits = [[int(number) for number in wait] for wait in WAIT.findall(report)]
    most = max(launches for launches, *_ in waits)
    return median(busy / (span * clusters) for launches, busy, span in waits if launches == most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME[:SIZE]", help="default: the chains")
    parser.add_argument("--clusters", type=int, action="append", help="default: 16 and 64")
    parser.add_argument("--mode", choices=("stream", "normal"), default="stream")
    parser.add_argument("--wake-us", type=int, default=5, help="until a woken thread runs")
    parser.add_argument("--pause-ms", type=int, default=0, help="of the host, after each clFinish")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    measure = build / "benchmarks/measure"
    if not measure.exists():
        parser.error(f"{build} holds no build; run scripts/build")
    listing = map(str.split, subprocess.check_output([measure], text=True).splitlines())
    names = arguments.only or [name for group, name in listing if group == "chain"]
    columns = arguments.clusters or [16, 64]
    delays = {"REPLAY_WAKE_NS": str(1000 * arguments.wake_us),
              "REPLAY_PAUSE_NS": str(1000000 * arguments.pause_ms)}

    print("Simulated: the share of the time that so many clusters are busy")
    print(f"{'':16}" + "".join(f"{clusters:>12}" for clusters in columns))
    for name in names:
        workload, _, size = name.partition(":")
        command = [str(measure), workload, "--warm-up=0"] + ([f"--size={size}"] if size else [])
        with tempfile.TemporaryDirectory() as folder:
            times = Path(folder, "times")
            record(build, command, arguments.mode, times)
            command.append(f"--runs={arguments.runs}")
            cells = [replay(build, command, arguments.mode, times, n, delays) for n in columns]
        print(f"{name:16}" + "".join(f"{cell:>12.0%}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
