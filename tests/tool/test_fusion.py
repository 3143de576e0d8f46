"""What the statistics and `run` say about fusion."""

from typing import Any

import harness
from harness import BUILD
from tool import STEPS, call, eventually, report_of, result, scratch, steps, texts_in

TEMPORARY = str(BUILD / "tests/tool/temporary")
BYTES = 4 << 20
PAIR = ["triple", "increment"]
ODD = 'a"<b>&amp;\\N\x1b\\'
AT_ONCE = {"STREAMOCL_FUSE_AFTER": "0", "STREAMOCL_CHECK": "0"}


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


def follow(advice: str, before: str, after: str, **variables: str) -> None:
    """What the first kernel of the steps writes is stored, with this advice, and afterwards not."""

    def first_kernel(words: str, settings: dict[str, str]) -> Any:
        kernels = steps(words, rounds=3, **settings)
        return next(kernel for name, kernel in kernels.items() if name.startswith("produce"))

    told = eventually(
        lambda: first_kernel(before, AT_ONCE | variables),
        lambda found: any(advice in store["advice"] for store in found["stored"]),
    )
    assert told["bytes_not_stored"] == 0
    eventually(lambda: first_kernel(after, AT_ONCE), lambda found: found["bytes_not_stored"])


CHAIN = "produce:a:b consume:b:c release:b"


def test_advice_to_release() -> None:
    follow("release it as soon", "produce:a:b consume:b:c finish release:b", CHAIN)


def test_advice_to_hide_the_buffer() -> None:
    follow("without CL_MEM_USE_HOST_PTR", f"host:b {CHAIN}", CHAIN)
    follow("do not map it", f"map:b finish {CHAIN}", CHAIN)


def test_advice_to_cover_the_reads() -> None:
    before = "produce_some:a:b blur:b:c release:b"
    follow("under no condition", before, "produce:a:b blur:b:c release:b")
    follow("fill the buffer", before, f"fill:b {before}")


def test_advice_to_keep_subscripts_regular() -> None:
    after = "produce:a:b shift_clamped:b:c release:b"
    follow("keep them in bounds", "produce:a:b shift:b:c release:b", after)


def test_advice_to_read_nearby() -> None:
    follow("from far apart", "produce:a:b mirror:b:c release:b", "produce:a:b blur:b:c release:b")


def test_advice_to_enqueue_the_consumer_sooner() -> None:
    others = "other:c:d other:d:c " * 33
    follow("right after", f"produce:a:b {others} consume:b:c release:b", f"{CHAIN} {others}")


def test_advice_on_settings() -> None:
    for advice, variables in {
        "STREAMOCL_FUSE_AFTER=0": {"STREAMOCL_FUSE_AFTER": "1T"},
        "STREAMOCL_FUSE)": {"STREAMOCL_FUSE": "0"},
        "accesses are checked": {"STREAMOCL_CHECK": "1"},
    }.items():
        told = eventually(
            lambda: statistics("released", *PAIR, **variables), lambda run: "fusion_advice" in run
        )
        assert advice in told["fusion_advice"] and told["launches_fused"] == 0
    eventually(lambda: statistics("released", *PAIR), lambda run: run["launches_fused"] == 2)


def test_advice_on_what_fuses() -> None:
    report_with("reads each value about once", STEPS, "3", "blur:a:b", "blur:b:c", "release:b")
    eventually(lambda: steps(CHAIN, 3, **AT_ONCE), lambda found: found["consume"]["launches_fused"])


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


def test_statistics_without_fusion_are_read() -> None:
    counts = {"launches": 2, "launches_streamed": 2}
    report = report_of(counts | {"kernels": [counts | {"name": "old", "limits": []}]})
    assert report.endswith("right behind its producer.\n") and "old" in report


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
