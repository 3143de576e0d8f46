"""Calling the streamocl tool."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import BUILD

TOOL = BUILD / "tools/streamocl"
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
