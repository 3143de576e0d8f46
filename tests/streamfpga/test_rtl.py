"""The driver on the simulated RTL. TEST_MANY_SEEDS=1 runs many more random cases."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import harness
from harness import BUILD, SOURCE, run
from simulate import PROGRAMS, TESTS, simulate
from versus_simdev import MODES, SMALL_TILES, TOLERANCE, on_both, on_rtl, settings

FOLDER = tempfile.TemporaryDirectory()
WORK = Path(FOLDER.name)
DRIVER = BUILD / "drivers/streamfpga"
SMALL_MACHINE = SOURCE / "drivers/stream_machine/machines/hx8k.yaml"
DUAL_MACHINE = TESTS / "streamfpga/machines/dual-64.yaml"
ROUNDS = 10 if os.environ.get("TEST_MANY_SEEDS") else 1


@cache
def model_of(machine: Path) -> Path:
    model = WORK / f"{machine.stem}.so"
    run(DRIVER / "streamocl-verilate", machine, model)
    return model


def released_model_of(machine: Path) -> Path:
    """With the pins and the parameters that release 0.1 gave its models."""
    folder, hardware = WORK / "0.1", SOURCE / "drivers/streamfpga"
    shutil.copytree(hardware / "rtl", folder / "rtl")
    shutil.copytree(TESTS / "streamfpga/released/0.1/rtl", folder / "rtl", dirs_exist_ok=True)
    (folder / "hw").symlink_to(hardware / "hw")
    (folder / "streamocl-rtl-parameters").symlink_to(DRIVER / "streamocl-rtl-parameters")
    script = (hardware / "streamocl-verilate.in").read_text().replace("@SOURCES@", str(folder))
    (folder / "streamocl-verilate").write_text(script)
    run("bash", folder / "streamocl-verilate", machine, folder / "model.so")
    return folder / "model.so"


def models_and(*others: Path) -> str:
    return ":".join(map(str, (DRIVER / "streamfpga-model.so", *others)))


def complaint(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0, done
    return done.stderr


def test_programs_match_simdev() -> None:
    for program in (*PROGRAMS, "maths"):
        for mode in MODES:
            pair = on_both(f"{program} --small", mode)
            assert abs(pair.error) <= TOLERANCE, (program, mode, pair)
            streams = mode == "stream" and program not in ("matrix", "maths")
            forwarded = pair.rtl.counters["forwarded_bytes"]
            assert (forwarded > 0) == streams, (program, mode, pair)
            if program == "chain":
                assert forwarded == pair.simdev.counters["forwarded_bytes"], (mode, pair)


def test_programs_match_simdev_under_back_pressure() -> None:
    cases = [(program, mode) for program in (*PROGRAMS, "maths") for mode in MODES]
    for seed, (program, mode) in enumerate(cases * ROUNDS, start=1):
        pair = on_both(f"{program} --small", mode, rtl_seed=seed + seed // len(cases))
        assert pair.rtl.cycles > pair.simdev.cycles, (seed, pair)


def test_chain_stays_on_chip() -> None:
    normal, stream = (
        simulate("chain", mode, devices="streamfpga", STREAMOCL_TILE_SIZE="0") for mode in MODES
    )
    assert 3 * stream.dram_bytes <= normal.dram_bytes, (stream, normal)
    assert normal.cycles >= 1.3 * stream.cycles, (stream, normal)


def test_hazards_are_kept() -> None:
    count = 2 * ROUNDS
    for case, (mode, seed) in enumerate((mode, seed) for mode in MODES for seed in (0, 1, 2)):
        run(
            BUILD / "tests/streamfpga/hazards", str(case * count), str(count),
            STREAMOCL_DEVICES="streamfpga", STREAMOCL_MODE=mode, STREAMOCL_FUSE_AFTER="0",
            **settings(rtl_seed=seed),
        )


def test_atomics_lose_no_store() -> None:
    for model in ("streamfpga-model.so", "streamfpga-model-1.so"):
        run(
            BUILD / "tests/streamfpga/test_locks", STREAMOCL_DEVICES="streamfpga",
            **settings(rtl_model=DRIVER / model),
        )


def test_registers_behave_as_simdevs_do() -> None:
    machines = TESTS / "simdev/machines"
    models = models_and(
        released_model_of(machines / "one-core.yaml"), model_of(machines / "one-cluster.yaml")
    )
    run(BUILD / "tests/streamfpga/test_machine", RTL_MODELS=models)
    for seed in range(1, ROUNDS + 1):
        run(
            BUILD / "tests/streamfpga/test_driver", "-p", "/driver/as-if-in-order/default", "-p",
            "/driver/write-to-a-prefetched-line-reaches-dram", RTL_MODELS=models,
            **settings(rtl_seed=seed),
        )


def test_mover_races_with_cores() -> None:
    models = models_and(model_of(SMALL_MACHINE), model_of(DUAL_MACHINE))
    for seed in range(2 * ROUNDS + 1):
        run(BUILD / "tests/streamfpga/test_races", RTL_MODELS=models, **settings(rtl_seed=seed))


def test_small_machine() -> None:
    machine, model = SMALL_MACHINE.read_text(), model_of(SMALL_MACHINE)
    for seed, program in enumerate(PROGRAMS, start=1):
        pair = on_both(f"{program} --small", "stream", machine, rtl_model=model)
        assert abs(pair.error) <= TOLERANCE, (program, pair)
        on_both(f"{program} --small", "normal", machine, rtl_model=model, rtl_seed=seed)


def test_tables_and_temporaries_stay_on_chip() -> None:
    machine, model = DUAL_MACHINE.read_text(), model_of(DUAL_MACHINE)
    for seed in (0, 1, 2):
        looked_up = on_both("lookup --small", "stream", machine, rtl_model=model, rtl_seed=seed)
        assert looked_up.rtl.counters["srf_misses"] == 0, looked_up
        relaxed = on_both("temporary --small", "stream", machine, rtl_model=model, rtl_seed=seed)
        assert relaxed.rtl.counters["dram_write_bytes"] < 1.1 * 68 * 68 * 4, relaxed


def test_description_times_the_dram() -> None:
    machine = "version: 2\ndram: {megabytes_per_second: 70, latency_cycles: 40}"
    slow = on_both("chain --small", machine=machine)
    assert abs(slow.error) <= TOLERANCE, slow
    assert slow.rtl.cycles > 1.5 * on_rtl("chain --small").cycles, slow


def test_fast_dram_matches_simdev() -> None:
    machine = "version: 2\ndram: {megabytes_per_second: 1333, latency_cycles: 24}"
    for program in ("chain", "stencil", "histogram"):
        pair = on_both(f"{program} --small", "normal", machine)
        assert abs(pair.error) <= TOLERANCE, (program, pair)


def test_version_1_needs_no_further_setting() -> None:
    described = on_both("chain --small", machine="watchdog_cycles: 1000000")
    assert abs(described.error) <= TOLERANCE, described
    modelled = on_rtl("chain --small", rtl_model=DRIVER / "streamfpga-model-1.so")
    assert modelled.digests == described.rtl.digests, (modelled, described)


def test_faults_are_explained_and_survived() -> None:
    for seed in (0, 1):
        log = on_rtl("faults", machine="version: 2\nwatchdog_cycles: 20000", rtl_seed=seed).log
        assert "store to the bad address" in log, log
        assert "the watchdog ended a job after 20000 cycles" in log, log


def test_bus_faults_fail_commands() -> None:
    for fault, after, reason in (
        ("read-error", 0, "bus error"),
        ("read-error", 6, "bus error"),
        ("write-error", 0, "bus error"),
        ("silence", 0, "retired no descriptor for 1 ms"),
        ("silence", 6, "retired no descriptor for 1 ms"),
    ):
        log = on_rtl("breakdown", rtl_fault=fault, rtl_fault_after=after, timeout_ms=1).log
        assert reason in log, (fault, after, log)
    assert "timeout: the DRAM has not answered" in on_rtl("breakdown", rtl_fault="silence").log


def test_mistakes_are_explained() -> None:
    for machine, key, value, reason in (
        ("", "backend", "pcie", "backend: 'pcie' is not one of rtl, uio, xdma"),
        ("", "timeout_ms", "-1", "timeout_ms: '-1' is not a whole number"),
        ("", "xdma_dram_address", "0x100", "is not a multiple of 4096"),
        ("", "rtl_model", WORK / "absent.so", "absent.so: cannot open"),
        ("", "rtl_model", DRIVER / "streamocl-streamfpga.so", "is not a model"),
        ("cores: 4", "rtl_model", DRIVER / "streamfpga-model.so", "has VERSION=1, but the model"),
        ("{version: 2, cores: 3}", "backend", "rtl", "CORES=3, but the model was built with"),
        ("issue_width: 2", "backend", "rtl", "without version: 2, the RTL implements only 1"),
        ("{version: 2, issue_width: 3}", "backend", "rtl", "the RTL implements only 1 to 2, not 3"),
        ("{version: 2, cycles.float: 3}", "backend", "rtl", "the RTL implements only 5, not 3"),
    ):
        log = simulate("no-device", "stream", machine, "streamfpga", **settings(**{key: value})).log
        assert reason in log, log


def test_unbuildable_machine_leaves_the_model_alone() -> None:
    machine, model = WORK / "fast.yaml", WORK / "kept.so"
    machine.write_text("cycles: {divide: 4}")
    model.write_text("an earlier model")
    reason = "fast.yaml: cycles.divide: the RTL implements only 34 to 255, not 4"
    assert reason in complaint(DRIVER / "streamocl-verilate", machine, model)
    assert model.read_text() == "an earlier model"
    assert "usage" in complaint(DRIVER / "streamocl-verilate", model, machine)


def test_binaries_load_wherever_they_were_compiled() -> None:
    binaries = [TESTS / "streamfpga/released/0.1/programs.bin"]
    for device in ("streamfpga", "simdev"):
        binaries.append(WORK / f"{device}.bin")
        run(
            BUILD / "tools/streamocl", "compile", TESTS / "simdev/kernels/programs.cl",
            "--device", device, "-o", binaries[-1],
        )
    for binary in binaries:
        done = on_rtl(f"chain --small --binary '{binary}'")
        assert done.counters["forwarded_bytes"] > 0, done


if __name__ == "__main__":
    os.environ.update(SMALL_TILES)
    with FOLDER:
        harness.main(harness.tests_in(globals()))
