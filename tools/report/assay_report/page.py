"""Fills the templates. Autoescaping keeps users' text as text, and the page has no script and loads nothing."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from assay_report import charts, failing, grid, mutants, placement, probes, verdicts
from assay_report.redact import Redactor
from assay_report.runs import Run, current
from assay_report.schema import Record, known_kinds

MAX_OTHER_ROWS = 50
_WITH_A_SECTION = ("placement", failing.KIND)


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


def _size(count: object) -> str:
    if not isinstance(count, int):
        return str(count)
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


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

    def field(self, value: object) -> str:
        if isinstance(value, float):
            return f"{value:.5g}"
        return self.cut(value if isinstance(value, str) else json.dumps(self._within(value), ensure_ascii=False), 300)

    def _within(self, value: object) -> object:
        """JSON's escapes would hide a secret or the start of a path."""
        if isinstance(value, list):
            return [self._redact(item) if isinstance(item, str) else item for item in value]
        return value


def render(runs: list[Run], title: str) -> str:
    now = current(runs)
    shown = _Shown()
    environment = Environment(
        loader=PackageLoader("assay_report"),
        autoescape=True,
        finalize=shown.whole,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(size=_size, value=shown.field, cut=shown.cut, words=lambda name: name.replace("_", " "))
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
