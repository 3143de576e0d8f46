"""Calling the streamocl tool."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import BUILD

TOOL = BUILD / "tools/streamocl"
STEPS = str(BUILD / "tests/tool/steps")
HERE = Path(__file__).resolve().parent


def call(*words: str | Path, status: int = 0, **variables: str) -> tuple[str, str]:
    """Its output and its errors. It must exit with `status`, and needs no ICD file."""
    environment = os.environ | {"OCL_ICD_VENDORS": "/nonexistent"} | variables
    done = subprocess.run([TOOL, *words], env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == status, f"status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout, done.stderr


def result(command: str, *words: str | Path, status: int = 0, **variables: str) -> Any:
    return json.loads(call(command, "--json", *words, status=status, **variables)[0])


def complaint(*words: str | Path, status: int = 2, **variables: str) -> str:
    return call(*words, status=status, **variables)[1]


def texts_in(picture: Path) -> set[str]:
    return {text.strip() for text in ElementTree.parse(picture).getroot().itertext()}


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def eventually(attempt: Callable[[], Any], is_whole: Callable[[Any], Any]) -> Any:
    """A host that is held up may have its chain issued in pieces, so that may take several runs."""
    for _ in range(20):
        found = attempt()
        if is_whole(found):
            return found
    raise AssertionError(found)


def steps(words: str, rounds: int = 12, **variables: str) -> dict[str, Any]:
    """The kernels' statistics after `run` of steps.c."""
    settings = {"STREAMOCL_CHECK": "0"} | variables
    found = result("run", "--", STEPS, str(rounds), *words.split(), status=0, **settings)
    return {kernel["name"]: kernel for kernel in found["statistics"]["kernels"]}


def report_of(*processes: Any) -> str:
    """For a program whose processes leave these statistics."""
    with scratch() as folder:
        for number, figures in enumerate(processes):
            (folder / f"{number}.json").write_text(json.dumps(figures))
        return call("run", "sh", "-c", 'cp "$0"/*.json "$STREAMOCL_STATS"', folder)[1]
