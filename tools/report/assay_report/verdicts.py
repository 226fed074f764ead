"""One verdict, and everything that keeps it from being a pass."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from assay_report import failing, formats, mutants, probes
from assay_report.files import beside
from assay_report.runs import FAIL, NOT_MEASURED, PASS, VERDICTS, Gate, Run, worst
from assay_report.schema import Record

# Kinds that give a verdict in words of their own: the field, the words that fail, and the words that pass.
_WORDED = {
    "lane_status": ("state", {"overdue", "never"}, {"recent", "no_limit"}),
    "shard_status": ("state", set(), {"whole"}),
    "evidence_status": ("status", {"failed"}, {"fresh", "carried", "unaffected"}),
    "comparison": ("change", {"slower"}, {"faster", "same"}),
    "kernel_sensitivity": ("outcome", {"passes_with_zeros", "not_launched"}, {"measured"}),
    "audit_finding": ("standing", {"loosened"}, set()),
}
_COUNTABLE = ("gate", "mutant", "probe", "probe arm", "shard", "lane", "file", "run", "build", "comparison")
_NAMING_FIELDS = ("probe", "mutant", "kernel", "gate", "lane", "arm", "subject", "run", "shard")


@dataclass(frozen=True)
class Item:
    run: Run
    what: str
    name: str
    verdict: str
    reason: str
    log: str = ""
    assertions: tuple[tuple[str, str], ...] = ()
    card: str = ""

    @property
    def lane(self) -> str:
        """A lane's status speaks for that lane, whichever file it is in."""
        return self.name if self.what == "lane" else self.run.lane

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
    commits: list[str]
    counts: dict[str, Counter[str]]  # As in Summary.


@dataclass(frozen=True)
class Summary:
    verdict: str
    lanes: list[Lane]
    trouble: list[Item]  # Failures first.
    counts: dict[str, Counter[str]]  # By verdict, and then by what has it.
    flaky: list[Record]
    failing: list[failing.Failure]


def _worded(record: Record) -> tuple[str, str]:
    """The verdict of a kind in _WORDED, and its own word for it."""
    field, failing, passing = _WORDED[record["kind"]]
    word = record[field]
    verdict = FAIL if word in failing else PASS if word in passing else NOT_MEASURED
    if record["kind"] == "lane_status":
        return worst([verdict, record["latest"]]), f"latest result: {record['latest']}; state: {word}".replace("_", " ")
    return verdict, word


def _by_counts(summary: Record) -> str:
    if summary["failed"]:
        return FAIL
    return NOT_MEASURED if summary["skipped"] or not summary["passed"] else PASS


def _judged(run: Run, record: Record) -> Iterator[Item]:
    kind, reason = record["kind"], record.get("reason", record.get("detail", ""))
    name = next((str(record[name]) for name in _NAMING_FIELDS if record.get(name)), "")
    if probes.is_timing(record):
        yield Item(run, "probe arm", probes.label(record), probes.verdict(record), str(reason))
    elif kind in _WORDED:
        verdict, word = _worded(record)
        if kind != "shard_status" or verdict != PASS:
            yield Item(run, kind.removesuffix("_status"), name, verdict, f"{word}; {reason}" if reason else word)
    elif kind == "gate_summary" and "gate" not in record:  # Run by hand, so that no gate_result judges it.
        counts = "{failed} failed, {skipped} skipped".format_map(record)
        yield Item(run, "gate", record["binary"], _by_counts(record), counts)
    elif record.get("verdict") in VERDICTS:
        yield Item(run, kind.removesuffix("_result"), name, record["verdict"], str(reason))


def _items(run: Run) -> Iterator[Item]:
    for gate in run.gates.values():
        yield Item(run, "gate", gate.name, gate.verdict, gate.reason, gate.log, gate.assertions, gate.card)
    for mutant in run.mutants.values():
        if verdict := mutants.verdict(mutant):
            yield Item(run, "mutant", mutant["mutant"], verdict, mutants.in_words(mutant))
    for record in run.others:
        yield from _judged(run, record)


def _file_flaws(run: Run) -> Iterator[str]:
    """Why results may be missing from the run's file."""
    if run.torn:
        yield f"line {run.torn} is torn: results may be missing after it"
    elif not run.has_records:
        yield "it holds no record"
    if run.unfinished:
        yield run.unfinished["reason"]
    if run.opening.get("kind") == "shard_plan":
        yield "it is one shard; `assay merge` says whether its run is whole"


def _flaws(run: Run, shown: str) -> Iterator[Item]:
    """What is wrong with the run as a whole, given the worst of its results."""
    for reason in _file_flaws(run):
        yield Item(run, "file", str(run.file), NOT_MEASURED, reason)
    merge = run.opening
    if merge.get("kind") != "merged_run":
        return
    if worst([merge["verdict"], shown]) != shown:
        yield Item(run, "run", merge["run"], merge["verdict"], merge["reason"])
    elif not (run.gates or run.mutants or any(map(probes.is_timing, run.others))):
        yield Item(run, "run", merge["run"], NOT_MEASURED, merge["reason"] or "it holds no result")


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
            reason = f"no result in the latest night; the last was {word}, on {formats.day(run.night)}"
            yield Item(run, what, name, NOT_MEASURED, reason)


