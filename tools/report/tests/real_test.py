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


def test_a_hunt_shows_its_assertion_and_its_flaky_test_and_lists_no_test():
    Path("project/assay.toml").write_text('[gate.g]\ncommand = "sh t.sh"\nrunner = "junit"\n')
    Path("project/t.sh").write_text("""test -e ../once || end='<failure>1 &lt; 0</failure>'; touch ../once
        echo "<testsuite><testcase name='steady'/><testcase name='shaky'>$end</testcase></testsuite>" >$ASSAY_REPORT""")
    sh("assay run --repeat 2 --out ../results.jsonl")
    shown = page("results.jsonl")
    for text in ("<title>fail", "<pre>1 &lt; 0</pre>", '"warning">flaky<', "1 of 2 runs"):
        assert text in shown
    assert "steady" not in shown


def test_kept_nights_say_between_which_commits_a_gate_broke():
    sh("""night() {
            git add -A; git -c user.name=t -c user.email=t@example.invalid commit -qm "$1"; git rev-parse HEAD >>../ids
            SAYS=$1 assay nightly cpu --out ../shard.jsonl; assay merge ../shard.jsonl --keep ../history
          }
          night ok; touch edit; night FAIL; assay history ../history --out ../status.jsonl""")
    good, bad = Path("ids").read_text().split()
    for records in (["history"], ["status.jsonl"], ["history", "status.jsonl"]):
        shown = page(*records)
        assert shown.count(f">assay bisect two --good {good} --bad {bad}</code>") == 1
        for text in ("Newly failing", f"Since <code>{bad[:12]}<", f"Last passed at <code>{good[:12]}<"):
            assert text in shown
    assert "add the records of <code>assay history" in page("shard.jsonl")
