"""Records for the tests and the benchmark, with every field that assay writes."""

import hashlib
import json
import random
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Record = dict[str, Any]

SCHEMAS = Path(__file__).resolve().parents[3] / "records/schemas"
_FIELDS = {file.stem: json.loads(file.read_text())["properties"] for file in SCHEMAS.iterdir()}
_EMPTY = {"string": "", "integer": 0, "boolean": False, "array": []}
_BLANK = {
    kind: {name: _EMPTY.get(str(rule.get("type")), 0.0) for name, rule in fields.items()}
    for kind, fields in _FIELDS.items()
}


def record(kind: str, /, **fields: object) -> Record:
    return {**_BLANK.get(kind, {}), "kind": kind, "version": 1, **fields}


def at(night: int, hour: float = 3) -> int:
    """Night 1 is 2025-01-01."""
    return int((datetime(2025, 1, 1, tzinfo=UTC).timestamp() + (night - 1) * 86400 + hour * 3600) * 1e6)


def gate(name: str, verdict: str = "pass", night: int = 1, **fields: object) -> Record:
    usual = {"gate": name, "verdict": verdict, "passed": 3, "build": "incremental", "finished_us": at(night)}
    return record("gate_result", **usual | fields)


def mutant(name: str, outcome: str = "killed", night: int = 1, **fields: object) -> Record:
    return record("mutant_result", **{"mutant": name, "outcome": outcome, "finished_us": at(night)} | fields)


def survivor(name: str, source: Path, line: int, night: int = 1, **fields: object) -> Record:
    """A generated mutant of the file as it is now."""
    files = [f"{hashlib.sha256(source.read_bytes()).hexdigest()} {source}"]
    return mutant(name, "survived", night, file=str(source), line=line, files=files, **fields)


def merged(lane: str, verdict: str = "pass", night: int = 1, **fields: object) -> Record:
    usual = {"lane": lane, "verdict": verdict, "started_us": at(night, 2), "finished_us": at(night, 5)}
    return record("merged_run", **usual | fields)


def failing_since(name: str, night: int = 1, **fields: object) -> Record:
    return record("failing_since", **{"gate": name, "onset": "never_passed", "last_failed_us": at(night)} | fields)


def timing(arm: str, gb_per_s: float, kind: str = "h2d_copy", **fields: object) -> Record:
    noise = random.Random(gb_per_s)
    samples = [2**28 / 1e6 / gb_per_s * noise.lognormvariate(0, 0.02) for _ in range(30)]
    usual = {"arm": arm, "gb_per_s": gb_per_s, "samples_ms": samples, "bytes": 2**28, "threads": 1, "lease": True}
    return record(kind, **usual | {"verdict": "pass", "card": "NVIDIA H100", "driver": "580.65"} | fields)


def write(path: Path, records: list[Record]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records), encoding="utf-8")
    return path


def write_history(folder: Path, nights: int, gates: int, lane: str = "sm90") -> None:
    """A lane's merged runs: a mutant for each gate, 12 probe arms, and one gate in ten that does not pass."""
    chance = random.Random(lane)

    def sha() -> str:
        return chance.randbytes(32).hex()

    for night in range(1, nights + 1):
        results = []
        for number in range(gates):
            name, verdict = f"kernel_{number:03}", chance.choices(("pass", "fail", "not_measured"), (18, 1, 1))[0]
            reason = {"pass": "", "fail": f"1 test failed: Kernel.Case{night}", "not_measured": "the card is busy"}
            conditions = {"card": "NVIDIA H100", "compute": "9.0", "driver": "580.65", "seconds": chance.uniform(1, 60)}
            hashes = {field: sha() for field in ("digest", "definition", "tree", "executable_sha256")}
            paths = {"command": f"build/{name}", "programs": [f"{sha()} build/{name}"], "log": f"/ci/{name}/log"}
            results.append(gate(name, verdict, night, reason=reason[verdict], **conditions, **hashes, **paths))
            outcome = "killed" if chance.random() < 0.97 else "survived"
            change = "@@ -7 +7 @@\n-  if (row < rows) copy(row);\n+  if (row + 1 < rows) copy(row);\n"
            about = {"gate": name, "defect": "the last row is not copied", "change": change, "digest": hashes["digest"]}
            results.append(mutant(f"{name}-short-copy", outcome, night, killed_by=["Kernel.EveryRow"], **about))
        driver, loss = ("580.65", 1) if night < nights * 0.7 else ("590.12", 0.93)
        for number in range(12):
            verdict = "pass" if chance.random() < 0.97 else "not_measured"
            rate = (4 + 4 * number) * loss * chance.gauss(1, 0.008)
            results.append(timing(f"arm{number}", rate, driver=driver, verdict=verdict))
        write(folder / lane / f"{night:03}.jsonl", [merged(lane, "fail", night), *results])
