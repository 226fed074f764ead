"""A stand-in for GitHub, which runs the action's and its examples' own steps against a local repository."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parents[2]
ACTION = ROOT / "ci/action"
ASSAY = ROOT / "build/bin/assay"
DEFINITION = yaml.safe_load((ACTION / "action.yml").read_text())
EXAMPLES = {path.name: yaml.safe_load(path.read_text()) for path in sorted(ACTION.glob("example-*.yml"))}
USES = "OWNER/assay/ci/action@COMMIT"

Json = dict[str, Any]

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


def evaluate(expression: str, context: Json) -> Any:
    """The part of GitHub's expressions that these files use. What is absent is the empty string."""

    def look_up(path: str) -> Any:
        value: Any = context
        for name in path.split("."):
            value = value.get(name, "") if isinstance(value, dict) else ""
        return value

    def translate(token: re.Match[str]) -> str:
        if token[0] in ("&&", "||"):
            return "and" if token[0] == "&&" else "or"
        return token[0] if token[0].startswith("'") else repr(look_up(token[0]))

    python = re.sub(r"'[^']*'|&&|\|\||\w+(\.[\w-]+)+", translate, expression)
    return eval(f"({python})", {"__builtins__": {}, "contains": lambda text, part: part in text})


def expand(table: Json, context: Json) -> Json:
    def value(match: re.Match[str]) -> str:
        return str(evaluate(match[1], context))

    return {name: re.sub(r"\$\{\{(.*?)}}", value, text) for name, text in table.items()}


class Hub:
    """A repository with main and a pull request that edits a kernel, as GitHub would hold them.

    It follows triggers, permissions and the scopes of caches as GitHub documents them. The pull request is a fork's.
    """

    def __init__(self, folder: Path) -> None:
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
        (self.source / "ci/setup").symlink_to("/bin/true")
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
        self.pulls: dict[int, Json] = {}
        self.queue: list[Json] = []
        self.caches: dict[tuple[str, str], Path] = {}
        self.open_pull(7)
        self.push("echo 2 >kernel.cu")

    def open_pull(self, number: int) -> None:
        """Makes the pull request that the other methods mean."""
        self.pull: Json = {"number": number, "state": "open", "body": None, "labels": [], "merged": False}
        self.pull |= {"base": {"ref": "main"}, "reviews": [], "comments": []}
        self.pulls[number] = self.pull

    def review(self, state: str, who: str = "maintainer", commit: str | None = None) -> None:
        self.pull["reviews"].append({"user": {"login": who}, "state": state, "commit_id": commit or self.head})

    def sh(self, script: str) -> str:
        run = subprocess.run(["bash", "-ec", script], cwd=self.repository, env=self.env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def push(self, edit: str, message: str = "edit") -> None:
        self.head = self.sh(f"{edit}; git add -A; git commit -qm '{message}'; git rev-parse HEAD").strip()
        self.pull["head"] = {"sha": self.head}

    def move_base(self, edit: str) -> Json:
        """Commits to main, and gives the event of that push."""
        commit = f"git checkout -q main; {edit}; git add -A; git commit -qm more; git checkout -q -"
        before, after = self.sh(f"{commit}; git rev-parse main~ main").split()
        return {"ref": "refs/heads/main", "before": before, "after": after}

    def paste_evidence(self) -> None:
        self.pull["body"] = "Faster.\r\n" + self.sh("assay run >&2; rm $HUB/ran; assay evidence").replace("\n", "\r\n")

    def loosen(self) -> None:
        """Makes a change that passes only with an approval."""
        self.push("sed -i 's/min_tests = 1/min_tests = 0/' assay.toml", "PIN(2026-01-05): kernel needs no minimum")
        self.paste_evidence()

    def enqueue(self) -> str:
        """Squashes the pull request onto the queue, and gives the queue's new commit."""
        ahead = self.queue[-1]["headCommit"]["oid"] if self.queue else "main"
        self.sh(f"git checkout -qB queue{len(self.queue)} {ahead}; git merge -q --squash {self.head}")
        commit = self.sh("git commit -q --no-edit; git rev-parse HEAD").strip()
        entry = {"position": len(self.queue) + 1, "headCommit": {"oid": commit}}
        self.queue.append(entry | {"pullRequest": {"number": self.pull["number"]}})
        return commit

    def publish(self) -> None:
        """Writes the API's answers. Lists come as one page for each item."""
        answers: Json = {"open": [[pull] for pull in self.pulls.values() if pull["state"] == "open"]}
        answers["queue"] = [{"data": {"repository": {"mergeQueue": {"entries": {"nodes": [e]}}}}} for e in self.queue]
        for number, pull in self.pulls.items():
            answers[f"pulls-{number}"] = [pull]
            answers[f"pulls-{number}-reviews"] = [[review] for review in pull["reviews"]] or [[]]
            answers[f"issues-{number}-comments"] = [[comment] for comment in pull["comments"]] or [[]]
        for name, pages in answers.items():
            (self.folder / "api" / name).write_text("".join(map(json.dumps, pages)))

    def pull_event(self, origin: str = "fork/name") -> Json:
        head = {"sha": self.head, "repo": {"full_name": origin}}
        return {"pull_request": {"number": self.pull["number"], "head": head}}

    def run(
        self,
        token: str = "",
        event: Json | None = None,
        ref: str = "refs/pull/7/merge",
        may_save: bool = True,
        **inputs: Any,
    ) -> int:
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
        context: Json = {"inputs": values, "steps": {}, "runner": {"temp": temp.as_posix()}}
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

    def use_cache(self, uses: str, ref: str, may_save: bool, key: str, path: str) -> dict[str, str]:
        if uses.startswith("actions/cache/save@"):
            if may_save and (ref, key) not in self.caches:
                self.caches[ref, key] = shutil.copytree(path, self.folder / f"cache{len(self.caches)}")
            return {}
        assert uses.startswith("actions/cache/restore@")
        entry = self.caches.get((ref, key)) or self.caches.get(("refs/heads/main", key))
        if entry:
            shutil.copytree(entry, path)
        return {"cache-hit": "true" if entry else ""}

    def fire(
        self,
        name: str,
        action: str | None = None,
        event: Json | None = None,
        only: str = "example-verify.yml",
        **inputs: Any,
    ) -> list[int]:
        """Starts one example as this event would, directly or through `assay events`. Gives its jobs' exit codes."""
        event = event or {}

        def starts(workflow: dict[Any, Any]) -> bool:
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

    def posted(self, commit: str | None = None, context: str = "assay") -> list[str]:
        pattern = rf"statuses/{commit or self.head} --raw-field context={re.escape(context)} --raw-field state=(\w+)"
        return re.findall(pattern, (self.folder / "statuses").read_text())

    def status_after(self, name: str, action: str | None, event: Json | None = None, commit: str | None = None) -> str:
        assert self.fire(name, action, event) == [0], self.log
        return self.posted(commit)[-1]

    def queue_status(self, commit: str) -> str:
        return self.status_after("merge_group", "checks_requested", queue_event(commit), commit)

    def builds(self) -> int:
        return len((self.folder / "builds").read_text())


def queue_event(commit: str) -> Json:
    return {"merge_group": {"head_sha": commit, "base_ref": "refs/heads/main"}}
