"""Groups records into runs, and says which runs speak for now."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Self

from assay_report.files import RecordFile
from assay_report.schema import Record

PASS, NOT_MEASURED, FAIL = VERDICTS = ("pass", "not_measured", "fail")
_DAY_US = 86_400_000_000
LAST_US = 100_000 * _DAY_US
_KEPT = ("mutant", "outcome", "killed_by", "gate", "defect", "reason", "file", "line", "operator", "change", "diff")
_KEPT_OF_A_SITE = ("function", "launch")
_SLOW_SECONDS = 0.1
_SLOWEST_KEPT = 50


def worst(verdicts: Iterable[str]) -> str:
    """Nothing at all is not a pass."""
    return max(verdicts, key=VERDICTS.index, default=NOT_MEASURED)


def full_name(test: Record) -> str:
    return f"{test['parent']} > {test['test']}" if test.get("parent") else str(test["test"])


def _mutant(record: Record) -> Record:
    """What the page needs of a mutant_result. The last of a generated one's `files` is its source."""
    kept = {name: record[name] for name in _KEPT if name in record}
    if record.get("file"):
        kept |= {name: record[name] for name in _KEPT_OF_A_SITE if name in record}
        kept["sha256"] = sys.intern((record.get("files") or [""])[-1].partition(" ")[0])
    return kept


@dataclass(slots=True)
class Slowest:
    """The slowest tests of a run."""

    seconds: dict[tuple[str, str], float] = field(default_factory=dict)  # By gate and test.
    floor: float = _SLOW_SECONDS  # No other test took longer.

    def add(self, test: Record) -> None:
        if not (test["seconds"] or 0) > self.floor:
            return
        key = (test["gate"], full_name(test))
        self.seconds[key] = max(test["seconds"], self.seconds.get(key, 0))
        if len(self.seconds) > _SLOWEST_KEPT:
            self.floor = self.seconds.pop(min(self.seconds, key=self.seconds.__getitem__))


@dataclass(slots=True)
class Gate:
    """What the page needs of a gate_result. A year of whole records would take hundreds of megabytes."""

    name: str
    verdict: str
    reason: str
    tests: tuple[int, int, int]
    seconds: float | None
    card: str
    log: str
    digest: str
    assertions: tuple[tuple[str, str], ...]  # Each with the name of its test.
    finished_us: int
    commit: str  # Abbreviated, and with a word on uncommitted work.
    strict: bool
    strict_seed: int
    not_strict: str

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(
            name=record["gate"],
            verdict=record["verdict"],
            reason=record["reason"],
            tests=(record["passed"], record["failed"], record["skipped"]),
            seconds=record.get("seconds"),
            card=record.get("card", ""),
            log=record.get("log", ""),
            digest=record.get("digest", ""),
            assertions=tuple(zip(record.get("failed_tests", ()), record.get("assertions", ()), strict=False)),
            finished_us=_time(record, "finished_us"),
            commit=_commit(record),
            strict=record.get("strict", False),
            strict_seed=record.get("strict_seed", 0),
            not_strict=sys.intern(record.get("not_strict", "")),
        )


