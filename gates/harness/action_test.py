"""The GitHub action's own steps, run against a local repository and a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
ACTION = ROOT / "ci/action"
ASSAY = ROOT / "build/bin/assay"
DEFINITION = yaml.safe_load((ACTION / "action.yml").read_text())

GH = r"""#!/bin/bash
case "$*" in
  *--method*) [ "$GH_TOKEN" = write ] && echo "$*" >>"$HUB/writes" ;;
  */reviews) cat "$HUB/reviews.json" ;;
  */issues/7/comments) cat "$HUB/comments.json" ;;
  */collaborators/maintainer/permission) echo '{"permission": "write"}' ;;
  */permission) echo '{"permission": "read"}' ;;
  */pulls/7) cat "$HUB/pull.json" ;;
  *) exit 1 ;;
esac
"""

CONFIG = """
[gate.kernel]
command = "./gate"
runner = "plain"
pass_line = "^ok"
gpus = 1
min_tests = 1
inputs = ["/kernel.cu", "/gate"]
"""


class Hub:
    """A repository with main and a pull request that edits a kernel, as GitHub would hold them."""

    def __init__(self, folder):
        self.folder = folder
        self.repository = folder / "owner/name"
        self.repository.mkdir(parents=True)
        (folder / "bin").mkdir()
        card = '#!/bin/bash\n[[ $1 != --query-gpu* ]] || echo "0, GPU-a, H100, 580, 9.0, 80000"\n'
        for name, text in {"gh": GH, "nvidia-smi": card}.items():
            (folder / "bin" / name).write_text(text)
            (folder / "bin" / name).chmod(0o755)
        (folder / "gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
        self.env = {
            "PATH": f"{folder}/bin:{ASSAY.parent}:{os.environ['PATH']}",
            "HUB": str(folder),
            "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
            "ASSAY_LOCK_DIR": str(folder / "locks"),
        }
        (self.repository / "assay.toml").write_text(CONFIG)
        self.sh("git init -qb main; echo 'touch $HUB/ran; echo ok' >gate; chmod +x gate; echo 1 >kernel.cu")
        self.sh("git add -A; git commit -qm base; git checkout -qb change")
        self.pull = {"body": None, "labels": [], "merged": False, "base": {"ref": "main"}}
        self.reviews = []
        self.comments = []
        self.push("echo 2 >kernel.cu")

    def sh(self, script):
        run = subprocess.run(["bash", "-ec", script], cwd=self.repository, env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def push(self, edit, message="edit"):
        self.head = self.sh(f"{edit}; git add -A; git commit -qm '{message}'; git rev-parse HEAD").strip()
        self.pull["head"] = {"sha": self.head}

    def paste_evidence(self):
        self.pull["body"] = "Faster.\r\n" + self.sh("assay run >&2; rm $HUB/ran; assay evidence").replace("\n", "\r\n")

    def run(self, token="read", **inputs):
        values = {name: spec["default"] for name, spec in DEFINITION["inputs"].items()}
        values |= {"assay": str(ASSAY), "token": token} | inputs
        event = {"pull_request": {"number": 7, "head": {"sha": self.head}}}
        answers = {"pull": self.pull, "reviews": self.reviews, "comments": self.comments, "event": event}
        for name, content in answers.items():
            (self.folder / f"{name}.json").write_text(json.dumps(content))
        for name in ("writes", "summary"):
            (self.folder / name).write_text("")
        env = self.env | {
            "GITHUB_ACTION_PATH": str(ACTION),
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_REPOSITORY": "owner/name",
            "GITHUB_SERVER_URL": f"file://{self.folder}",
            "GITHUB_SHA": self.sh("git rev-parse main").strip(),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": str(self.folder),
        }
        build, step = DEFINITION["runs"]["steps"]
        assert build["if"] == "inputs.assay == ''"
        env |= {name: values[re.fullmatch(r"\$\{\{ inputs\.(\w+) }}", text)[1]] for name, text in step["env"].items()}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        run = subprocess.run(shell, cwd=self.folder, env=env, capture_output=True, text=True)
        self.log = run.stdout + run.stderr
        self.summary = (self.folder / "summary").read_text()
        self.writes = re.findall(r"(POST|DELETE) .*[=/]([\w-]+)$", (self.folder / "writes").read_text(), re.M)
        assert not (self.folder / "ran").exists(), "the action ran the pull request's code"
        return run.returncode


@pytest.fixture
def hub(tmp_path):
    return Hub(tmp_path)


def test_verifies_the_real_head_with_a_read_only_token(hub):
    assert hub.run() == 3, hub.log
    assert "**missing**" in hub.summary
    assert hub.run(shadow="true") == 0
    assert "it would exit 3" in hub.summary
    hub.paste_evidence()
    assert hub.run() == 0, hub.log
    assert "| `kernel` | fresh |" in hub.summary
    assert "nothing is loosened" in hub.summary
    hub.push("echo 3 >kernel.cu")
    assert hub.run() == 3
    assert "kernel.cu changed" in hub.summary


def test_the_body_reaches_no_shell_and_a_damaged_block_fails(hub):
    hub.paste_evidence()
    hub.pull["body"] += '"; touch $HUB/ran; $(touch $HUB/ran) `touch $HUB/ran`'
    assert hub.run() == 0, hub.log
    hub.pull["body"] = hub.pull["body"].replace("1 passed", "9 passed")
    assert hub.run() == 2
    assert "refused" in hub.summary


def test_only_a_maintainers_standing_approval_of_this_commit_counts(hub):
    earlier = hub.head
    hub.push("sed -i 's/min_tests = 1/min_tests = 0/' assay.toml")
    hub.paste_evidence()
    assert hub.run() == 1
    hub.push("echo 'PIN(2026-01-05): kernel needs no minimum' >NOTES")

    def reviewed(*reviews):
        hub.reviews = [{"user": {"login": who}, "state": state, "commit_id": commit} for who, state, commit in reviews]
        return hub.run()

    approval = ("maintainer", "APPROVED", hub.head)
    assert reviewed() == 3
    assert reviewed(("stranger", "APPROVED", hub.head)) == 3
    assert reviewed(("maintainer", "APPROVED", earlier)) == 3
    assert reviewed(approval, ("maintainer", "CHANGES_REQUESTED", hub.head)) == 3
    assert reviewed(approval, ("maintainer", "COMMENTED", hub.head)) == 0, hub.log


def test_receipts_count_in_reviews_and_comments_and_evidence_does_not(hub):
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    hub.sh("git checkout -q main; ssh-keygen -qt ed25519 -N '' -f $HUB/key; echo reviewer $(cat $HUB/key.pub) >signers")
    hub.push("printf '[evidence]\\nsigners = \"signers\"\\nquorum = 1' >>assay.toml")
    hub.push("git checkout -qB change; echo 2 >kernel.cu")
    hub.paste_evidence()
    assert hub.run() == 3

    def receipt(verdict):
        return hub.sh(f"assay attest --sign $HUB/key --verdict {verdict}").replace("\n", "\r\n")

    hub.reviews = [{"user": {"login": "reviewer"}, "state": "COMMENTED", "body": receipt("pass")}]
    assert hub.run() == 0, hub.log
    hub.comments = [{"body": hub.pull["body"]}]
    hub.pull["body"] = None
    assert hub.run() == 3
    hub.comments = [{"body": receipt("fail")}]
    assert hub.run() == 1
    assert "failed by reviewer" in hub.summary


def test_labels_follow_the_evidence(hub):
    hub.pull["labels"] = [{"name": "gpu-verified"}, {"name": "gpu-evidence"}, {"name": "--merged"}]
    assert hub.run("write", task="labels") == 0, hub.log
    assert hub.writes == [("DELETE", "gpu-evidence"), ("POST", "needs-gpu")]
    hub.paste_evidence()
    hub.pull["labels"] = [{"name": "needs-gpu"}]
    assert hub.run("write", task="labels") == 0
    assert hub.writes == [("DELETE", "needs-gpu"), ("POST", "gpu-evidence")]
    for change in ({"head": {"sha": "0" * 40}}, {"merged": True}):
        hub.pull |= change
        assert hub.run("write", task="labels") == 0
        assert hub.writes == []
        assert "nothing is decided" in hub.log


def test_a_project_in_a_folder(hub):
    hub.sh("git checkout -q main; mkdir sub; git mv assay.toml gate kernel.cu sub; git commit -qm move")
    hub.push("git checkout -qB change; echo 2 >README")
    assert hub.run(directory="sub") == 0, hub.log
    assert "unaffected" in hub.summary


def test_actionlint_accepts_the_examples_and_the_steps(hub):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    shutil.copytree(ACTION, hub.repository / "action")
    workflows = hub.repository / ".github/workflows"
    workflows.mkdir(parents=True)
    for example in ACTION.glob("example-*.yml"):
        assert "checkout" not in json.dumps(yaml.safe_load(example.read_text()))
        (workflows / example.name).write_text(example.read_text().replace("OWNER/assay/ci/action@COMMIT", "./action"))
    # actionlint reads steps only in a workflow.
    inputs = {name: {"type": "string"} for name in DEFINITION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": DEFINITION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"j": job}}))
    assert len(list(workflows.iterdir())) == 3
    assert hub.sh("actionlint >&2") == ""
