"""Synthesises the stream machine's RTL for a machine description.

For xc7 (Xilinx 7-series), Yosys gives the area of each module. For ice40 and ecp5, nextpnr also
places and routes the machine, on an HX8K or an ECP5-85F, and it is an error if it does not fit or
reach its clock_mhz. For ecp5 there is then a bitstream.
Results and logs stay in build/synth/, where they are reused while the RTL is the same."""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[1]
RTL = TOP / "drivers/streamfpga/hw"
RESULTS = TOP / "build/synth"
MACHINE, SINGLE_CORE, DUAL_CORE = "stream_machine", "stream_core", "dual_issue_core"
# These count as part of the module that uses them.
HELPERS = ("arbiter", "delay", "fifo", "srf_port", "srf_queue")
# The parameters that do not reach a core.
OUTSIDE_CORE = (
    "CLOCK_MHZ", "CLUSTERS", "CORES", "SRF_KIB", "SRF_WAYS", "SRF_BANKS", "DRAM_OUTSTANDING_BURSTS",
    "VERSION", "DRAM_PORT_BITS",
)

SYNTH_XC7 = "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -nowidelut"
XC7_RESOURCES = ("luts", "flip_flops", "block_rams", "dsps")
# A pattern of cell types, their resource, and how much of it each takes.
XC7_CELLS = (
    (r"LUT\d|INV|SRL16E|SRLC32E|RAM(32|64)X1S", "luts", 1),
    (r"RAM(32|64)X1D|RAM128X1S", "luts", 2),
    (r"RAM(32|64)M|RAM128X1D|RAM256X1S", "luts", 4),
    (r"FD[RSCP]E", "flip_flops", 1),
    (r"RAMB18E1", "block_rams", 0.5),
    (r"RAMB36E1", "block_rams", 1),
    (r"DSP48E1", "dsps", 1),
    (r"CARRY4|MUXF[78]", "luts", 0),
)

Report = dict[str, Any]


class Failure(Exception):
    pass


def read_parameters(description: str | None) -> dict[str, int]:
    command = [str(TOP / "build/drivers/streamfpga/streamocl-rtl-parameters")]
    command += [str(Path(description).absolute())] if description is not None else []
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(done.stderr.strip())
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", done.stdout)}


def folder_for(name: str, sources: Path, variant: object) -> Path:
    """The name changes with all that the results depend on."""
    digest = hashlib.sha256(repr(variant).encode() + Path(__file__).read_bytes())
    digest.update(subprocess.check_output(["yosys", "-V"]))
    for path in sorted(sources.rglob("*.sv")):
        digest.update(path.read_bytes())
    folder = RESULTS / f"{name}-{digest.hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_tool(command: list[str], log: Path) -> None:
    print(f"synth: running {command[0]}; its log is {log}", file=sys.stderr)
    with log.open("w") as output:
        status = subprocess.call(command, cwd=log.parent, stdout=output, stderr=output)
    if status != 0:
        errors = re.findall(r".*ERROR.*", log.read_text()) or [f"exit status {status}"]
        raise Failure(f"{command[0]} failed: {errors[0]}")


def yosys(folder: Path, step: str, parameters: dict[str, int], *commands: str) -> Any:
    """Elaborates the machine, runs the commands, and returns the modules that are left."""
    netlist = folder / f"{step}.json"
    if not netlist.exists():
        script = [
            *(f'read_verilog -sv -defer "{path}"' for path in sorted(RTL.rglob("*.sv"))),
            f"hierarchy -check -top {MACHINE} "
            + " ".join(f"-chparam {name} {value}" for name, value in parameters.items()),
            # Yosys 0.23 can crash when it takes an arbiter for a state machine.
            'setattr -set fsm_encoding "none" w:*',
            *commands,
            f"write_json {step}.part",
        ]
        (folder / f"{step}.ys").write_text("\n".join(script) + "\n")
        run_tool(["yosys", f"{step}.ys"], folder / f"{step}.log")
        (folder / f"{step}.part").rename(netlist)
    return json.loads(netlist.read_text())["modules"]