@dataclass(slots=True, eq=False)
class Run:
    file: Path
    opening: Record = field(default_factory=dict)  # Its merged_run or shard_plan; empty for loose records.
    gates: dict[str, Gate] = field(default_factory=dict)
    mutants: dict[str, Record] = field(default_factory=dict)
    others: list[Record] = field(default_factory=list)
    launches: list[tuple[str, str, int]] = field(default_factory=list)  # A kernel of the tree, a gate, and how often.
    slowest: Slowest = field(default_factory=Slowest)
    unfinished: Record = field(default_factory=dict)  # Its unfinished_run.
    last_us: int = 0
    torn: int = 0

    @property
    def lane(self) -> str:
        return str(self.opening.get("lane", ""))

    @property
    def has_results(self) -> bool:
        return bool(self.gates or self.mutants or self.others)

    @property
    def has_records(self) -> bool:
        return bool(self.opening or self.unfinished) or self.has_results

    @property
    def time_us(self) -> int:
        return _time(self.opening, "started_us") or max(self.last_us, _time(self.unfinished, "started_us"))

    @property
    def night(self) -> date | None:
        return date(1970, 1, 1) + timedelta(days=self.time_us // _DAY_US) if self.time_us else None

    @property
    def stream(self) -> tuple[str, str]:
        """A later run replaces an earlier one of its own stream only: new mutants say nothing of the gates."""
        if self.lane:
            return self.lane, ""
        if self.gates:
            return "", "run"
        if self.mutants:
            return "", "mutate"
        return "", self.unfinished.get("command", "other")

    def add(self, record: Record) -> None:
        if record["kind"] == "gate_result":
            self.gates[record["gate"]] = Gate.of(record)
        elif record["kind"] == "mutant_result":
            self.mutants[record["mutant"]] = _mutant(record)
        elif record["kind"] != "kernel_launches":
            self.others.append(record)
        elif record["own"]:
            self.launches.append((sys.intern(record["kernel"]), sys.intern(record["gate"]), record["launches"]))
        self.last_us = max(self.last_us, _time(record, "finished_us"))

    def has_ended_before(self, record: Record) -> bool:
        """In a file to which runs were appended, the next begins where a name comes again or half a day has passed."""
        if record["kind"] == "gate_result":
            repeated = record["gate"] in self.gates
        elif record["kind"] == "mutant_result":
            repeated = record["mutant"] in self.mutants
        else:
            return False
        time_us = 0 if self.opening or self.unfinished or record.get("reused") else _time(record, "finished_us")
        return repeated or bool(time_us and self.last_us and abs(time_us - self.last_us) > _DAY_US // 2)


def _time(record: Record, name: str) -> int:
    value = record.get(name)
    return value if type(value) is int and 0 < value < LAST_US else 0


def _commit(record: Record) -> str:
    commit = record.get("commit", "")[:12]
    return sys.intern(f"{commit} with uncommitted work" if commit and record.get("uncommitted") else commit)


def _open(runs: list[Run], path: Path, opening: Record) -> None:
    """The file of a shard that did not finish starts with the unfinished_run, and has its plan next."""
    if opening["kind"] == "shard_plan" and runs and not (runs[-1].opening or runs[-1].has_results):
        runs[-1].opening = opening
    else:
        runs.append(Run(path, opening))


def _run_of(runs: list[Run], path: Path, record: Record) -> Run:
    if not runs or runs[-1].has_ended_before(record):
        runs.append(Run(path, runs[-1].opening if runs else {}))
    return runs[-1]


def _split(file: RecordFile) -> list[Run]:
    runs: list[Run] = []
    for record in file:
        kind = record["kind"]
        merged = bool(runs) and runs[-1].opening.get("kind") == "merged_run"
        if kind == "unfinished_run":
            runs.append(Run(file.path, unfinished=record))
        elif kind == "merged_run" or (kind == "shard_plan" and not merged):
            _open(runs, file.path, record)
        elif kind != "test_result":
            _run_of(runs, file.path, record).add(record)
        elif runs:
            runs[-1].slowest.add(record)
        file.slow_from = runs[-1].slowest.floor if runs else math.inf
    runs = runs or [Run(file.path)]
    runs[-1].torn = file.torn
    return runs


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """Oldest first, and those with no time last. Shards whose merged run is there too are left out."""
    runs = [run for path in paths for run in _split(RecordFile(path))]
    merges = [run.opening for run in runs if run.opening.get("kind") == "merged_run"]

    def was_merged(plan: Record) -> bool:
        return plan.get("kind") == "shard_plan" and any(
            merge["started_us"] <= plan["started_us"] <= merge["finished_us"]
            and all(merge[name] == plan[name] for name in ("lane", "run", "tree"))
            for merge in merges
        )

    return sorted((run for run in runs if not was_merged(run.opening)), key=lambda run: run.time_us or LAST_US)


def current(runs: list[Run]) -> list[Run]:
    """The runs of each stream's latest night. One with no time may be the newest, so it is always among them."""
    latest = {run.stream: run.night for run in runs if run.night}
    return [run for run in runs if run.night in (None, latest.get(run.stream))]
