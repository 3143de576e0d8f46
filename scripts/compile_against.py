"""Checks that the sources of build/ compile with the OpenCL headers in a folder."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")


def commands_using_opencl() -> list[list[str]]:
    """One for each source file."""
    records = subprocess.check_output(["ninja", "-t", "deps"], cwd=BUILD, text=True).split("\n\n")
    objects = {record.partition(":")[0] for record in records if "/CL/cl.h" in record}
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {e["file"]: e["command"] for e in reversed(entries) if e["output"] in objects}
    return [shlex.split(command) for command in commands.values()]


def compiles(command: list[str], headers: Path) -> bool:
    flags, source = command[:command.index("-MD")], command[-1]
    done = subprocess.run(
        [*flags, "-isystem", headers, "-fsyntax-only", "-MD", "-MF", "-", source],
        cwd=BUILD, stdout=subprocess.PIPE, text=True,
    )
    if done.returncode == 0 and f"{headers}/CL/cl.h" not in done.stdout.replace("\\ ", " "):
        print(f"{source} was given other headers than those in {headers}", file=sys.stderr)
        return False
    return done.returncode == 0


def main(headers: Path) -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda words: compiles(words, headers), commands_using_opencl()))
    print(f"{sum(results)} of {len(results)} sources compile against {headers}")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
