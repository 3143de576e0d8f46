"""The commands that run a program: run and compare."""

import json
import os
import re
import signal
import subprocess
import sys
from typing import Any

import harness
from harness import BUILD, SOURCE
from tool import TOOL, call, complaint, result, scratch, texts_in

SCENARIO = str(BUILD / "tests/tool/scenario")
ALIGN = str(BUILD / "examples/align")
PAIRS = 20


def kernels_of(*words: str) -> dict[str, Any]:
    return {kernel["name"]: kernel for kernel in result("run", *words)["statistics"]["kernels"]}


def test_chain_streams() -> None:
    kernels = kernels_of("--", SCENARIO, "consume")
    assert {name: kernel["launches"] for name, kernel in kernels.items()} == {
        "produce": PAIRS,
        "consume": PAIRS,
    }
    assert kernels["consume"]["launches_streamed"] > 0
    assert kernels["consume"]["busy_ms"] > 0
    assert "wait" not in [limit["cause"] for k in kernels.values() for limit in k["limits"]]


def test_origins_of_relations_are_named() -> None:
    kernels = kernels_of("--", SCENARIO, "gather")
    assert (kernels["produce"]["relations"], kernels["gather"]["relations"]) == ("polly", "mixed")


def test_waits_are_named() -> None:
    for wait, name in {
        "finish": "clFinish",
        "read": "blocking read",
        "event": "clWaitForEvents",
    }.items():
        consumer = kernels_of("--", SCENARIO, "consume", wait)["consume"]
        [limit] = consumer["limits"]
        assert limit["advice"]
        assert limit == limit | {
            "cause": "wait",
            "call": name,
            "argument": "in",
            "producer": "produce",
            "producer_argument": "out",
            "launches": PAIRS,
        }
        assert consumer["launches_streamed"] == 0


def test_advice_about_lazy_mode_works() -> None:
    output, summary = call("run", "--", SCENARIO, "consume", "finish")
    assert output.endswith("result 1\n")
    assert f"produce -> consume, through in: {PAIRS} launches" in summary
    assert "--mode lazy" in " ".join(summary.split())
    lazy = kernels_of("--mode", "LAZY", "--", SCENARIO, "consume", "finish")
    assert lazy["consume"]["launches_streamed"] > 0


def test_indirect_access_is_quoted() -> None:
    summary = call("run", SCENARIO, "gather")[1]
    assert "gather, line 13, read of in: " in summary
    assert "| out[get_global_id(0)] = in[in[get_global_id(0)]];" in summary


def test_normal_mode_is_named() -> None:
    [limit] = kernels_of("--mode", "normal", SCENARIO, "consume")["consume"]["limits"]
    assert (limit["cause"], limit["launches"]) == ("normal_mode", PAIRS)


def test_processes_are_added_up() -> None:
    twice = ["sh", "-c", '"$0" 2 && cd / && "$0" 3', ALIGN]
    assert kernels_of("--", *twice)["align"]["launches"] == 3 + 5


def test_check_finds_an_overrun() -> None:
    assert "faulty accesses in 1 of" in complaint("run", "--check", SCENARIO, "overrun", status=3)
    call("run", "--check", ALIGN, "2")


def test_pictures_and_trace() -> None:
    with scratch() as folder:
        stem = folder / '-a "b" $c'
        stem.with_suffix(".dot").write_text("left over\n" * 10000)
        call("run", "--lldg", f"{stem}.dot", "--trace", f"{stem}.json", ALIGN, "10")
        call("run", "--lldg", f"{stem}.SVG", ALIGN, "10")
        call("run", "--lldg", f"{stem}.png", ALIGN, "2")
        graph = stem.with_suffix(".dot").read_text()
        assert "Nodes are work-groups" in graph and graph.endswith("}\n")
        assert "align" in json.dumps(json.loads(stem.with_suffix(".json").read_text()))
        assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        texts = texts_in(stem.with_suffix(".SVG"))
    assert {"Nodes are tiles of up to 2 work-groups", "9: align (10)", "RAW scores"} <= texts


