"""Claim: every link and anchor of the manual resolves, and the README leads to every page."""

import functools
import html
import re
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from transcript import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@functools.cache
def rendered(page):
    return subprocess.check_output(["cmark-gfm", "--unsafe", "--extension", "table", page], text=True)


def anchors(page):
    """Those that GitHub makes from the headings."""
    seen = Counter()
    for heading in re.findall(r"<h\d>(.*?)</h\d>", rendered(page), re.S):
        words = html.unescape(re.sub(r"<.*?>", "", heading)).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links(page):
    """The file and the anchor of each link and picture that is not on another site."""
    for written in re.findall(r'<(?:a href|img src)="(.*?)"', rendered(page)):
        url = urlsplit(html.unescape(written))
        if not url.scheme:
            yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def broken_links(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_the_readme_leads_to_every_page():
    listed = {file for file, _ in links(ROOT / "README.md")}
    assert [page.name for page in PAGES if page not in listed] == ["README.md"]


def test_a_broken_link_is_found(tmp_path: Path):
    page = tmp_path.resolve() / "a.md"
    page.write_text("# `[gate.NAME]`\n# B c\n# B c\n[1](#gatename) [2](a.md#b-c-1) [3](#b) ![4](b.png) `[5](c.md)`\n")
    assert broken_links(page) == ["a.md#b", "b.png#"]
