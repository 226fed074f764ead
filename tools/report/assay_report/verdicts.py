"""The top of the page: one verdict, and everything that keeps it from being a pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from assay_report import mutants, probes
from assay_report.files import beside
from assay_report.runs import FAIL, NOT_MEASURED, PASS, VERDICTS, Run, worst
from assay_report.schema import Record

# Kinds that give a verdict in words of their own: the field, the words that fail, and the words that pass.
_WORDED = {
    "lane_status": ("state", {"overdue", "never"}, {"recent", "no_limit"}),
    "shard_status": ("state", set(), {"whole"}),
    "evidence_status": ("status", {"failed"}, {"fresh", "carried", "unaffected"}),
    "comparison": ("change", {"slower"}, {"faster", "same"}),
    "audit_finding": ("standing", {"loosened"}, set()),
}
_NAMING_FIELDS = ("probe", "mutant", "gate", "lane", "arm", "subject", "run", "shard")


@dataclass(frozen=True)
class Item:
    run: Run
    what: str
    name: str
    verdict: str
    reason: str
    log: str = ""

    @property
    def log_text(self) -> str:
        return beside(self.run.file, self.log)


@dataclass(frozen=True)
class Lane:
    name: str
    verdict: str
    night: date | None
    nights_behind: int
    cards: list[str]
    counts: dict[str, Counter[str]]


@dataclass(frozen=True)
class Summary:
    verdict: str
    lanes: list[Lane]
    trouble: list[Item]  # Failures first.
    passed: int
    flaky: list[Record]


def _judged(run: Run, record: Record) -> Iterator[Item]:
    kind, verdict, reason = record["kind"], record.get("verdict"), record.get("reason", record.get("detail", ""))
    name = next((str(record[name]) for name in _NAMING_FIELDS if record.get(name)), "")
    if probes.is_timing(record):
        yield Item(run, "probe arm", probes.label(record), probes.verdict(record), str(reason))
    elif kind in _WORDED:
        field, failing, passing = _WORDED[kind]
        word = record[field]
        verdict = FAIL if word in failing else PASS if word in passing else NOT_MEASURED
        if kind == "lane_status":
            verdict, word = worst([verdict, record["latest"]]), f"{word}, and its latest run is {record['latest']}"
        if kind != "shard_status" or verdict != PASS:
            yield Item(run, kind.removesuffix("_status"), name, verdict, f"{word}: {reason}")
    elif kind == "gate_summary" and "gate" not in record:  # Run by hand, so that no gate_result judges it.
        verdict = FAIL if record["failed"] else NOT_MEASURED if record["skipped"] or not record["passed"] else PASS
        yield Item(run, "gate", record["binary"], verdict, "{failed} failed, {skipped} skipped".format_map(record))
    elif verdict in VERDICTS:
        yield Item(run, kind.removesuffix("_result"), name, verdict, str(reason))


def _items(run: Run) -> Iterator[Item]:
    for gate in run.gates.values():
        yield Item(run, "gate", gate.name, gate.verdict, gate.reason, gate.log)
    for mutant in run.mutants.values():
        if verdict := mutants.verdict(mutant):
            yield Item(run, "mutant", mutant["mutant"], verdict, mutants.in_words(mutant))
    for record in run.others:
        yield from _judged(run, record)


def _flaws(run: Run, shown: str) -> Iterator[Item]:
    """What is wrong with the run as a whole, given the worst of its results."""
    opening, file = run.opening, str(run.file)
    if run.torn:
        yield Item(run, "file", file, NOT_MEASURED, f"line {run.torn} is torn: results may be missing after it")
    elif not (opening or run.gates or run.mutants or run.others):
        yield Item(run, "file", file, NOT_MEASURED, "it holds no record")
    if opening.get("kind") == "shard_plan":
        yield Item(run, "file", file, NOT_MEASURED, "it is one shard; `assay merge` says whether its run is whole")
    elif opening and worst([opening["verdict"], shown]) != shown:
        yield Item(run, "run", opening["run"], opening["verdict"], opening["reason"])
    elif opening and not (run.gates or run.mutants or any(map(probes.is_timing, run.others))):
        yield Item(run, "run", opening["run"], NOT_MEASURED, opening["reason"] or "it holds no result")


def _dropped(runs: list[Run], now: list[Run]) -> Iterator[Item]:
    """Loose records do not say what should have run, so a gate that ran before is still expected. A lane's do.

    So is a curated mutant that was not caught. Generated ones come and go with the code.
    """
    last: dict[tuple[str, str], tuple[Run, str]] = {}
    for run in (run for run in runs if not run.lane):
        last |= {("gate", name): (run, gate.verdict) for name, gate in run.gates.items()}
        last |= {("mutant", name): (run, each["outcome"]) for name, each in run.mutants.items() if not each.get("file")}
    for (what, name), (run, word) in last.items():
        if run not in now and word not in mutants.CAUGHT:
            reason = f"no result in the latest night; the last was {word}, on {run.night}"
            yield Item(run, what, name, NOT_MEASURED, reason)


def summarise(runs: list[Run], now: list[Run]) -> Summary:
    items = list(_dropped(runs, now))
    for run in now:
        own = list(_items(run))
        items += [*_flaws(run, worst([PASS, *(item.verdict for item in own)])), *own]
    newest = max((run.night for run in now if run.night), default=None)
    lanes = []
    for name in sorted({item.run.lane for item in items}):
        own = [item for item in items if item.run.lane == name]
        counts: dict[str, Counter[str]] = {}
        for item in own:
            counts.setdefault(item.what, Counter())[item.verdict] += 1
        night = max((item.run.night for item in own if item.run.night), default=None)
        cards = sorted({gate.card for run in now if run.lane == name for gate in run.gates.values() if gate.card})
        behind = (newest - night).days if newest and night else 0
        lanes.append(Lane(name, worst(item.verdict for item in own), night, behind, cards, counts))
    trouble = sorted((item for item in items if item.verdict != PASS), key=lambda item: item.verdict != FAIL)
    flaky = [record for run in now for record in run.others if record["kind"] == "flaky_gate"]
    return Summary(worst(lane.verdict for lane in lanes), lanes, trouble, len(items) - len(trouble), flaky)
