"""The page of records that the built assay wrote."""

import subprocess
from pathlib import Path

import pytest
from assay_report.cli import main

ASSAY = Path(__file__).resolve().parents[3] / "build/bin/assay"
CONFIG = """
[gate.one]
command = "echo ok"
runner = "plain"
pass_line = "^ok"

[gate.two]
command = "echo $SAYS"
runner = "plain"
pass_line = "^ok"

[lane.cpu]
gates = ["one", "two"]
max_age = "1d"
"""


def sh(script):
    subprocess.run(["bash", "-c", script.replace("assay ", f"'{ASSAY}' ")], cwd="project", check=False)


@pytest.fixture(autouse=True)
def project(in_own_folder):
    Path("project").mkdir()
    Path("project/assay.toml").write_text(CONFIG)
    sh("git init -q")


def page(*records):
    assert main(records) == 0
    return Path("report.html").read_text()


@pytest.mark.parametrize(
    ("says", "shards", "verdict"), [("ok", "1 2", "pass"), ("ok", "1", "not measured"), ("FAIL", "1 2", "fail")]
)
def test_a_merged_night_keeps_its_verdict(says, shards, verdict):
    sh(f"""for k in {shards}; do SAYS={says} assay nightly cpu --shard $k/2 --out ../shards/$k.jsonl; done
           assay merge ../shards --keep ../history; assay history ../history --out ../status.jsonl""")
    assert "<title>pass" not in page("shards")
    for records in (["history"], ["history", "shards"]):
        assert f"<title>{verdict} " in page(*records)
    with_ages = "pass" if verdict == "pass" else "fail"  # A lane with a gate that was never measured fails its max_age.
    assert f"<title>{with_ages} " in page("history", "shards", "status.jsonl")


def test_a_refused_run_is_no_pass():
    sh("SAYS=ok assay run --out ../results.jsonl")
    assert "<title>pass" in page("results.jsonl")
    sh("assay run misspelt --out ../results.jsonl")
    assert "<title>not measured" in page("results.jsonl")


def test_a_local_failure_comes_with_its_log():
    sh("SAYS='FAIL <b>' assay run --out results.jsonl")
    assert "<pre>FAIL &lt;b&gt;</pre>" in page("project/results.jsonl")
