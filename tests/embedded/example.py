"""The edges example, as one executable and on the installed runtime."""

import atexit
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from harness import BUILD, CLANG, SOURCE, run
from tool import TOOL

WORK = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, WORK)
INSTALLED = BUILD / "examples/edges"

os.environ["PKG_CONFIG_PATH"] = str(BUILD / "meson-uninstalled")
os.environ["STREAMOCL_CHECK"] = "0"  # it needs the compiler


def make(name: str, options: str = "", **variables: str) -> Path:
    (WORK / name).mkdir()
    run(
        "make", "-C", WORK / name, "-f", SOURCE / "examples/embedded/Makefile", f"CC={CLANG}",
        f"STREAMOCL={TOOL}", f"EMBED={options}", **variables,
    )
    return WORK / name / "edges"


def draw(program: Path, width: int, **variables: str) -> tuple[bytes, Any]:
    """The picture, and the statistics."""
    picture, statistics = WORK / "edges.pgm", WORK / "statistics.json"
    run(program, picture, str(width), STREAMOCL_STATS=str(statistics), **variables)
    assert {0, 255} <= set(picture.read_bytes())
    return picture.read_bytes(), json.loads(statistics.read_text())
