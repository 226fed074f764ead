"""The page says which kernels no gate launched, how sensitive the gates are to each, and which runs were strict."""

from morning_test import words_of
from samples import at, gate, record


def use(name, status, **fields):
    return record("kernel_use", kernel=name, status=status, file="k.py", line=7, **fields)


def coverage(verdict="pass", night=1, **fields):
    return record("kernel_coverage", verdict=verdict, finished_us=at(night), **fields)


def sensitivity(name, outcome, night=1, **fields):
    return record("kernel_sensitivity", kernel=name, outcome=outcome, finished_us=at(night), **fields)


def test_the_latest_listing_shows_what_was_not_launched_first():
    old = [use("gone", "not_launched"), coverage()]
    new = [use("small", "launched", launches=2000, gates=["g"]), use("large", "not_launched"), coverage(night=2)]
    words = words_of(new + old)
    assert "1 of 2 kernels launched on 2 Jan 2025, 03:00 not launched large k.py:7" in words
    assert "small k.py:7 2,000 times by g" in words
    assert "gone" not in words


def test_a_changed_kernel_with_no_launch_is_no_pass():
    summary = coverage("not_measured", base="abc", reason="1 changed kernel: 1 unknown", gaps=["h is stale"])
    words = words_of([gate("g"), use("large", "unknown", change="added"), summary])
    assert words.startswith("Not measured")
    assert "Changed since abc 0 of 1 kernel launched" in words
    assert "Not all launches are known: h is stale." in words


def test_a_runs_own_launches_do_not_flood_the_page():
    launches = [
        record("kernel_launches", gate="g", kernel=name, launches=3, own=name == "mine") for name in ("mine", "torchs")
    ]
    words = words_of([gate("g", strict=True), *launches])
    assert "launched mine 3 times by g" in words
    assert "torchs" not in words
    assert "g strict 3/3" in words
    assert "strict" not in words_of([gate("g")])
    assert "g partly strict" in words_of([gate("g", strict=True, not_strict="a graph")])


def test_sensitivity_shows_the_latest_of_each_kernel_and_the_worst_first():
    words = words_of(
        [
            sensitivity("tight", "measured", night=2, missed=0.001, summary="misses 0.1%"),
            sensitivity("tight", "passes_with_zeros"),
            sensitivity("loose", "measured", missed=0.1, summary="misses 10%"),
            sensitivity("unchecked", "passes_with_zeros"),
        ]
    )
    assert words.startswith("Fail")
    words = words.partition("Sensitivity")[2]
    assert words.index("passes with zeros unchecked") < words.index("loose misses 10%") < words.index("tight misses")
    assert words.count("tight") == 1
