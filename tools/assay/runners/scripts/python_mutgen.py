"""Lists the sites of Python files, puts probes into them or disturbs a kernel, for mutation/generated/python_sites.cc.

It reads one JSON object, and writes a list with an object for each of its `files`. Any bytes travel as text, one
character for each. It runs on Python 3.8 and later, and needs no package.
"""

from __future__ import annotations

import ast
import json
import sys
from pathlib import Path
from typing import Any

from python_launch import only_chooses_a_launch
from python_probes import Probes, can_be_probed, with_disturbed_kernel
from python_sites import Site, find_sites
from python_source import Source

UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def form_of(site: Site) -> str:
    if not can_be_probed(site.scope):
        return "rebuild"
    return "statement" if isinstance(site.node, ast.stmt) else "value"


def described(site: Site) -> dict[str, object]:
    source, function = site.scope.source, site.scope.function
    return {
        **source.byte_span(site.node)._asdict(),
        "operator": site.mutant.operator,
        "replacement": site.mutant.text.encode(source.encoding).decode("latin-1"),
        "form": form_of(site),
        "function": f"{function.name}:{function.lineno}",
        "device": site.scope.is_kernel,
        "launch": only_chooses_a_launch(site.node, site.scope),
    }


def listing(text: str) -> dict[str, object]:
    try:
        return {"sites": [described(site) for site in find_sites(Source(text.encode("latin-1")))], "problem": ""}
    except UNREADABLE as error:
        version = ".".join(map(str, sys.version_info[:2]))
        return {"sites": [], "problem": f"Python {version} cannot read it: {str(error) or 'it is nested too deep'}"}


def probed(text: str, first_number: int, stray: str) -> dict[str, Any]:
    """`probes` has the offsets of each site, with the number of its probe."""
    try:
        source = Source(text.encode("latin-1"))
        sites = [site for site in find_sites(source) if can_be_probed(site.scope)]
    except UNREADABLE:
        sites = []
    if not sites:
        return {"text": text, "probes": []}
    probes = Probes(source, first_number)
    numbered = [[*source.byte_span(site.node), probes.add(site)] for site in sites]
    runtime = Path(__file__).with_name("python_reach.py").read_text()
    return {"text": source.encode(probes.text(runtime, stray)).decode("latin-1"), "probes": numbered}


def disturbed(text: str, line: int, error: float) -> dict[str, Any]:
    source = Source(text.encode("latin-1"))
    runtime = Path(__file__).with_name("python_disturb.py").read_text()
    return {"text": source.encode(with_disturbed_kernel(source, line, error, runtime)).decode("latin-1")}


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    answers: list[dict[str, Any]] = []
    next_number = 0
    for text in request["files"]:
        if "stray" in request:
            answers.append(probed(text, next_number, request["stray"]))
            next_number += len(answers[-1]["probes"])
        elif "error" in request:
            answers.append(disturbed(text, request["line"], request["error"]))
        else:
            answers.append(listing(text))
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
