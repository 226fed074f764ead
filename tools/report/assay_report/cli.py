"""The command line."""

import argparse
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from assay_report.files import find
from assay_report.runs import read_runs
from assay_report.schema import Refused

EXIT_REFUSED, EXIT_NOT_MEASURED, EXIT_BUG = 2, 3, 70
_OWN_PAGE = b"""content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">\n<title>"""
_UNFINISHED_PAGE = b"""<!DOCTYPE html>
<title>not measured</title>
<h2>Not measured</h2>
<p>assay-report did not finish: it was killed or refused, or it still runs.</p>
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="assay-report",
        description="Turns assay's records into one self-contained HTML page.",
        epilog="Exit codes: 0 the page is written, whatever it shows; 2 refused; 3 no record at all; 70 a bug.\n\n"
        "Example:\n  assay-report results.jsonl nightly/ --out report.html",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("records", metavar="RECORDS", type=Path, nargs="+", help="a file, or a folder of *.jsonl")
    parser.add_argument("--out", metavar="FILE", type=Path, default="report.html", help="default: %(default)s")
    parser.add_argument("--title", default="assay report", help="default: %(default)s")
    parser.add_argument(
        "--source", metavar="DIR", type=Path, default=".", help="the project, for the code around mutants; default: ."
    )
    return parser


def _say(message: object) -> None:
    print(f"assay-report: {message}", file=sys.stderr)


def _void_earlier_page(out: Path) -> None:
    """However this program ends, a page of its own from an earlier run must not go on showing a pass."""
    if not out.is_file():
        return
    with out.open("rb") as file:
        start = file.read(1000)
    if start.startswith(b"<!DOCTYPE html>") and _OWN_PAGE in start:
        out.write_bytes(_UNFINISHED_PAGE)


def _report(records: list[Path], out: Path, title: str, source: Path) -> int:
    _void_earlier_page(out)
    files = find(records)
    if out.suffix == ".jsonl" or (out.exists() and any(map(out.samefile, files))):
        raise Refused(f"--out {out} is a file of records; name the page, such as report.html")
    if not source.is_dir():
        raise Refused(f"--source {source} is not a folder")
    runs = read_runs(files)
    for run in runs:
        if run.torn:
            _say(f"{run.file}:{run.torn}: the last line is torn; the lines before it are used")

    from assay_report.page import render  # matplotlib is slow to load, and neither --help nor a refusal needs it.

    page = render(runs, title, source).encode(errors="replace")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(page)
    if not any(run.has_records for run in runs):
        _say("not measured: no record in " + ", ".join(map(str, records)))
        return EXIT_NOT_MEASURED
    _say(f"wrote {out}")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        return _report(options.records, options.out, options.title, options.source)
    except (Refused, OSError) as error:
        _say(error)
        return EXIT_REFUSED
    except Exception:
        _say("internal error, please report it:\n" + traceback.format_exc())
        return EXIT_BUG
