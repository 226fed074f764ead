"""What the page concludes: its verdict, the grid's cells, the trends and the plans."""

from pathlib import Path

import pytest
from assay_report import grid, placement, probes
from assay_report.runs import current, read_runs
from assay_report.verdicts import summarise
from samples import at, failing_since, gate, merged, mutant, record, timing, write


def runs_of(*files):
    return read_runs([write(Path(f"{number}.jsonl"), records) for number, records in enumerate(files)])


def plan(**fields):
    return record("shard_plan", **{"lane": "a", "shard": 1, "shards": 2, "started_us": at(1, 2)} | fields)


def unfinished(command="run", night=1):
    return record("unfinished_run", verdict="not_measured", command=command, started_us=at(night, 1))


def on(card, verdict, night, **fields):
    return gate("g", verdict, night, card=card, **fields)


G = gate("g")


def strictly(verdict, night, seed):
    return on("H100", verdict, night, strict=True, strict_seed=seed)


CASES = {
    "pass": {
        "a pass": [[G]],
        "a whole run after a killed one": [[unfinished(), G], [gate("g", night=2)]],
        "a whole run after a refused one": [[unfinished()], [gate("g", night=2)]],
        "a killed shard of an old merge": [
            [unfinished("nightly"), plan(), G],
            [merged("a", "not_measured"), G],
            [merged("a", night=2), gate("g", night=2)],
        ],
        "mended on the same card": [[on("H100", "fail", 1)], [on("H100", "pass", 2)], [on("A100", "pass", 3)]],
        "mended the next night": [[gate("g", night=2)], [gate("g", "fail")]],
        "mended, in one file": [[gate("g", "fail"), gate("h"), gate("g", night=2), gate("h", night=2)]],
        "one run across midnight": [[gate("g", finished_us=at(1, 23.9)), gate("h", finished_us=at(2, 0.1))]],
        "a killed mutant is not tried again": [[mutant("m")], [mutant("n", night=2)]],
        "an allowed skip": [[G, record("gate_summary", gate="g", passed=1, skipped=1)]],
        "a reused result": [[gate("g", night=9), gate("h", reused=True)]],
        "a strict failure's seed": [[strictly("fail", 1, 7)], [strictly("pass", 2, 7)], [on("H100", "pass", 3)]],
        "other inputs after a strict failure": [[strictly("fail", 1, 7)], [on("H100", "pass", 2, digest="b")]],
        "a lane retires a gate": [[merged("a"), G, gate("h")], [merged("a", night=2), gate("g", night=2)]],
        "shards beside their merge": [[plan(), G], [merged("a"), G]],
        "a generated mutant that does not compile": [[mutant("m", "timeout"), mutant("n", "not_built", file="a.cc")]],
    },
    "not_measured": {
        "a gate": [[G, gate("h", "not_measured")]],
        "a killed run": [[unfinished(), G]],
        "a killed run that took days": [[unfinished(), mutant("m"), mutant("n", night=3)]],
        "a killed run of reused results": [[unfinished("mutate", 5), mutant("m", reused=True)], [mutant("n", night=4)]],
        "a refused run after a pass": [[G], [unfinished(night=2)]],
        "refused mutants before newer gates": [[unfinished("mutate")], [gate("g", night=2)]],
        "a killed run after a merge, in one file": [[merged("a"), G, unfinished(), gate("h")]],
        "other inputs on another card": [[on("H100", "fail", 1, digest="a")], [on("A100", "pass", 2, digest="b")]],
        "a busy card after a pass": [[G], [gate("g", "not_measured", 2)]],
        "a gate stops running": [[G, gate("h")], [gate("g", night=2)]],
        "it stops, in one file": [[gate("h"), gate("g", night=2)]],
        "a survivor is not tried again": [[mutant("m", "survived")], [mutant("n", night=2)]],
        "a skip in a binary run by hand": [[record("gate_summary", passed=1, skipped=1)]],
        "no verdict at all": [[record("decode_speed")]],
        "an empty file": [[G], []],
        "the merge says so": [[merged("a", "not_measured"), G]],
        "no shard came": [[merged("a"), G], [merged("a", "not_measured", 2)]],
        "a run of nothing": [[merged("a")], [G]],
        "a shard alone": [[plan(), G, record("shard_end")]],
        "a shard of a later run": [[plan(started_us=at(1, 9)), G], [merged("a"), G]],
        "a disturbed probe": [[G, timing("t", 1, verdict="not_measured")]],
        "a probe without samples": [[G, timing("t", 1, samples_ms=[])]],
        "stale evidence": [[G, record("evidence_status", status="stale")]],
        "a mutant": [[G, mutant("m", "not_measured")]],
    },
    "fail": {
        "on another card": [[on("H100", "fail", 1)], [on("A100", "pass", 2)]],
        "on another card of a lane": [
            [merged("a"), on("H100", "fail", 1)],
            [merged("a", night=2), on("A100", "pass", 2)],
        ],
        "on a card that was then busy": [[on("H100", "fail", 1), on("H100", "not_measured", 2), on("A100", "pass", 3)]],
        "strictly, before an ordinary pass": [[strictly("fail", 1, 7)], [on("H100", "pass", 2)]],
        "strictly, before another seed": [[strictly("fail", 1, 7)], [strictly("pass", 2, 8)]],
        "strictly, and then ordinarily": [[strictly("fail", 1, 7)], [on("H100", "fail", 2)], [on("H100", "pass", 3)]],
        "strictly, as history tells": [[on("H100", "pass", 2), failing_since("g", card="H100", later_passed_us=at(2))]],
        "in a killed run": [[unfinished(), gate("g", "fail")]],
        "it outranks": [[gate("g", "not_measured"), gate("h", "fail")]],
        "a pass on the second try": [[gate("g", "fail")], [gate("g", finished_us=at(1, 4))]],
        "in one file": [[gate("g", "fail"), G]],
        "in an older lane": [[merged("a", "fail"), gate("g", "fail")], [merged("b", night=5), gate("g", night=5)]],
        "whatever the merge says": [[merged("a"), gate("g", "fail")]],
        "with no time": [[gate("g", "fail", finished_us=0)], [G]],
        "before newer mutants": [[gate("g", "fail")], [mutant("m", night=2)]],
        "a survivor before newer gates": [[mutant("m", "survived")], [gate("g", night=2)]],
        "a rotten patch": [[mutant("m", "not_built")]],
        "an unreached site": [[mutant("m", "not_reached", file="a.cc")]],
        "an overdue lane": [[G], [record("lane_status", state="overdue", latest="pass")]],
        "a recent lane that failed": [[record("lane_status", state="recent", latest="fail")]],
        "a binary run by hand": [[record("parity", verdict="pass"), record("gate_summary", passed=1, failed=1)]],
        "parity": [[G], [record("parity", verdict="fail")]],
    },
}


