"""The top of the page: each failing gate once, with its tests, their assertions and since when they have failed."""

from dataclasses import dataclass, field

from assay_report.failing import Failure
from assay_report.runs import FAIL, full_name
from assay_report.schema import Record
from assay_report.verdicts import Item, Summary


@dataclass
class FailedTest:
    name: str
    assertion: str
    since: Record | None = None  # Its failing_since.
    flaky: bool = False

    @property
    def new(self) -> bool:
        return bool(self.since and self.since["new"])


@dataclass
class FailedGate:
    name: str
    lane: str
    card: str
    reason: str
    since: Record | None = None
    result: Item | None = None  # The latest that failed, for its log.
    tests: list[FailedTest] = field(default_factory=list)  # New ones first.

    @property
    def new(self) -> bool:
        return bool(self.since and self.since["new"]) or any(test.new for test in self.tests)

    def add(self, result: Item) -> None:
        """Under `--repeat`, several results fail, and not all in the same tests."""
        self.result, self.reason = result, result.reason
        known = {test.name for test in self.tests} | {test.since["test"] for test in self.tests if test.since}
        self.tests += [FailedTest(name, assertion) for name, assertion in result.assertions if name not in known]


def is_failed_gate(item: Item) -> bool:
    return item.what == "gate" and item.verdict == FAIL


def _from_history(failure: Failure) -> FailedGate:
    gate = failure.gate
    tests = [FailedTest(full_name(test), test["reason"], test) for test in failure.tests]
    tests.sort(key=lambda test: not test.new)
    return FailedGate(gate["gate"], gate["lane"], gate["card"], gate["reason"], gate, tests=tests)


def _speaks_for(result: Item, gate: FailedGate) -> bool:
    """`assay history` puts results of no lane into the lanes of their gates."""
    return result.card in ("", gate.card) and result.run.lane in ("", gate.lane)


def _mark_flaky(gate: FailedGate, flaky: set[tuple[str, str]]) -> None:
    for test in gate.tests:
        test.flaky = (gate.name, test.name) in flaky


def build(summary: Summary) -> list[FailedGate]:
    by_name: dict[str, list[FailedGate]] = {}
    for gate in map(_from_history, summary.failing):
        by_name.setdefault(gate.name, []).append(gate)
    for result in filter(is_failed_gate, summary.trouble):
        namesakes = by_name.setdefault(result.name, [])
        if not any(_speaks_for(result, gate) for gate in namesakes):
            namesakes.append(FailedGate(result.name, result.run.lane, result.card, result.reason))
        for gate in namesakes:
            if _speaks_for(result, gate):
                gate.add(result)

    gates = [gate for namesakes in by_name.values() for gate in namesakes]
    flaky = {(record["gate"], full_name(record)) for record in summary.flaky if "test" in record}
    for gate in gates:
        _mark_flaky(gate, flaky)
    return gates
