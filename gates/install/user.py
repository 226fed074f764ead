"""What a user does with an installed assay, far from this checkout."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


def sh(script: str, folder: Path, programs: Path | None = None, code: int = 0) -> str:
    """Runs under errexit, with `programs` first on the PATH. Returns what it printed."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ASSAY_", "PYTEST_", "GIT_"))}
    env |= {f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")}
    env |= {"EMAIL": "test@example.com", "GIT_CONFIG_GLOBAL": os.devnull, "ROOT": str(ROOT), "BUILD": str(BUILD)}
    if programs:
        env["PATH"] = f"{programs}:{env['PATH']}"
    ran = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def adopt(programs: Path, folder: Path) -> None:
    """The README's commands, on a new CTest project in `folder`/project."""
    project = folder / "project"
    project.mkdir()
    lists = "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nenable_testing()\nadd_test(t true)\n"
    (project / "CMakeLists.txt").write_text(lists)
    assert sh("command -v assay", project, programs).strip() == str(programs / "assay")
    script = """git init -q; assay init; assay run --out ../results.jsonl; assay evidence >../body.md
        git add CMakeLists.txt assay.toml; git commit -qm adopt; assay verify ../body.md"""
    assert "fresh" in sh(script, project, programs)
