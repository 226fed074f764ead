"""The GitHub action's and its examples' own steps, run against a local repository and stand-ins for GitHub."""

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
EXAMPLES = {path.name: yaml.safe_load(path.read_text()) for path in sorted(ACTION.glob("example-*.yml"))}
USES = "OWNER/assay/ci/action@COMMIT"

# The token is the list of what it may write. $HUB/hook runs before each call, and may fail it.
GH = r"""#!/bin/bash
[[ ! -e $HUB/hook ]] || source "$HUB/hook"
may() { [[ ,$GH_TOKEN, == *,$1,* ]] || { echo "HTTP 403" >&2; exit 1; }; }
path=${*: -1}
case "$*" in
  *POST*/statuses/*) may statuses; echo "$*" >>"$HUB/statuses" ;;
  *--method*/labels*)
    may pull-requests
    [[ $* == *DELETE* || -e $HUB/labels-exist ]] || may issues
    echo "$*" >>"$HUB/writes" ;;
  *graphql*branch=main\ *owner=owner*name=name) cat "$HUB/api/queue" ;;
  */collaborators/maintainer/permission) echo '{"permission": "write"}' ;;
  */permission) echo '{"permission": "read"}' ;;
  */pulls\?state=open*) cat "$HUB/api/open" ;;
  *) path=${path#repos/owner/name/}; cat "$HUB/api/${path//\//-}" ;;
esac
"""

CMAKE = f"""#!/bin/bash
case $1 in
  --build) [[ ! -e $HUB/no-compiler ]] && echo >>"$HUB/builds" ;;
  --install)
    mkdir -p "$4/bin"
    printf '#!/bin/bash\\nexec "{ASSAY}" "$@"\\n' >"$4/bin/assay"
    chmod +x "$4/bin/assay" ;;
esac
"""

CONFIG = """
[gate.kernel]
command = "./gate"
runner = "plain"
pass_line = "^ok"
gpus = 1
watch = false
min_tests = 1
inputs = ["/kernel.cu", "/gate"]
"""


def evaluate(expression, context):
    """The part of GitHub's expressions that these files use. What is absent is the empty string."""

    def look_up(path):
        value = context
        for name in path.split("."):
            value = value.get(name, "") if isinstance(value, dict) else ""
        return value

    def translate(token):
        if token[0] in ("&&", "||"):
            return "and" if token[0] == "&&" else "or"
        return token[0] if token[0].startswith("'") else repr(look_up(token[0]))

    python = re.sub(r"'[^']*'|&&|\|\||\w+(\.[\w-]+)+", translate, expression)
    return eval(f"({python})", {"__builtins__": {}, "contains": lambda text, part: part in text})


def expand(table, context):
    def value(match):
        return str(evaluate(match[1], context))

    return {name: re.sub(r"\$\{\{(.*?)}}", value, text) for name, text in table.items()}


