"""The GitHub action's and its examples' own steps, run against a local repository and a stand-in for GitHub."""

import json
import re
import shutil

import pytest
import yaml
from github_stand_in import ACTION, DEFINITION, EXAMPLES, ROOT, USES, Hub, queue_event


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


def test_the_status_follows_a_base_whose_rules_change(hub):
    require_a_review(hub)
    hub.pull["comments"] = [{"body": receipt(hub, "pass")}]
    assert hub.status_after("pull_request", "opened") == "success"
    before = hub.posted()
    assert hub.fire("push", event=hub.move_base("echo words >README")) == [0], hub.log
    assert hub.posted() == before
    assert hub.status_after("push", None, hub.move_base("sed -i 's/quorum = 1/quorum = 2/' assay.toml")) == "failure"
    assert hub.status_after("push", None, hub.move_base("sed -i 's/quorum = 2/quorum = 1/' assay.toml")) == "success"
    retire = "sed -i 's/^reviewer/reviewer namespaces=\"git\"/' signers"
    assert hub.status_after("push", None, hub.move_base(retire)) == "failure"
    assert "Pull request #7" in hub.summary


def test_a_run_that_read_before_the_base_moved_does_not_have_the_last_word(hub):
    hub.paste_evidence()
    push = hub.move_base('printf \'[gate.new]\\ncommand = "true"\\nrunner = "gtest"\' >>assay.toml')
    hub.sh(f"git branch -f main {push['before']}")
    move = f"git -C {hub.repository} branch -f main {push['after']}"
    (hub.folder / "hook").write_text(f"[[ $* != *state=success* ]] || {move}")
    assert hub.status_after("pull_request", "opened") == "failure"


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
    assert hub.fire("push", event=hub.move_base("echo >notes"), assay="") == [0], hub.log
    assert hub.fire("schedule", assay="") == [0]
    assert "assay" in hub.sh(f"{hub.added_path}/assay --version")
    assert hub.fire("pull_request", "opened", assay="") == [0], hub.log
    assert hub.run(event=hub.pull_event("owner/name"), assay="") == 0
    assert hub.run(task="install", assay="") == 0
    assert (hub.builds(), hub.posted()[-1]) == (1, "success")
    (hub.source / "main.cc").write_text("another assay")
    assert hub.fire("schedule", assay="") == [0]
    assert hub.builds() == 2


def test_a_failing_verdict_still_saves_the_program(hub):
    for _ in range(2):
        assert hub.run(event=hub.pull_event("owner/name"), assay="") == 3
    assert hub.builds() == 1


def test_a_cached_program_that_does_not_start_is_built_again(hub):
    assert hub.fire("schedule", assay="") == [0]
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
