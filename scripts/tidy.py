"""Runs clang-tidy on the given files, in parallel, with the compile commands of build/.

Checking LLVM's headers takes several times as long as checking one of our C++ files. So the C++
files of a folder are checked together, as one unified source that includes them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

BUILD = Path("build").resolve()
LLVM = Path((BUILD / "src/llvm-bindir").read_text().strip())
TIDY = [str(LLVM / "clang-tidy"), "--quiet", "--config-file=.clang-tidy", "--extra-arg=-w"]
# The static analyser would spend most of its time following calls into LLVM's templates.
NO_INLINING = [f"--extra-arg={a}" for a in ("-Xclang", "-analyzer-config", "-Xclang", "ipa=none")]
PARSE_ONLY = "--checks=-*,misc-unused-alias-decls"  # clang-tidy insists on one check

# Files that are checked with another folder's, because Clang's headers take a minute each time.
GUESTS = {Path("src/offload/parse.cpp").resolve(): Path("src/compiler/frontend").resolve()}

# Left out of the compile commands, so that each file is seen to include what it uses.
PRECOMPILED = re.compile(r" -include-pch \S+| -includellvm/\S+")
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)
REDEFINITION = re.compile(r"error: redefinition of (?:enumerator )?'(\w+)'")
FILE_IN_ERROR = re.compile(r"([^/\n]+):\d+:\d+: error:")

# The first command for each file. The fuzzers, for one, compile some files again.
COMMANDS = {
    (BUILD / entry["file"]).resolve(): entry
    for entry in reversed(json.loads((BUILD / "compile_commands.json").read_text()))
}


class Batch(NamedTuple):
    files: list[Path]
    clashes: list[str]  # private names that several of the files define

    def unified_source(self) -> str:
        """Each file's clashing names get a suffix, after the headers have been read without."""
        lines = [line for file in self.files for line in INCLUDE.findall(file.read_text())]
        for number, file in enumerate(self.files):
            lines += [f"#define {name} {name}_{number}" for name in self.clashes]
            lines += [f"#include <{os.path.relpath(file, BUILD)}> // NOLINT"]
            lines += [f"#undef {name}" for name in self.clashes]
        return "\n".join(lines) + "\n"


def tidy(batch: Batch, *options: str) -> subprocess.CompletedProcess[str]:
    source = first = batch.files[0]
    with tempfile.TemporaryDirectory() as folder:
        if len(batch.files) > 1:
            # Only under this name does the static analyser look into included source files.
            source = Path(folder, "UnifiedSource.cpp")
            source.write_text(batch.unified_source())
            options += ("--extra-arg-before=-I.", "--extra-arg=-ferror-limit=0")
        database = BUILD
        if entry := COMMANDS.get(first):
            database = Path(folder)
            command = PRECOMPILED.sub("", entry["command"]).removesuffix(entry["file"])
            command += f'"{source}"'
            only = [{**entry, "command": command, "file": str(source)}]
            (database / "compile_commands.json").write_text(json.dumps(only))
        else:  # code for a device, whose flags clang-tidy guesses from another file's
            options += (f"--extra-arg=-I{BUILD.parent / 'include'}",)
        return subprocess.run(
            [*TIDY, "-p", database, *options, source], capture_output=True, text=True
        )


def next_batch(files: list[Path]) -> Batch:
    """As many of the files as compile together, and at least the first."""
    clashes: list[str] = []
    while len(files) > 1 and (parsed := tidy(Batch(files, clashes), PARSE_ONLY)).returncode != 0:
        if not clashes and (clashes := sorted(set(REDEFINITION.findall(parsed.stdout)))):
            continue
        blamed = set(FILE_IN_ERROR.findall(parsed.stdout))
        rest = [file for file in files[1:] if file.name not in blamed]
        files = files[:1] + (rest if len(rest) < len(files) - 1 else [])
    return Batch(files, clashes)


def check(files: list[Path]) -> bool:
    clean = True
    while files:
        batch = next_batch(files)
        result = tidy(batch, *NO_INLINING) if files[0].suffix == ".cpp" else tidy(batch)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            clean = False
        files = [file for file in files if file not in batch.files]
    return clean


def main(paths: list[str]) -> int:
    groups = defaultdict(list)
    for file in sorted(Path(path).resolve() for path in paths):
        groups[GUESTS.get(file, file.parent) if file.suffix == ".cpp" else file].append(file)

    # The longest first, so that the jobs end together.
    jobs = sorted(groups.values(), key=lambda files: (-len(files), -files[0].stat().st_size))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, jobs))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
