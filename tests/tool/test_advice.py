"""Each piece of `run`'s advice on chains: it is given where it applies, and following it works."""

import os
from operator import itemgetter
from typing import Any

import harness
from tool import eventually, steps

CHAIN = "produce:a:b consume:b:c"
LAZY = {"STREAMOCL_MODE": "lazy"}
UNFUSED = {"STREAMOCL_FUSE": "0"}


def main_limit(kernel: Any) -> Any:
    limits = [limit for limit in kernel["limits"] if "advice" in limit]
    return max(limits, key=itemgetter("launches"), default={"advice": ""})


def behind_producer(kernel: Any) -> int:
    count: int = kernel["launches"] - sum(limit["launches"] for limit in kernel["limits"])
    return min(count, int(kernel["launches_streamed"]))


def told(advice: str, words: str, consumer: str = "consume", **variables: str) -> Any:
    """The limit that keeps all of the consumer's launches from streaming, with this advice."""
    kernel = eventually(
        lambda: steps(words, 12, **UNFUSED | variables)[consumer],
        lambda found: advice in main_limit(found)["advice"] and behind_producer(found) == 0,
    )
    return main_limit(kernel)


def streams(words: str, consumer: str = "consume", **variables: str) -> None:
    eventually(
        lambda: steps(words, 12, **UNFUSED | variables)[consumer],
        lambda found: 2 * behind_producer(found) > found["launches"],
    )


def check_advice_on_lazy_mode(words: str) -> bool:
    """Whether lazy mode is recommended, which must be just if it makes the consumer stream."""
    limit = eventually(
        lambda: main_limit(steps(words, 12, **UNFUSED)["consume"]),
        lambda found: 2 * found["launches_late"] <= found["launches"],
    )
    assert limit["cause"] == "wait", limit
    if "--mode lazy" in limit["advice"]:
        streams(words, "consume", **LAZY)
        return True
    lazy = steps(words, 12, **UNFUSED | LAZY)["consume"]
    assert behind_producer(lazy) == 0, words
    assert {limit["cause"] for limit in lazy["limits"]} == {"wait"}, lazy["limits"]
    assert not any("lazy" in limit["advice"] for limit in lazy["limits"])
    return False


def test_normal_mode() -> None:
    told("--mode stream", CHAIN, STREAMOCL_MODE="normal")
    streams(CHAIN, STREAMOCL_MODE="stream")


def test_normal_mode_of_one_queue() -> None:
    told("clSetCommandQueueMode", f"mode:normal {CHAIN}", STREAMOCL_MODE="stream")
    streams(f"mode:stream {CHAIN}")


def test_other_device() -> None:
    if len(os.sched_getaffinity(0)) > 1:  # or there is no sub-device
        told("on the same", "produce:a:b queue:elsewhere then consume:b:c")
        streams("queue:elsewhere produce:a:b then consume:b:c")


def test_finish_in_order() -> None:
    words = "produce:a:b finish consume:b:c"
    told("Remove it", words)
    streams(CHAIN)
    assert check_advice_on_lazy_mode(words)


def test_finish_that_orders() -> None:
    for words in "queue:unordered produce:a:b finish", "produce:a:b finish queue:second":
        told("Do not just remove it", f"{words} consume:b:c")
        streams(f"{words.replace('finish', 'then')} consume:b:c")
        check_advice_on_lazy_mode(f"{words} consume:b:c")


def test_finish_for_what_the_host_can_see() -> None:
    words = "produce:a:b fetch:b finish consume:b:c"
    told("unless the host needs", words)
    streams(words.replace("finish", ""))
    assert not check_advice_on_lazy_mode(words)


def test_lazy_mode_is_recommended_just_where_it_helps() -> None:
    check_advice_on_lazy_mode("host:b produce:a:b finish consume:b:c")
    for between in "finish time", "finish read:b", "finish wait", "mode:stream finish":
        assert not check_advice_on_lazy_mode(f"produce:a:b {between} consume:b:c"), between


def test_several_waits() -> None:
    limit = told("before all of them", "produce:a:b finish time consume:b:c")
    assert (limit["call"], limit["next_call"]) == ("clFinish", "event query")
    streams(f"{CHAIN} finish time")


def test_wait_and_work_of_the_host() -> None:
    limit = told("before both", "produce:a:b finish nap consume:b:c")
    assert "lazy" not in limit["advice"]
    streams(f"{CHAIN} finish nap")


def test_wait_for_events() -> None:
    told("wait list instead", "produce:a:b wait consume:b:c")
    streams("produce:a:b then consume:b:c")


