"""Fills the templates. Autoescaping keeps users' text as text, and the page has no script and loads nothing."""

import json
from collections import Counter
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from assay_report import charts, grid, mutants, placement, probes, verdicts
from assay_report.runs import Run, current
from assay_report.schema import Record, known_kinds

MAX_OTHER_ROWS = 50


@dataclass(frozen=True)
class OtherKind:
    name: str
    known: bool
    count: int
    latest: list[Record]


def _other_kinds(runs: list[Run]) -> list[OtherKind]:
    """Whatever has no section of its own is listed, so that no record vanishes."""
    records = [r for run in runs for r in run.others if r["kind"] != "placement" and not probes.is_timing(r)]
    return [
        OtherKind(kind, kind in known_kinds(), count, [r for r in records if r["kind"] == kind][-MAX_OTHER_ROWS:])
        for kind, count in sorted(Counter(record["kind"] for record in records).items())
    ]


def _size(count: object) -> str:
    if not isinstance(count, int):
        return str(count)
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def _value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.5g}"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else text[:300] + "…"


def render(runs: list[Run], title: str) -> str:
    now = current(runs)
    environment = Environment(
        loader=PackageLoader("assay_report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(size=_size, value=_value, words=lambda name: name.replace("_", " "))
    return environment.get_template("page.html").render(
        title=title,
        charts=charts,
        summary=verdicts.summarise(runs, now),
        grid=grid.build(runs),
        mutants=mutants.build(now),
        probes=probes.build(runs),
        plans=placement.build(now),
        parts=placement.PARTS.values(),
        others=_other_kinds(runs),
        torn=[run for run in runs if run.torn],
        runs=len(runs),
        files=len({run.file for run in runs}),
    )
