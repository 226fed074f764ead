"""The nightly workflow's own steps, run against a local repository, with stand-ins for the actions that it uses."""

import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
TEMPLATE = ROOT / "ci/workflows/nightly.yml"
WORKFLOW = yaml.safe_load(TEMPLATE.read_text())
SETUP = "OWNER/assay/ci/action@COMMIT"
# The first major version of each action whose action.yml names node24.
ON_NODE_24 = {"actions/checkout": 5, "actions/upload-artifact": 6, "actions/download-artifact": 7}
IF_FAILURES = "${{ !cancelled() && needs.history.outputs.failures }}"
EACH_FAILURE = "${{ fromJSON(needs.history.outputs.failures) }}"
CARDS = {"sm80": "0, GPU-a, A100, 580, 8.0, 40000", "sm90": "0, GPU-h, H100, 580, 9.0, 80000"}

# The probe brings quiet witnesses, so that a busy test machine does not disturb it.
FIELDS = json.loads((ROOT / "records/schemas/witness.json").read_text())["properties"]
QUIET = {name: "" if field.get("type") == "string" else 0 for name, field in FIELDS.items()}
QUIET |= {"kind": "witness", "version": 1}
HANDED = [QUIET | {"when": "before"}, {"kind": "link", "version": 1, "gb_per_s": 40}, QUIET | {"when": "after"}]

# $TROUBLE is what goes wrong on one runner.
PROGRAMS = {
    "nvidia-smi": 'if [[ $1 == --query-gpu* ]]; then echo "$CARD"; elif [[ $TROUBLE == busy ]]; then echo GPU-h,42; fi',
    "assay-probe-link": "\n".join(f"echo '{json.dumps(record)}' >>$ASSAY_RECORDS" for record in HANDED),
}

# Takes the place of `assay bisect`: it notes its arguments, and gives the records and the exit code that a test put by.
BISECT_RECORDER = f"""#!/bin/bash
[[ $1 == bisect ]] || exec {ROOT}/build/bin/assay "$@"
git cat-file -e "$4" && git cat-file -e "$6" || exit 2
here=$(dirname "$0")
jq -cn '$ARGS.positional | map(.[1:])' --args "${{@/#/ }}" >>"$here/calls"
cp "$here/records" "${{@: -1}}"
exit "$(<"$here/code")"
"""

# Fails each test that the file `broken` names.
REPORTING_GATE = """#!/bin/bash
while IFS= read -r name; do
  grep -qxFe "$name" broken && end='<failure/>' || end=
  cases+="<testcase name='$name'>$end</testcase>"
done <names
echo "<testsuite>$cases</testsuite>" >"$ASSAY_REPORT"
"""

# Prints as cargo does.
GATE = """#!/bin/bash
summary() { echo "test result: $1. $2 passed; $3 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"; }
[[ $TROUBLE == zero ]] && echo 'running 0 tests' && summary ok 0 0 && exit
echo 'running 1 test'
[[ $(<kernel.cu) != right ]] && echo 'test sums ... FAILED' && summary FAILED 0 1 && exit 101
[[ $TROUBLE == skip ]] && echo 'SKIP: no device'
echo 'test sums ... ok'
[[ $TROUBLE == summary ]] || summary ok 1 0
[[ $TROUBLE != exit ]]
"""

CONFIG = """
[gate.kernel]
command = "./gate"
runner = "cargo"
gpus = 1
watch = false
files = ["$MODEL"]
wait_timeout = 0.01
""" + "".join(f'[lane.{lane}]\ngates = ["kernel"]\nprobes = ["link"]\nmax_age = "36h"\n' for lane in CARDS)

MUTANT = "Defect: wrong\nGate: kernel\n\n--- a/kernel.cu\n+++ b/kernel.cu\n@@ -1 +1 @@\n-right\n+wrong\n"


