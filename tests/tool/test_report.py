"""What `run` says about the bytes that kernels move, and that its report stays readable."""

import os
import re
from typing import Any

import harness
from tool import STEPS, call, eventually, report_of, steps

BYTES = 4 << 20
GIB = 1 << 30
DEVICE = {"name": "cpu", "clusters": 1, "cluster_cache_bytes": 1 << 19, "shared_cache_bytes": 0}


def traffic(**figures: int) -> dict[str, int]:
    names = "touched", "streamed", "moved", "shared", "scattered", "fresh"
    return dict.fromkeys(names, 0) | figures


def test_traffic_of_launches_in_turn() -> None:
    kernels = steps("produce:a:b finish consume:b:c finish shift:c:d", 1)
    both = {"touched": 2 * BYTES, "moved": 2 * BYTES, "fresh": BYTES}
    assert kernels["produce"]["traffic"] == traffic(**both, shared=BYTES)
    assert kernels["consume"]["traffic"] == traffic(**both, shared=2 * BYTES)
    assert kernels["shift"]["traffic"] == traffic(**both, shared=BYTES, scattered=BYTES)


def test_traffic_follows_the_footprint() -> None:
    half = steps("fill:a fill:b items:524288 produce:a:b", 1, STREAMOCL_MODE="normal")["produce"]
    assert half["traffic"]["touched"] == BYTES
    cached = steps("items:1024 produce:a:b", 3)["produce"]
    assert cached["traffic"] == traffic(touched=3 * 8192)
    assert cached["roofline"]["could_gain_at_most"] == 1


def test_traffic_that_streaming_spares() -> None:
    kernels = eventually(
        lambda: steps("produce:a:b consume:b:c release:b", 4, STREAMOCL_FUSE_AFTER="0"),
        lambda found: found["produce"]["bytes_not_stored"]
        == found["produce"]["launches_streamed"] * BYTES
        > 0,
    )
    for kernel in kernels.values():
        spared = kernel["launches_streamed"] * BYTES
        assert kernel["traffic"]["streamed"] == spared
        assert kernel["traffic"]["moved"] == 4 * 2 * BYTES - spared
        assert kernel["roofline"]["gained_at_most"] > 1


def test_lone_launch_has_nothing_to_gain() -> None:
    assert steps("produce:a:b", 1)["produce"]["roofline"]["could_gain_at_most"] == 1


def report_on(*kernels: Any) -> str:
    figures = [{"device": "cpu", "launches": 1, "busy_ms": 1.0} | kernel for kernel in kernels]
    counts = {"launches": len(kernels), "launches_fused": 0, "peak_memory_bytes": GIB}
    return report_of(counts | {"host_device": DEVICE, "kernels": figures})


def test_verdicts() -> None:
    """The figures lie so far apart that they hold for any memory."""
    plain = traffic(touched=GIB, moved=GIB, shared=GIB)
    report = report_on(
        {"name": "copy", "busy_ms": 0.01, "traffic": plain},
        {"name": "hash", "busy_ms": 1e7, "traffic": plain},
        {"name": "gather", "busy_ms": 1e7, "traffic": plain | {"scattered": GIB}},
        {"name": "peek", "busy_ms": 0.01, "traffic": plain | {"scattered": GIB}},
        {"name": "elsewhere", "device": "simdev", "traffic": plain},
    )
    rows = {line.split()[0]: line.split()[5:] for line in report.splitlines() if line}
    assert rows["hash"] == ["arithmetic", "1.0x", "1.0x"]
    assert rows["copy"][:2] == ["memory", "1.0x"] and float(rows["copy"][2][:-1]) > 1
    assert (rows["gather"][0], rows["peek"][0]) == ("either", "either")
    assert rows["elsewhere"] == ["-", "-", "-"]
    assert "could gain at most 1.0x more" in " ".join(report.split())


def test_no_line_is_repeated() -> None:
    limit = {"cause": "wait", "argument": "in", "producer": "k", "launches": 2}
    limits = [limit | {"call": "blocking read"}, limit | {"call": "blocking map"}]
    assert report_on({"name": "k", "limits": limits}).count("k -> k, through in: 4 launches") == 1

    words = "4 produce:a:b finish shift:b:c other:a:b finish shift:b:c".split()
    report = call("run", STEPS, *words)[1]
    assert "produce -> shift" in report and "other -> shift" in report
    assert report.count("the index depends on data") == report.count("| out[ID]") == 1


def test_long_names_are_short_and_distinct() -> None:
    generic = (
        "_ZTSZZZ4mainENKUlRT_RT0_RT1_T2_E_clIN4sycl3_V16bufferIfLi1ENS9_6detail17aligned_allocator"
        "IfEEvEESE_SE_ZZ4mainENKUlvE2_clEvEUlffE{}_EEDaS0_S2_S4_S5_ENKUlRNS9_7handlerEE_clESI_EUl"
        "NS9_2idILi1EEEE_"
    )
    names = {
        "_ZTSZZ4mainENKUlvE0_clEvEUlN4sycl3_V12idILi1EEEE1_": "main#2#3",
        "_ZTSN4sycl3_V16detail19__pf_kernel_wrapperI5SaxpyEE": "__pf_kernel_wrapper<Saxpy>",
        "_ZTSN4sycl3_V16detail9ReductionI" + "i" * 3000 + "EE": "Reduction",
        generic.format(0): "main#1#1#1~[0-9a-f]{4}",
        generic.format(1): "main#1#1#1~[0-9a-f]{4}",
        "ö" * 100 + "1" + "ö" * 100: r"ö+\.\.\.ö+~[0-9a-f]{4}",
        "ö" * 100 + "2" + "ö" * 100: r"ö+\.\.\.ö+~[0-9a-f]{4}",
        "_Z99999999999999999999": "9{20}|_Z9{20}",
        "plain": "plain",
    }
    limit = {"cause": "wait", "call": "clFinish", "argument": "in", "launches": 1}
    report = report_on(
        *(
            {
                "name": name,
                "busy_ms": float(len(names) - place),
                "limits": [limit | {"producer": name}],
                "stored": [{"reason": "live", "argument": "out", "launches": 1}],
                "fused_in": [{"name": f"{name}+{name}+{name}", "launches": 1}],
            }
            for place, name in enumerate(names)
        )
    )
    lines = report.splitlines()
    assert max(map(len, lines)) < 125
    first = next(n for n, line in enumerate(lines) if line.startswith("kernel")) + 1
    shown = [line.split()[0] for line in lines[first:first + len(names)]]
    assert len(set(shown)) == len(names)
    assert all(map(re.fullmatch, names.values(), shown)), shown
    assert "main#2#3 -> main#2#3, through in" in report and "main#2#3+main#2#3+main#2#3" in report


if __name__ == "__main__":
    os.environ["STREAMOCL_CPU_WORKERS"] = "1"  # the caches of many would hold a whole launch
    harness.main(harness.tests_in(globals()))
