"""The page as Chromium shows it."""

import io
import shutil
from pathlib import Path

import pytest
from assay_report.cli import main
from PIL import Image, ImageChops, ImageStat
from samples import failing_since, gate, merged, mutant, record, survivor, timing, write, write_history
from selenium import webdriver
from selenium.webdriver.chrome.service import Service


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver"))) as driver:
        yield driver


def show(browser, *arguments, width=1280, scheme="light"):
    """Opens the page from a folder that holds nothing else."""
    assert main([".", "--out", "alone/report.html", *arguments]) == 0
    screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    )
    browser.get(Path("alone/report.html").resolve().as_uri())
    return lambda selector: browser.find_elements("css selector", selector)


def every_section(text):
    """Records that put the text wherever a record's words can appear."""
    write(Path("g/log"), [])
    Path("g/log").write_text(text)
    Path("k.cu").write_text(text)
    sizes = {"budget_bytes": 400, "dense_bytes": 100, "expert_bytes": 300, "first_expert": [0], "layer_experts": [4]}
    probe = timing(text, 40, card=text, driver=text, reason=text)
    about = dict.fromkeys(("defect", "gate", "reason", "file", "operator"), text)
    records = [
        merged(text, "fail", run=text, reason=text),
        gate(text, "fail", reason=text, card=text, log="g/log"),
        record("test_result", gate=text, test=text, outcome="passed", seconds=1),
        mutant(text, "survived", change=f"-{text}\n+b", **about | {"file": ""}),
        mutant("generated", "survived", **about),
        *[survivor(name, Path("k.cu"), 1, function=f"{text}:1", defect=f"`{text}`") for name in "ab"],
        mutant("other", killed_by=[text]),
        *[probe, probe],
        record("placement", device=text, gate=text, **sizes),
        record("kernel_use", kernel=text, file=text, status="not_launched", excuse=text, reason=text, tests=[text]),
        record("kernel_coverage", verdict="pass", gaps=[text], by_source=text),
        record("kernel_sensitivity", kernel=text, outcome="measured", summary=text, gate=text, caught_by=[text]),
        record("flaky_gate", gate=text, reason=text),
        *[
            failing_since(text, test=test, lane=text, card=text, summary=text, bisect=text, reason=text)
            for test in ("", text)
        ],
        record(text, **{text: text}),
    ]
    write(Path("a.jsonl"), records)


def test_verdicts_come_first_and_nothing_is_loaded_from_outside(browser):
    every_section("name")
    find = show(browser)
    sections = ["verdicts", "gates", "mutants", "kernels", "probes", "placement", "records"]
    assert [section.get_attribute("id") for section in find("section")] == sections
    assert find(".banner h2")[0].text == "Fail"
    assert find(".banner")[0].rect["y"] < 100
    assert [image.get_property("naturalWidth") > 0 for image in find("img")] == [True] * 3
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []
    dense, experts = (part.rect["width"] for part in find(".bar i"))
    assert experts / dense == pytest.approx(3, rel=0.02)


def test_names_and_logs_stay_text(browser):
    text = "\"'></title></pre><u>x</u><script>1</script>&amp; {{ 7 * 7 }} $\\frac$ 試験"
    every_section(text)
    find = show(browser, "--title", text)
    assert find("u, script") == []
    for selector in ("h1", ".lane .name", ".failure .name", ".failure .reason", ".failure pre", ".grid tbody th"):
        assert find(selector)[0].get_property("textContent") == text, selector
    for selector in (".mutants .name", ".diff .removed", ".probes .name", ".plan th", ".flaky .name", ".fields td"):
        assert find(selector)[0].get_property("textContent").endswith(text), selector
    for selector in (".trouble .name", ".slow .name", ".source .quoted", ".source h4 .name", ".source .code"):
        assert find(selector)[0].get_property("textContent") == text, selector
    for selector in (".kernels .name", ".kernels .reason", ".sensitivity .name", ".sensitivity .reason"):
        assert find(selector)[0].get_property("textContent") == text, selector
    assert find(".grid .cell")[0].get_attribute("title") == f"2025-01-01: fail: {text}"


def test_each_state_looks_unlike_the_others_even_without_colour(browser):
    write(Path("a.jsonl"), [gate("g", *night) for night in (("pass", 1), ("not_measured", 2), ("fail", 4))])
    cells = show(browser)(".grid .cell")
    assert [cell.get_attribute("title")[8:] for cell in cells] == [
        "04: fail",
        "03: no result",
        "02: not measured",
        "01: pass",
    ]
    fail, absent, unmeasured, passed = (
        Image.open(io.BytesIO(cell.screenshot_as_png)).convert("L").crop((3, 4, 13, 14)) for cell in cells
    )
    for other in (fail, absent, unmeasured):
        assert ImageStat.Stat(ImageChops.difference(passed, other)).mean[0] > 40
    assert ImageStat.Stat(passed).stddev[0] < 5 < 25 < ImageStat.Stat(unmeasured).stddev[0]  # Solid, and hatched.


def test_a_stretch_of_nights_lies_under_its_dates(browser):
    write(Path("a.jsonl"), [gate("g", "fail" if night == 3 else "pass", night) for night in range(1, 41)])
    find = show(browser)
    day, failure = find(".days span")[-3], find(".grid .fail")[0]
    assert day.get_property("textContent") == "3"
    assert (failure.rect["x"], failure.rect["width"]) == (day.rect["x"], day.rect["width"])


def test_a_survivors_diff_is_in_view_and_the_killed_are_a_click_away(browser):
    Path("s.diff").write_text("--- a/k.cu\n+++ b/k.cu\n-  sync();\n+  ;\n")
    write(Path("a.jsonl"), [mutant("k", killed_by=["Sum.Rows"]), mutant("s", "survived", diff="s.diff")])
    find = show(browser)
    assert [line.text for line in find(".diff .removed, .diff .added")] == ["-  sync();", "+  ;"]
    assert "1 of 2 caught" in find("#mutants")[0].text
    assert "Sum.Rows" not in find("#mutants")[0].text
    find("#mutants summary")[0].click()
    assert "Sum.Rows" in find("#mutants")[0].text


def test_a_narrow_window_scrolls_tables_and_not_the_page(browser):
    every_section("long_name_" * 30)
    write_history(Path("history"), nights=1, gates=3)
    show(browser, width=360)
    assert browser.execute_script("const e = document.documentElement; return e.scrollWidth - e.clientWidth") == 0


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_page_follows_the_readers_colour_scheme(browser, scheme, is_dark):
    write(Path("a.jsonl"), [gate("g", "fail", failed_tests=["t"], assertions=["MMMM " * 20])])
    picture = Image.open(io.BytesIO(show(browser, scheme=scheme)(".failure")[0].screenshot_as_png)).convert("L")
    assert (ImageStat.Stat(picture).median[0] < 128) == is_dark
    darkest, lightest = picture.getextrema()
    assert lightest - darkest > 150
