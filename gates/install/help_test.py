"""Every --help has an example, and the example's flags are real."""

import re
import sys

import pytest
from user import BUILD, ROOT, sh

COMMANDS = {file.name: f"'{file}'" for file in sorted((BUILD / "bin").iterdir())}
COMMANDS["submit"] = '"$ROOT/ci/slurm/submit"'  # Installed as assay-slurm.
COMMANDS["assay-report"] = f'PYTHONPATH="$ROOT/tools/report" {sys.executable} -B -m assay_report'


def subcommands(text):
    """They are listed after the options, under any headings."""
    if "[SUBCOMMAND]" not in text and " SUBCOMMAND" not in text:
        return []
    lists = re.findall(r"^(?!Options|Positionals|Example)\w.*:\n((?:  .*\n)+)", text, re.MULTILINE)
    return re.findall(r"^  ([a-z][\w-]*) ", "".join(lists), re.MULTILINE)


def check(words):
    """Returns the commands that were checked: this one, and those below it."""
    text = sh(" ".join([COMMANDS[words[0]], *words[1:], "--help"]), ROOT)
    block = re.search(r"^Examples?:\n((?:  .*\n)+)", text, re.MULTILINE)
    assert block, f"{' '.join(words)} --help has no example"
    names = {" ".join(words), " ".join(words).replace("assay-probe-", "assay probe ")}
    examples = [line for line in block[1].splitlines() if any(name in line for name in names)]
    assert examples, f"the example of {' '.join(words)} is of another command"
    below = subcommands(text)
    if not below and words[-1] not in ("probe", "submit"):  # Those pass their flags on.
        known = set(re.findall(r"--[\w-]+", text.replace(block[1], "")))
        if words[0].startswith("assay-probe-"):
            known |= {"--out", "--wait"}  # Those of `assay probe`.
        for example in examples:
            own = re.sub(r"'[^']*'| -- .*", "", example)
            assert set(re.findall(r"--[\w-]+", own)) <= known, example
    return [" ".join(words), *(command for name in below for command in check([*words, name]))]


@pytest.mark.parametrize("program", COMMANDS)
def test_help_has_an_example(program):
    checked = check([program])
    expected = {"assay": "assay verify", "assay-model": "assay-model plan"}.get(program, program)
    assert expected in checked


def test_commands_are_grouped_by_task():
    text = sh(f"{COMMANDS['assay']} --help", ROOT)
    assert re.search(r"^Run gates:\n  run ", text, re.MULTILINE)
    assert re.search(r"^Review a pull request:\n  verify ", text, re.MULTILINE)
