"""Claim: the README and the CUDA tutorial run as written, and print what they show."""

import pytest
from reader import Reader
from transcript import Step, agrees, steps_of


def test_readme(tmp_path):
    Reader(tmp_path).start("README.md")


def test_cuda_tutorial(tmp_path):
    Reader(tmp_path).start("docs/tutorial-cuda.md")


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("pass  unit  3 passed  0.21 s\n", "pass unit 3 passed 12.5 s\n", True),
        ("pass  unit  3 passed\n", "pass  unit  2 passed\n", False),
        ("pass  unit\n", "not_measured  unit\n", False),
        ("pass  unit\n", "pass  unit\nfail  model\n", False),
        ("", "error\n", False),
        ("3\n", "0\n", False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n...\nd\n", "a\nb\nc\n", False),
        ("a ... d\n", "a b c d\n", True),
        ("a ... d\n", "a b\nc d\n", False),
    ],
)
def test_only_what_varies_may_differ(shown, printed, expected):
    assert agrees(shown, printed) == expected


def test_only_console_blocks_and_files_are_run():
    page = "```sh\nno\n```\n\n```console\n$ a \\\n  b\nout\n$ c\n```\n\n```toml file=x\ny\n```\n"
    assert steps_of(page) == [Step("a \\\n  b", "out\n"), Step("c", ""), Step("printf %s 'y\n' >x", "")]