def core_of(parameters: dict[str, int]) -> str:
    return DUAL_CORE if parameters.get("ISSUE_WIDTH") == 2 else SINGLE_CORE


def source_name(module: str) -> str:
    """Yosys calls a module with parameters $paramod...\\NAME\\..."""
    return module.split("\\")[1] if module.startswith("$paramod") else module


def selection(*names: str) -> str:
    return " ".join(f"*\\{name} *\\{name}\\*" for name in names)


# ---- Xilinx 7-series ----


def add_area(modules: Any, module: str, rows: dict[str, dict[str, float]]) -> None:
    """Adds one instance of the module, and of all below it, to the rows of their names."""
    row = rows.setdefault(source_name(module), dict.fromkeys(("instances", *XC7_RESOURCES), 0))
    row["instances"] += 1
    for cell, count in Counter(c["type"] for c in modules[module]["cells"].values()).items():
        costs = [cost for cost in XC7_CELLS if re.fullmatch(cost[0], cell)]
        if costs:
            _, resource, amount = costs[0]
            row[resource] += count * amount
        elif cell.startswith("$paramod"):
            for _ in range(count):
                add_area(modules, cell, rows)
        else:
            raise Failure(f"{source_name(module)} has a cell of unknown area: {cell}")


def synthesise_core(core: str, parameters: dict[str, int]) -> Any:
    """Machines with the same core share this. It is always taken from the default fabric, since
    the area changes by a few percent with whatever else Yosys has elaborated."""
    default = read_parameters(None)
    parameters = parameters | {name: default[name] for name in OUTSIDE_CORE}
    folder = folder_for("xc7-core", RTL, parameters)
    return yosys(folder, "core", parameters, f"{SYNTH_XC7} -top {core}")[core]


def synthesise_xc7(parameters: dict[str, int]) -> Report:
    folder = folder_for("xc7", RTL, parameters)
    modules = yosys(
        folder, "fabric", parameters,
        f"blackbox {selection(core_of(parameters))}",
        "setattr -mod -set keep_hierarchy 1",
        f"setattr -mod -unset keep_hierarchy {selection(*HELPERS)}",
        f"{SYNTH_XC7} -top {MACHINE}",
    )
    core = next(name for name in modules if source_name(name) == core_of(parameters))
    modules[core] = synthesise_core(core, parameters)

    rows: dict[str, dict[str, float]] = {}
    add_area(modules, MACHINE, rows)
    totals = {key: sum(row[key] for row in rows.values()) for key in XC7_RESOURCES}
    return totals | {"modules": rows}


def print_xc7(report: Report) -> None:
    layout = "{:<16}{:>10}{:>8}{:>12}{:>12}{:>6}"
    print(layout.format("Module", "Instances", "LUTs", "Flip-flops", "Block RAMs", "DSPs"))
    rows = sorted(report["modules"].items(), key=lambda item: -float(item[1]["luts"]))
    for name, row in [*rows, ("Total", report)]:
        amounts = (f"{row[resource]:,}" for resource in XC7_RESOURCES)
        print(layout.format(name, row.get("instances", ""), *amounts))


# ---- Placing and routing ----


@dataclass
class Part:
    name: str
    kib: int  # of block RAM
    synthesis: str
    nextpnr: tuple[str, ...]
    resources: dict[str, str]  # nextpnr's names for the report's


HX8K = Part(
    "an HX8K", 16, "synth_ice40 -abc9 -dffe_min_ce_use 4",
    ("nextpnr-ice40", "--hx8k", "--package", "ct256"),
    {"logic_cells": "ICESTORM_LC", "block_rams": "ICESTORM_RAM"},
)
ECP5_85F = Part(
    "an ECP5-85F", 468, "synth_ecp5 -abc9 -nowidelut",
    # Wires make up most of the longest paths, so the placer is told to heed timing more.
    ("nextpnr-ecp5", "--85k", "--speed", "8", "--package", "CABGA756",
     "--placer-heap-timingweight", "40", "--placer-heap-critexp", "4",
     "--textcfg", "placed.config"),
    {"logic_cells": "TRELLIS_COMB", "block_rams": "DP16KD", "multipliers": "MULT18X18D",
     "pins": "TRELLIS_IO"},
)


