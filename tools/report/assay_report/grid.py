"""Gates by nights, newest first. Equal neighbours are one stretch, which keeps a year's page small."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from assay_report.runs import PASS, VERDICTS, Gate, Run

MAX_NIGHTS = 400
ABSENT = "absent"


@dataclass(frozen=True, slots=True)
class Stretch:
    state: str
    nights: int
    when: str
    reason: str


@dataclass(frozen=True)
class Row:
    name: str
    latest: Gate
    stretches: list[Stretch]
    passes: int
    results: int


@dataclass(frozen=True)
class Grid:
    nights: list[date | None]  # Every day of the calendar, so that a night with no run shows. None: no time.
    lanes: dict[str, list[Row]]
    left_out: int  # Runs from before the first night.

    @property
    def months(self) -> list[tuple[str, int]]:
        names = (night.strftime("%b %Y") if night else "" for night in self.nights)
        return [(name, len(list(days))) for name, days in groupby(names)]


def _row(name: str, cells: dict[int, Gate], labels: list[str]) -> Row:
    def look(column: int) -> tuple[str, str]:
        gate = cells.get(column)
        return (gate.verdict, gate.reason) if gate else (ABSENT, "")

    stretches = []
    for (state, reason), group in groupby(range(len(labels)), look):
        first, *more = group
        when = f"{labels[more[-1]]} to {labels[first]}" if more else labels[first]
        stretches.append(Stretch(state, 1 + len(more), when, reason))
    passes = sum(gate.verdict == PASS for gate in cells.values())
    return Row(name, cells[min(cells)], stretches, passes, len(cells))


def _rows(gates: dict[str, dict[int, Gate]], labels: list[str]) -> list[Row]:
    """Gates of the newest night come first, and among them those that did not pass."""

    def place(name: str) -> tuple[int, int, str]:
        newest = min(gates[name])
        return newest, -VERDICTS.index(gates[name][newest].verdict), name

    return [_row(name, gates[name], labels) for name in sorted(gates, key=place)]


def _nights(runs: list[Run]) -> list[date | None]:
    nights: list[date | None] = [None] if any(run.gates and not run.night for run in runs) else []
    dated = [run.night for run in runs if run.night and (run.gates or run.lane)]
    if not dated:
        return nights
    span = min((dated[-1] - dated[0]).days + 1, MAX_NIGHTS)
    return nights + [dated[-1] - timedelta(days=back) for back in range(span)]


def build(runs: list[Run]) -> Grid:
    nights = _nights(runs)
    columns = {night: column for column, night in enumerate(nights)}

    found: dict[str, dict[str, dict[int, Gate]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        if (column := columns.get(run.night)) is None:
            continue
        lane = run.lane
        for name, gate in run.gates.items():
            cells = found[lane][name]
            # The worst of a night stands: a pass on a second try does not paint over the first.
            if column not in cells or VERDICTS.index(gate.verdict) >= VERDICTS.index(cells[column].verdict):
                cells[column] = gate

    labels = [str(night or "no date") for night in nights]
    lanes = {lane: _rows(gates, labels) for lane, gates in sorted(found.items())}
    return Grid(nights, lanes, sum(bool(run.gates) and run.night not in columns for run in runs))
