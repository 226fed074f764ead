"""Plans: what each device holds."""

from dataclasses import dataclass

from assay_report.runs import Run
from assay_report.schema import Record

PARTS = {
    "reserve_bytes": "reserve",
    "dense_bytes": "dense",
    "kv_bytes": "KV",
    "arena_bytes": "arena",
    "scratch_bytes": "scratch",
    "expert_bytes": "experts",
    "free_bytes": "free",
}
_COLOURS = ("#1f5fa8", "#58a6d8", "#8a63b8", "#d68fc0", "#3f9c94", "#a9822f", "#b7c66b", "#5d6b7a")
_NVME = "#d5d9df"


@dataclass(frozen=True)
class Device:
    name: str
    colour: str
    record: Record

    @property
    def parts(self) -> list[tuple[str, int]]:
        return [(name, self.record[field]) for field, name in PARTS.items() if self.record[field] > 0]

    @property
    def spans(self) -> list[tuple[int, int, int]]:
        """The layer, the first expert and the count, for each layer of which it holds any."""
        held = zip(self.record["first_expert"], self.record["layer_experts"], strict=False)
        return [(layer, first, count) for layer, (first, count) in enumerate(held) if count > 0]


def _plan(records: list[Record]) -> list[Device]:
    several = any(record["node"] for record in records)
    return [
        Device(
            f"node {record['node']} {record['device']}" if several else record["device"],
            _NVME if record["device"] == "nvme" else _COLOURS[index % len(_COLOURS)],
            record,
        )
        for index, record in enumerate(records)
    ]


def build(now: list[Run]) -> list[tuple[Run, list[Device]]]:
    """A plan ends where one of its devices comes again."""
    plans: list[tuple[Run, dict[tuple[int, str], Record]]] = []
    for run in now:
        for record in run.others:
            if record["kind"] == "placement":
                device = (record["node"], record["device"])
                if not plans or plans[-1][0] is not run or device in plans[-1][1]:
                    plans.append((run, {}))
                plans[-1][1][device] = record
    return [(run, _plan(list(devices.values()))) for run, devices in plans]
