"""Claim: the Triton tutorial runs as written, with the real PyTorch and Triton that `ci/setup triton` installs."""

import os
from pathlib import Path

import pytest
from reader import Reader

PROGRAMS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "assay/triton/bin")


def test_triton_tutorial(tmp_path):
    if not PROGRAMS.exists():
        pytest.skip("run `ci/setup triton` first")
    reader = Reader(tmp_path)
    reader.env["PATH"] = f"{PROGRAMS}:{reader.env['PATH']}"
    reader.start("docs/tutorial-triton.md")
