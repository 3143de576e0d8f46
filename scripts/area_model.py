"""Fits the area model to tools/area/synthesised.json, writes it to tools/area/fit.h, and prints
its error. docs/codesign.md explains the model."""

import argparse
import hashlib
import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import combinations
from math import prod
from statistics import fmean
from typing import Any

import numpy as np
import synthesis
from synthesis import RTL, SINGLE_CORE, TOP
from synthesis import XC7_RESOURCES as RESOURCES

FOLDER = TOP / "tools/area"
DATA, HEADER = FOLDER / "synthesised.json", FOLDER / "fit.h"

# Equal shares of an XC7A100T's resources count as equal areas.
DEVICE = {"luts": 63400, "flip_flops": 126800, "block_rams": 135, "dsps": 240}
WEIGHTS = {resource: DEVICE["luts"] / DEVICE[resource] for resource in RESOURCES}

# A term is a product of keys. The cores and the fabric around them are fitted separately.
CORES = "clusters*cores"
PORTS = f"{CORES}*units.load_store"
TERMS = {
    "cores": (CORES, f"{CORES}*local_memory_kib", f"{CORES}*instruction_cache_kib"),
    "fabric": (
        "",
        "clusters",
        PORTS,
        f"{PORTS}*srf.banks",
        "srf.kib",
        "srf.banks",
        "srf.banks*srf.ways",
        "dram.outstanding_bursts",
    ),
}
# These are fitted afterwards, to what the terms above leave of the machines of version 2.
# `dual_issue` is 0 or 1, and `extra_words` counts those of a beat after its first.
LATER_TERMS = {
    "cores": (f"{CORES}*dual_issue",),
    "fabric": (
        f"{CORES}*dual_issue",
        f"{CORES}*srf.banks*dual_issue",
        "extra_words",
        "srf.banks*extra_words",
    ),
}
# A machine of version 1 has no parameters for these.
IMPLIED_KEYS = {"version": 1, "issue_width": 1, "dram.port_bits": 32, "units.load_store": 1}
# Besides the RTL's parameters, these are checked against the range that was synthesised.
CHECKED_PRODUCTS = (CORES, f"{CORES}*srf.banks")
SECTIONS = ("srf", "dram", "cycles")

# What a wide core would have more of. `slot` is the core's own logic, which steers the others.
UNITS = {
    "slot": (SINGLE_CORE, "core_decode"),
    "arithmetic": ("core_alu",),
    "multiply": ("core_multiplier",),
    "float": ("core_fpu", "core_multiplier"),  # which the RTL's one FPU borrows
    "load_store": ("core_access",),
}

Area = dict[str, float]  # by resource
Model = dict[str, Area]  # by term
Point = dict[str, Any]  # "machine", "rtl", "keys", and the areas of its "cores" and its "fabric"


def add(*areas: Area) -> Area:
    return {resource: sum(area[resource] for area in areas) for resource in RESOURCES}


def scale(area: Area, factor: float) -> Area:
    return {resource: area[resource] * factor for resource in RESOURCES}


# ---- Synthesis ----


def rtl_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(RTL.rglob("*.sv")))
    return hashlib.sha256(sources).hexdigest()[:12]


def key_of(parameter: str) -> str:
    name = parameter.lower()
    return name.replace("_", ".", 1) if name.split("_")[0] in SECTIONS else name


def synthesise_machine(name: str) -> Point:
    parameters = synthesis.read_parameters(str(FOLDER / f"machines/{name}.yaml"))
    report = synthesis.synthesise_xc7(parameters)
    cores = add(report["modules"][synthesis.core_of(parameters)])
    keys = {key_of(name): value for name, value in parameters.items() if name != "CLOCK_MHZ"}
    fabric = add(report, scale(cores, -1))
    return {"machine": name, "rtl": rtl_digest(), "keys": keys, "cores": cores, "fabric": fabric}