def test_names_stay_text() -> None:
    name = 'a"<b>&amp;\\N\x1b\\'
    shown = name.replace("\x1b", " ")
    with scratch() as folder:
        outputs = [f"--lldg={folder}/graph.svg", "--lldg-commands=2", f"--trace={folder}/trace"]
        assert name in kernels_of(*outputs, SCENARIO, name)
        events = json.loads((folder / "trace").read_text())["traceEvents"]
        texts = texts_in(folder / "graph.svg")
    assert name in [event["name"] for event in events]
    assert {shown, f"1: {shown} (4096)", "RAW größe"} <= texts, texts
    assert shown in call("run", SCENARIO, name)[1]


def test_status_is_the_programs() -> None:
    assert "no statistics" in complaint("run", "--", "sh", "-c", "exit 7", status=7)
    assert result("run", "sh", "-c", "echo noise; kill -9 $$", status=137)["status"] == 137
    assert "no-such-program" in complaint("run", "no-such-program", status=127)
    complaint("run", "--", SOURCE / "LICENSE", status=126)


def test_mistakes_show_before_the_run() -> None:
    for words, expected in [
        (["--mode", "lasy"], "did you mean 'lazy'"),
        (["--lldg", "graph.jpeg"], "must end in"),
        (["--lldg-width", "many"], "not a whole number"),
        (["--trace", "/nonexistent/trace.json"], "cannot write"),
    ]:
        output, errors = call("run", *words, "--", "echo", "ran", status=2)
        assert expected in errors and not output, errors


def test_termination_reaches_the_program() -> None:
    with scratch() as folder, subprocess.Popen(
        [TOOL, "run", "sh", "-c", "echo; exec sleep 600"],
        env={"TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as tool:
        assert tool.stdout and tool.stdout.readline()
        tool.terminate()
        assert tool.wait() == 128 + signal.SIGTERM
        assert not list(folder.iterdir())


def test_compare_runs_each_platform() -> None:
    with scratch() as folder:
        (folder / "absent.icd").write_text("libabsent.so\n")
        peers = [f"--peer=twin={BUILD}/vendors", f"--peer=absent={folder}/absent.icd"]
        output, progress = call("compare", "--no-installed", "-n2", *peers, "--", ALIGN, "2")
    for name in "StreamOCL stream", "StreamOCL normal", "twin":
        assert re.search(rf"^{name} +[\d.]+ +\d+% +[\d.]+x .* the same$", output, re.M), output
    assert re.search(r"^absent .*FAILED: exited with status 1: .*no OpenCL platform", output, re.M)
    assert "run 2 of 2: twin" in progress and "run 1 of 2: absent" not in progress


def test_compare_finds_installed_platforms() -> None:
    with scratch() as folder:
        (folder / "other.icd").write_text("libother.so\r\n")
        (folder / "copy.icd").write_text("/opt/lib/libstreamocl.so.0\n")
        found = result("compare", "-n1", "false", status=1, OCL_ICD_VENDORS=str(folder))
    libraries = {platform["name"]: platform["library"] for platform in found["platforms"]}
    assert libraries["other"] == "libother.so" and "copy" not in libraries


def test_compare_takes_the_printed_time() -> None:
    script = '"$0" 2; echo 1 ms; [ "$STREAMOCL_MODE" = normal ] && echo 7.5 ms || echo 2.5 ms'
    program = ["--no-installed", "-n1", "sh", "-c", script, ALIGN]
    found = result("compare", "--match", r"(\S+) ms", *program)["platforms"]
    assert [(entry["printed"], entry["ratio"]) for entry in found] == [(2.5, 1), (7.5, 3)]
    assert "no number" in call("compare", "--match", "(x)", *program, status=1)[0]
    assert "needs a group" in complaint("compare", "--match", "ms", *program)
    assert "no kernel" in call("compare", "--no-installed", "true", status=1)[0]


def check_example(name: str) -> None:
    """It checks its own result."""
    found = result("run", sys.executable, SOURCE / "examples" / name)["statistics"]
    assert found["launches"] >= 25
    # A checked grid-stride loop is not widened, and so does not stream.
    assert found["launches_streamed"] > 0 or os.environ.get("STREAMOCL_CHECK") == "1"


def test_pyopencl_example() -> None:
    check_example("arrays.py")


def test_opencv_example() -> None:
    check_example("sharpen.py")


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
