"""Everything that is read from disk: files of records, the logs and diffs that lie beside them, and sources."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from assay_report.schema import Record, Refused, checked

MAX_LINE = 16 << 20
MAX_SOURCE = 16 << 20
TAIL_BYTES = 16 << 10
TAIL_LINES = 40


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 20 else float(digits)


_decode = json.JSONDecoder(parse_int=_integer).decode
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CUT_WORD = re.compile(r"^\S*")  # The end of a secret would not be known for one.
_PLAIN_TEST = re.compile(
    r'\{"kind":"test_result","version":1,"gate":"[^"]*","test":"[^"]*","outcome":"(?:passed|failed|skipped)",'
    r'"seconds":([0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?),"reason":"[^"]*","parent":"[^"]*"\}$'
)


def _is_of_no_use(line: str, slow_from: float) -> bool:
    """A gate may have millions of tests. Its own result has all that the page shows of them, but for the slowest."""
    test = _PLAIN_TEST.match(line)
    return float(test[1]) <= slow_from if test else line.isspace()


def find(paths: Sequence[Path]) -> list[Path]:
    """Each file once. A folder stands for every *.jsonl below it, but for names that start with a dot."""
    found: dict[str, Path] = {}
    for path in paths:
        below = (file for file in path.rglob("*.jsonl") if "/." not in f"/{file.relative_to(path)}")
        for file in sorted(below) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


class RecordFile:
    """Yields a file's records, less most test_results. Afterwards `torn` is the number of a line that was cut short."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.torn = 0
        self.slow_from = 0.0  # Tests that took no longer may be left out. The reader changes it as it goes.

    def __iter__(self) -> Iterator[Record]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if _is_of_no_use(line, self.slow_from) and len(line) < MAX_LINE:
                    continue
                if self.torn:
                    raise Refused(f"{self.path}:{self.torn}: not a JSON object on one line")
                try:
                    if len(line) == MAX_LINE:
                        raise Refused(f"a line has less than {MAX_LINE >> 20} MiB")
                    yield checked(_decode(line.lstrip("\ufeff")))  # Files that were joined keep their marks.
                except json.JSONDecodeError:
                    if number == 1 and "\0" in line.rstrip("\0\n"):
                        raise Refused(f"{self.path} is UTF-16 or binary; save it as UTF-8") from None
                    if not line.startswith(("{", "\0")):  # A crash can leave zeros.
                        raise Refused(f"{self.path}:{number}: not a JSON object on one line") from None
                    self.torn = number
                except RecursionError:
                    raise Refused(f"{self.path}:{number}: a record is flat, and this is nested") from None
                except Refused as error:
                    raise Refused(f"{self.path}:{number}: {error}") from None


def beside(records: Path, named: str) -> str:
    """The end of a log or diff that a record names; empty when it is not at hand.

    Pages get published, so a record can bring in only a log or a diff, from its own file's folder or below.
    """
    try:
        folder = records.parent.resolve()
        path = (folder / named).resolve()
        if not (path.is_relative_to(folder) and path.name.rpartition(".")[2] in ("log", "diff") and path.is_file()):
            return ""
        with path.open("rb") as file:
            start = file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            text = _ESCAPE.sub("", file.read(TAIL_BYTES).decode(errors="replace"))
    except (OSError, ValueError, RuntimeError):
        return ""
    lines = (_CUT_WORD.sub("", text) if start else text).splitlines()
    return "\n".join(["…"] * (start > 0 or len(lines) > TAIL_LINES) + lines[-TAIL_LINES:])


def source_lines(root: Path, named: str, sha256: str) -> list[str]:
    """The lines of a file below `root`, as a compiler counts them; none unless the file has this hash."""
    try:
        path = (root / named).resolve()
        if not (path.is_relative_to(root.resolve()) and path.is_file() and path.stat().st_size <= MAX_SOURCE):
            return []
        content = path.read_bytes()
    except (OSError, ValueError, RuntimeError):
        return []
    if hashlib.sha256(content).hexdigest() != sha256:
        return []
    lines = content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")
    return [line.removesuffix("\r") for line in lines]
