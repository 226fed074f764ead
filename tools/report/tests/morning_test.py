"""What a maintainer asks first: what newly failed and why, what is flaky or slow, and where mutants survive."""

import html
import json
import random
import re
from pathlib import Path

import pytest
from assay_report import formats, slow
from assay_report.cli import main
from assay_report.runs import current, read_runs
from samples import at, failing_since, gate, merged, mutant, record, survivor, write

SOURCE = [
    "// 1",
    "int Sum(int a, int b) {",
    *(f"  step({n});" for n in range(3, 12)),
    "}",
    "int Max() {",
    "  top();",
    "}",
]


def words_of(records, *arguments):
    """The page's text, with single spaces."""
    assert main([str(write(Path("a.jsonl"), records)), *arguments]) == 0
    body = Path("report.html").read_text().partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def assert_in_order(text, *parts):
    assert re.search(".*".join(map(re.escape, parts)), text), text


def timed(name, seconds):
    return record("test_result", gate="g", test=name, outcome="passed", seconds=seconds)


def test_the_page_starts_with_what_newly_failed_then_its_assertion_its_commit_the_flaky_and_the_slow():
    between = {"onset": "between_commits", "first_failed_commit": "b" * 40, "first_failed_us": at(1), "failures": 1}
    text = words_of(
        [
            gate("old", "fail"),
            gate("g", "fail", failed_tests=["A.Old", "B.New"], assertions=["1 != 2", "3 != 4"]),
            timed("C.Slow", 75),
            gate("busy", "not_measured"),
            failing_since("old"),
            failing_since("g"),
            failing_since("g", test="A.Old", reason="1 != 2"),
            failing_since("g", test="B.New", reason="3 != 4", new=True, **between),
            record("flaky_test", gate="g", test="D.Shaky", passed=1997, failed=3),
        ]
    )
    assert_in_order(
        text,
        *("Failed: 2 gates. Not measured: 1 gate.", "Newly failing g B.New new 3 != 4"),
        *("Since bbbbbbbbbbbb (1 Jan 2025, 03:00; 1 run).", "A.Old 1 != 2", "Still failing old"),
        *("Flaky", "D.Shaky", "3 of 2,000 runs", "Slowest", "C.Slow", "1 min 15 s", "not measured gate busy"),
    )
    assert text.count("3 != 4") == 1


def test_a_repeated_gate_is_told_once_with_every_test_that_failed():
    runs = [gate("g", "fail", failed_tests=[test], assertions=[f"{test} broke"]) for test in "aba"]
    text = words_of([*runs, gate("g")])
    assert_in_order(
        text, "Fail In the latest run of each lane Failed: 1 gate. Failing", "g a a broke b b broke Latest runs"
    )


def test_a_failure_on_another_card_is_not_given_this_cards_commit():
    on_both = [gate("g", "fail", card=card, reason=f"{card} broke") for card in ("A100", "H100")]
    text = words_of([*on_both, failing_since("g", card="H100", new=True, summary="Since then.")])
    assert_in_order(text, "Newly failing g H100 H100 broke Since then. Failing", "g A100 A100 broke Latest runs")


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_the_slowest_of_many_tests_are_found_in_each_run_of_a_file(separators):
    times = random.Random(1).sample(range(1, 501), 500)
    before = [merged("a"), gate("g"), *(timed(f"t{n}", n * 10.0) for n in times)]
    now = [merged("a", night=2), gate("g", night=2), *(timed(f"t{n}", n / 10) for n in times), timed("new", 90)]
    Path("a.jsonl").write_text("".join(json.dumps(each, separators=separators) + "\n" for each in before + now))
    runs = read_runs([Path("a.jsonl")])
    found = [(test.name, test.seconds, test.before) for test in slow.build(runs, current(runs))]
    assert found == [("new", 90, None), *((f"t{n}", n / 10, n * 10) for n in range(500, 491, -1))]


def test_a_test_that_has_slowed_is_marked():
    nights = [[gate("g", night=night), timed("t", seconds)] for night, seconds in ((1, 2), (2, 2), (3, 7))]
    assert "t g 3.5\N{MULTIPLICATION SIGN} slower 7.0 s 2.0 s" in words_of([each for night in nights for each in night])


@pytest.mark.parametrize(("start", "newline", "end"), [("", "\n", "\n"), ("\ufeff", "\r\n", "")])
def test_survivors_stand_at_their_lines_and_under_their_functions(start, newline, end):
    source = Path("k.cu")
    source.write_bytes((start + newline.join(SOURCE) + end).encode())
    text = words_of(
        [
            survivor("m3", source, 14, function="ns::Max:13", defect="`top()` is left out"),
            survivor("m1", source, 9, function="Sum:2"),
            survivor("m2", source, 9, function="Sum:2"),
            survivor("m0", source, 1, function="Launch:1", launch=True),
        ]
    )
    assert_in_order(
        text,
        "4 generated mutants in 1 file",
        "Sum 2 mutants 2 int Sum(int a, int b) { ⋮ 7 step(7); 8 step(8); "
        "9 step(9); survived m1 survived m2 10 step(10);",
        "ns::Max 1 mutant 13 int Max() { 14 top(); survived top() is left out m3 15 } Launch 1 mutant, only in how",
        "1 // 1 survived m0",
    )


def test_only_the_campaigns_own_text_is_shown_and_only_from_the_project():
    Path("project").mkdir()
    source = Path("k.cu")
    source.write_text("campaign();\n")
    found = survivor("m", source, 1, change="- a < b\n+ a <= b\n")
    assert "campaign();" in words_of([found])
    assert "campaign();" not in words_of([found | {"file": "../k.cu"}], "--source", "project")
    source.write_text("edited();\n")
    text = words_of([found])
    assert "edited" not in text
    assert_in_order(text, "give --source", "1 survived m - a < b + a <= b")


def test_a_survivor_of_an_older_release_still_shows():
    old = {name: value for name, value in mutant("m", "survived", file="k.cu", line=7).items() if name != "function"}
    assert "Function not recorded 1 mutant 7 survived m" in words_of([old])


def test_a_source_folder_that_is_not_there_is_refused(capsys):
    assert main([str(write(Path("a.jsonl"), [gate("g")])), "--source", "absent"]) == 2
    assert "--source absent is not a folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("seconds", 0.00042, "420 µs"),
        ("seconds", 0.9996, "1.0 s"),
        ("seconds", 59.97, "1 min 0 s"),
        ("seconds", float("inf"), "inf s"),
        ("max_age_s", 129600, "36 h 0 min"),
        ("gb_per_s", 4123.456, "4,123"),
        ("tokens_per_s", 123456.7, "123,457"),
        ("budget_bytes", 3 << 29, "1.5 GiB"),
        ("finished_us", at(32, 13.5), "1 Feb 2025, 13:30"),
        ("finished_us", 2**63 - 1, "no date"),
        ("killed", 12345, "12,345"),
    ],
)
def test_numbers_are_for_people(name, value, text):
    assert formats.field_of_ours(name, value) == text
