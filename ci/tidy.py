"""Runs clang-tidy on the named sources, skipping each whose every input is as it was at a clean run.

Most of a run goes to the standard library's headers, so sources with the same flags are checked several to a file. A
batch that is not clean, perhaps only because two of its sources clash, is halved until single sources decide.

The build compiles CUDA sources with nvcc, whose flags clang does not take, so they get flags of their own. Those that
the build does not compile, as where there is no CUDA toolkit, are named and left out.

Usage, from the root and after a build: tidy.py CACHE_FOLDER SOURCE...
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--config-file=.clang-tidy", "--quiet", "--extra-arg=-w"]
ROOT = str(Path.cwd())
BATCH_SIZE = 8
# The pass for the device reads host code too, and the newest branch of each test of __CUDA_ARCH__.
CUDA_FLAGS = ("-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", "-nocudalib")
DECLARATION = re.compile(r"^(?!namespace|TEST|INSTANTIATE)(?=\w)[^=({;\n]*?(\w+) *(?:[=({;]| : )", re.MULTILINE)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def content_hash(path: str) -> str:
    return hashlib.sha256(Path("build", path).read_bytes()).hexdigest()


@functools.cache
def compile_commands() -> dict[str, str]:
    return {entry["file"]: entry["command"] for entry in json.loads(Path("build/compile_commands.json").read_text())}


def files_read() -> dict[str, list[str]]:
    """For each output of a compiler that is up to date, its source and then the other files that it was made from."""
    steps = {}
    for record in output("ninja", "-C", "build", "-n", "-t", "deps").split("\n\n"):
        read = [line.strip() for line in record.splitlines() if line.startswith("    ")]
        if read and "(VALID)" in record and all(Path("build", path).exists() for path in read):
            steps[record.partition(":")[0]] = read
    return steps


def cache_keys() -> dict[Path, str]:
    """For each source that the build compiled, a hash of its command and of every file that it read."""
    commands = compile_commands()
    settings = output(*TIDY, "--version") + " ".join([*TIDY, *CUDA_FLAGS]) + Path(".clang-tidy").read_text()
    steps = files_read()
    # A source's record leaves out the library headers that were precompiled.
    precompiled = {path for made, read in steps.items() if made.endswith(".gch") for path in read}
    settings += "".join(content_hash(path) for path in sorted(precompiled) if "cmake_pch" not in path)
    keys = {}
    for read in steps.values():
        source = Path("build", read[0]).resolve()
        if str(source) in commands:
            text = settings + commands[str(source)].replace(ROOT, "") + "".join(map(content_hash, read))
            keys[source] = hashlib.sha256(text.encode()).hexdigest()
    return keys


def command_for(source: Path) -> str:
    """A source that the build does not compile gets the command of its nearest neighbour."""
    alike = [name for name in compile_commands() if name.endswith(source.suffix)]
    return compile_commands()[max(alike, key=lambda name: len(os.path.commonpath([name, source])))]


@functools.cache
def flags_of(source: Path) -> tuple[str, ...]:
    """Those that can change what the source means. Precompiled headers are left out, so a missing #include shows."""
    command = command_for(source).replace("-isystem ", "-isystem")
    words = shlex.split(command)
    if source.suffix != ".cu":
        return tuple(word for word in words if re.match("-(std=|[DIm]|f(?!pch)|isystem)", word))
    nvcc = next(Path(word) for word in words if Path(word).name == "nvcc")
    shared = (word for word in words if re.match("-(std=|[DI])", word))
    return (*CUDA_FLAGS, f"--cuda-path={nvcc.resolve().parents[1]}", *shared)


def batches_of(sources: list[Path]) -> list[list[Path]]:
    """Puts together only sources that seem to declare different names."""
    batches: list[tuple[list[Path], set[str]]] = []
    for source in sources:
        names = set(DECLARATION.findall(source.read_text()))
        for batch, taken in batches:
            if len(batch) < BATCH_SIZE and flags_of(batch[0]) == flags_of(source) and taken.isdisjoint(names):
                batch.append(source)
                taken.update(names)
                break
        else:
            batches.append(([source], names))
    return [batch for batch, _ in batches]


def clean_among(batch: list[Path]) -> list[Path]:
    if len(batch) == 1:
        alone = subprocess.run([*TIDY, str(batch[0]), "--", *flags_of(batch[0])], check=False)
        return batch if alone.returncode == 0 else []
    with tempfile.NamedTemporaryFile("w", suffix=batch[0].suffix) as joined:
        joined.write("".join(source.read_text() for source in batch))
        joined.flush()
        run = subprocess.run([*TIDY, joined.name, "--", *flags_of(batch[0])], check=False, capture_output=True)
    half = len(batch) // 2
    return batch if run.returncode == 0 else clean_among(batch[:half]) + clean_among(batch[half:])


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    marks = {source: cache / key for source, key in cache_keys().items()}
    sources = [Path(name).resolve() for name in sys.argv[2:]]
    for source in [each for each in sources if each.suffix == ".cu" and str(each) not in compile_commands()]:
        print(f"tidy: {source} is left out, since the build does not compile it", file=sys.stderr)
        sources.remove(source)
    unbuilt = [source for source in sources if source not in marks]
    changed = [source for source in sources if source in marks and not marks[source].exists()]
    batches = batches_of(changed) + [[source] for source in unbuilt]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = [source for passed in pool.map(clean_among, batches) for source in passed]
    for source in marks.keys() & clean:
        marks[source].touch()
    return 0 if len(clean) == len(changed) + len(unbuilt) else 1


if __name__ == "__main__":
    sys.exit(main())
