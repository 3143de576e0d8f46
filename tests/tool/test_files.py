"""The commands that need no program: explain, compile, devices, config and cache; and the help."""

import re
from typing import Any

import harness
import pyopencl as cl
from harness import SOURCE, run
from tool import HERE, STEPS, call, complaint, result, scratch

STENCIL = HERE / "stencil.cl"
SCENARIO = HERE / "scenario.cl"
LAUNCH = ["--global", "64x64", "--local", "16,8", "--arg", "width=100", "--arg", "height=0x40"]


def accesses_of(kernel: Any, argument: str) -> Any:
    return next(b["accesses"] for b in kernel["buffers"] if b["argument"] == argument)


def test_relations_have_lines_and_reasons() -> None:
    [gather] = result("explain", SCENARIO, "--kernel", "gather")["kernels"]
    [write] = accesses_of(gather, "out")
    assert (write["access"], write["file"], write["line"]) == ("write", str(SCENARIO), 13)
    assert re.search(r"\{ .* -> out\[.*\}", write["relation"]) and not write["fallback"]
    [indirect] = [access for access in accesses_of(gather, "in") if access["fallback"]]
    assert (write["origin"], write["must_write"]) == ("polly", True)
    assert (indirect["origin"], gather["relations"]) == ("fallback", "mixed")
    text = call("explain", SCENARIO)[0]
    assert f"write at {SCENARIO}:13, from Polly, a must-write" in text
    assert f"read at {SCENARIO}:13 falls back: {indirect['fallback']}" in text


def test_vectorisation_is_reported() -> None:
    assert result("explain", STENCIL, STREAMOCL_CHECK="no")["kernels"][0]["lanes"] > 1
    assert result("explain", STENCIL, *LAUNCH, STREAMOCL_CHECK="no")["kernels"][0]["lanes"] > 1
    assert result("explain", STENCIL, *LAUNCH, STREAMOCL_CHECK="yes")["kernels"][0]["lanes"] == 1
    assert result("explain", STENCIL, STREAMOCL_VECTORIZE="no")["kernels"][0]["lanes"] == 1


def test_footprint_covers_the_stencil() -> None:
    footprint = result("explain", STENCIL, *LAUNCH, "--group", "1,2")["kernels"][0]["footprint"]
    found = {
        (use["access"], use["argument"]): {
            block["offset"] + row * block["pitch"] + byte
            for block in use["blocks"]
            for row in range(block["rows"])
            for byte in range(block["width"])
        }
        for use in footprint["buffers"]
    }
    written = {400 * y + byte for y in range(16, 24) for byte in range(4 * 16, 4 * 32)}
    read = {byte + step for byte in written for step in (-4, 4, -400, 400)}
    assert found == {("write", "out"): written, ("read", "in"): read}
    assert "[6464, 6528), 8 times, 400 apart" in call("explain", STENCIL, *LAUNCH, "--group=1,2")[0]


def test_bad_launches_are_explained() -> None:
    for words, expected in [
        ([STENCIL, "--global", "64,64"], "plus takes --arg width=... --arg height=..."),
        ([STENCIL, *LAUNCH, "--arg", "widht=3"], "plus takes --arg width=100"),
        ([STENCIL, *LAUNCH, "--arg", "width=1.5"], "no value of the type int"),
        ([STENCIL, *LAUNCH, "--arg", "width=5000000000"], "no value of the type int"),
        ([STENCIL, *LAUNCH, "--local", "5,8"], "5 does not divide"),
        ([STENCIL, *LAUNCH, "--local", "8"], "has 2 dimensions"),
        ([STENCIL, *LAUNCH, "--group", "4,0"], "only 4 work-groups"),
        ([STENCIL, "--global", "0"], "numbers from 1"),
        ([STENCIL, "--local", "8"], "need --global"),
        ([SCENARIO, "--global", "64"], "produce, consume, gather, overrun"),
    ]:
        assert expected in complaint("explain", *map(str, words)), words


def test_sources_as_people_save_them() -> None:
    text = STENCIL.read_text(encoding="utf-8")
    with scratch() as folder:
        path = folder / 'né "ici" \\.cl'
        results = []
        for encoding, newline in [
            ("utf-8", "\n"),
            ("utf-8-sig", "\r\n"),
            ("latin-1", "\r"),
            ("utf-16", "\r\n"),
            ("utf-16-be", "\n"),
        ]:
            path.write_text(text, encoding=encoding, newline=newline)
            results.append(result("explain", path))
    assert all(found == results[0] for found in results)
    assert accesses_of(results[0]["kernels"][0], "out")[0]["file"] == str(path)


def test_binary_loads() -> None:
    with scratch() as folder:
        (folder / "name it.h").write_text("#define SUFFIX(name) name##_plus\n")
        (folder / "main.cl").write_text(f'#include "name it.h"\n{STENCIL.read_text()}')
        call("compile", folder / "main.cl", "-Dplus=SUFFIX( my )", "-o", folder / "main.bin")
        binary = (folder / "main.bin").read_bytes()
    context = cl.create_some_context(interactive=False)
    assert cl.Program(context, context.devices, [binary]).build().kernel_names == "my_plus"


def test_ir_is_printed_after_the_passes_named() -> None:
    def printed(passes: str) -> list[str]:
        errors = call("compile", STENCIL, STREAMOCL_PRINT_AFTER=passes)[1]
        return re.findall(r"^; \*\*\* IR of kernel \w+ after (\w+) \*\*\*$", errors, re.MULTILINE)

    call("compile", STENCIL)  # a warm cache must not hide the passes
    assert printed("rows, bind") == ["bind", "rows"]
    refusal = complaint("compile", STENCIL, STREAMOCL_PRINT_AFTER="rose")
    assert "'rose'" in refusal
    assert ", ".join(["all", *printed("all")]) + ";" in refusal


