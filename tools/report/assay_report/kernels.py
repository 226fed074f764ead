"""Kernels: which of them the gates launched, and how wrong each could be while the gates pass."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from assay_report.runs import FAIL, NOT_MEASURED, PASS, Run
from assay_report.schema import Record

KINDS = ("kernel_use", "kernel_coverage", "kernel_sensitivity")
_OUTCOMES = ("passes_with_zeros", "not_launched", "not_measured", "measured")


@dataclass(frozen=True)
class Coverage:
    """One run of `assay kernels --launched` or `--since`."""

    summary: Record
    kernels: list[Record]

    @property
    def launched(self) -> list[Record]:
        return [kernel for kernel in self.kernels if kernel["status"] == "launched"]

    @property
    def others(self) -> list[Record]:
        return [kernel for kernel in self.kernels if kernel["status"] != "launched"]


@dataclass(frozen=True)
class Kernels:
    coverages: list[Coverage]
    launched: list[Record]  # From the runs themselves, when there is no listing of the tree.
    sensitivities: list[Record]  # The least tested first.

    def __bool__(self) -> bool:
        return bool(self.coverages or self.launched or self.sensitivities)


def badge(kernel: Record) -> str:
    """The verdict whose look a kernel's badge has. It is empty for one that needs no launch."""
    if "outcome" in kernel:
        return {"not_measured": NOT_MEASURED, "measured": ""}.get(kernel["outcome"], FAIL)
    if kernel["status"] == "launched":
        return PASS
    return "" if kernel.get("excuse") or kernel["status"] == "other_architecture" else NOT_MEASURED


def _coverages(runs: list[Run]) -> list[Coverage]:
    """The latest comparison, and then the latest listing. Each command writes its kernels before its totals."""
    latest: dict[bool, Coverage] = {}
    for run in runs:
        kernels: list[Record] = []
        for record in run.others:
            if record["kind"] == "kernel_use":
                kernels.append(record)
            elif record["kind"] == "kernel_coverage":
                is_listing = not record["base"]
                if is_listing not in latest or latest[is_listing].summary["finished_us"] <= record["finished_us"]:
                    latest[is_listing] = Coverage(record, kernels)
                kernels = []
    return [latest[is_listing] for is_listing in sorted(latest)]


def _launched(now: list[Run]) -> list[Record]:
    by_gate: dict[str, Counter[str]] = defaultdict(Counter)
    for run in now:
        for kernel, gate, launches in run.launches:
            by_gate[kernel][gate] += launches
    return [
        {"kernel": kernel, "status": "launched", "launches": gates.total(), "gates": sorted(gates)}
        for kernel, gates in sorted(by_gate.items())
    ]


def _sensitivities(runs: list[Run]) -> list[Record]:
    """The latest of each kernel, since a campaign may take only some of them."""
    records = (record for run in runs for record in run.others if record["kind"] == "kernel_sensitivity")
    latest = {(each["file"], each["kernel"]): each for each in sorted(records, key=lambda each: each["finished_us"])}
    return sorted(latest.values(), key=lambda each: (_OUTCOMES.index(each["outcome"]), -(each["missed"] or 0)))


def build(runs: list[Run], now: list[Run]) -> Kernels:
    coverages = _coverages(runs)
    has_listing = any(not coverage.summary["base"] for coverage in coverages)
    return Kernels(coverages, [] if has_listing else _launched(now), _sensitivities(runs))
