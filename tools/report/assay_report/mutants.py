"""The mutant table: what the latest campaigns did with each defect."""

from collections import Counter
from dataclasses import dataclass

from assay_report.files import beside
from assay_report.runs import FAIL, NOT_MEASURED, PASS, Run
from assay_report.schema import Record

CAUGHT = ("killed", "timeout")


def verdict(mutant: Record) -> str | None:
    """None for a generated mutant that does not compile: it is no defect, and counts for neither side."""
    outcome = mutant["outcome"]
    if outcome == "not_built" and mutant.get("file"):
        return None
    return PASS if outcome in CAUGHT else NOT_MEASURED if outcome == "not_measured" else FAIL


def in_words(mutant: Record) -> str:
    return ": ".join(filter(None, (mutant["outcome"].replace("_", " "), mutant.get("reason"))))


@dataclass(frozen=True)
class Row:
    run: Run
    record: Record
    verdict: str | None

    @property
    def is_in_source(self) -> bool:
        return self.verdict == FAIL and bool(self.record.get("file"))

    @property
    def diff(self) -> list[tuple[str, str]]:
        """Each line with its class."""
        text = self.record.get("change") or beside(self.run.file, self.record.get("diff", ""))
        marks = {"+": "added", "-": "removed"}
        return [
            ("context" if line.startswith(("+++ ", "--- ")) else marks.get(line[:1], "context"), line)
            for line in text.splitlines()
        ]


@dataclass(frozen=True)
class Table:
    in_source: list[Row]  # Generated ones that no gate caught.
    open: list[Row]  # The rest of those that did not pass, survivors first.
    closed: list[Row]
    outcomes: Counter[str]
    killed: int
    scored: int


def build(now: list[Run]) -> Table:
    rows = [Row(run, record, verdict(record)) for run in now for record in run.mutants.values()]
    rows.sort(key=lambda row: (row.record["outcome"] != "survived", row.verdict != FAIL))
    return Table(
        [row for row in rows if row.is_in_source],
        [row for row in rows if row.verdict in (FAIL, NOT_MEASURED) and not row.is_in_source],
        [row for row in rows if row.verdict in (PASS, None)],
        Counter(row.record["outcome"] for row in rows),
        sum(row.verdict == PASS for row in rows),
        sum(row.verdict is not None for row in rows),
    )
