"""Nothing that the page shows holds a credential, a secret or a home folder."""

import json
import re
from pathlib import Path

import pytest
from assay_report.cli import main
from assay_report.redact import Redactor
from samples import failing_since, gate, merged, mutant, record, survivor, timing, write

SECRET = "hf_0123456789abcdef"
LEAKS = f"https://ann:opensesame@mirror.invalid/m {SECRET} /scratch/u/ann/m.gguf /home/bob/x OTHER_KEY=swordfish"
EXAMPLES = Path(__file__).resolve().parents[3] / "fixtures/redaction.json"


@pytest.mark.parametrize("group", json.loads(EXAMPLES.read_text()), ids=lambda group: group["about"])
def test_the_examples_that_assay_is_held_to(group):
    redact = Redactor(group["env"])
    for text, redacted in group["examples"]:
        assert redact(text) == redacted
        assert redact(redacted) == redacted


def page_of(records, monkeypatch, path="a.jsonl"):
    monkeypatch.setenv("HF_TOKEN", SECRET)
    monkeypatch.setenv("HOME", "/scratch/u/ann")
    monkeypatch.setenv("MPLCONFIGDIR", str(Path.cwd()))
    assert main([str(write(Path(path), records)), "--title", LEAKS]) == 0
    return Path("report.html").read_text()


def test_no_part_of_the_page_leaks(monkeypatch):
    Path("g.log").write_text(LEAKS)
    Path("m.diff").write_text("+" + LEAKS)
    Path("k.cu").write_text(LEAKS)
    page = page_of(
        [
            merged(LEAKS, "fail", reason=LEAKS, run=LEAKS),
            gate(LEAKS, "fail", reason=LEAKS, log="g.log", card=LEAKS),
            gate("h", "fail", log="/home/bob/p/.assay/logs/h/log"),
            mutant("m", "survived", defect=LEAKS, reason=LEAKS, diff="m.diff"),
            mutant("n", "survived", diff="/scratch/u/ann/p/diff", file="/home/bob/a.cc"),
            survivor("p", Path("k.cu"), 1, function=LEAKS, defect=f"`{LEAKS}`"),
            record("test_result", gate=LEAKS, test=LEAKS, outcome="passed", seconds=1),
            failing_since("g", reason=LEAKS, summary=LEAKS, bisect=LEAKS, night=2),
            mutant("o", killed_by=[LEAKS]),
            timing(LEAKS, 1, device=LEAKS, reason=LEAKS),
            record("flaky_gate", gate="g", reason=LEAKS),
            record("own", command=LEAKS, lines=["first\n/home/bob/y", LEAKS], **{LEAKS: 1}),
        ],
        monkeypatch,
    )
    assert not re.findall(r"opensesame|hf_0|u/ann|/bob|swordfish", page)
    for kept in ("https://***@mirror.invalid/m *** ~/m.gguf ~/x OTHER_KEY=***", "log: ~/p/.assay/logs/h/log"):
        assert kept in page


def test_text_is_redacted_before_it_is_cut(monkeypatch):
    Path("g.log").write_text(SECRET + " " + "x" * ((16 << 10) - 11))
    records = [gate("g", "fail", reason="x" * 189 + " " + SECRET, log="g.log"), record("own", text="x" * 289 + SECRET)]
    assert not re.findall(r"hf_01|abcdef", page_of(records, monkeypatch))