def _outlasts(earlier: Gate, later: Gate) -> bool:
    """Any run but one under its seed may miss the defect of a strict failure."""
    if not (earlier.strict and earlier.verdict == FAIL and earlier.digest == later.digest):
        return False
    return not (later.strict and (later.verdict == FAIL or later.strict_seed == earlier.strict_seed))


def _last_on_each_card(runs: list[Run]) -> list[tuple[Run, Gate]]:
    """Each gate's last pass or failure on each model of card, in each lane. The worst of a night stands."""
    last: dict[tuple[str, str, str], tuple[Run, Gate]] = {}
    for run in runs:
        for gate in run.gates.values():
            if not gate.card or gate.verdict == NOT_MEASURED:
                continue
            key = (run.lane, gate.name, gate.card)
            earlier = last.get(key)
            if earlier and _outlasts(earlier[1], gate):
                continue
            if not (earlier and earlier[1].verdict == FAIL and earlier[0].night == run.night):
                last[key] = (run, gate)
    return list(last.values())


def _unanswered_failures(runs: list[Run], now: list[Run]) -> Iterator[Item]:
    """Only a pass on the same model of card answers a failure. Once the gate's inputs change, nobody knows."""
    passed_with: dict[tuple[str, str], set[str]] = {}
    for run in now:
        for gate in run.gates.values():
            if gate.verdict == PASS:
                passed_with.setdefault((run.lane, gate.name), set()).add(gate.digest)
    for run, gate in _last_on_each_card(runs):
        if gate.verdict != FAIL or run in now or (run.lane, gate.name) not in passed_with:
            continue
        since = f"with --strict-seed {gate.strict_seed} since" if gate.strict else "since"
        reason = f"on {gate.card} it failed on {formats.day(run.night)}, and has not passed {since}: {gate.reason}"
        same_inputs = gate.digest in passed_with[run.lane, gate.name]
        verdict = FAIL if same_inputs else NOT_MEASURED
        yield Item(run, "gate", gate.name, verdict, reason, gate.log, gate.assertions, gate.card)


def _failing_unseen(failures: list[failing.Failure], items: list[Item]) -> list[Item]:
    """The records of `assay history` may come without the results that they tell of."""
    shown = {item.name for item in items if item.what == "gate" and item.verdict != PASS}
    unseen = ((failure.run, failure.gate) for failure in failures if failure.gate["gate"] not in shown)
    return [Item(run, "gate", gate["gate"], FAIL, gate["reason"], card=gate["card"]) for run, gate in unseen]


def _flaky(now: list[Run]) -> list[Record]:
    """Each once, by the record with the most runs, and those that fail most often first.

    A gate is left out when one of its tests explains it.
    """
    records = [record for run in now for record in run.others if record["kind"] in ("flaky_gate", "flaky_test")]
    explained = {record["gate"] for record in records if "test" in record}
    fullest = {
        (record["gate"], record.get("parent"), record.get("test"), record.get("card")): record
        for record in sorted(records, key=_runs_of)
        if "test" in record or record["gate"] not in explained
    }
    return sorted(fullest.values(), key=lambda record: -record["failed"] / max(_runs_of(record), 1))


def _runs_of(flaky: Record) -> int:
    return int(flaky["passed"] + flaky["failed"])


def _tally(items: list[Item]) -> dict[str, Counter[str]]:
    """For each verdict, how many gates, mutants and so on have it. A repeated gate counts once, as its worst."""
    gates = {(item.run.lane, item.name): item for item in sorted(items, key=_badness) if item.what == "gate"}
    counts: dict[str, Counter[str]] = {verdict: Counter() for verdict in VERDICTS}
    for item in [*gates.values(), *(item for item in items if item.what != "gate")]:
        counts[item.verdict][item.what if item.what in _COUNTABLE else f"{item.what} record"] += 1
    return counts


def _badness(item: Item) -> int:
    return VERDICTS.index(item.verdict)


def _lane(name: str, items: list[Item], now: list[Run]) -> Lane:
    gates = [gate for run in now if run.lane == name for gate in run.gates.values()]
    cards = sorted({gate.card for gate in gates} - {""})
    commits = sorted({gate.commit for gate in gates} - {""})
    night, newest = _newest(item.run for item in items), _newest(now)
    behind = (newest - night).days if newest and night else 0
    return Lane(name, worst(item.verdict for item in items), night, behind, cards, commits, _tally(items))


def _newest(runs: Iterable[Run]) -> date | None:
    return max((run.night for run in runs if run.night), default=None)


def summarise(runs: list[Run], now: list[Run]) -> Summary:
    items = [*_dropped(runs, now), *_unanswered_failures(runs, now)]
    for run in now:
        own = list(_items(run))
        items += [*_flaws(run, worst([PASS, *(item.verdict for item in own)])), *own]
    failures = failing.build(runs, now)
    items += _failing_unseen(failures, items)
    names = sorted({item.lane for item in items})
    lanes = [_lane(name, [item for item in items if item.lane == name], now) for name in names]
    trouble = sorted((item for item in items if item.verdict != PASS), key=lambda item: item.verdict != FAIL)
    return Summary(worst(lane.verdict for lane in lanes), lanes, trouble, _tally(items), _flaky(now), failures)
