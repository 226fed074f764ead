"""Claim: the Rust tutorial, and each page whose examples go on from a tutorial, run as written."""

import shutil

import pytest
from reader import Reader
from transcript import ROOT


def pages_after(tutorial):
    texts = {page.name: " ".join(page.read_text().split()) for page in sorted(ROOT.glob("docs/*.md"))}
    return [name for name, text in texts.items() if f"on from the {tutorial}" in text]


@pytest.fixture(scope="module")
def after_rust(tmp_path_factory):
    reader = Reader(tmp_path_factory.mktemp("rust"))
    reader.start("docs/tutorial-rust.md")
    return reader.folder


@pytest.mark.parametrize("page", pages_after("[Rust tutorial]"))
def test_after_the_rust_tutorial(page, after_rust, tmp_path):
    shutil.copytree(after_rust, tmp_path, symlinks=True, dirs_exist_ok=True)
    reader = Reader(tmp_path)
    reader.env["LOGITS"] = str(tmp_path / "logits.txt")
    reader.go_on(f"docs/{page}", "sampler")


@pytest.mark.parametrize("page", pages_after("[CUDA tutorial]"))
def test_after_the_cuda_tutorial(page, tmp_path):
    reader = Reader(tmp_path)
    reader.start("docs/tutorial-cuda.md")
    reader.go_on(f"docs/{page}", "scale")
