"""The UIO and XDMA back ends, on folders of ordinary files that stand_in.c makes into boards."""

import fcntl
import os
import platform
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from harness import BUILD, run
from simulate import Run, simulate
from versus_simdev import settings

# stand_in.c has the same numbers.
DRAM_ADDRESS = 0x4_4000_0000
DRAM_MIB = 32
REGISTER_OFFSET = 0x10000
BAR_BYTES = 0x20000

MACHINE = f"dram: {{mib: {DRAM_MIB}}}\nwatchdog_cycles: 100000"


@dataclass
class Board:
    folder: Path
    values: dict[str, object]

    def variables(self, defect: str = "", **values: object) -> dict[str, str]:
        model = BUILD / "drivers/streamfpga/streamfpga-model.so"
        return {
            "LD_PRELOAD": str(BUILD / "tests/streamfpga/stand-in.so"),
            "STAND_IN": str(self.folder),
            "STAND_IN_DEFECT": defect,
        } | settings(**{"rtl_model": model, "timeout_ms": 100_000} | self.values | values)

    def run(self, program: str, defect: str = "", mode: str = "stream", **values: object) -> Run:
        (self.folder / "log").write_text("")
        return simulate(program, mode, MACHINE, "streamfpga", **self.variables(defect, **values))

    def traffic(self) -> Counter[str]:
        """Of the last run."""
        totals: Counter[str] = Counter()
        for line in (self.folder / "log").read_text().splitlines():
            what, amount = line.split()
            totals[what] += int(amount)
        return totals


@contextmanager
def soc(coherent: bool = False) -> Iterator[Board]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, size in ("uio", 4096), ("buffer", DRAM_MIB << 20):
            with open(folder / file, "wb") as stream:
                stream.truncate(size)
        attributes = {
            "phys_addr": f"{DRAM_ADDRESS:#018x}",
            "size": DRAM_MIB << 20,
            "dma_coherent": int(coherent),
            "sync_for_cpu": 0,
            "sync_for_device": 0,
        }
        for file, value in attributes.items():
            (folder / file).write_text(f"{value}\n")
        paths = {"uio_device": folder / "uio", "uio_buffer": folder / "buffer"}
        yield Board(folder, {"backend": "uio", "uio_buffer_sysfs": folder, **paths})


@contextmanager
def card() -> Iterator[Board]:
    with tempfile.TemporaryDirectory() as name:
        paths = {f"xdma_{file}": Path(name, file) for file in ("user", "h2c", "c2h", "events")}
        for path in paths.values():
            path.touch()
        # A device has no length that could give away the BAR's.
        os.truncate(paths["xdma_user"], 64 * BAR_BYTES)
        places = {"xdma_register_offset": REGISTER_OFFSET, "xdma_dram_address": hex(DRAM_ADDRESS)}
        yield Board(Path(name), {"backend": "xdma", **paths, **places})


def assert_logs(done: Run, text: str) -> None:
    assert text in done.log, done.log


# Tests of any board.


def programs_run(board: Board) -> None:
    for program in ("align --small", "histogram --small", "maths --small"):
        assert board.run(program).digests == simulate(program).digests
        assert board.traffic()["interrupts"] > 0
    assert "item 2 has 2.5" in board.run("printf").output
    assert_logs(board.run("faults"), "store to the bad address")


def contract_holds(board: Board) -> None:
    description = board.folder / "machine.yaml"
    description.write_text(f"dram: {{mib: {DRAM_MIB}}}")
    run(
        BUILD / "tests/contract/streamocl-driver-test",
        BUILD / "drivers/streamfpga/streamocl-streamfpga.so",
        **board.variables(machine=description),
    )


def data_stays_on_the_board_between_launches(board: Board) -> None:
    board.run("breakdown", "unplugged")
    setting_up = board.traffic()["sent"]
    board.run("chain --small", mode="normal")
    buffer = 16 << 10
    traffic = board.traffic()
    assert 2 * buffer <= traffic["sent"] - setting_up < 3 * buffer, (traffic, setting_up)
    assert 6 * buffer <= traffic["fetched"] < 6.1 * buffer, traffic


def lost_interrupts_only_cost_time(board: Board) -> None:
    board.run("matrix --small", "lost-interrupts")
    assert board.traffic()["interrupts"] == 0


def signals_do_no_harm(board: Board) -> None:
    assert board.run("chain --small", "signals").digests == simulate("chain --small").digests
    assert board.traffic()["signals_handled"] > 0
    assert board.traffic()["aborted_transfers"] == 0


