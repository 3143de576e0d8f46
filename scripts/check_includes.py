"""Checks that the given C and C++ files include only what their folder and module may use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')

LLVM = ("llvm/", "llvm-c/", "clang/")
POLLY = ("polly/", "isl/")
YAML = ("yaml.h",)
MODULES = (
    "text/", "util/", "compiler/", "analysis/", "embedded/", "offload/", "lldg/", "scheduler/",
    "core/", "api/",
)
GUARDED = (*MODULES, *LLVM, *POLLY, *YAML)
COMPILER_INTERFACE = (
    "compiler/compiler.h", "compiler/backend.h", "compiler/operations.h", "compiler/spirv.h",
    "analysis/analysis.h",
)

# Each folder, with the beginnings of the paths that it may include. Other libraries and
# include/streamocl are open to all. Tests may include anything.
MAY_USE = {
    "include/": (),
    "src/text/": ("text/", *YAML),
    "src/util/": ("text/", "util/"),
    "src/compiler/": ("text/embedded.h", "util/", "compiler/", *LLVM),
    "src/analysis/": ("util/", "compiler/", "analysis/", *LLVM, *POLLY),
    "src/offload/": ("util/", "compiler/", "analysis/", "offload/", *LLVM, *POLLY),
    "src/compiler_main.cpp": ("compiler/", "analysis/", "offload/"),
    "src/embedded/": ("text/", "util/", "compiler/", "analysis/", "embedded/", *LLVM),
    "src/lldg/": ("util/", "compiler/fusion.h", "analysis/analysis.h", "lldg/"),
    "src/scheduler/": ("text/", "util/", "lldg/", "scheduler/"),
    "src/core/": ("text/", "util/", *COMPILER_INTERFACE, "lldg/", "scheduler/", "core/"),
    "src/api/": ("util/", "core/", "api/"),
    "drivers/": ("text/",),
    "tools/": (
        "text/", "util/", *COMPILER_INTERFACE, "embedded/", "offload/offload.h", "lldg/drawing/",
        "core/",
    ),
    "examples/": (),
    "benchmarks/replay/": ("util/", "scheduler/", "core/"),
    "benchmarks/": (),
    "tests/": GUARDED,
}

# The modules of src/core, from the bottom up. Each may include only those before it. Two modules in
# one string are halves of one thing, and may include each other.
CORE_ORDER = (
    "opencl", "process", "background", "callbacks", "object", "format", "profile", "driver_1",
    "driver", "pool", "device", "trial", "device_kernel", "kernel_call", "autotune", "fusion",
    "strips", "context", "sampler", "program", "memory mapping", "shared_memory", "kernel",
    "operands", "queue event", "fusion_stats", "traffic_stats", "limit_stats", "kernel_stats",
    "wait", "command", "migration", "transfer", "launch", "recording", "replay", "command_buffer",
    "variables", "partition", "stats", "platform",
)
CORE_RANK = {module: rank for rank, names in enumerate(CORE_ORDER) for module in names.split()}


def points_up_in_core(path: str, header: str) -> bool:
    if not (path.startswith("src/core/") and header.startswith("core/")):
        return False
    return CORE_RANK.get(Path(header).stem, 0) > CORE_RANK[Path(path).stem]


def violations(path: str) -> Iterator[str]:
    folder = next((folder for folder in MAY_USE if path.startswith(folder)), None)
    if folder is None:
        yield f"{path}: its folder has no place in the order that {__file__} lists"
        return
    if folder == "src/core/" and Path(path).stem not in CORE_RANK:
        yield f"{path}: its module has no place in CORE_ORDER of {__file__}"
        return

    for number, line in enumerate(Path(path).read_text().splitlines(), start=1):
        match = INCLUDE.match(line)
        if not match:
            continue
        header = match[1]
        if ".." in Path(header).parts:
            yield f"{path}:{number}: {header} reaches out of its folder"
        elif header.startswith(GUARDED) and not header.startswith(MAY_USE[folder]):
            yield f"{path}:{number}: {folder} may not include {header}"
        elif points_up_in_core(path, header):
            yield f"{path}:{number}: {header} comes later in CORE_ORDER of {__file__}"


def main(paths: list[str]) -> int:
    problems = [problem for path in paths for problem in violations(path)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
