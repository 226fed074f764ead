"""Since when gates and tests have failed. assay decides that; this picks those of its records that still hold."""

from collections import defaultdict
from dataclasses import dataclass

from assay_report.runs import NOT_MEASURED, PASS, Gate, Run
from assay_report.schema import Record

KIND = "failing_since"


@dataclass(frozen=True)
class Failure:
    run: Run  # The one that holds its records.
    gate: Record
    tests: list[Record]


def _failures_in(run: Run) -> list[Failure]:
    """The record of a gate comes before those of its tests."""
    failures: list[Failure] = []
    for record in (record for record in run.others if record["kind"] == KIND):
        if not record["test"]:
            failures.append(Failure(run, record, []))
        elif failures and _place(failures[-1].gate) == _place(record):
            failures[-1].tests.append(record)
    return failures


def _place(record: Record) -> tuple[str, str, str, str]:
    return record["lane"], record["gate"], record["card"], record["compute"]


def _outdates(lane: str, result: Gate, failure: Record) -> bool:
    """After a later pass or failure on the same model of card, the record no longer tells the whole story."""
    same_lane = lane in ("", failure["lane"])
    same_card = result.card == failure["card"] or not failure["card"] or not (result.card or result.verdict == PASS)
    known_until_us = max(failure["last_failed_us"], failure.get("later_passed_us", 0))
    decided_later = result.verdict != NOT_MEASURED and result.finished_us > known_until_us
    return same_lane and same_card and decided_later


def build(runs: list[Run], now: list[Run]) -> list[Failure]:
    """A kept run and `assay history --out` may both tell of one."""
    told = [failure for run in now for failure in _failures_in(run)]
    latest = {_place(failure.gate): failure for failure in sorted(told, key=lambda one: one.gate["last_failed_us"])}
    names = {failure.gate["gate"] for failure in latest.values()}
    results: dict[str, list[tuple[str, Gate]]] = defaultdict(list)
    for run in runs:
        for name in names & run.gates.keys():
            results[name].append((run.lane, run.gates[name]))

    def holds(failure: Failure) -> bool:
        return not any(_outdates(lane, result, failure.gate) for lane, result in results[failure.gate["gate"]])

    return list(filter(holds, latest.values()))
