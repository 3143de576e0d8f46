"""What the statistics and `run` say about fusion."""

import json
from collections.abc import Callable
from typing import Any

import harness
from harness import BUILD
from tool import call, result, scratch, texts_in

TEMPORARY = str(BUILD / "tests/tool/temporary")
BYTES = 4 << 20
PAIR = ["triple", "increment"]
ODD = 'a"<b>&amp;\\N\x1b\\'
AT_ONCE = {"STREAMOCL_FUSE_AFTER": "0", "STREAMOCL_CHECK": "0"}


def eventually(attempt: Callable[[], Any], is_whole: Callable[[Any], Any]) -> Any:
    """A host that is held up may have its chain issued in pieces, so that may take several runs."""
    for _ in range(20):
        found = attempt()
        if is_whole(found):
            return found
    raise AssertionError(found)


def statistics(*words: str, **variables: str) -> Any:
    found = result("run", "--", TEMPORARY, *words, status=0, **AT_ONCE | variables)["statistics"]
    found["kernels"] = {kernel["name"]: kernel for kernel in found["kernels"]}
    return found


def report_with(text: str, *words: str, **variables: str) -> Any:
    def report() -> str:
        return " ".join(call("run", *words, status=0, **AT_ONCE | variables)[1].split())

    return eventually(report, lambda found: text in found)


def stored_by(kernel: Any) -> list[tuple[str, str, int]]:
    assert all(store["advice"] for store in kernel["stored"])
    return [(store["reason"], store["argument"], store["launches"]) for store in kernel["stored"]]


def check_reason(reason: str, fate: str, producer: str, consumer: str) -> None:
    kernels = eventually(
        lambda: statistics(fate, producer, consumer)["kernels"],
        lambda found: stored_by(found[producer]) == [(reason, "out", 1)],
    )
    assert kernels[producer]["bytes_not_stored"] == 0
    assert stored_by(kernels[consumer]) == []


def test_fused_launches_are_counted() -> None:
    found = eventually(lambda: statistics("released", *PAIR), lambda run: run["bytes_not_stored"])
    assert (found["launches_fused"], found["bytes_not_stored"]) == (2, BYTES)
    for name, spared in ("triple", BYTES), ("increment", 0):
        kernel = found["kernels"][name]
        [group] = kernel["fused_in"]
        assert (kernel["launches"], kernel["launches_fused"], kernel["stored"]) == (1, 1, [])
        assert kernel["bytes_not_stored"] == group["bytes_not_stored"] == spared
        assert (group["name"], group["launches"]) == ("triple+increment", 1)
    [whole] = found["fused_kernels"]
    assert (whole["name"], whole["launches"]) == ("triple+increment", 2)
    assert "fusion_advice" not in found


def test_report_names_what_was_fused() -> None:
    summary = "2 launches were fused; 4.0 MiB of temporaries were not stored."
    report = report_with(summary, TEMPORARY, "released", *PAIR)
    assert "triple+increment 2 " in report and "Stored" not in report


def test_kept_buffer_is_live() -> None:
    check_reason("live", "kept", *PAIR)
    report = report_with("held the buffer: triple, through out: 1 launch", TEMPORARY, "kept", *PAIR)
    assert "as it should be for a result" in report


def test_mapped_buffer_is_exposed() -> None:
    check_reason("exposed", "mapped", *PAIR)


def test_conditional_store_leaves_bytes_uncovered() -> None:
    check_reason("uncovered", "released", "triple_positive", "mirror")


def test_gather_is_irregular() -> None:
    check_reason("irregular", "released", "triple", "gather")


def test_distant_reads_are_unfolded() -> None:
    check_reason("unfolded", "released", "triple", "mirror")


def test_small_temporary_stays_in_its_buffer() -> None:
    check_reason("small", "released", "first_few", "stretch")


def test_long_chain_has_a_later_batch() -> None:
    def reasons() -> dict[str, int]:
        chain = statistics("kept", *["increment"] * 66, STREAMOCL_FUSE_AFTER="1T")
        return {reason: count for reason, _, count in stored_by(chain["kernels"]["increment"])}

    eventually(reasons, lambda found: found == {"live": 64, "later_batch": 1})


def test_short_run_is_told_of_the_background() -> None:
    report = report_with(
        "Nothing was fused", TEMPORARY, "released", *PAIR, STREAMOCL_FUSE_AFTER="1T"
    )
    assert "in the background" in report and "STREAMOCL_FUSE_AFTER=0" in report


def test_fusion_that_is_off_blames_no_buffer() -> None:
    report = report_with("Fusion is off", TEMPORARY, "kept", *PAIR, STREAMOCL_FUSE="0")
    assert "Stored" not in report and "background" not in report
    normal = call("run", "--mode", "normal", TEMPORARY, "kept", *PAIR)[1]
    assert "fused" not in normal and "Stored" not in normal


def test_names_stay_text() -> None:
    shown = ODD.replace("\x1b", " ")
    with scratch() as folder:
        picture = folder / "graph.svg"
        words = [f"--lldg={picture}", TEMPORARY, "kept", ODD, "increment"]
        report = report_with(f"{shown}+increment", *words)
        texts = texts_in(picture)
    assert f"{shown}, through größe: 1 launch" in report
    assert {f"fused: {shown}+increment", "frame: commands that ran as one fused kernel"} <= texts


def test_compare_keeps_the_figures() -> None:
    words = ["--no-installed", "-n1", TEMPORARY, "released", *PAIR]
    _, normal = eventually(
        lambda: result("compare", *words, status=0, **AT_ONCE)["platforms"],
        lambda found: (found[0]["launches_fused"], found[0]["bytes_not_stored"]) == (2, BYTES),
    )
    assert (normal["launches_fused"], normal["bytes_not_stored"]) == (0, 0)


def report_of(*processes: Any) -> str:
    """For a program whose processes leave these statistics."""
    with scratch() as folder:
        for number, figures in enumerate(processes):
            (folder / f"{number}.json").write_text(json.dumps(figures))
        return call("run", "sh", "-c", 'cp "$0"/*.json "$STREAMOCL_STATS"', folder)[1]


def test_statistics_without_fusion_are_read() -> None:
    counts = {"launches": 2, "launches_streamed": 2}
    report = report_of(counts | {"kernels": [counts | {"name": "old", "limits": []}]})
    assert report.endswith("Nothing cut a chain short.\n") and "old" in report


def test_groups_are_added_up_and_bounded() -> None:
    groups = [{"name": f"k+{n}", "launches": 1, "busy_ms": float(n)} for n in range(13)]
    counts = {"launches": 13, "launches_fused": 13}
    process = counts | {"kernels": [counts | {"name": "k", "fused_in": groups}]}
    report = report_of(process, process)
    rows = [line.split()[:2] for line in report.splitlines() if line.startswith("k+")]
    assert rows == [[f"k+{n}", "2"] for n in range(12, 2, -1)]
    assert "and 3 more" in report


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
