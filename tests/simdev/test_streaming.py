"""OpenCL programs on simdev: what streaming gains, and what a user sees of faults."""

import harness
from simulate import TESTS, simulate

MODES = ("normal", "stream")


def test_chain_stays_on_chip() -> None:
    normal, stream = (simulate("chain", mode) for mode in MODES)
    assert 3 * stream.dram_bytes <= normal.dram_bytes, (stream, normal)
    assert normal.cycles >= 1.3 * stream.cycles, (stream, normal)
    # Each buffer is written three times, and reaches DRAM once.
    assert stream.counters["dram_write_bytes"] == 2 * 256 * 1024, stream
    # Normal mode prefetches all that it reads.
    assert normal.counters["srf_misses"] == normal.counters["forwarded_bytes"] == 0, normal


def test_stencil_and_wavefront_forward_across_clusters() -> None:
    for program in ("stencil", "align"):
        normal, stream = (simulate(program, mode) for mode in MODES)
        assert stream.counters["forwarded_across_clusters_bytes"] > 0, stream
        assert stream.dram_bytes < 0.6 * normal.dram_bytes, (stream, normal)
        assert stream.cycles < normal.cycles, (stream, normal)


def test_few_groups_take_one_cluster() -> None:
    # Its 7 diagonals have up to 4 groups, and a cluster has 4 cores.
    assert simulate("align --small", "normal").counters["jobs"] == 7


def test_chained_stencil_loads_each_value_of_a_row_once() -> None:
    # 8 cells need 10 values of their own row, 16 of the next ones, and 8 stores.
    accesses = simulate("stencil", STREAMOCL_FUSE="0").counters["srf_hits"]
    assert accesses < 6 * 256 * 256 * 35 / 8, accesses


def test_atomics_and_indirect_accesses_bypass_the_srf() -> None:
    for mode in MODES:
        assert simulate("histogram", mode).counters["srf_misses"] > 0


def test_small_table_is_mapped() -> None:
    assert simulate("lookup").counters["srf_misses"] == 0


def test_released_temporary_stays_on_chip() -> None:
    grid = 260 * 260 * 4
    assert simulate("temporary").counters["dram_write_bytes"] < 1.01 * grid
    for stored in (simulate("temporary", "normal"), simulate("temporary", machine="version: 1")):
        assert stored.counters["dram_write_bytes"] > 1.9 * grid, stored


def test_fused_chain_gains_on_fast_dram() -> None:
    arty = (TESTS.parent / "drivers/stream_machine/machines/arty-a7.yaml").read_text()
    normal, stream = (simulate("chain", mode, arty) for mode in MODES)
    assert normal.cycles >= 2 * stream.cycles, (stream, normal)


def test_example_machines_give_right_answers() -> None:
    examples = sorted((TESTS.parent / "drivers/stream_machine/machines").glob("*.yaml"))
    cycles = {simulate("align", machine=example.read_text()).cycles for example in examples}
    assert len(cycles) == len(examples) > 1, cycles


def test_window_larger_than_the_srf() -> None:
    counters = simulate("matrix", machine="srf: {kib: 64}").counters
    assert counters["srf_hits"] > counters["srf_misses"] > 0, counters


def test_printf() -> None:
    lines = sorted(line for line in simulate("printf").output.splitlines() if "item" in line)
    assert lines == [f"item {i} has {i}.5 and {1 << 40}" for i in range(3)], lines


def test_faults_are_explained_and_survived() -> None:
    for mode in MODES:
        log = simulate("faults", mode, "watchdog_cycles: 100000").log
        assert "store to the bad address" in log, log
        assert "the watchdog ended a job after 100000 cycles" in log, log


def test_shares_a_context_with_the_cpu() -> None:
    assert simulate("two-devices", devices="cpu,simdev").counters["launches"] == 2


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
