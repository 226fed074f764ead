"""Fills the templates. Autoescaping keeps users' text as text, and the page has no script and loads nothing."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assay_report import (
    charts,
    failing,
    failures,
    formats,
    grid,
    kernels,
    mutants,
    placement,
    probes,
    slow,
    survivors,
    verdicts,
)
from assay_report.redact import Redactor
from assay_report.runs import FAIL, Run, current, full_name
from assay_report.schema import Record, known_kinds

MAX_OTHER_ROWS = 50
_WITH_A_SECTION = ("placement", failing.KIND, *kernels.KINDS)


@dataclass(frozen=True)
class OtherKind:
    name: str
    known: bool
    count: int
    latest: list[Record]


def _other_kinds(runs: list[Run]) -> list[OtherKind]:
    """Whatever has no section of its own is listed, so that no record vanishes."""
    records = [r for run in runs for r in run.others if r["kind"] not in _WITH_A_SECTION and not probes.is_timing(r)]
    return [
        OtherKind(kind, kind in known_kinds(), count, [r for r in records if r["kind"] == kind][-MAX_OTHER_ROWS:])
        for kind, count in sorted(Counter(record["kind"] for record in records).items())
    ]


class _Shown:
    """How a value gets into the page. Text is redacted before it is cut, since half a secret is hard to recognise."""

    def __init__(self) -> None:
        self._redact = cache(Redactor(os.environ))

    def whole(self, value: object) -> object:
        """Every expression of a template goes through this. Markup is a macro's output, which already has."""
        return value if isinstance(value, Markup | int | float) else self._redact(str(value))

    def cut(self, text: str, most: int) -> str:
        text = self._redact(text)
        return text if len(text) <= most else text[:most] + "…"

    def field(self, value: object, name: str = "") -> str:
        """`name` is that of a field of assay's own kinds. Another's integer may be an id, and stays as it is."""
        if name and isinstance(value, int | float) and not isinstance(value, bool):
            return formats.field_of_ours(name, value)
        if isinstance(value, float):
            return formats.number(value)
        return self.cut(value if isinstance(value, str) else json.dumps(self._within(value), ensure_ascii=False), 300)

    def _within(self, value: object) -> object:
        """JSON's escapes would hide a secret or the start of a path."""
        if isinstance(value, list):
            return [self._redact(item) if isinstance(item, str) else item for item in value]
        return value


def _has_its_own_place(item: verdicts.Item) -> bool:
    """A campaign's hundreds of survivors would bury everything else."""
    is_generated = item.what == "mutant" and bool(item.run.mutants.get(item.name, {}).get("file"))
    return failures.is_failed_gate(item) or (is_generated and item.verdict == FAIL)


def render(runs: list[Run], title: str, source: Path) -> str:
    now = current(runs)
    summary, campaigns = verdicts.summarise(runs, now), mutants.build(now)
    shown = _Shown()
    environment = Environment(
        loader=PackageLoader("assay_report"),
        autoescape=True,
        finalize=shown.whole,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        value=shown.field,
        cut=shown.cut,
        words=lambda name: name.replace("_", " "),
        full_name=full_name,
        kernel_badge=kernels.badge,
        size=formats.size,
        count_of=formats.counted,
        figure=formats.number,
        duration=formats.duration,
        day=formats.day,
        moment=formats.moment,
    )
    return environment.get_template("page.html").render(
        title=title,
        charts=charts,
        summary=summary,
        failures=failures.build(summary),
        other_trouble=[item for item in summary.trouble if not _has_its_own_place(item)],
        slow=slow.build(runs, now),
        grid=grid.build(runs),
        mutants=campaigns,
        survivors=survivors.build(campaigns.in_source, source),
        kernels=kernels.build(runs, now),
        probes=probes.build(runs),
        plans=placement.build(now),
        parts=placement.PARTS.values(),
        others=_other_kinds(runs),
        torn=[run for run in runs if run.torn],
        runs=len(runs),
        files=len({run.file for run in runs}),
    )
