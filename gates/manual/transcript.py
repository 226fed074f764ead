"""Runs the commands that a page of the manual shows, and compares what they print with what the page says.

A block of the language `console` holds commands, each after `$ `, and their output. A block whose first line ends in
`file=PATH` is a file that the reader is told to write. No other block is run. One shell runs the whole page, so a `cd`,
an `export` and `$?` carry over.

In the page's output, a line of `...` stands for any number of lines, and `...` in a line for any text. Times, dates,
hashes, blanks and lines of progress may differ. Nothing else may.
"""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(?P<info>.*)\n(?P<body>(?s:.*?))^```$", re.MULTILINE)
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ |```).*\n)*)", re.MULTILINE)
END_OF_STEP = "\x1e"
VARYING = {
    r"(?m)^\[\d+ (?:s|min)\b.*": "",  # A line of progress, which only a slow machine prints.
    r"\d{4}-\d\d-\d\d(?:[ T]\d\d[:-]?\d\d[\d:.-]*Z?)?": "DATE",
    r"\d+(?:\.\d+)? ?(?:ms|s|sec|min)\b": "TIME",
    r"\b\d{16}-\d+\b": "RUN",
    r"SHA256:\S+": "KEY",
    r"no card: .*": "no card",  # The cause depends on whether the machine has a driver.
    r"\b[0-9a-f]{7,64}\b": "HASH",
    r"[ \t]+": " ",
}


@dataclass
class Step:
    command: str
    shown: str
    printed: str = ""


def steps_of(page: str) -> list[Step]:
    steps = []
    for block in BLOCK.finditer(page):
        if block["info"] == "console":
            if not block["body"].startswith("$ "):
                raise ValueError(f"a console block must start with a command:\n{block['body']}")
            steps += [Step(found["command"], found["shown"]) for found in COMMAND.finditer(block["body"])]
        elif path := block["info"].partition(" file=")[2]:
            steps.append(Step(f"printf %s {shlex.quote(block['body'])} >{shlex.quote(path)}", ""))
    return steps


def steady(text: str) -> str:
    """The text without what differs from run to run."""
    for pattern, word in VARYING.items():
        text = re.sub(pattern, word, text)
    return "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip())


def agrees(shown: str, printed: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in steady(shown).splitlines()
    )
    return re.fullmatch(pattern, steady(printed)) is not None


def readers_environment(folder: Path, programs: list[Path]) -> dict[str, str]:
    """That of a reader with no GPU and no settings of their own."""
    ours = ("ASSAY_", "PYTEST_", "PYTHONPATH", "GIT_", "CARGO_TARGET_DIR", "CARGO_TERM_", "RUST_BACKTRACE", "LOGITS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env |= {f"GIT_{who}_NAME": "Reader" for who in ("AUTHOR", "COMMITTER")}
    return env | {
        "PATH": os.pathsep.join([*map(str, programs), env["PATH"]]),
        "EMAIL": "reader@example.com",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "CUDA_VISIBLE_DEVICES": "",
        "ASSAY_LOCK_DIR": str(folder),
        "TMPDIR": str(folder),
    }


def follow(page: str, folder: Path, env: dict[str, str]) -> list[Step]:
    """Runs the page's steps, starting in `folder`. Returns them with what each printed."""
    steps = steps_of(page)
    script = "".join(f"{step.command}\nstatus=$?; printf {END_OF_STEP}; (exit $status)\n" for step in steps)
    ran = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    *outputs, rest = ran.stdout.split(END_OF_STEP)
    if len(outputs) != len(steps):
        raise RuntimeError(f"the shell ended at `{steps[len(outputs)].command}`:\n{rest}")
    for step, output in zip(steps, outputs, strict=True):
        step.printed = output
    return steps


def differences(steps: list[Step]) -> str:
    return "".join(
        f"$ {step.command}\n--- The page shows:\n{step.shown}--- It printed:\n{step.printed}\n"
        for step in steps
        if not agrees(step.shown, step.printed)
    )
