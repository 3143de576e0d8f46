"""The command sweep."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import harness
from harness import BUILD, SOURCE
from tool import HERE, TOOL, call, complaint, result, scratch

CARELESS = str(BUILD / "tests/tool/careless")
SQUARE = (CARELESS, "kernels.cl", "square")
SVG = "{http://www.w3.org/2000/svg}"
RESULTS = Path("space.sweep")
AREA = SOURCE / "tools/area"
FOUR = "cores: [1, 2, 3, 4]"


@contextmanager
def workplace(space: str) -> Iterator[None]:
    """A current folder with space.yaml and kernels.cl."""
    with scratch() as folder, chdir(folder):
        Path("space.yaml").write_text(space, encoding="utf-8")
        shutil.copy(HERE / "careless.cl", "kernels.cl")
        yield


def sweep(*words: str, status: int = 0, **variables: str) -> Any:
    return result("sweep", "space.yaml", *words, status=status, **variables)


def listed(space: str, *words: str) -> list[Any]:
    with workplace(space):
        return list(sweep("--list", *words)["machines"])


def after(step: str, cores: int) -> tuple[str, ...]:
    """A program that first runs the shell command `step`, on machines with so many cores."""
    test = f'grep -qx "cores: {cores}" "$STREAMOCL_SIMDEV_MACHINE"'
    return ("sh", "-c", f'echo >> runs; if {test}; then {step}; fi; exec "$@"', "-", *SQUARE)


def count_runs() -> int:
    """Of such programs, since the last call."""
    runs = Path("runs")
    count = runs.stat().st_size if runs.exists() else 0
    runs.unlink(missing_ok=True)
    return count


def rows() -> list[dict[str, str]]:
    with open(RESULTS / "results.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(name: str) -> list[str]:
    return [row[name] for row in rows()]


def wait_until(holds: Callable[[], bool]) -> None:
    while not holds():
        time.sleep(0.02)


def has_ended(process: int) -> bool:
    try:
        return ") Z " in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return True


def test_results_are_those_of_single_runs() -> None:
    with workplace("clusters: [1, 2]\ncores: [1, 4]\nsrf:\n  kib: [16, 1024]\n"):
        Path("by-hand.yaml").write_text("{clusters: 2, cores: 1, srf: {kib: 16}}")
        report, progress = call("sweep", "space.yaml", "--", *SQUARE)
        assert "[8/8]" in progress and "8 machines: 8 ran" in report
        [row] = [r for r in rows() if (r["clusters"], r["cores"], r["srf.kib"]) == ("2", "1", "16")]
        for machine in ("by-hand.yaml", f"{RESULTS}/machines/{row['id']}.yaml"):
            alone = result("run", "-d", "simdev", "--", *SQUARE, STREAMOCL_SIMDEV_MACHINE=machine)
            for counter in ("cycles", "instructions", "dram_write_bytes"):
                assert alone["statistics"]["devices"]["simdev"][counter] == int(row[counter])

        points = {r["id"]: (int(r["area"]), int(r["cycles"])) for r in rows()}
        front = {
            name
            for name, own in points.items()
            if not any(p != own and p[0] <= own[0] and p[1] <= own[1] for p in points.values())
        }
        assert 1 < len(front) < len(points)
        assert {r["id"] for r in rows() if r["pareto"] == "true"} == front
        assert {name for name in points if name in report} == front

        plot = ElementTree.parse(RESULTS / "plot.svg")
        dots = plot.findall(f"{SVG}g[@id='front']/{SVG}circle")
        assert {"".join(dot.itertext()).split()[0] for dot in dots} == front
        places = sorted((float(dot.attrib["cx"]), float(dot.attrib["cy"])) for dot in dots)
        assert places == sorted(places, key=lambda place: place[1])  # larger, and so lower
        assert len(plot.findall(f"{SVG}g/{SVG}circle")) == len(points)


def test_bases_and_alternatives_combine() -> None:
    with workplace(""):
        Path("in").mkdir()
        Path("in/slow.yaml").write_text("name: slow\ncores: 7\nsrf: {banks: 2}")
        Path("in/space.yaml").write_text(
            "base: slow.yaml\nclusters: [1, 2]\nmachines:\n"
            "- {cores: [1, 2]}\n- {clusters: 3, srf.banks: 4}\n- {cores: 1}\n"
        )
        machines = result("sweep", "--list", "in/space.yaml")["machines"]
    keys = ("clusters", "cores", "srf.banks")
    found = [tuple(machine["values"][key] for key in keys) for machine in machines]
    assert found == [(1, 1, 2), (1, 2, 2), (2, 1, 2), (2, 2, 2), (3, 7, 4)]
    assert {machine["name"] for machine in machines} == {"slow"}


def test_pasted_space_keeps_no_break_spaces_in_names() -> None:
    machines = listed("name: my chip\nsrf:\n  kib: [32, 64]".replace(" ", "\u00a0"))
    found = [(machine["name"], machine["values"]["srf.kib"]) for machine in machines]
    assert found == [("my\u00a0chip", 32), ("my\u00a0chip", 64)]


def test_aliases_are_read_until_they_multiply_past_the_limit() -> None:
    first = f"machines:\n- &all {{clock_mhz: {list(range(1, 5001))}}}\n"
    assert len(listed(first + "- *all\n" * 20, "--sample", "3")) == 3
    with workplace(first + "- *all\n" * 100000):
        assert "more than 1000000 keys and values" in complaint("sweep", "space.yaml", "--list")


def test_mistakes_are_placed_before_anything_runs() -> None:
    for space, expected in {
        "clusters: 1\ncores:\n- 1\n- 99\n": "space.yaml:4: cores: '99' is not a whole number",
        "srf:\n  kib: [64, 96]": "space.yaml:2: srf.kib: '96' is not a power of two",
        "\ncoers: [1]": "space.yaml:2: coers: no such key",
        "cores: 1, 2": "a list is written as in [1, 2, 4]",
        "cores: []": "space.yaml:1: cores: the list is empty",
        "cores:": "space.yaml:1: cores: expected a value",
        "cores: [[1]]": "space.yaml:1: cores: expected a value",
        "cores: [2, 2]": "space.yaml:1: cores: '2' is listed twice",
        "srf.kib: 4\nsrf: {kib: 8}": "space.yaml:2: srf.kib: given twice",
        "cores: [1\nclusters: 2": "space.yaml:2: not valid YAML",
        "cores: 1\n---\ncores: 2": "space.yaml:3: a second document",
        "srf: &again {srf: *again}": "space.yaml:1: expected keys",
        "machines:\n- cores: 1\n- cores: 0": "space.yaml:3: cores: '0'",
        "machines:\n- machines: []": "space.yaml:2: machines:",
        "machines: 4": "space.yaml:1: machines: expected a list",
        "\nbase: wrong.yaml": "space.yaml:2: base: wrong.yaml:3: cores: 'many'",
        "base: [broken.yaml]": "space.yaml:1: base: broken.yaml: the custom operation 'mix'",
        "srf:\n\tkib: 4": "space.yaml:2: not valid YAML: indent with spaces",
        "base: absent.yaml": "absent.yaml",
        "cores: " + "[" * 100000: "space.yaml:1: more than 8 levels of nesting",
        "# nothing": "space.yaml:1: empty",
    }.items():
        with workplace(space):
            Path("wrong.yaml").write_text("\n\ncores: many")
            Path("broken.yaml").write_text("operations: {mix: {latency: 1, body: int mix(}}")
            assert expected in complaint("sweep", "space.yaml", "--", *after(":", 1)), space
            assert count_runs() == 0 and not RESULTS.exists()


def test_bad_command_lines_leave_nothing() -> None:
    with workplace(FOUR):
        assert "usage" in complaint("sweep", "space.yaml")
        assert "absent.yaml" in complaint("sweep", "absent.yaml", "--", *SQUARE)
        assert "--jobs" in complaint("sweep", "space.yaml", "-j-1", "--", *SQUARE)
        assert "./absent" in complaint("sweep", "space.yaml", "--", "./absent", status=127)
        assert "./kernels.cl" in complaint("sweep", "space.yaml", "./kernels.cl", status=126)
        assert not RESULTS.exists()


def test_huge_space_is_sampled() -> None:
    keys = ("clock_mhz", "dram.latency_cycles", "cycles.jump", "cycles.divide", "cycles.float")
    space = "".join(f"{key}: {list(range(1, 201))}\n" for key in keys)
    with workplace(space):
        assert "320000000000 machines" in complaint("sweep", "space.yaml", "--", *SQUARE)
    few, more = listed(space, "--sample", "5"), listed(space, "--sample", "50")
    assert more[:5] == few
    assert len({machine["id"] for machine in more}) == 50


def test_failures_have_no_result_and_are_retried() -> None:
    with workplace(FOUR):
        program = after("test -e mended || { echo too few >&2; exit 7; }", 2)
        sweep("--", *program, status=1)
        assert column("status") == ["ok", "failed", "ok", "ok"]
        failed = rows()[1]
        assert (failed["failure"], failed["cycles"]) == ("exited with status 7: too few", "")
        assert (RESULTS / f"logs/{failed['id']}.log").read_text() == "too few\n"
        assert count_runs() == 4

        Path("mended").touch()
        assert sweep("--", *program)["resumed"] == 3
        assert column("status") == ["ok"] * 4
        assert count_runs() == 2  # one of them is the recheck


def test_runs_without_cycles_do_not_count() -> None:
    for program, expected in {
        ("true",): "did not use OpenCL",
        (CARELESS, "kernels.cl"): "ran no kernel on simdev",
        (CARELESS, "kernels.cl", "stray"): "its kernel stray failed",
        ("sh", "-c", "kill -SEGV $$"): "ended by a signal",
    }.items():
        with workplace("cores: 1"):
            [machine] = sweep("--", *program, status=1)["machines"]
            assert expected in machine["failure"] and "cycles" not in machine
            ElementTree.parse(RESULTS / "plot.svg")


def test_hopeless_sweep_stops_early() -> None:
    with workplace("cores: [1, 2, 3, 4, 5, 6]"):
        assert "--keep-going" in complaint("sweep", "space.yaml", "-j1", "--", "false", status=1)
        assert column("status") == ["failed"] * 4 + ["pending"] * 2
        sweep("--keep-going", "--", "false", status=1)
        assert column("status") == ["failed"] * 6


def test_hung_program_is_ended_with_its_children() -> None:
    with workplace("cores: 1"):
        sweep("--timeout", "1", "--", "sh", "-c", "sleep 9999 & echo $! > pid; wait", status=1)
        assert "--timeout" in column("failure")[0]
        wait_until(lambda: has_ended(int(Path("pid").read_text())))


def test_runs_overlap() -> None:
    meeting = 'echo >> runs; until [ $(wc -l < runs) = 4 ]; do sleep 0.1; done; exec "$@"'
    with workplace(FOUR):
        sweep("-j4", "--", "sh", "-c", meeting, "-", *SQUARE)


def test_sweep_resumes_after_a_signal() -> None:
    program = after("test -e pid || { echo $$ > new; mv new pid; exec sleep 9999; }", 3)
    with workplace(FOUR):
        sweep("--", *SQUARE)
        whole = rows()
    for number, status in {signal.SIGTERM: 143, signal.SIGKILL: -signal.SIGKILL}.items():
        with workplace(FOUR):
            words = ("sweep", "space.yaml", "-j1", "--", *program)
            with subprocess.Popen(
                [TOOL, *words],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"TMPDIR": os.getcwd()},  # a kill leaves scratch files
            ) as first:
                wait_until(Path("pid").exists)
                assert "another sweep is running" in complaint(*words)
                first.send_signal(number)
            assert first.returncode == status
            wait_until(lambda: has_ended(int(Path("pid").read_text())))
            if number != signal.SIGKILL:
                assert column("status") == ["ok", "ok", "pending", "pending"]
            with open(RESULTS / "journal.jsonl", "a") as journal:
                journal.write('{"id": "cut short')

            assert count_runs() == 3
            assert sweep("--", *program)["resumed"] == 2
            assert count_runs() == 3 and rows() == whole
            assert sweep("--no-recheck", "--", *program)["resumed"] == 4
            assert count_runs() == 0


def test_changed_machines_get_no_old_results() -> None:
    with workplace("base: base.yaml\ncores: [1, 2]"):
        Path("base.yaml").write_text("clusters: 1")
        before = sweep("--", *SQUARE)["machines"]
        Path("space.yaml").write_text("base: base.yaml\ncores: [4, 2]")
        assert sweep("--", *SQUARE)["resumed"] == 1
        assert column("cores") == ["4", "2"] and int(column("cycles")[1]) == before[1]["cycles"]
        Path("base.yaml").write_text("clusters: 1\ncycles: {multiply: 50}")
        assert sweep("--", *SQUARE)["resumed"] == 0
        assert int(column("cycles")[1]) > before[1]["cycles"]


def test_changed_program_gets_no_old_results() -> None:
    def refusal(*words: str) -> str:
        message = complaint("sweep", "space.yaml", *words)
        assert rows() == before
        return message

    with workplace("cores: [1, 2]"):
        shutil.copy(CARELESS, "program")
        program = ("--", "./program", "kernels.cl", "square")
        sweep(*program)
        before = rows()
        assert "differs in the arguments" in refusal(*program, "more")
        assert "differs in the settings" in refusal("--mode", "normal", *program)
        with open("kernels.cl", "a") as kernels:
            kernels.write("#ifdef ON_ANOTHER_MACHINE\n#error\n#endif\n")
        assert "does not repeat" in refusal(*program)
        with open("program", "a") as executable:
            executable.write("\n")
        assert "differs in the program" in refusal(*program)
        assert sweep("--restart", *program)["resumed"] == 0


def test_program_rewritten_meanwhile_stops_the_sweep() -> None:
    with workplace(FOUR):
        Path("program").write_text('#!/bin/sh\nexec "$@"\n')
        Path("program").chmod(0o755)
        words = ("sweep", "space.yaml", "-j1", "--", "./program", *after("echo >> program", 2))
        assert "rewritten" in complaint(*words, status=1)
        assert column("status") == ["ok", "pending", "pending", "pending"]


def test_kernels_edited_meanwhile_give_no_results() -> None:
    with workplace(FOUR):
        words = ("sweep", "space.yaml", "-j1", "--")
        assert "does not repeat" in complaint(*words, *after("echo >> kernels.cl", 2))
        assert column("status") == ["pending"] * 4
    with workplace(FOUR):  # a program may write other kernels for each machine
        tailor = '(cat kernels.cl; echo "// $STREAMOCL_SIMDEV_MACHINE") > own.cl; exec "$@"'
        call(*words, "sh", "-c", tailor, "-", CARELESS, "own.cl", "square")
        assert column("status") == ["ok"] * 4


def test_folder_of_the_first_format_opens() -> None:
    with workplace(""):
        shutil.copytree(HERE / "released/format-1", ".", dirs_exist_ok=True)
        old = {row["id"]: row for row in rows()}
        assert {machine["id"] for machine in sweep("--list")["machines"]} == set(old)
        for name in old:
            kept = Path.cwd() / RESULTS / f"machines/{name}.yaml"
            assert [machine["id"] for machine in listed(f"base: {kept}")] == [name]
        assert "another sweep" in complaint("sweep", "space.yaml", "--", *SQUARE)
        sweep("--restart", "--", *SQUARE)
        assert set(column("id")) == set(old)


def test_version_chooses_the_defaults() -> None:
    machines = listed("version: [1, 2]\nmachines: [{cores: 4}, {issue_width: 2}]")
    found = [(m["values"]["version"], m["values"]["issue_width"]) for m in machines]
    assert found == [(1, 1), (2, 2), (1, 2)]
    assert [m["extrapolated"] != [] for m in machines] == [False, False, True]


def test_other_files_are_not_overwritten() -> None:
    for name in ("results.csv", "journal.jsonl"):
        with workplace(FOUR):
            RESULTS.mkdir()
            (RESULTS / name).write_text("mine\n")
            assert "not a sweep's" in complaint("sweep", "space.yaml", "--restart", "--", *SQUARE)
            assert {file.name: file.read_text() for file in RESULTS.iterdir()} == {name: "mine\n"}
            assert "kernels.cl" in complaint("sweep", "space.yaml", "-okernels.cl", "--", *SQUARE)


def test_names_stay_text() -> None:
    names = ['a, "b"', "</text><b>&amp;'", "=1+2", "größe\n\x1b[2J"]
    with workplace(f"name: {json.dumps(names)}"):
        assert "\x1b" not in "".join(call("sweep", "space.yaml", "--", *SQUARE, "<&\x01"))
        assert column("name") == [names[0], names[1], "'=1+2", names[3]]
        texts = set(ElementTree.parse(RESULTS / "plot.svg").getroot().itertext())
        assert set(names[:3]) <= texts


def test_area_is_near_what_was_synthesised() -> None:
    harness.run(sys.executable, "-B", SOURCE / "scripts/area_model.py", "--check")
    points = json.loads((AREA / "synthesised.json").read_text())["machines"]
    bases = [str(AREA / f"machines/{point['machine']}.yaml") for point in points]
    machines = listed(f"base: {json.dumps(bases)}")
    assert len(machines) == len(list(AREA.glob("machines/*")))
    for point, machine in zip(points, machines):
        assert machine["extrapolated"] == []
        for resource in ("luts", "flip_flops", "dsps"):
            measured = point["cores"][resource] + point["fabric"][resource]
            assert abs(machine[resource] / measured - 1) < 0.2, (point["machine"], resource)


def test_extrapolations_cost_area_and_are_flagged() -> None:
    operations = json.dumps(str(SOURCE / "tests/simdev/machines/operations.yaml"))
    for smaller, larger, flagged in (
        ("cores: 4", "issue_width: 2", "issue_width"),
        ("issue_width: 2", "{issue_width: 2, units.float: 2}", "units.float"),
        ("issue_width: 2", "{issue_width: 2, spill_registers: 32}", "spill_registers"),
        ("cores: 4", f"base: {operations}", "operations"),
        ("cores: 4", "srf.kib: 16384", "srf.kib"),
        ("cores: 4", "{clusters: 4, cores: 8}", "clusters*cores"),
    ):
        [small], [large] = listed(smaller), listed(larger)
        assert large["area"] > small["area"]
        assert flagged in set(large["extrapolated"]) - set(small["extrapolated"])
    free = listed("{chaining: [1, 4], units.float: [1, 2]}")  # one slot can use only one unit
    assert len({machine["area"] for machine in free}) == 1
    assert not any(machine["extrapolated"] for machine in free)


def test_twelve_programs_are_right_on_a_sample_of_machines() -> None:
    space = (SOURCE / "benchmarks/codesign/forty.yaml").read_text()
    with workplace(space):
        sweep("--sample", "3", "--", str(BUILD / "benchmarks/codesign/suite/suite"))
        logs = [log.read_text() for log in (RESULTS / "logs").iterdir()]
        assert [log.count(": right\n") for log in logs] == [12] * 3


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
