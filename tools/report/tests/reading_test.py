"""What assay-report does with files as they really come."""

import json
import random
from pathlib import Path

import pytest
from assay_report.cli import main
from assay_report.files import beside
from assay_report.schema import Refused, checked
from jsonschema import Draft7Validator
from samples import SCHEMAS, gate, mutant, record, timing, write

GOOD = json.dumps(gate("né\u2028e"), ensure_ascii=False).encode()


def run(content, *arguments):
    Path("a.jsonl").write_bytes(content)
    return main(["a.jsonl", *arguments])


def page():
    return Path("report.html").read_text()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\n\xef\xbb\xbf", 1),
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
        lambda text: text.rstrip(),
    ],
)
def test_however_a_file_is_saved_the_page_is_the_same(saved):
    text = GOOD + b"\n" + json.dumps(timing("pinned", 40)).encode() + b"\n"
    assert run(text) == 0
    clean = page()
    assert run(saved(text)) == 0
    assert page() == clean
    assert "<title>pass" in clean


@pytest.mark.parametrize("tail", [GOOD[:1], GOOD[:-1], GOOD[: GOOD.index(b"\xa9")], GOOD[:50] + b"\n", b"\0" * 9])
def test_a_torn_last_line_is_reported_and_the_rest_is_used(tail, capsys):
    assert run(json.dumps(gate("whole")).encode() + b"\n" + tail) == 0
    assert "a.jsonl:2: the last line is torn" in capsys.readouterr().err
    assert "a.jsonl:2: the last line is torn" in page()
    assert "whole" in page()
    assert "<title>not measured" in page()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (GOOD[:50], "not a JSON object"),
        (b"pass  ctest  21 passed", "not a JSON object"),
        (b"[1]", "not a JSON object"),
        (b'{"a":' * 100_000, "a record is flat"),
        (b" " * (16 << 20) + b"x", "a line has less than 16 MiB"),
        (b'{"version": 1}', "the record has no `kind`"),
        (b'{"kind": "x", "version": ' + b"9" * 5000 + b"}", "the record has no positive integer"),
        (GOOD.replace(b'"version": 1', b'"version": 2'), "gate_result version 2 is newer"),
        (GOOD.replace(b'"pass"', b'"passed"'), "`verdict` of the gate_result record"),
        (GOOD.replace(b'"failed": 0', b'"failed": 0.0'), "`failed` of the gate_result record"),
        (GOOD.replace(b'"failed": 0,', b""), "the gate_result record: 'failed' is a required"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_bad_line_is_refused_by_its_place(line, message, capsys):
    Path("report.html").write_text("earlier")
    assert run(b"\n".join([GOOD, line, GOOD])) == 2
    assert f"a.jsonl:2: {message}" in capsys.readouterr().err
    assert page() == "earlier"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(encoding, capsys):
    assert run((GOOD.decode() + "\n").encode(encoding)) == 2
    assert "UTF-16" in capsys.readouterr().err


def test_no_record_is_not_measured_and_replaces_an_earlier_page():
    assert run(GOOD) == 0
    assert run(b"") == 3
    assert "<title>not measured" in page()


def test_a_refusal_replaces_an_earlier_page_of_its_own():
    assert run(GOOD) == 0
    assert run(b"not a record") == 2
    assert "<title>not measured" in page()


def test_a_missing_file_is_refused_and_records_are_never_overwritten(capsys):
    assert main(["absent.jsonl"]) == 2
    assert "absent.jsonl" in capsys.readouterr().err
    Path("records").write_bytes(GOOD)
    assert main(["records", "--out", "./records"]) == 2
    assert run(GOOD, "--out", "b.jsonl") == 2
    assert Path("records").read_bytes() == GOOD


def test_a_folder_is_read_at_any_depth_but_for_hidden_names():
    write(Path("h/sm90/deep/1.jsonl"), [gate("seen")])
    write(Path("h/.git/1.jsonl"), [gate("hidden_gate")])
    assert main(["h", "h/sm90/deep/1.jsonl"]) == 0
    assert "Passed: 1 gate." in page()
    assert "1 run in 1 file" in page()
    assert "hidden_gate" not in page()


def test_an_unknown_kind_is_listed_and_any_timing_is_drawn():
    odd = [record("odd", arm="a", gb_per_s=value, samples_ms=[value]) for value in (None, "x", 0, 1e308, [1])]
    records = [record("decode_speed", tokens_per_s=142.5), timing("avx2", 12.25, "own_probe"), *odd]
    write(Path("a.jsonl"), records)
    assert main(["a.jsonl"]) == 0
    for text in (
        "decode_speed",
        "142.5",
        "no schema here",
        "own_probe avx2",
        "12.25",
        "Histogram",
        "Not measured: 5 probe arms",
    ):
        assert text in page()


def test_checking_by_shape_agrees_with_checking_every_record():
    chance = random.Random(1)
    values = [None, True, 0, 2, 1.5, "", "pass", "killed", [], ["a"], [1], [1.5, None], ["a", 1], [[]], {}]
    for good in (gate("g"), mutant("m"), timing("t", 1)):
        plain = Draft7Validator(json.loads((SCHEMAS / f"{good['kind']}.json").read_text()))
        checked(good)
        for _ in range(300):
            changed = good | {chance.choice([name for name in good if name != "kind"]): chance.choice(values)}
            try:
                accepted = bool(checked(changed))
            except Refused:
                accepted = False
            assert accepted == plain.is_valid(changed), changed


def test_only_logs_beside_the_records_are_brought_in():
    for name in ("kept/g/log", "kept/notes.txt", "outside.log"):
        write(Path(name), [])
        Path(name).write_text("early\n" * 9000 + "\x1b[31mlast\x1b[0m\n")
    Path("kept/link.log").symlink_to("../outside.log")
    records = Path("kept/a.jsonl")
    assert beside(records, "g/log") == beside(records, str(Path("kept/g/log").resolve()))
    assert beside(records, "g/log").splitlines() == ["…", *["early"] * 39, "last"]
    for named in ("notes.txt", "../outside.log", "link.log", "", "g", "absent.log", "a\0.log"):
        assert beside(records, named) == ""


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_tests_are_not_listed_and_a_torn_one_is_no_pass(separators):
    test = json.dumps(record("test_result", test="one_of_many", outcome="passed"), separators=separators).encode()
    assert run(b"\n".join([GOOD, test, test])) == 0
    assert "<title>pass" in page()
    assert "one_of_many" not in page()
    for torn in (test[:-1], test[:70] + test):
        assert run(b"\n".join([GOOD, torn])) == 0
        assert "<title>not measured" in page()
