"""Times assay-report, as a whole process, on a year of nightly runs of 200 gates. Fails past its target."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from samples import write_history

TARGET_S = 10


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, page = Path(name), Path(name, "report.html")
        write_history(folder, nights=365, gates=200)
        files = list(folder.rglob("*.jsonl"))
        whole, bare = [], []
        for _ in range(3):
            start = time.perf_counter()
            command = [sys.executable, "-m", "assay_report", name, "--out", str(page)]
            subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
            middle = time.perf_counter()
            records = sum(bool(json.loads(line)) for file in files for line in file.read_bytes().splitlines())
            whole.append(middle - start)
            bare.append(time.perf_counter() - middle)
        seconds, usage = statistics.median(whole), resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"assay-report: {records} records, {sum(file.stat().st_size for file in files) >> 20} MiB: "
            f"{seconds:.1f} s (target {TARGET_S}), {usage.ru_utime / 3 + usage.ru_stime / 3:.1f} s of processor time, "
            f"{seconds / statistics.median(bare):.1f} times json.loads alone, "
            f"peak {usage.ru_maxrss >> 10} MiB, page {page.stat().st_size >> 10} KiB"
        )
    return seconds >= TARGET_S


if __name__ == "__main__":
    sys.exit(main())