def check_fit(part: Part, log: Path) -> None:
    for resource, cell in part.resources.items():
        for used, available in re.findall(rf"{cell}: +(\d+)/ *(\d+)", log.read_text()):
            if int(used) > int(available):
                what = resource.replace("_", " ").replace("rams", "RAMs")
                raise Failure(f"the machine needs {used} {what}, and {part.name} has {available}")


def place(part: Part, folder: Path, parameters: dict[str, int]) -> Report:
    # Many machines are far too large, which synthesis would take long to say.
    each_core = parameters["LOCAL_MEMORY_KIB"] + parameters["INSTRUCTION_CACHE_KIB"]
    kib = parameters["SRF_KIB"] + parameters["CLUSTERS"] * parameters["CORES"] * each_core
    if kib > part.kib:
        raise Failure(f"the machine has {kib} KiB of memory, and {part.name} has {part.kib}")
    if not shutil.which(part.nextpnr[0]):
        raise Failure(f"there is no {part.nextpnr[0]}; Debian 13 has a package of that name")

    yosys(
        folder, "machine", parameters,
        f"{part.synthesis} -top {MACHINE}",
        # No package has pins for both buses. These get none, but the logic behind them stays.
        "delete -output w:m_axi_*addr w:m_axi_*len w:m_axi_*size w:m_axi_*burst",
    )
    clock, placed, log = parameters["CLOCK_MHZ"], folder / "placed.json", folder / "placed.log"
    if not placed.exists():
        try:
            run_tool(
                [*part.nextpnr, "--json", "machine.json", "--freq", str(clock),
                 "--timing-allow-fail", "--report", placed.name], log,
            )
        finally:
            check_fit(part, log)

    result = json.loads(placed.read_text())
    mhz = min(domain["achieved"] for domain in result["fmax"].values())
    if mhz < clock:
        raise Failure(f"the machine reaches {mhz:.1f} MHz, but its clock_mhz is {clock}; see {log}")
    usage = {resource: result["utilization"][cell] for resource, cell in part.resources.items()}
    return {resource: amounts["used"] for resource, amounts in usage.items()} | {
        "available": {resource: amounts["available"] for resource, amounts in usage.items()},
        "mhz": round(mhz, 1),
    }


def synthesise_ice40(parameters: dict[str, int]) -> Report:
    return place(HX8K, folder_for("ice40", RTL, parameters), parameters)


def synthesise_ecp5(parameters: dict[str, int]) -> Report:
    folder = folder_for("ecp5", RTL, parameters)
    report = place(ECP5_85F, folder, parameters)
    run_tool(["ecppack", "--compress", "placed.config", "machine.bit"], folder / "packed.log")
    return report | {"bitstream": str(folder / "machine.bit")}


def print_placed(report: Report) -> None:
    for resource, available in report["available"].items():
        name = resource.capitalize().replace("_", " ").replace("rams", "RAMs")
        print(f"{name:<13}{report[resource]:,} of {available:,}")
    print(f"Clock        {report['mhz']} MHz at most")
    if "bitstream" in report:
        print(f"Bitstream    {report['bitstream']}")


FAMILIES = {
    "xc7": (synthesise_xc7, print_xc7),
    "ice40": (synthesise_ice40, print_placed),
    "ecp5": (synthesise_ecp5, print_placed),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/synth", description=__doc__)
    parser.add_argument("machine", nargs="?", metavar="MACHINE.yaml", help="default: built in")
    parser.add_argument("--family", choices=FAMILIES, default="xc7", help="default: xc7")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    arguments = parser.parse_args()

    synthesise, show = FAMILIES[arguments.family]
    try:
        parameters = read_parameters(arguments.machine)
        report = {"family": arguments.family, "parameters": parameters} | synthesise(parameters)
    except (Failure, OSError) as error:
        sys.exit(f"synth: {error}")
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        show(report)


if __name__ == "__main__":
    main()
