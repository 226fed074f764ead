"""The slowest tests of the latest runs, beside what they took before."""

from dataclasses import dataclass
from statistics import median

from assay_report.runs import Run

SHOWN = 10
_RUNS_BEFORE = 7
_CLEARLY_SLOWER = 1.5


@dataclass(frozen=True)
class SlowTest:
    lane: str
    gate: str
    name: str
    seconds: float
    before: float | None  # The median of the earlier runs in which it was among the slowest.

    @property
    def has_slowed(self) -> bool:
        return self.before is not None and self.seconds >= _CLEARLY_SLOWER * self.before


def _before(earlier: list[Run], lane: str, test: tuple[str, str]) -> float | None:
    times = [seconds for run in earlier if run.lane == lane and (seconds := run.slowest.seconds.get(test))]
    return median(times[-_RUNS_BEFORE:]) if times else None


def build(runs: list[Run], now: list[Run]) -> list[SlowTest]:
    longest: dict[tuple[str, tuple[str, str]], float] = {}
    for run in now:
        for test, seconds in run.slowest.seconds.items():
            longest[run.lane, test] = max(seconds, longest.get((run.lane, test), 0))
    latest = set(now)
    earlier = [run for run in runs if run not in latest]
    shown = sorted(longest.items(), key=lambda item: -item[1])[:SHOWN]
    return [SlowTest(lane, *test, seconds, _before(earlier, lane, test)) for (lane, test), seconds in shown]