class Hub:
    """A repository and its runners. It follows `if`, `needs` and the matrices as GitHub documents them."""

    def __init__(self, folder):
        self.folder = folder
        self.run_id = 0
        self.origin = folder / "origin"
        files = {f"bin/{name}": f"#!/bin/bash\n{text}\n" for name, text in PROGRAMS.items()}
        files |= {"origin/gate": GATE, "origin/assay.toml": CONFIG, "origin/kernel.cu": "right\n", "model": "weights"}
        files |= {"origin/mutants/wrong.patch": MUTANT, "gitconfig": "[user]\nname = t\nemail = t@example.invalid\n"}
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        self.env = {
            "PATH": f"{folder}/bin:{ROOT}/build/bin:{os.environ['PATH']}",
            "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
            "ASSAY_LOCK_DIR": str(folder / "locks"),
        }
        self.sh("git init -qb assay-history --template=; git commit -q --allow-empty -m start")
        self.sh("git checkout -q --orphan main; git add -A; git commit -qm base")

    def sh(self, script):
        run = subprocess.run(["bash", "-ec", script], cwd=self.origin, env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def night(self, trouble="", offline=(), lanes=("sm90",), again=None):
        """Gives the exit codes of each job. With `again`, the last night runs again, and of its shards only that."""
        self.run_id += not again
        self.log, self.summary, self.outputs, codes = "", "", {}, {}
        for name, job in WORKFLOW["jobs"].items():
            if not self.starts(job, any(codes.get(job.get("needs"), []))):
                continue
            for matrix in self.matrices(job):
                if matrix.get("lane", lanes[0]) not in lanes or (again and matrix.get("shard", again) != again):
                    continue
                code = "offline" if matrix.get("shard") in offline else self.job(job, matrix, trouble)
                codes.setdefault(name, []).append(code)
        return codes

    def starts(self, job, after_failure):
        conditions = {None: not after_failure, "always()": True, IF_FAILURES: bool(self.outputs.get("failures"))}
        return conditions[job.get("if")]

    def matrices(self, job):
        axes = job.get("strategy", {}).get("matrix", {})
        assert not axes or job["strategy"]["fail-fast"] is False
        if axes == {"include": EACH_FAILURE}:
            return json.loads(self.outputs["failures"])
        return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]

    def job(self, job, matrix, trouble):
        work, temp = self.folder / "runner/work", self.folder / "runner/temp"
        shutil.rmtree(work.parent, ignore_errors=True)
        work.mkdir(parents=True)
        temp.mkdir()
        context = {f"matrix.{key}": value for key, value in matrix.items()} | {"runner.temp": temp}

        def value_of(name):
            return context.get(name, "") if name.startswith("steps.") else str(context[name])

        def expand(table):
            return {k: re.sub(r"\$\{\{ (\S+) }}", lambda m: value_of(m[1]), str(v)) for k, v in table.items()}

        env = self.env | {"GITHUB_RUN_ID": str(self.run_id), "RUNNER_TEMP": str(temp), "TROUBLE": trouble}
        env |= {"CARD": CARDS.get(matrix.get("lane"), ""), "MODEL": f"{self.folder}/model{'-x' * (trouble == 'model')}"}
        output, summary = work.parent / "output", work.parent / "summary"
        env |= {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)} | expand(job.get("env", {}))
        code = 0
        for step in job["steps"]:
            assert "continue-on-error" not in step | job
            if code and step.get("if") != "always()":
                continue
            if "uses" in step:
                self.use(step["uses"], expand(step.get("with", {})), work)
                continue
            assert "${{" not in step["run"]
            output.write_text("")
            summary.write_text("")
            run = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=work / step["working-directory"],
                env=env | expand(step.get("env", {})),
                capture_output=True,
                text=True,
            )
            self.log += run.stdout + run.stderr
            self.summary += summary.read_text()
            given = dict(line.split("=", 1) for line in output.read_text().splitlines())
            context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in given.items()}
            code = code or run.returncode
        self.outputs |= expand(job.get("outputs", {}))
        return code

    def use(self, action, given, work):
        artifacts = self.folder / f"artifacts/{self.run_id}"
        if action.startswith("actions/checkout@"):
            depth = "" if given.get("fetch-depth") == "0" else "--depth 1"
            self.sh(
                f"git clone -q --template= {depth} -b {given.get('ref', 'main')} file://$PWD {work / given['path']}"
            )
        elif action.startswith("actions/upload-artifact@"):
            shutil.copytree(given["path"], artifacts / given["name"], dirs_exist_ok=given.get("overwrite") == "True")
        elif action.startswith("actions/download-artifact@"):
            found = list(artifacts.glob(given["pattern"]))
            for artifact in found:  # A lone one gets no folder of its own.
                shutil.copytree(artifact, work / given["path"] / (artifact.name if len(found) > 1 else ""))
        else:
            assert action == SETUP

    def commit(self, files):
        for name, text in files.items():
            (self.origin / name).write_text(text)
        return self.sh("git add -A; git commit -qm change; git rev-parse HEAD").strip()

    def record_bisects(self, code, *records):
        """Gives a function that returns the arguments of each `assay bisect` so far, without --out."""
        folder = self.folder / "bin"
        (folder / "assay").write_text(BISECT_RECORDER)
        (folder / "assay").chmod(0o755)
        (folder / "code").write_text(str(code))
        (folder / "records").write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
        (folder / "calls").write_text("")
        return lambda: [json.loads(line)[1:-2] for line in (folder / "calls").read_text().splitlines()]

    def kept(self):
        """The records of the latest merge."""
        name = self.sh("git show --format= --name-only assay-history").strip()
        return [json.loads(line) for line in self.sh(f"git show assay-history:{name}").splitlines()]


@pytest.fixture
def hub(tmp_path):
    return Hub(tmp_path)


