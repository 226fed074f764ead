"""Real shells complete commands, flags, gates, lanes and files."""

import os
import pty
import re
import subprocess

import pytest
from user import BUILD, sh

CONFIG = """version = 1
[defaults]
command = "true"
runner = "plain"
pass_line = "ok"
[gate.attention]
lanes = ["gpu"]
[gate.tokenizer]
lanes = ["quick"]
"""
LOAD = {
    "bash": "source <(assay completions bash)",
    "zsh": "autoload -U compinit; compinit -u -D; source <(assay completions zsh)",
}
LINES = {
    "assay evi": "assay evidence",
    "assay run --la": "assay run --lane",
    "assay run att": "assay run attention",
    "assay run --lane qu": "assay run --lane quick",
    "assay run --lane=qu": "assay run --lane=quick",
    "assay run --lane gpu tok": "assay run --lane gpu tokenizer",
    "assay verify bod": "assay verify body.md",
    "assay run --lane bod": "assay run --lane bod",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "assay.toml").write_text(CONFIG)
    sh("git init -qb main; touch body.md; git add -A; git commit -qm first", folder)
    return folder


def suggestions(words, folder):
    kind, *lines = sh(f"assay completions bash -- {words}", folder, BUILD / "bin").splitlines()
    return [line.partition("\t")[0] for line in lines] if kind == "words" else kind


def complete_on_a_terminal(shell, lines, project, home):
    """Types each line and a tab, and then turns the line into an echo."""
    start = {"bash": ["bash", "--norc", "-i"], "zsh": ["zsh", "-f", "-i"]}[shell]
    env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "HOME": str(home), "TERM": "vt100", "PS1": "ready>"}
    keys = [LOAD[shell], *(f"{line}\t >>~/lines\x01echo " for line in lines), "exit"]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["timeout", "--foreground", "120", *start],
        cwd=project,
        env=env,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ):
        os.close(theirs)
        for line in keys:
            shown = b""
            while b"ready>" not in shown:
                shown += os.read(ours, 4096)
            os.write(ours, f"{line}\n".encode())
    os.close(ours)
    return (home / "lines").read_text().splitlines()


@pytest.mark.parametrize("shell", LOAD)
def test_tab_completes_the_line(shell, project, tmp_path):
    assert complete_on_a_terminal(shell, LINES, project, tmp_path) == list(LINES.values())


@pytest.mark.parametrize("shell", LOAD)
def test_the_name_of_a_branch_stays_text(shell, tmp_path):
    sh("git init -q; git commit -qm first --allow-empty; git branch 'fix$(id)'", tmp_path)
    assert complete_on_a_terminal(shell, ["assay audit --base fi"], tmp_path, tmp_path) == [
        "assay audit --base fix$(id)"
    ]


def test_fish_completes_the_line(project, tmp_path):
    asks = "; ".join(f'echo (complete -C "{line}" | cut -f1)' for line in LINES)
    said = sh(f"HOME={tmp_path} fish --no-config -c 'assay completions fish | source; {asks}'", project, BUILD / "bin")
    assert said.splitlines() == [done.split()[-1] if done != line else "" for line, done in LINES.items()]


def test_every_flag_of_every_command_is_offered(project):
    commands = suggestions("''", project)
    assert {"run", "verify", "doctor"} <= set(commands)
    for command in commands:
        listed = re.findall(r"^  (-[\w,-]+)", sh(f"assay {command} --help", project, BUILD / "bin"), re.MULTILINE)
        assert sorted(suggestions(f"{command} -", project)) == sorted(",".join(listed).split(",")), command


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("run ''", ["attention", "tokenizer"]),
        ("run --changed ''", ["attention", "tokenizer"]),
        ("nightly ''", ["gpu", "quick"]),
        ("mutate --gate t", ["tokenizer"]),
        ("judge --runner py", ["pytest"]),
        ("verify body.md --base ''", ["main"]),
        ("completions ''", ["bash", "zsh", "fish"]),
        ("run --out ''", "files"),
        ("run --runner gtest -- ''", "files"),
        ("nothing ''", []),
    ],
)
def test_a_value_is_completed_by_its_kind(words, expected, project):
    assert suggestions(words, project) == expected


def test_a_broken_or_missing_config_prints_no_error(tmp_path):
    assert suggestions("run ''", tmp_path) == []
    (tmp_path / "assay.toml").write_text("[[[")
    assert suggestions("run ''", tmp_path) == []


def test_completing_a_line_leaves_its_result_file_alone(project, tmp_path):
    results = tmp_path / "results.jsonl"
    sh(f"assay run --out {results} --runner plain --pass-line ok -- echo ok", tmp_path, BUILD / "bin")
    before = results.read_text()
    suggestions(f"run --out {results} ''", project)
    assert results.read_text() == before
