"""Claim: `mutate --sensitivity` finds the known tolerance of each Triton kernel's test, with the real Triton.

It uses the interpreter of `ci/setup triton`. With ASSAY_ON_CARD=1 it uses a card, and the `pytest` that is on PATH.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "assay/triton/bin")
ON_CARD = "ASSAY_ON_CARD" in os.environ

HELPERS = """import triton
import triton.language as tl

@triton.jit
def put(pointer, value):
    pointer.store(value)
"""

KERNELS = """import triton
import triton.language as tl
from helpers import put

@triton.jit
def unchecked(out):
    put(out + tl.arange(0, 4), 2.0)

@triton.jit
def loose(out):
    put(out + tl.arange(0, 4), tl.full((4,), 2, tl.float16))

@triton.heuristics({"N": lambda arguments: 4})
@triton.jit()
def tight(out, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), 2)

@triton.jit
def atomic(out):
    tl.atomic_add(out + tl.arange(0, 4), 2.0)

@triton.jit
def exact(out):
    tl.store(out + tl.arange(0, 4), tl.full((4,), 2, tl.float32), mask=tl.arange(0, 4) < 4)

@triton.jit
def counts(out):
    tl.store(out + tl.arange(0, 4), 2.0)

@triton.jit
def idle(out):
    tl.store(out, 2.0)
"""

TESTS = """import pytest, torch, kernels

def results(kernel, dtype=torch.float32):
    out = torch.zeros(4, dtype=dtype, device="cuda" if torch.cuda.is_available() else "cpu")
    kernel[(1,)](out)
    return out.tolist()

def test_loose():
    results(kernels.unchecked)
    assert results(kernels.loose, torch.float16) == pytest.approx([2] * 4, rel=0.03)

def test_tight():
    assert results(kernels.tight, torch.int32) == [2] * 4
    assert results(kernels.tight, torch.float64) == pytest.approx([2] * 4, rel=3e-5)

def test_atomic():
    assert results(kernels.atomic) == pytest.approx([2] * 4, rel=3e-3)

def test_exact():
    assert results(kernels.exact) == [2] * 4

def test_counts():
    assert results(kernels.counts, torch.int32) == [2] * 4
"""


def test_known_tolerances_come_out(tmp_path):
    if not ON_CARD and not PROGRAMS.exists():
        pytest.skip("run `ci/setup triton` first")
    where = "gpus = 1" if ON_CARD else "env = { TRITON_INTERPRET = '1' }"
    config = f"version = 1\n[gate.g]\ncommand = 'pytest -p no:cacheprovider'\nrunner = 'pytest'\n{where}\n"
    for name, text in {"helpers.py": HELPERS, "kernels.py": KERNELS, "test_it.py": TESTS, "assay.toml": config}.items():
        (tmp_path / name).write_text(text)
    env = {**os.environ, "PATH": f"{ROOT / 'build/bin'}:{PROGRAMS}:{os.environ['PATH']}"}
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    command = ["assay", "mutate", "--sensitivity", "--json"]
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    found = {each["kernel"]: each["reason"] or each["summary"] for each in map(json.loads, ran.stdout.splitlines())}
    assert found == {
        "unchecked": "passes with zeros",
        "loose": "misses 1%, catches 10%",
        "tight": "misses 0.001%, catches 0.01%",
        "atomic": "misses 0.1%, catches 1%",
        "exact": "catches 0.0001%",
        "counts": "no store of a floating-point value to global memory was seen",
        "idle": "no gate launches it",
    }, ran.stderr
    assert ran.returncode == 1