def test_a_green_night_keeps_each_lanes_gates_mutants_and_probes(hub):
    assert hub.night(lanes=list(CARDS)) == {"shard": [0] * 4, "merge": [0, 0], "history": [0]}, hub.log
    run, *records = hub.kept()
    assert (run["verdict"], run["lane"], run["run"]) == ("pass", "sm90", "1")
    kinds = ["shard_status", "shard_status", "gate_result", "test_result", "mutant_result", "probe_result"]
    assert [record["kind"] for record in records] == [*kinds, "witness", "link", "witness"]
    assert re.search(r"recent +sm80 .* A100 .*\nrecent +sm90 .* H100 ", hub.log)


@pytest.mark.parametrize(
    ("trouble", "code", "reason"),
    [
        ("exit", 1, "exit code 1"),
        ("skip", 3, "SKIP: no device"),
        ("model", 3, "model-x"),
        ("zero", 3, "zero tests"),
        ("summary", 3, "summary"),
        ("busy", 3, "in use by pid 42"),
    ],
)
def test_a_red_night_is_red_and_is_kept(hub, trouble, code, reason):
    hub.sh("sed -i '/^probes/d' assay.toml; git commit -qam 'no probe'")  # It would wait ten minutes for a busy card.
    codes = hub.night(trouble)
    assert codes["shard"][0] == code and codes["merge"] == [code], hub.log
    run, *records = hub.kept()
    (gate,) = [record for record in records if record["kind"] == "gate_result"]
    assert run["verdict"] == gate["verdict"] == {1: "fail", 3: "not_measured"}[code]
    assert reason in gate["reason"]
    assert re.search(("recent" if code == 1 else "never") + " +sm90 ", hub.log)


def test_runners_that_never_come_are_not_green_and_a_rerun_mends_it(hub):
    assert hub.night(offline=[1, 2]) == {"shard": ["offline"] * 2, "merge": [3], "history": [1]}, hub.log
    assert [(run["lane"], run["verdict"]) for run in hub.kept()] == [("sm90", "not_measured")]
    assert hub.night(offline=[2])["merge"] == [3]
    assert "shard 2 is missing" in hub.log
    assert hub.night(again=2)["merge"] == [0], hub.log


def test_a_new_failure_is_bisected_once_and_the_summary_names_the_commit(hub):
    hub.night()
    culprit = hub.commit({"kernel.cu": "wrong\n"})
    hub.commit({"notes": "later"})
    assert hub.night()["bisect"] == [0], hub.log
    assert hub.summary.startswith(f"The first bad commit is {culprit}.")
    assert "bisect" not in hub.night()


def test_a_failure_with_no_new_commit_is_not_bisected(hub):
    hub.night()
    assert "bisect" not in hub.night("exit")
    assert "The same inputs both passed and failed" in hub.log


@pytest.mark.parametrize(
    ("code", "records", "said"),
    [(3, [{"kind": "bisect_result", "version": 1, "commit": ""}], "No single commit"), (2, [], "did not finish")],
)
def test_four_failures_are_bisected_with_names_as_text_and_no_commit_is_made_up(hub, code, records, said):
    names = ['-a "$(touch x)" `b` *', "b", "c", "d", "e"]
    gates = '[gate.many]\ncommand = "./gate"\nrunner = "junit"\n'
    gates += '[gate.plain]\ncommand = "! grep -q . broken && echo ok"\nrunner = "plain"\npass_line = "^ok"\n'
    config = gates + '[lane.sm90]\ngates = ["many", "plain"]\nmax_age = "36h"\n'
    hub.sh("git rm -rq mutants")
    hub.commit({"assay.toml": config, "gate": REPORTING_GATE, "names": "\n".join(names) + "\n", "broken": ""})
    assert hub.night()["merge"] == [0], hub.log
    hub.commit({"broken": "\n".join(names)})
    calls = hub.record_bisects(code, *records)
    assert hub.night()["bisect"] == [code] * 4, hub.log
    asked = [[call[0], *call[5:]] for call in calls()]
    assert asked == [["many", f"--test={names[0]}"], ["plain"], ["many", "--test=b"], ["many", "--test=c"]]
    assert hub.summary.count(said) == 4 and f"\n    {names[0]}\n" in hub.summary


def test_no_action_runs_on_a_retired_node():
    used = {step["uses"] for job in WORKFLOW["jobs"].values() for step in job["steps"] if "uses" in step}
    for action, version in (each.split("@v") for each in used - {SETUP}):
        assert int(version) >= ON_NODE_24[action], action


def test_actionlint_accepts_it_and_its_matrices_agree(hub):
    shard, merge = (WORKFLOW["jobs"][name]["strategy"]["matrix"] for name in ("shard", "merge"))
    assert shard["lane"] == merge["lane"]
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    shutil.copytree(ROOT / "ci/action", hub.origin / "setup")
    (hub.origin / ".github/workflows").mkdir(parents=True)
    (hub.origin / ".github/actionlint.yaml").write_text(yaml.dump({"self-hosted-runner": {"labels": list(CARDS)}}))
    (hub.origin / ".github/workflows/nightly.yml").write_text(TEMPLATE.read_text().replace(SETUP, "./setup"))
    assert hub.sh("actionlint >&2") == ""
