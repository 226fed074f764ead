"""Generated mutants that no gate caught, in the lines of their source file and grouped by function.

The records hold each file's SHA-256 and not its text. A file is shown only if it still has that hash, so the lines are
those of the campaign, and a record can bring in no file whose content its writer did not know.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from assay_report.files import source_lines
from assay_report.mutants import Row

_CONTEXT_LINES = 2


@dataclass(frozen=True)
class Line:
    number: int
    text: str | None  # None when the source is not at hand.
    mutants: list[Row]
    after_gap: bool


@dataclass(frozen=True)
class Function:
    name: str  # Empty in the records of older releases.
    count: int
    only_launch: bool  # All its mutants only choose how a kernel is launched.
    lines: list[Line]


@dataclass(frozen=True)
class SourceFile:
    path: str
    count: int
    has_text: bool
    functions: list[Function]


def _name_and_line(function: str) -> tuple[str, int]:
    name, colon, line = function.rpartition(":")
    return (name, int(line)) if colon and line.isdecimal() and len(line) < 10 else (function, 0)


def _numbers_to_show(changed: Iterable[int], first: int, last_of_file: int) -> set[int]:
    """The function's first line, and a few on each side of a mutant."""
    near = {line + step for line in changed for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    return {line for line in near | {first} if max(first, 1) <= line <= last_of_file}


def _function(label: str, rows: list[Row], source: list[str]) -> Function:
    name, first = _name_and_line(label)
    on_line: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        on_line[row.record.get("line", 0)].append(row)
    numbers = _numbers_to_show(on_line, first, len(source)) | on_line.keys()
    lines: list[Line] = []
    for number in sorted(numbers):
        text = source[number - 1] if 1 <= number <= len(source) else None
        lines.append(Line(number, text, on_line[number], bool(lines) and number - 1 not in numbers))
    return Function(name, len(rows), all(row.record.get("launch") for row in rows), lines)


def _file(path: str, rows: list[Row], source: list[str]) -> SourceFile:
    in_function: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        in_function[row.record.get("function", "")].append(row)
    functions = [_function(label, its_rows, source) for label, its_rows in in_function.items()]
    functions.sort(key=lambda function: (function.only_launch, function.lines[0].number))
    return SourceFile(path, len(rows), bool(source), functions)


def build(rows: list[Row], root: Path) -> list[SourceFile]:
    """The file with the most comes first. Two versions of a file are two files."""
    in_file: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        in_file[row.record["file"], row.record["sha256"]].append(row)
    files = [_file(path, its_rows, source_lines(root, path, sha256)) for (path, sha256), its_rows in in_file.items()]
    return sorted(files, key=lambda file: (-file.count, file.path))