def synthesise_units() -> Model:
    """Those of the single-issue core, which for this is not flattened."""
    folder = synthesis.folder_for("xc7-units", RTL / "core", UNITS)
    parameters = synthesis.read_parameters("/dev/null")
    core = next(
        name
        for name in synthesis.yosys(folder, "names", parameters, "proc")
        if synthesis.source_name(name) == SINGLE_CORE
    )
    modules = synthesis.yosys(
        folder, "units", parameters,
        "setattr -mod -set keep_hierarchy 1",
        f"{synthesis.SYNTH_XC7} -top {core}",
    )

    def own_area(module: str, in_memory: bool) -> Area:
        """Of the module's memories, or of its other cells; not of the units within it."""
        [found] = [m for name, m in modules.items() if synthesis.source_name(name) == module]
        cells = {
            name: cell
            for name, cell in found["cells"].items()
            if "core_" not in cell["type"] and cell["type"].startswith("RAM") == in_memory
        }
        rows: Model = {}
        synthesis.add_area(modules | {module: {"cells": cells}}, module, rows)
        return add(*rows.values())  # with its helpers

    units = {unit: add(*(own_area(m, False) for m in parts)) for unit, parts in UNITS.items()}
    return units | {"registers": own_area(SINGLE_CORE, True)}


def synthesise(chosen: list[str]) -> None:
    # Whatever it is asked, that script first installs Yosys and builds streamocl-rtl-parameters.
    subprocess.run([TOP / "scripts/synth", "--help"], check=True, stdout=subprocess.DEVNULL)
    names = sorted(path.stem for path in FOLDER.glob("machines/*.yaml"))
    data = json.loads(DATA.read_text())
    if not chosen:
        version = subprocess.check_output(["yosys", "-V"], text=True).strip()
        data |= {"yosys": version, "units": synthesise_units()}
    points = {point["machine"]: point for point in data["machines"]}
    for name in chosen or names:
        points[name] = synthesise_machine(name)
        data["machines"] = [points[known] for known in names if known in points]
        DATA.write_text(json.dumps(data, indent=1) + "\n")


# ---- Fitting ----


def value_of(term: str, point: Point) -> int:
    keys = IMPLIED_KEYS | point["keys"]
    keys["dual_issue"] = keys["issue_width"] == 2
    keys["extra_words"] = keys["dram.port_bits"] // 32 - 1
    return prod(int(keys[key]) for key in term.split("*") if key)


def solve(rows: list[list[int]], measured: list[float], explained: list[float]) -> list[float]:
    """Least squares of the relative error, with no negative cost. There are few enough terms to
    try each subset of them."""
    weights = 1 / np.maximum(measured, 1)
    terms, wanted = np.array(rows) * weights[:, None], np.subtract(measured, explained) * weights
    count = terms.shape[1]
    best, least = np.zeros(count), float(wanted @ wanted)
    for size in range(1, count + 1):
        for chosen in combinations(range(count), size):
            subset = list(chosen)
            costs = np.zeros(count)
            costs[subset] = np.linalg.lstsq(terms[:, subset], wanted, rcond=None)[0]
            residue = float(np.sum((terms @ costs - wanted) ** 2))
            if costs.min() >= 0 and residue < least - 1e-9:
                best, least = costs, residue
    return [float(f"{cost:.4g}") for cost in best]


def estimate(model: Model, point: Point) -> Area:
    return add(*(scale(cost, value_of(term, point)) for term, cost in model.items()))


def fit_terms(terms: tuple[str, ...], part: str, points: list[Point], known: Model) -> Model:
    model: Model = {term: {} for term in terms}
    rows = [[value_of(term, point) for term in terms] for point in points]
    for resource in RESOURCES:
        measured = [point[part][resource] for point in points]
        explained = [estimate(known, point)[resource] for point in points]
        for term, cost in zip(terms, solve(rows, measured, explained)):
            model[term][resource] = cost
    return model


def fit(points: list[Point]) -> Model:
    earlier = [point for point in points if value_of("version", point) == 1]
    later = [point for point in points if point not in earlier]
    model: Model = {}
    for part in TERMS:
        known = fit_terms(TERMS[part], part, earlier, {})
        for term, cost in (known | fit_terms(LATER_TERMS[part], part, later, known)).items():
            model[term] = add(model[term], cost) if term in model else cost
    return model