def test_failed_compilation_names_the_file() -> None:
    with scratch() as folder:
        source = folder / "broken.cl"
        source.write_text(STENCIL.read_text().replace("out[c]", "oot[c]"))
        assert f"{source}:6:" in complaint("compile", source, "-o", folder / "out", status=1)
        assert "overwrite the source" in complaint("compile", source, "-o", source)
        assert list(folder.iterdir()) == [source]
        assert "Is a directory" in complaint("compile", folder, status=1)
    assert "installed drivers" in complaint("compile", STENCIL, "--device", "gpu", status=1)
    assert "-cl-slow" in complaint("compile", STENCIL, "--options=-cl-slow", status=1)


def test_devices() -> None:
    found = result("devices", STREAMOCL_CPU_WORKERS="3")
    assert [(device["driver"], device["clusters"]) for device in found["devices"]] == [("cpu", 3)]
    assert "cpu" in found["drivers"]
    assert re.search(r"^cpu +3 ", call("devices", STREAMOCL_CPU_WORKERS="3")[0], re.M)


def test_config_gives_origins() -> None:
    with scratch() as folder:
        path = folder / "run.yaml"
        path.write_text("Mode: normal\nlog: error\nstats: out.json\ncpu:\n  workers: 2\n")
        listed = result("config", path, STREAMOCL_LOG="off")["settings"]
        assert list(folder.iterdir()) == [path]
        path.write_text("cpu:\n  wokers: 2\n")
        assert re.search(r"run.yaml:2: .*did you mean 'workers'", complaint("config", path))
    settings = {setting["key"]: (setting["value"], setting["origin"]) for setting in listed}
    assert settings["mode"] == ("normal", f"{path}:1")
    assert settings["log"] == ("off", "STREAMOCL_LOG")
    assert settings["cpu.workers"] == ("2", f"{path}:5")
    assert settings["cache_size"] == ("256M", "default")


def test_config_is_listed_when_no_device_opens() -> None:
    table, reason = call("config", status=2, STREAMOCL_CPU_WORKERS="many")
    assert re.search(r"cpu.workers +many +STREAMOCL_CPU_WORKERS", table), table
    assert "not every device could be opened" in reason


def test_slow_analysis_is_cut_short_and_done_once() -> None:
    with scratch() as folder:
        words = "explain", SOURCE / "tests/analysis/kernels/large.cl", "--kernel=costly_for_polly"
        variables = {"STREAMOCL_CACHE_DIR": str(folder), "STREAMOCL_LOG": "info"}
        first, first_log = call(*words, status=0, **variables)
        second, second_log = call(*words, status=0, **variables)
    assert "Polly needs more than" in first_log and "remembered in the cache" not in first_log
    assert re.search("Polly needs more than .*remembered in the cache", second_log)
    assert "from Polly" not in second and "from the fallback analysis" in second
    assert first == second and "{ [x] -> data[o] : 4*x <= o < 4*x + 4 }" in second


def test_cache_is_measured_and_cleared() -> None:
    with scratch() as folder:
        where = str(folder)
        (folder / "notes.txt").write_text("not the cache's")
        assert result("cache", STREAMOCL_CACHE_DIR=where)["entries"] == 0
        call("compile", STENCIL, STREAMOCL_CACHE_DIR=where)
        filled = result("cache", "size", STREAMOCL_CACHE_DIR=where)
        assert filled["entries"] > 0 and filled["bytes"] > 0
        assert result("cache", "clear", STREAMOCL_CACHE_DIR=where)["removed"] == filled["entries"]
        assert [path.name for path in folder.rglob("*") if path.is_file()] == ["notes.txt"]


def test_cache_covers_sources_for_debuggers() -> None:
    with scratch() as folder, scratch() as elsewhere:
        where = str(folder)
        call("run", STEPS, "1", "produce:a:b", STREAMOCL_CACHE_DIR=where, STREAMOCL_DEBUG="1")
        [source] = folder.glob("sources-*/*/program.cl")
        sources = source.parents[1]
        assert result("cache", STREAMOCL_CACHE_DIR=where)["sources"] == {
            "folder": str(sources),
            "files": 1,
            "bytes": source.stat().st_size,
        }
        assert f"{sources}: 1 source file" in call("cache", STREAMOCL_CACHE_DIR=where)[0]

        (elsewhere / "mine.cl").touch()
        (sources / "link").symlink_to(elsewhere)
        assert result("cache", "clear", STREAMOCL_CACHE_DIR=where)["sources"]["removed"] == 2
        assert not sources.exists()
        sources.symlink_to(elsewhere)
        call("cache", "clear", STREAMOCL_CACHE_DIR=where)
        assert (elsewhere / "mine.cl").exists()


def test_usage_errors() -> None:
    for words in "", "runn", "run", "devices x", "cache purge", "config --no":
        assert complaint(*words.split())


def test_manual_has_every_option() -> None:
    page = SOURCE / "tools/streamocl.1"
    run("mandoc", "-Tlint", "-Werror", page)
    manual = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=1000", page))
    commands = re.findall(r"^  (\w+)  +[A-Z]", call("--help")[0], re.M)
    assert len(set(commands) - {"sweep"}) == 9  # which is built only with simdev
    for command in commands:
        usage = call(command, "--help")[0]
        assert f"Examples:\n  streamocl {command}" in usage
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage, re.M):
            assert option in manual, option


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