def test_polling_is_no_slow_host() -> None:
    told("Read statuses", "produce:a:b poll consume:b:c")
    streams(f"{CHAIN} poll")


def test_blocking_write() -> None:
    told("Write without blocking", "produce:a:b write:a consume:b:c")
    streams("produce:a:b send:a consume:b:c")
    streams(f"write:a {CHAIN}")


def test_blocking_read_or_map() -> None:
    for call in "read", "map":
        limit = told("Enqueue the consumer first", f"produce:a:b {call}:b consume:b:c")
        assert limit["call"] == f"blocking {call}"
        streams(f"{CHAIN} {call}:b")
    streams("produce:a:b fetch:b consume:b:c")


def test_consumer_that_needs_all() -> None:
    told("clamp a loaded offset", "produce:a:b shift:b:c", "shift")
    streams("produce:a:b shift_clamped:b:c", "shift_clamped")


def test_wait_before_a_consumer_that_needs_all() -> None:
    for consumer in "shift", "mirror":
        limit = told("not enough", f"produce:a:b finish {consumer}:b:c", consumer)
        assert "lazy" not in limit["advice"]
        assert told("inherent", f"produce:a:b {consumer}:b:c", consumer)["cause"] == "needs_all"


def test_launch_that_needs_all_is_not_counted_as_streamed() -> None:
    def is_whole(kernels: Any) -> bool:
        return bool(behind_producer(kernels["consume"]) and main_limit(kernels["shift"])["advice"])

    shift = eventually(lambda: steps("produce:a:b shift:b:c consume:c:d"), is_whole)["shift"]
    needing = sum(limit["launches"] for limit in shift["limits"] if limit["cause"] == "needs_all")
    assert needing > 0 and shift["launches_streamed"] <= shift["launches"] - needing


def test_short_launches() -> None:
    told("Fewer, larger launches", "items:1024 " + f"{CHAIN} " * 4)
    streams(CHAIN)


def test_long_launch_on_little_data_is_not_small() -> None:
    limit = told("nothing to save", "items:1024 produce:a:b grind:b:c:40000", "grind")
    assert limit["cause"] == "cached"


def test_kernel_that_is_cheap_and_dear_in_turn() -> None:
    cheap = "fill:a fill:b fill:c items:65536 " + "grind:a:b:0 finish " * 20
    eventually(
        lambda: steps(f"{cheap} grind:a:b:400 grind:b:c:400", 3, **UNFUSED)["grind"]["limits"],
        lambda limits: any("another name" in limit.get("advice", "") for limit in limits),
    )
    eventually(
        lambda: steps(f"{cheap} grind_again:a:b:400 grind_again:b:c:400", 3, **UNFUSED),
        lambda found: behind_producer(found["grind_again"]) > 0,
    )


def test_small_producer() -> None:
    told("little is lost", "items:1024 produce:a:b items:1048576 repeat:b:c", "repeat")


def test_distant_consumer() -> None:
    others = "other:d:e " * 64
    told("right after its producer", f"produce:a:b {others} consume:b:c")
    streams(f"{CHAIN} {others}")


def test_first_launch_is_no_slow_host() -> None:
    words = "produce:a:b sleep consume:b:c"
    [first] = steps(words, 1)["consume"]["limits"]
    assert first["detail"] == "first_launch" and "nothing needs to change" in first["advice"]
    limits = steps(words, 5)["consume"]["limits"]
    assert sum(limit["launches"] for limit in limits if "detail" in limit) == 1


def test_host_that_comes_after_the_end() -> None:
    told("worked or slept", "produce:a:b sleep consume:b:c")
    streams(f"{CHAIN} sleep")


def test_host_that_comes_after_the_start() -> None:
    told("host's own work", "grind:a:b:500 nap nap consume:b:c")
    streams("grind:a:b:500 consume:b:c nap nap")


def test_wait_for_the_producer_alone() -> None:
    words = "produce:a:b queue:second then consume:b:c"
    told("wait for the consumer first", f"{words} queue:first finish")
    streams(f"{words} finish queue:first finish")


def test_end_of_a_batch_is_no_slow_host() -> None:
    def causes() -> set[str]:
        kernel = steps("consume:a:b consume:b:a " * 40, 1, **UNFUSED)["consume"]
        return {limit["cause"] for limit in kernel["limits"]}

    eventually(causes, lambda found: found == {"no_producer", "not_interleaved"})


if __name__ == "__main__":
    harness.main(harness.tests_in(globals()))