def with_area(resources: Area) -> Area:
    return resources | {"area": sum(WEIGHTS[key] * resources[key] for key in RESOURCES)}


def errors_of(model: Model, point: Point) -> Area:
    estimated = with_area(estimate(model, point))
    measured = with_area(add(point["cores"], point["fabric"]))
    return {key: abs(estimated[key] - measured[key]) / max(measured[key], 1) for key in measured}


def summarise(errors: list[Area]) -> dict[str, tuple[float, float]]:
    """The mean and the worst, for each resource."""
    columns = {key: [error[key] for error in errors] for key in errors[0]}
    return {key: (fmean(column), max(column)) for key, column in columns.items()}


# ---- Output ----


def initialiser(area: Area) -> str:
    return "{" + ", ".join(f"{area[resource]:.6g}" for resource in RESOURCES) + "}"


def list_ranges(points: list[Point], dual_issue: int) -> Iterator[str]:
    alike = [point for point in points if value_of("dual_issue", point) == dual_issue]
    keys = dict.fromkeys((*alike[0]["keys"], "dram.port_bits", *CHECKED_PRODUCTS))
    for term in (key for key in keys if key not in ("version", "issue_width")):
        values = [value_of(term, point) for point in alike]
        yield f'    {{{dual_issue}, "{term}", {min(values)}, {max(values)}}},'


def render_header(data: Any, model: Model, error: tuple[float, float]) -> str:
    lines = [
        "/* Written by scripts/area from synthesised.json, for tools/sweep/area.c. */",
        "#pragma once",
        "",
        '#include "area/model.h"',
        "",
        "/* clang-format off */",
        f"static const resources weights = {initialiser(WEIGHTS)};",
        "",
        "static const area_term terms[] = {",
        *(f'    {{"{term}", {initialiser(cost)}}},' for term, cost in model.items()),
        "};",
        "",
        *(f"static const resources {u}_cost = {initialiser(c)};" for u, c in data["units"].items()),
        "",
        "static const area_range ranges[] = {",
        *list_ranges(data["machines"], dual_issue=0),
        *list_ranges(data["machines"], dual_issue=1),
        "};",
        "",
        f"static const double mean_error = {error[0]:.3f}, worst_error = {error[1]:.3f};",
        "/* clang-format on */",
    ]
    return "\n".join(lines) + "\n"


def print_errors(rows: dict[str, dict[str, tuple[float, float]]]) -> None:
    print("| Mean and worst error | LUTs | Flip-flops | Block RAMs | DSPs | Area |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, row in rows.items():
        cells = " | ".join(f"{mean:.1%}, {worst:.1%}" for mean, worst in row.values())
        print(f"| {name} | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/area", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--synthesise", nargs="*", metavar="NAME",
        help="first run Yosys on tools/area/machines again, or on those that are named",
    )
    choice.add_argument("--check", action="store_true", help="fail if fit.h would change")
    arguments = parser.parse_args()
    if arguments.synthesise is not None:
        try:
            synthesise(arguments.synthesise)
        except (synthesis.Failure, subprocess.CalledProcessError) as error:
            sys.exit(f"area: {error}")

    data = json.loads(DATA.read_text())
    points = data["machines"]
    model = fit(points)
    held_out = summarise([errors_of(fit([p for p in points if p != out]), out) for out in points])
    header = render_header(data, model, held_out["area"])
    if not arguments.check:
        HEADER.write_text(header)
    elif HEADER.read_text() != header:
        sys.exit(f"area: {HEADER} is not the fit of {DATA}; run scripts/area")

    print_errors({"Fitted": summarise([errors_of(model, p) for p in points]), "Held out": held_out})
    if stale := [point["machine"] for point in points if point["rtl"] != rtl_digest()]:
        print(f"area: the RTL has been edited since; try --synthesise {' '.join(stale)}",
              file=sys.stderr)


if __name__ == "__main__":
    main()
