"""Replays a project's commits, and checks `assay run --changed` against a full run of each.

The two kinds of run each have a clone of their own. The first commit of the range only fills the
record of passes, so `main~50..main` replays 51 commits and counts 50. The exit code is 1 when a
verdict differs, and 2 when the replay itself could not go on.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


class ReplayError(Exception):
    """The replay cannot go on."""


@dataclass(frozen=True)
class Result:
    verdict: str
    reason: str
    reused: bool
    ran_because: str
    build: str
    seconds: float


Results = dict[str, Result]


def output(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ReplayError(f"{' '.join(command)} failed: {done.stderr.strip()}")
    return done.stdout


def commits_of(repository: Path, revisions: str) -> list[str]:
    """The first-parent commits of the range, oldest first, after the one that they start from."""
    listing = ["git", "rev-list", "--first-parent", "--reverse", "--end-of-options", revisions, "--"]
    commits = output(listing, repository).split()
    if ".." not in revisions or not commits:
        raise ReplayError(f"'{revisions}' is no range of commits; give one such as main~50..main")
    return [output(["git", "rev-parse", commits[0] + "^"], repository).strip(), *commits]


class Clone:
    """A checkout in which assay keeps its state from one commit to the next."""

    def __init__(self, repository: Path, root: Path, config: Path, command: list[str]) -> None:
        output(["git", "clone", "--quiet", "--shared", "--no-checkout", str(repository), str(root)], root.parent)
        self.root = root
        self.config = config
        self.command = command

    def check_out(self, commit: str) -> None:
        output(["git", "checkout", "--quiet", "--force", "--detach", commit], self.root)
        is_program = os.access(self.config, os.X_OK)
        text = output([str(self.config)], self.root) if is_program else self.config.read_text()
        (self.root / "assay.toml").write_text(text)

    def run(self, commit: str, *gates: str) -> Results:
        self.check_out(commit)
        done = subprocess.run([*self.command, *gates], cwd=self.root, capture_output=True, text=True, check=False)
        records = [json.loads(line) for line in done.stdout.splitlines()]
        results = {
            record["gate"]: Result(
                record["verdict"],
                record.get("reason", ""),
                record.get("reused", False),
                record.get("ran_because", ""),
                record.get("build", ""),
                record.get("seconds", 0),
            )
            for record in records
            if record["kind"] == "gate_result"
        }
        if not results:
            raise ReplayError(f"assay ran no gate at {commit[:10]}: {done.stderr.strip()}")
        return results


def with_reused_gates_run(changed: Results, clone: Clone, commit: str) -> Results:
    reused = [gate for gate, result in changed.items() if result.reused]
    return changed | clone.run(commit, *reused) if reused else changed


def disagreements(changed: Results, full: Results) -> list[str]:
    def said(results: Results, gate: str) -> str:
        return results[gate].verdict if gate in results else "nothing"

    return [
        f"{gate}: --changed says {said(changed, gate)}, and a full run {said(full, gate)}"
        for gate in sorted(changed.keys() | full.keys())
        if said(changed, gate) != said(full, gate)
    ]


@dataclass
class Totals:
    commits: int = 0
    reused: int = 0
    clean_builds: int = 0
    seconds: float = 0
    saved_seconds: float = 0
    verdicts: Counter[str] = field(default_factory=Counter)

    def add(self, changed: Results, full: Results) -> None:
        reused = {gate for gate, result in changed.items() if result.reused}
        self.commits += 1
        self.reused += len(reused)
        self.clean_builds += any(result.build == "clean" for result in changed.values() if not result.reused)
        self.seconds += sum(result.seconds for result in full.values())
        self.saved_seconds += sum(result.seconds for gate, result in full.items() if gate in reused)
        self.verdicts.update(result.verdict for result in full.values())

    def show(self) -> None:
        runs = self.verdicts.total()
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.most_common())
        print(f"{self.commits} commits, {runs} gate runs ({verdicts})")
        print(f"--changed saved {self.reused} of them ({self.reused / runs:.1%})")
        print(f"and {self.saved_seconds:.0f} s of the gates' {self.seconds:.0f} s")
        print(f"{self.clean_builds} commits were built from nothing")


def show_commit(commit: str, changed: Results, explain: bool) -> None:
    print(f"{commit[:10]} reused {sum(result.reused for result in changed.values())} of {len(changed)}")
    for gate, result in changed.items():
        if result.verdict != "pass":
            print(f"  {gate}: {result.verdict}: {result.reason}")
        elif explain and not result.reused:
            print(f"  {gate} ran: {result.ran_because}")


def replay(options: argparse.Namespace, folder: Path) -> int:
    """Returns the number of verdicts that differ."""
    assay = shutil.which(options.assay)
    if assay is None:
        raise ReplayError(f"{options.assay} was not found; name the program with --assay")
    repository, config = options.repository.resolve(), options.config.resolve()
    commits = commits_of(repository, options.range)
    run = [os.path.abspath(assay), "run", "--json", *(["--jobs", str(options.jobs)] if options.jobs else [])]
    reusing = Clone(repository, folder / "changed", config, [*run, "--changed", "--explain"])
    running = Clone(repository, folder / "full", config, [*run, "--clean"] if options.clean else run)
    totals, differing = Totals(), 0
    for commit in commits:
        changed = reusing.run(commit)
        full = with_reused_gates_run(changed, running, commit) if options.quick else running.run(commit)
        show_commit(commit, changed, options.explain)
        for line in disagreements(changed, full):
            print(f"  DISAGREEMENT {line}")
            differing += 1
        if commit != commits[0]:
            totals.add(changed, full)
        sys.stdout.flush()
    totals.show()
    print(f"{differing} disagreements")
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/replay", description=__doc__)
    parser.add_argument("repository", type=Path, help="a git repository, which is only read")
    parser.add_argument("config", type=Path, help="an assay.toml, or a program that prints one for each checkout")
    parser.add_argument("range", help="the commits, such as main~50..main")
    parser.add_argument("--assay", default="assay", help="the program to test")
    parser.add_argument("--jobs", type=int, help="gates to run at once")
    parser.add_argument("--clean", action="store_true", help="build each full run from nothing")
    parser.add_argument("--quick", action="store_true", help="leave out of a full run what --changed has just run")
    parser.add_argument("--explain", action="store_true", help="say why each gate ran")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="assay-replay-") as folder:
            return 1 if replay(options, Path(folder)) else 0
    except (ReplayError, OSError) as error:
        print(f"ci/replay: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
