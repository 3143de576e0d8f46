#!/usr/bin/env python3
"""Prints the tables of docs/simdev.md, from the programs of programs.c in the folder build/."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("G_TEST_BUILDDIR", TESTS.parent / "build/tests")).parent
PROGRAMS = ("chain", "stencil", "align", "matrix", "histogram")
SWEPT = ("chain", "stencil", "align")


@dataclass
class Run:
    counters: dict[str, int]
    output: str
    log: str

    @property
    def cycles(self) -> int:
        return self.counters["cycles"]

    @property
    def dram_bytes(self) -> int:
        return self.counters["dram_read_bytes"] + self.counters["dram_write_bytes"]

    @property
    def digests(self) -> list[str]:
        return re.findall(r"digest (\w+)", self.output)


def simulate(
    program: str, mode: str = "stream", machine: str = "", devices: str = "simdev", **extra: str
) -> Run:
    """Runs a program, which checks its own results, and returns the last device's counters.

    The program's name may be followed by options. `machine` is the text of a description, or
    empty for the built-in machine, and `extra` has further variables.
    """
    driver = devices.split(",")[-1]
    with tempfile.TemporaryDirectory() as folder:
        stats, description = Path(folder, "stats.json"), Path(folder, "machine.yaml")
        description.write_text(machine)
        variables = {
            "G_TEST_SRCDIR": str(TESTS),
            "OCL_ICD_VENDORS": str(BUILD / "vendors"),
            "STREAMOCL_DEVICES": devices,
            "STREAMOCL_LOG": "error",
            "STREAMOCL_MODE": mode,
            "STREAMOCL_STATS": str(stats),
        } | extra
        if machine:
            variables[f"STREAMOCL_{driver.upper()}_MACHINE"] = str(description)
        command = [str(BUILD / "tests/simdev/programs"), "-p", *shlex.split(f"/{program}")]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{program} failed in {mode} mode:\n{done.stdout}{done.stderr}")
        counters = json.loads(stats.read_text())["devices"].get(driver, {})
        return Run(counters, done.stdout, done.stderr)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def print_default_machine() -> None:
    print_heading(
        "Program", "Cycles, normal", "Cycles, stream", "Gain", "DRAM KiB, normal",
        "DRAM KiB, stream", "Forwarded KiB", "Across clusters",
    )
    for program in PROGRAMS:
        normal, stream = simulate(program, "normal"), simulate(program)
        sizes = (
            normal.dram_bytes,
            stream.dram_bytes,
            stream.counters["forwarded_bytes"],
            stream.counters["forwarded_across_clusters_bytes"],
        )
        print_row(
            program, f"{normal.cycles:,}", f"{stream.cycles:,}",
            f"{normal.cycles / stream.cycles:.2f}", *(f"{size // 1024:,}" for size in sizes),
        )


def print_sweep(title: str, section: str, key: str, values: tuple[int, ...]) -> None:
    print_heading(title, *(f"{p}: {what}" for p in SWEPT for what in ("gain", "bytes")))
    for value in values:
        machine = json.dumps({"version": 2, section: {key: value}})
        cells = []
        for program in SWEPT:
            normal, stream = (simulate(program, mode, machine) for mode in ("normal", "stream"))
            cells.append(f"{normal.cycles / stream.cycles:.2f}")
            cells.append(f"{stream.dram_bytes / normal.dram_bytes:.2f}")
        print_row(f"{value:,}", *cells)


if __name__ == "__main__":
    print_default_machine()
    print_sweep("DRAM MB/s", "dram", "megabytes_per_second", (100, 200, 400, 800, 1333, 3200))
    print_sweep("SRF KiB", "srf", "kib", (16, 32, 64, 128, 256, 1024))
