"""The MPI example gives one result, whatever the number of ranks and the depth of the halos."""

import functools
import os
import tempfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import harness

SIDE, STEPS = 611, 24

# Local processes that talk through shared memory, however few processors there are.
MPIRUN = (
    "mpirun --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader "
    "--mca btl_vader_single_copy_mechanism none"
).split() + ["--allow-run-as-root"] * (os.geteuid() == 0)
if ") 4." in harness.run("mpirun", "--version"):
    MPIRUN += "--mca plm isolated --mca oob_tcp_if_include lo".split()


@functools.cache
def plate(ranks: int, depth: int, mode: str = "stream") -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "plate")
        harness.run(
            *MPIRUN, "-n", str(ranks), harness.BUILD / "examples/mpi/heat",
            str(SIDE), str(depth), str(STEPS // depth), output,
            STREAMOCL_MODE=mode, STREAMOCL_TILE_SIZE="16K",
        )
        return output.read_bytes()


def test_one_process_agrees_with_numpy() -> None:
    t = ((np.arange(SIDE)[:, None] ^ np.arange(SIDE)) & 63).astype(np.float32)
    for _ in range(STEPS):
        around = t[1:-1, :-2] + t[1:-1, 2:] + t[:-2, 1:-1] + t[2:, 1:-1]
        t[1:-1, 1:-1] = (t[1:-1, 1:-1] + around) / 5
    assert_allclose(np.frombuffer(plate(1, 1, "normal"), np.float32), t.ravel(), rtol=1e-4)


def check(ranks: int, depth: int) -> None:
    assert plate(ranks, depth) == plate(1, 1, "normal")


if __name__ == "__main__":
    cases = {
        f"ranks-{ranks}-depth-{depth}": functools.partial(check, ranks, depth)
        for ranks, depth in [(1, 8), (2, 3), (4, 12)]
    }
    harness.main({**harness.tests_in(globals()), **cases})
