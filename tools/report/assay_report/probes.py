"""Timed arms, of whatever kind: the latest samples of each, and its rate over time."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from statistics import median

from assay_report.runs import NOT_MEASURED, PASS, VERDICTS, Run
from assay_report.schema import Record

# Rates that differ in one of these are not one series. A new driver is what a trend should show, so it is only marked.
CONDITIONS = ("gate", "bytes", "card", "device", "processor", "threads", "block_bytes", "queue_depth", "lease")


def is_timing(record: Record) -> bool:
    return type(record.get("arm")) is str and type(record.get("samples_ms")) is list and "gb_per_s" in record


def label(record: Record) -> str:
    return f"{record['kind']} {record['arm']} {record.get('batch', '')}".strip()


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 1e-30 < value < 1e30


def _has_figures(record: Record) -> bool:
    return bool(record["samples_ms"]) and all(map(_is_figure, [record["gb_per_s"], *record["samples_ms"]]))


def verdict(record: Record) -> str:
    """A record of a kind with no schema here may claim anything, so a pass needs its figures."""
    claimed = str(record.get("verdict", PASS))
    return claimed if claimed in VERDICTS and (claimed != PASS or _has_figures(record)) else NOT_MEASURED


@dataclass(frozen=True)
class Point:
    night: date | None
    gb_per_s: float | None  # None unless it passed: a disturbed run's figure is no measurement.
    driver: str


@dataclass(frozen=True)
class Series:
    lane: str
    record: Record  # The latest.
    points: list[Point]

    @property
    def name(self) -> str:
        return label(self.record)

    @property
    def verdict(self) -> str:
        return verdict(self.record)

    @property
    def samples_ms(self) -> list[float]:
        return self.record["samples_ms"] if _has_figures(self.record) else []

    @property
    def change(self) -> float | None:
        """The latest rate against the median of the seven before it, in percent."""
        latest = self.points[-1].gb_per_s
        before = [point.gb_per_s for point in self.points[:-1] if point.gb_per_s][-7:]
        return 100 * (latest / median(before) - 1) if latest and before else None


def build(runs: list[Run]) -> list[Series]:
    found: dict[tuple[str, str, str], list[tuple[Run, Record]]] = defaultdict(list)
    for run in runs:
        for record in filter(is_timing, run.others):
            found[run.lane, label(record), repr([record.get(name) for name in CONDITIONS])].append((run, record))
    series = []
    for (lane, _, _), history in sorted(found.items(), key=lambda item: item[0][0]):
        points = [
            Point(run.night, record["gb_per_s"] if verdict(record) == PASS else None, str(record.get("driver", "")))
            for run, record in history
        ]
        series.append(Series(lane, history[-1][1], points))
    return series