class Hub:
    """A repository with main and a pull request that edits a kernel, as GitHub would hold them.

    It follows triggers, permissions and the scopes of caches as GitHub documents them. The pull request is a fork's.
    """

    def __init__(self, folder):
        self.folder = folder
        self.repository = folder / "owner/name"
        self.repository.mkdir(parents=True)
        (folder / "bin").mkdir()
        card = '#!/bin/bash\n[[ $1 != --query-gpu* ]] || echo "0, GPU-a, H100, 580, 9.0, 80000"\n'
        for name, text in {"gh": GH, "cmake": CMAKE, "nvidia-smi": card}.items():
            (folder / "bin" / name).write_text(text)
            (folder / "bin" / name).chmod(0o755)
        self.source = folder / "source"
        shutil.copytree(ACTION, self.source / "ci/action")
        (self.source / "ci/setup").symlink_to(shutil.which("true"))
        (folder / "api").mkdir()
        for name in ("statuses", "builds"):
            (folder / name).touch()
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
        self.pulls, self.queue, self.caches = {}, [], {}
        self.open_pull(7)
        self.push("echo 2 >kernel.cu")

    def open_pull(self, number):
        """Makes the pull request that the other methods mean."""
        self.pull = {"number": number, "state": "open", "body": None, "labels": [], "merged": False}
        self.pull |= {"base": {"ref": "main"}, "reviews": [], "comments": []}
        self.pulls[number] = self.pull

    def review(self, state, who="maintainer", commit=None):
        self.pull["reviews"].append({"user": {"login": who}, "state": state, "commit_id": commit or self.head})

    def sh(self, script):
        run = subprocess.run(["bash", "-ec", script], cwd=self.repository, env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def push(self, edit, message="edit"):
        self.head = self.sh(f"{edit}; git add -A; git commit -qm '{message}'; git rev-parse HEAD").strip()
        self.pull["head"] = {"sha": self.head}

    def paste_evidence(self):
        self.pull["body"] = "Faster.\r\n" + self.sh("assay run >&2; rm $HUB/ran; assay evidence").replace("\n", "\r\n")

    def loosen(self):
        """Makes a change that passes only with an approval."""
        self.push("sed -i 's/min_tests = 1/min_tests = 0/' assay.toml", "PIN(2026-01-05): kernel needs no minimum")
        self.paste_evidence()

    def enqueue(self):
        """Squashes the pull request onto the queue, and gives the queue's new commit."""
        ahead = self.queue[-1]["headCommit"]["oid"] if self.queue else "main"
        self.sh(f"git checkout -qB queue{len(self.queue)} {ahead}; git merge -q --squash {self.head}")
        commit = self.sh("git commit -q --no-edit; git rev-parse HEAD").strip()
        entry = {"position": len(self.queue) + 1, "headCommit": {"oid": commit}}
        self.queue.append(entry | {"pullRequest": {"number": self.pull["number"]}})
        return commit

    def publish(self):
        """Writes the API's answers. Lists come as one page for each item."""
        answers = {"open": [[pull] for pull in self.pulls.values() if pull["state"] == "open"]}
        answers["queue"] = [{"data": {"repository": {"mergeQueue": {"entries": {"nodes": [e]}}}}} for e in self.queue]
        for number, pull in self.pulls.items():
            answers[f"pulls-{number}"] = [pull]
            answers[f"pulls-{number}-reviews"] = [[review] for review in pull["reviews"]] or [[]]
            answers[f"issues-{number}-comments"] = [[comment] for comment in pull["comments"]] or [[]]
        for name, pages in answers.items():
            (self.folder / "api" / name).write_text("".join(map(json.dumps, pages)))

    def pull_event(self, origin="fork/name"):
        head = {"sha": self.head, "repo": {"full_name": origin}}
        return {"pull_request": {"number": self.pull["number"], "head": head}}

    def run(self, token="", event=None, ref="refs/pull/7/merge", may_save=True, **inputs):
        """Runs the action's steps on a new runner, and gives the exit code. By default, as a pull_request job does."""
        self.publish()
        temp = self.folder / "temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        files = {name: temp / name for name in ("EVENT_PATH", "OUTPUT", "PATH", "STEP_SUMMARY")}
        for file in (*files.values(), self.folder / "writes"):
            file.write_text("")
        files["EVENT_PATH"].write_text(json.dumps(self.pull_event() if event is None else event))
        env = self.env | {f"GITHUB_{name}": str(file) for name, file in files.items()}
        env |= {
            "GITHUB_ACTION_PATH": str(self.source / "ci/action"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": "owner/name",
            "GITHUB_RUN_ID": "1",
            "GITHUB_SERVER_URL": f"file://{self.folder}",
            "GITHUB_SHA": self.sh("git rev-parse main").strip(),
            "RUNNER_TEMP": str(temp),
        }
        values = {name: spec["default"] for name, spec in DEFINITION["inputs"].items()}
        values |= {"assay": str(ASSAY), "token": token} | inputs
        context = {"inputs": values, "steps": {}, "runner": {"temp": temp.as_posix()}}
        self.log, code = "", 0
        for step in DEFINITION["runs"]["steps"]:
            if code or not evaluate(step["if"], context):
                continue
            if "uses" in step:
                outputs = self.use_cache(step["uses"], ref, may_save, **expand(step["with"], context))
            else:
                assert "${{" not in step["run"]
                files["OUTPUT"].write_text("")
                shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
                run = subprocess.run(
                    shell, cwd=self.folder, env=env | expand(step["env"], context), capture_output=True, text=True
                )
                self.log += run.stdout + run.stderr
                code = run.returncode
                outputs = dict(line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines())
            context["steps"][step.get("id")] = {"outputs": outputs}
        self.summary = files["STEP_SUMMARY"].read_text()
        self.added_path = files["PATH"].read_text().strip()
        self.writes = re.findall(r"(POST|DELETE) .*[=/]([\w-]+)$", (self.folder / "writes").read_text(), re.M)
        assert not (self.folder / "ran").exists(), "the action ran the pull request's code"
        return code

    def use_cache(self, uses, ref, may_save, key, path):
        if uses.startswith("actions/cache/save@"):
            if may_save and (ref, key) not in self.caches:
                self.caches[ref, key] = shutil.copytree(path, self.folder / f"cache{len(self.caches)}")
            return {}
        assert uses.startswith("actions/cache/restore@")
        entry = self.caches.get((ref, key)) or self.caches.get(("refs/heads/main", key))
        if entry:
            shutil.copytree(entry, path)
        return {"cache-hit": "true" if entry else ""}

    def fire(self, name, action=None, event=None, only="example-verify.yml", **inputs):
        """Starts one example as this event would, directly or through `assay events`. Gives its jobs' exit codes."""
        event = event or {}

        def starts(workflow):
            triggers = workflow[True]  # As YAML reads `on`.
            return name in triggers and (action is None or action in triggers[name]["types"])

        if starts(EXAMPLES["example-events.yml"]):
            assert EXAMPLES[only][True]["workflow_run"]["workflows"] == [EXAMPLES["example-events.yml"]["name"]]
            run = {"event": name, "head_sha": self.head, "pull_requests": []}
            return self.fire("workflow_run", "completed", {"workflow_run": run}, only, **inputs)
        workflow, codes = EXAMPLES[only], []
        for job in workflow["jobs"].values():
            if starts(workflow) and evaluate(job["if"], {"github": {"event_name": name, "event": event}}):
                (step,) = job["steps"]
                assert step["uses"] == USES
                permissions = job.get("permissions", workflow["permissions"])
                token = ",".join(scope for scope, level in permissions.items() if level == "write")
                ref = "refs/heads/gh-readonly-queue/main/pr" if name == "merge_group" else "refs/heads/main"
                may_save = name not in ("workflow_run", "issue_comment")
                codes.append(self.run(token, event, ref, may_save, **step["with"], **inputs))
        return codes

    def posted(self, commit=None, context="assay"):
        pattern = rf"statuses/{commit or self.head} --raw-field context={re.escape(context)} --raw-field state=(\w+)"
        return re.findall(pattern, (self.folder / "statuses").read_text())

    def status_after(self, name, action, event=None, commit=None):
        assert self.fire(name, action, event) == [0], self.log
        return self.posted(commit)[-1]

    def queue_status(self, commit):
        return self.status_after("merge_group", "checks_requested", queue_event(commit), commit)

    def builds(self):
        return len((self.folder / "builds").read_text())


def queue_event(commit):
    return {"merge_group": {"head_sha": commit, "base_ref": "refs/heads/main"}}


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
        hub.pull["reviews"] = []
        for who, state, commit in reviews:
            hub.review(state, who, commit)
        return hub.run()

    approval = ("maintainer", "APPROVED", hub.head)
    assert reviewed() == 3
    assert reviewed(("stranger", "APPROVED", hub.head)) == 3
    assert reviewed(("maintainer", "APPROVED", earlier)) == 3
    assert reviewed(approval, ("maintainer", "CHANGES_REQUESTED", hub.head)) == 3
    assert reviewed(approval, ("maintainer", "COMMENTED", hub.head)) == 0, hub.log


def require_a_review(hub):
    """Gives main a quorum of one, and starts the pull request again from there."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    hub.sh("git checkout -q main; ssh-keygen -qt ed25519 -N '' -f $HUB/key; echo reviewer $(cat $HUB/key.pub) >signers")
    hub.push("printf '[evidence]\\nsigners = \"signers\"\\nquorum = 1' >>assay.toml")
    hub.push("git checkout -qB change; echo 2 >kernel.cu")
    hub.paste_evidence()


def receipt(hub, verdict):
    return hub.sh(f"assay attest --sign $HUB/key --verdict {verdict}").replace("\n", "\r\n")


def test_receipts_count_in_reviews_and_comments_and_evidence_does_not(hub):
    require_a_review(hub)
    assert hub.run() == 3
    hub.pull["reviews"] = [{"user": {"login": "reviewer"}, "state": "COMMENTED", "body": receipt(hub, "pass")}]
    assert hub.run() == 0, hub.log
    hub.pull["comments"] = [{"body": hub.pull["body"]}]
    hub.pull["body"] = None
    assert hub.run() == 3
    hub.pull["comments"] = [{"body": receipt(hub, "fail")}]
    assert hub.run() == 1
    assert "failed by reviewer" in hub.summary


def test_labels_follow_the_evidence(hub):
    hub.pull["labels"] = [{"name": "gpu-verified"}, {"name": "gpu-evidence"}, {"name": "--merged"}]
    assert hub.run("pull-requests,issues", task="labels") == 0, hub.log
    assert hub.writes == [("DELETE", "gpu-evidence"), ("POST", "needs-gpu")]
    hub.paste_evidence()
    hub.pull["labels"] = [{"name": "needs-gpu"}]
    assert hub.run("pull-requests,issues", task="labels") == 0
    assert hub.writes == [("DELETE", "needs-gpu"), ("POST", "gpu-evidence")]
    for change in ({"head": {"sha": "0" * 40}}, {"merged": True}):
        hub.pull |= change
        assert hub.run("pull-requests,issues", task="labels") == 0
        assert hub.writes == []
        assert "nothing is decided" in hub.log


def test_a_project_in_a_folder(hub):
    hub.sh("git checkout -q main; mkdir sub; git mv assay.toml gate kernel.cu sub; git commit -qm move")
    hub.push("git checkout -qB change; echo 2 >README")
    assert hub.run(directory="sub") == 0, hub.log
    assert "unaffected" in hub.summary


def test_one_status_follows_an_approval_an_edit_a_dismissal_and_a_push(hub):
    hub.loosen()
    assert hub.status_after("pull_request", "opened") == "failure"
    hub.review("APPROVED")
    assert hub.status_after("pull_request_review", "submitted") == "success"
    body, hub.pull["body"] = hub.pull["body"], "No evidence."
    assert hub.status_after("pull_request", "edited") == "failure"
    hub.pull["body"] = body
    assert hub.status_after("pull_request", "edited") == "success"
    hub.pull["reviews"][0]["state"] = "DISMISSED"
    assert hub.status_after("pull_request_review", "dismissed") == "failure"
    hub.review("APPROVED")
    hub.push("echo more >README")
    assert hub.status_after("pull_request", "synchronize") == "failure"
    assert hub.posted() == ["pending", "failure"]


def test_a_receipt_in_a_comment_moves_the_status(hub):
    require_a_review(hub)
    issue = {"issue": {"number": 7, "pull_request": {"url": "7"}}}
    comment = {"body": receipt(hub, "pass")}
    hub.pull["comments"] = [comment]
    assert hub.status_after("issue_comment", "created", issue | {"comment": comment}) == "success"
    hub.pull["comments"] = [{"body": "Gone."}]
    edit = {"comment": {"body": "Gone."}, "changes": {"body": {"from": comment["body"]}}}
    assert hub.status_after("issue_comment", "edited", issue | edit) == "failure"
    assert hub.fire("issue_comment", "created", issue | {"comment": {"body": "Thanks."}}) == []
    assert hub.fire("issue_comment", "created", {"issue": {"number": 3}, "comment": comment}) == []


def test_a_run_that_breaks_leaves_no_pass_standing(hub):
    hub.paste_evidence()
    assert hub.status_after("pull_request", "opened") == "success"
    (hub.folder / "no-compiler").touch()
    assert hub.fire("pull_request", "edited", assay="") == [1]
    assert hub.posted()[-1] == "pending"
    for call in ("state=open", "/reviews", "/comments"):
        (hub.folder / "hook").write_text(f"[[ $* != *{call}* ]] || exit 1")
        before = len(hub.posted())
        assert hub.fire("pull_request", "edited") == [1]
        assert hub.posted()[before:] == ["pending", "error"]
    (hub.folder / "hook").unlink()
    hub.pull["body"] = hub.pull["body"].replace("1 passed", "9 passed")
    assert hub.status_after("pull_request", "edited") == "error"


def test_a_run_that_read_before_a_dismissal_does_not_have_the_last_word(hub):
    hub.loosen()
    hub.review("APPROVED")
    dismiss = "sed -i s/APPROVED/DISMISSED/ $HUB/api/pulls-7-reviews"
    (hub.folder / "hook").write_text(f"[[ $* != *state=success* ]] || {dismiss}")
    assert hub.status_after("pull_request_review", "submitted") == "failure"


def test_a_status_speaks_for_every_open_pull_request_with_that_head(hub):
    lacking = hub.pull
    hub.open_pull(8)
    hub.pull["head"] = lacking["head"]
    hub.paste_evidence()
    assert hub.status_after("pull_request", "opened") == "failure"
    lacking["state"] = "closed"
    assert hub.status_after("pull_request", "closed") == "success"
    hub.pull["state"] = "closed"
    before = hub.posted()
    assert hub.fire("pull_request", "closed") == [0]
    assert hub.posted() == before
    assert hub.run(event={"workflow_run": {"head_sha": hub.head}}) == 2
    assert hub.run(event={}) == 2


def test_a_shadow_and_another_folder_post_under_other_names(hub):
    assert hub.fire("pull_request", "opened", shadow="true") == [0]
    assert hub.posted(context="assay shadow") == ["pending", "success"]
    assert hub.fire("pull_request", "opened", directory="sub") == [0]
    assert hub.posted(context="assay (sub)") == ["pending", "error"]
    assert hub.posted() == []


def test_no_job_can_be_taken_for_the_status():
    for workflow in EXAMPLES.values():
        assert "pull_request_target" not in workflow[True]
        assert all(job.get("name", name) != "assay" for name, job in workflow["jobs"].items())


def test_a_queue_passes_only_evidence_that_holds_for_the_merged_content(hub):
    hub.paste_evidence()
    first = hub.enqueue()
    hub.open_pull(8)
    hub.push("git checkout -qb docs main; echo words >README")
    second = hub.enqueue()
    hub.open_pull(9)
    hub.push("git checkout -qb gate main; echo true >>gate")
    hub.paste_evidence()
    assert hub.run() == 0, hub.log
    third = hub.enqueue()
    assert hub.queue_status(first) == "success"
    assert hub.queue_status(second) == "success"
    assert "| `kernel` | carried |" in hub.summary
    assert hub.queue_status(third) == "failure"
    assert "**stale**" in hub.summary
    assert hub.run(event=queue_event(third)) == 3

    hub.sh(f"git branch -f main {second}")
    del hub.queue[:2]
    assert hub.queue_status(third) == "failure"
    hub.paste_evidence()
    assert hub.queue_status(third) == "failure"  # Now the pull request's own head lacks evidence.
    hub.push("git checkout -q gate; git merge -q --no-commit main")
    hub.paste_evidence()
    assert hub.queue_status(third) == "success"


def test_a_queue_judges_each_pull_request_in_it_again(hub):
    hub.loosen()
    hub.review("APPROVED")
    approval = hub.pull["reviews"][0]
    hub.enqueue()
    hub.open_pull(8)
    hub.push("git checkout -qb docs main; echo words >README")
    commit = hub.enqueue()
    assert hub.queue_status(commit) == "success"
    approval["state"] = "DISMISSED"
    assert hub.queue_status(commit) == "failure"


def test_a_queue_takes_receipts_for_the_pull_requests_own_head(hub):
    require_a_review(hub)
    passed = receipt(hub, "pass")
    hub.sh("git checkout -q main; echo words >README; git add -A; git commit -qm words")
    commit = hub.enqueue()
    assert hub.queue_status(commit) == "failure"
    hub.pull["comments"] = [{"body": passed}]
    assert hub.queue_status(commit) == "success"


def test_a_commit_that_the_queue_does_not_list_is_no_pass(hub):
    hub.paste_evidence()
    commit = hub.enqueue()
    hub.queue[0]["headCommit"] = None
    for _ in ("an entry without a commit", "an empty queue"):
        assert hub.fire("merge_group", "checks_requested", queue_event(commit)) == [2]
        assert "the merge queue does not list" in hub.log
        assert hub.posted(commit)[-1] == "error"
        hub.queue.clear()


def test_the_labels_example_labels_a_fork_and_may_create_the_label(hub):
    assert hub.fire("pull_request", "opened", only="example-labels.yml") == [0], hub.log
    assert hub.writes == [("POST", "needs-gpu")]
    assert hub.run("pull-requests", task="labels") == 2
    assert "issues: write" in hub.log
    (hub.folder / "labels-exist").touch()
    assert hub.run("pull-requests", task="labels") == 0


def test_assay_is_built_once_for_each_content(hub):
    hub.paste_evidence()
    assert hub.fire("push", assay="") == [0], hub.log
    assert "assay" in hub.sh(f"{hub.added_path}/assay --version")
    assert hub.fire("schedule", assay="") == [0]
    assert hub.fire("pull_request", "opened", assay="") == [0], hub.log
    assert hub.run(event=hub.pull_event("owner/name"), assay="") == 0
    assert hub.run(task="install", assay="") == 0
    assert (hub.builds(), hub.posted()[-1]) == (1, "success")
    (hub.source / "main.cc").write_text("another assay")
    assert hub.fire("push", assay="") == [0]
    assert hub.builds() == 2


def test_a_failing_verdict_still_saves_the_program(hub):
    for _ in range(2):
        assert hub.run(event=hub.pull_event("owner/name"), assay="") == 3
    assert hub.builds() == 1


def test_a_cached_program_that_does_not_start_is_built_again(hub):
    assert hub.fire("push", assay="") == [0]
    (entry,) = hub.caches.values()
    (entry / "bin/assay").write_text("#!/bin/bash\nexit 127\n")
    assert hub.run(task="install", assay="") == 0
    assert "assay" in hub.sh(f"{hub.added_path}/assay --version")
    assert hub.builds() == 2


def test_what_a_fork_has_cached_judges_nothing(hub):
    assert hub.run(task="install", assay="") == 0
    (entry,) = hub.caches.values()
    (entry / "bin/assay").write_text("#!/bin/bash\nexit 0\n")
    assert hub.run(assay="") == 3
    assert hub.fire("pull_request", "opened", assay="") == [0]
    assert hub.posted()[-1] == "failure"


def test_actionlint_accepts_the_examples_and_the_steps(hub):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    shutil.copytree(ACTION, hub.repository / "action")
    workflows = hub.repository / ".github/workflows"
    workflows.mkdir(parents=True)
    for name, workflow in EXAMPLES.items():
        assert "checkout" not in json.dumps(workflow)
        (workflows / name).write_text((ACTION / name).read_text().replace(USES, "./action"))
    (manual,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/pull-requests.md").read_text(), re.S)
    (workflows / "manual.yml").write_text(manual.replace(USES, "./action"))
    # actionlint reads steps only in a workflow.
    inputs = {name: {"type": "string"} for name in DEFINITION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": DEFINITION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"j": job}}))
    assert len(list(workflows.iterdir())) == 5
    assert hub.sh("actionlint >&2") == ""