@pytest.mark.parametrize(
    ("verdict", "case"), [(verdict, case) for verdict, cases in CASES.items() for case in cases], ids=str
)
def test_the_verdict(verdict, case):
    runs = runs_of(*CASES[verdict][case])
    assert summarise(runs, current(runs)).verdict == verdict


def cells(row):
    return "".join(stretch.state[0] * stretch.nights for stretch in row.stretches)


def test_the_grid_has_every_day_newest_first_and_the_worst_of_each():
    nights = {1: ["pass"], 2: ["pass"], 3: ["fail", "pass"], 5: ["pass", "not_measured"], 6: ["pass"]}
    found = grid.build(runs_of(*([gate("g", verdict, night)] for night in nights for verdict in nights[night])))
    (row,) = found.lanes[""]
    assert (cells(row), row.passes, row.results) == ("pnafpp", 3, 5)
    assert row.stretches[-1].when == "2025-01-01 to 2025-01-02"


def test_lanes_have_their_own_rows_and_trouble_is_on_top():
    found = grid.build(
        runs_of([merged("a"), G, gate("h", "fail", 2)], [merged("b"), G], [merged("b", "not_measured", 2)])
    )
    rows = {lane: [(row.name, cells(row)) for row in rows] for lane, rows in found.lanes.items()}
    assert rows["b"] == [("g", "ap")]
    assert rows["a"] == [("h", "af"), ("g", "ap")]


def test_a_wild_clock_does_not_stretch_the_grid():
    found = grid.build(runs_of([gate("g", finished_us=1)], [G], [gate("g", finished_us=2**63 - 1)]))
    assert (len(found.nights), found.left_out) == (grid.MAX_NIGHTS + 1, 1)


def test_a_trend_holds_like_conditions_and_good_figures_only():
    files = [[timing("t", 10)], [timing("t", 99, verdict="not_measured")], [timing("t", 5, card="A100")]]
    h100, a100 = sorted(probes.build(runs_of(*files, [timing("t", 9, driver="590")])), key=lambda s: -len(s.points))
    assert [point.gb_per_s for point in h100.points] == [10, None, 9]
    assert (h100.change, a100.change) == (pytest.approx(-10), None)


def test_a_plan_ends_where_a_device_comes_again():
    stage = record("placement", device="stage", first_expert=[0, 0], layer_experts=[0, 3])
    (_, first), (_, second) = placement.build(runs_of([stage, stage | {"node": 1}, stage]))
    assert [device.name for device in first + second] == ["node 0 stage", "node 1 stage", "stage"]
    assert second[0].spans == [(1, 0, 3)]


def failing_in(*files):
    runs = runs_of(*files)
    summary = summarise(runs, current(runs))
    return summary.verdict, [(one.gate["gate"], len(one.tests)) for one in summary.failing]


def test_a_failure_is_told_once_and_only_while_its_record_holds():
    told = [failing_since("g", lane="a", card="A100"), failing_since("g", lane="a", card="A100", test="t")]
    red = [merged("a", "fail"), on("A100", "fail", 1), *told]
    assert failing_in(red, told) == ("fail", [("g", 1)])
    assert failing_in(red, told, [merged("a", night=2), on("A100", "pass", 2)]) == ("pass", [])
    assert failing_in(red, told, [merged("a", "fail", 2), on("A100", "fail", 2)]) == ("fail", [])
    assert failing_in(red, told, [merged("a", night=2), on("H100", "pass", 2)]) == ("fail", [("g", 1)])
    assert failing_in(red, told, [merged("b", night=2), on("A100", "pass", 2)]) == ("fail", [("g", 1)])


def test_a_failure_that_only_the_history_tells_of_is_no_pass():
    assert failing_in([gate("other")], [failing_since("g")]) == ("fail", [("g", 0)])