def missing_files_are_named(board: Board) -> None:
    for key, path in board.values.items():
        if isinstance(path, Path):
            done = board.run("no-device", "", "stream", **{key: board.folder / "absent"})
            assert_logs(done, f"{key}: cannot open {board.folder}/absent")
            if key != "xdma_events":
                assert_logs(board.run("no-device", "", "stream", **{key: ""}), f"{key} is not set")


def other_hardware_is_left_alone(board: Board) -> None:
    assert_logs(board.run("no-device", "identity"), "its identity is 0x4d525454")
    assert board.traffic()["register_writes"] == 0
    assert_logs(board.run("no-device", "version"), "0x4d525453, version 3")
    assert board.traffic()["register_writes"] == 0


def busy_board_is_left_alone(board: Board) -> None:
    with open(str(board.values.get("uio_device") or board.values["xdma_user"])) as device:
        fcntl.flock(device, fcntl.LOCK_EX)
        assert_logs(board.run("no-device"), "another process has it")
    assert not board.traffic()


def breakdowns_fail_commands(board: Board) -> None:
    assert_logs(board.run("breakdown", rtl_fault="read-error"), "bus error")
    assert_logs(board.run("breakdown", rtl_fault="silence", timeout_ms=50), "timeout")
    assert_logs(board.run("breakdown", "unplugged"), "no longer answers")
    assert_logs(board.run("breakdown", "removed"), ": cannot ")


# Tests of one kind.


def bad_buffers_are_refused(board: Board) -> None:
    for file, text, reason in (
        ("size", f"{1 << 20}", "needs 16 MiB"),
        ("size", f"{2 * DRAM_MIB << 20}", "it ends too soon"),
        ("size", "large", "size holds no number"),
        ("phys_addr", "0x1234", "not a multiple of 4096"),
    ):
        before = (board.folder / file).read_text()
        (board.folder / file).write_text(text)
        assert_logs(board.run("no-device"), reason)
        (board.folder / file).write_text(before)


def works_without_events_and_in_short_transfers(board: Board) -> None:
    board.run("stencil --small", "short-transfers", xdma_events="")


def bad_dram_is_noticed(board: Board) -> None:
    assert_logs(board.run("no-device", "half-the-dram"), "the card has no 32 MiB of DRAM")
    assert_logs(board.run("no-device", xdma_dram_address=0), "xdma_h2c: cannot write to")
    assert_logs(board.run("breakdown", "engine-fails"), "xdma_c2h: cannot read from")


def aborted_transfers_are_repeated_but_not_for_ever(board: Board) -> None:
    assert board.run("chain --small", "stopped").digests == simulate("chain --small").digests
    assert board.traffic()["aborted_transfers"] > 0
    assert_logs(board.run("breakdown", "engine-hangs"), "timed out")


def registers_are_sought_only_within_the_bar(board: Board) -> None:
    for offset in (0, BAR_BYTES - 4096):
        assert_logs(board.run("no-device", xdma_register_offset=offset), "identity is 0xffffffff")
    for offset in (BAR_BYTES, 2 * BAR_BYTES, 1 << 61):
        done = board.run("no-device", xdma_register_offset=offset)
        assert_logs(done, f"xdma_register_offset: the BAR has no registers at {offset:#x}")


def hazards_are_kept(board: Board) -> None:
    variables = board.variables(machine=board.folder / "machine.yaml")
    (board.folder / "machine.yaml").write_text(f"dram: {{mib: {DRAM_MIB}}}")
    run(BUILD / "tests/streamfpga/hazards", "20", "3", STREAMOCL_DEVICES="streamfpga", **variables)


BoardTest = Callable[[Board], None]
COMMON: list[BoardTest] = [
    programs_run,
    data_stays_on_the_board_between_launches,
    lost_interrupts_only_cost_time,
    signals_do_no_harm,
    missing_files_are_named,
    other_hardware_is_left_alone,
    busy_board_is_left_alone,
    breakdowns_fail_commands,
]
TESTS: dict[str, list[BoardTest]] = {
    "xdma": [
        *COMMON,
        contract_holds,
        hazards_are_kept,
        works_without_events_and_in_short_transfers,
        bad_dram_is_noticed,
        aborted_transfers_are_repeated_but_not_for_ever,
        registers_are_sought_only_within_the_bar,
    ]
}
if platform.machine() == "x86_64":  # where the stand-in can trap mapped registers
    TESTS |= {"uio": [*COMMON, contract_holds, bad_buffers_are_refused], "coherent": [programs_run]}


def on_new_board(kind: str, test: BoardTest) -> None:
    with card() if kind == "xdma" else soc(coherent=kind == "coherent") as board:
        test(board)


if __name__ == "__main__":
    harness.main({
        f"{kind}/{test.__name__}": partial(on_new_board, kind, test)
        for kind, tests in TESTS.items()
        for test in tests
    })
