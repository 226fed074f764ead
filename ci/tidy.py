"""Runs clang-tidy on the named sources, skipping each whose every input is as it was at a clean run.

Usage, from the root and after a build: tidy.py CACHE_FOLDER SOURCE...
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-19", "-p", "build", "--quiet", "--extra-arg=-w"]
ROOT = str(Path.cwd())


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def content_hash(path: str) -> str:
    return hashlib.sha256(Path("build", path).read_bytes()).hexdigest()


def cache_keys() -> dict[Path, str]:
    """For each source that the build compiled, a hash of its command and of every file that it read."""
    entries = json.loads(Path("build/compile_commands.json").read_text())
    commands = {entry["file"]: entry["command"] for entry in entries}
    settings = output(*TIDY, "--version") + " ".join(TIDY) + Path(".clang-tidy").read_text()
    keys = {}
    for record in output("ninja", "-C", "build", "-n", "-t", "deps").split("\n\n"):
        read = [line.strip() for line in record.splitlines() if line.startswith("    ")]
        if not read or "(VALID)" not in record:
            continue
        source = Path("build", read[0]).resolve()
        if str(source) in commands:
            text = settings + commands[str(source)].replace(ROOT, "") + "".join(map(content_hash, read))
            keys[source] = hashlib.sha256(text.encode()).hexdigest()
    return keys


def is_clean(source: Path, mark: Path | None) -> bool:
    if mark and mark.exists():
        return True
    run = subprocess.run([*TIDY, str(source)], check=False, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
    elif mark:
        mark.touch()
    return run.returncode == 0


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    keys = cache_keys()
    sources = [Path(name).resolve() for name in sys.argv[2:]]
    marks = [cache / keys[source] if source in keys else None for source in sources]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, sources, marks))) else 1


if __name__ == "__main__":
    sys.exit(main())
