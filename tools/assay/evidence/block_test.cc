#include "tools/assay/evidence/block.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/evidence/old_tables.h"
#include "tools/assay/evidence/table.h"

namespace assay {
namespace {

using testing::HasSubstr;

Evidence Sample() {
  return {
      .results = {{.gate = "a", .verdict = Verdict::kFail, .reason = "1 test failed", .failed = 1, .finished_us = 1},
                  {.gate = "a",
                   .verdict = Verdict::kPass,
                   .passed = 2,
                   .skipped = 1,
                   .skipped_tests = {"S.t"},
                   .command = "x | `y`",
                   .finished_us = 2,
                   .narrowed = true,
                   .card = "H100",
                   .compute = "9.0",
                   .driver = "580",
                   .untracked = {"u"}},
                  {.gate = "b", .reason = "no card"}},
      .mutants = {{.mutant = "m",
                   .outcome = Outcome::kKilled,
                   .killed_by = {"S.u"},
                   .gate = "a",
                   .baseline = "pass",
                   .old_tests_outcome = "survived"}},
      .proofs = {{.gate = "a", .verdict = Verdict::kPass, .reason = "before: 1 failed", .base = "0123456789abcdef"}},
      .lapses = {{.gate = "b", .status = Status::kStale, .reason = "k.cu changed"}, {.gate = "c"}},
      .measurements = {R"({"kind":"copy","version":1,"gb_per_s":55.5,"arm":"pinned"})"}};
}

std::string Read(const std::string& text) {
  try {
    Evidence evidence;
    BlockReader().ReadAll(text, "body", evidence);
    return evidence.Payload();
  } catch (const Refused& error) {
    return error.what();
  }
}

// Blocks in the wild are checked against this rendering, so it is fixed for version 1.
TEST(Block, TheTableOfVersionOneIsFixed) {
  EXPECT_EQ(RenderOldTable(1, Sample(), ""), R"(### assay evidence: 1 pass, 1 stale, 1 with no result

| Gate | Verdict | Tests | Card | Driver | Build | Mutants | Command |
|---|---|---|---|---|---|---|---|
| `a` (narrowed) | pass, after 1 earlier failure | 2 passed, 1 skipped | `H100` | `580` | none | 1 of 1 killed | `` x \| `y` `` |
| `b` | **stale**, was not_measured | 0 passed | | | none | | |
| `c` | no result | | | | | | |

- `a` was allowed to skip `S.t`
- `a` failed earlier on the same inputs: `1 test failed`
- `b` is stale: `k.cu changed`
- `b` not_measured: `no card`
- `a` fail-first against `0123456789ab`: pass, `before: 1 failed`
- Untracked inputs: `u`

<details><summary>Mutants</summary>

| Defect | Gate | Head | Mutant | Killed by | Old test + mutant |
|---|---|---|---|---|---|
| `m` | `a` | `pass` | killed | `S.u` | `survived` |

</details>

<details><summary>Measurements</summary>

- `copy` `gb_per_s=55.5, arm=pinned`

</details>

)");
}

TEST(Block, OldTablesShowOneRowForEachComputeCapability) {
  const Evidence evidence = {
      .results = {{.gate = "a", .verdict = Verdict::kFail, .finished_us = 1, .card = "H100", .compute = "9.0"},
                  {.gate = "a", .verdict = Verdict::kPass, .finished_us = 2, .card = "H200", .compute = "9.0"}}};
  EXPECT_THAT(RenderOldTable(3, evidence, ""), HasSubstr("evidence: 1 pass\n"));
  EXPECT_THAT(RenderTable(evidence, ""), HasSubstr("evidence: 1 pass, 1 fail\n"));
}

TEST(Block, TheNewestTableIsFixed) {
  EXPECT_EQ(RenderTable(Sample(), ""), R"(### assay evidence: 1 pass, 1 stale, 1 with no result

| Gate | Verdict | Tests | Card | Driver | Build | Date (UTC) | Duration | Mutants | Command |
|---|---|---|---|---|---|---|---|---|---|
| `b` | **stale**, was not_measured | 0 passed | | | none | | | | |
| `c` | no result | | | | | | | | |
| `a` (narrowed) | pass, after 1 earlier failure | 2 passed, 1 skipped | `H100` | `580` | none | | | 1 of 1 killed | `` x \| `y` `` |

- `b` not_measured: `no card`
- `a` was allowed to skip `S.t`
- `a` failed earlier on the same inputs: `1 test failed`
- `b` is stale: `k.cu changed`
- `a` fail-first against `0123456789ab`: pass, `before: 1 failed`
- Untracked inputs: `u`

<details><summary>1 mutant killed</summary>

| Defect | Gate | Head | Mutant | Killed by | Old test + mutant |
|---|---|---|---|---|---|
| `m` | `a` | `pass` | killed | `S.u` | `survived` |

</details>

<details><summary>Measurements</summary>

- `copy` `gb_per_s=55.5, arm=pinned`

</details>

)");
}

TEST(Block, TheTableGivesEachConditionOnceWithItsGates) {
  const auto pass = [](const char* gate, const char* card, double seconds, const Strings& toolchain) {
    return GateResult{.gate = gate,
                      .verdict = Verdict::kPass,
                      .passed = 1,
                      .seconds = seconds,
                      .finished_us = 1'798'720'496'000'000,
                      .card = card,
                      .toolchain = toolchain};
  };
  Evidence evidence = {.results = {pass("a", "", 0.254, {"g++ 12.2.0"}),
                                   pass("b", "A100", 79.4, {"g++ 12.2.0", "torch 2.8.0", "triton 3.4.0"}),
                                   pass("b", "H100", 1500, {"g++ 12.2.0", "torch 2.9.0"}),
                                   pass("c", "", 0, {"g++ 12.2.0"})}};
  evidence.results[0].reused = true;
  evidence.results[0].fetched = evidence.results[3].fetched = {"fmt 0123abc"};
  evidence.results[0].unobserved = evidence.results[3].unobserved = "observe = false";
  evidence.results[3].in_place = true;
  evidence.results[3].ignored = {"local.h"};
  EXPECT_EQ(RenderTable(evidence, ""), R"(### assay evidence: 4 pass

| Gate | Verdict | Tests | Card | Driver | Build | Date (UTC) | Duration | Mutants | Command |
|---|---|---|---|---|---|---|---|---|---|
| `a` | pass, reused | 1 passed | | | none | 2026-12-31 12:34 | 0.25 s | | |
| `b` | pass | 1 passed | `A100` | | none | 2026-12-31 12:34 | 79 s | | |
| `b` | pass | 1 passed | `H100` | | none | 2026-12-31 12:34 | 25 min | | |
| `c` | pass | 1 passed | | | none | 2026-12-31 12:34 | | | |

- `c` ran in the author's own tree, with `in_place`
- `a, c` not observed: `observe = false`
- `c` read files that git ignores: `local.h`

<details><summary>Toolchain</summary>

- Every gate used `g++ 12.2.0`
- `b on A100` used `torch 2.8.0, triton 3.4.0`
- `b on H100` used `torch 2.9.0`
- `a, c` fetched `fmt 0123abc`

</details>

)");
  evidence.results[0].finished_us = INT64_MAX;
  EXPECT_EQ(Read(WriteBlock(evidence)), evidence.Payload());
}

TEST(Block, ProblemsComeFirstAndManyPassesAreFolded) {
  Evidence evidence;
  for (char letter = 'a'; letter <= 'm'; ++letter) {
    evidence.results.push_back({.gate = {letter},
                                .verdict = Verdict::kPass,
                                .passed = 2,
                                .digest = "d1",
                                .card = "H100",
                                .toolchain = {"g++ 12"}});
  }
  evidence.results[1].skipped = 400;
  evidence.results.push_back({.gate = "z",
                              .verdict = Verdict::kFail,
                              .reason = "2 tests failed",
                              .failed = 2,
                              .failed_tests = {"S.a", "S.b"},
                              .command = "z",
                              .assertions = {"", "k.cc:3: 1 < 0"}});
  evidence.mutants = {{.mutant = "lived", .outcome = Outcome::kSurvived, .gate = "m"},
                      {.outcome = Outcome::kKilled, .gate = "a"}};
  EXPECT_EQ(RenderTable(evidence, ""), R"(### assay evidence: 13 pass, 1 fail

| Gate | Verdict | Tests | Card | Driver | Build | Date (UTC) | Duration | Mutants | Command |
|---|---|---|---|---|---|---|---|---|---|
| `z` | **fail** | 0 passed, 2 failed | | | none | | | | `z` |

Verdict: pass; card: `H100`; build: none

| Gate | Passed | Mutants killed |
|---|---|---|
| `m` | 2 | 0 of 1 |

- `z` fail: `2 tests failed`
- `z` failed in `S.a, S.b`
  - `S.b`: `k.cc:3: 1 < 0`

**1 mutant not killed**

| Defect | Gate | Head | Mutant | Killed by |
|---|---|---|---|---|
| `lived` | `m` | | survived | |

<details><summary>12 passes, 1 of them with allowed skips</summary>

Verdict: pass; card: `H100`; build: none

| Gate | Passed | Skipped | Mutants killed |
|---|---|---|---|
| `a` | 2 | | 1 of 1 |
| `b` | 2 | 400 | |
| `c` | 2 | | |
| `d` | 2 | | |
| `e` | 2 | | |
| `f` | 2 | | |
| `g` | 2 | | |
| `h` | 2 | | |
| `i` | 2 | | |
| `j` | 2 | | |
| `k` | 2 | | |
| `l` | 2 | | |

</details>

<details><summary>1 mutant killed</summary>

1 mutant had no room for a row.

</details>

<details><summary>Toolchain</summary>

- Every gate but `z` used `g++ 12`

</details>

)");
}

TEST(Block, SurvivesQuotingLineEndsAndProse) {
  const std::string block = WriteBlock(Sample()), payload = Sample().Payload();
  for (const std::string& text :
       {block, "Before.\n" + block + "After.", "See: " + block, std::string(Trim(block)),
        ReplaceAll(block, "\n", "\r\n"), "> " + ReplaceAll(block, "\n", "\r\n> "),
        ">> " + ReplaceAll(block, "\n", "  \n> > "), "```\n    " + ReplaceAll(block, "\n", "\n    ") + "\n```",
        ReplaceAll(block, "\n", "\n\n"), ReplaceAll(block, "\n", "\r")}) {
    EXPECT_EQ(Read(text), payload) << text;
  }
  EXPECT_EQ(Read("no block"), "");
}

TEST(Block, AnEditedTableIsRefused) {
  EXPECT_THAT(Read("\n" + ReplaceAll(WriteBlock(Sample()), "2 passed", "9 passed")),
              HasSubstr("body:2: the evidence block has a table that disagrees"));
  Evidence other = Sample();
  other.results.pop_back();
  EXPECT_THAT(Read(WriteBlock(RenderTable(other, ""), Sample().Payload())), HasSubstr("disagrees"));
}

TEST(Block, ABadChecksumIsRefused) {
  std::string block = WriteBlock(Sample());
  char& digit = block[block.rfind("sha256 ") + 9];
  digit = digit == '0' ? '1' : '0';
  EXPECT_THAT(Read(block), HasSubstr("fails its checksum"));
}

TEST(Block, NoLostLineOrChangedCharacterGoesUnnoticed) {
  const std::string block = WriteBlock(Sample());
  for (const std::string_view line : Split(block, '\n')) {
    if (line.empty()) {
      continue;
    }
    EXPECT_THAT(Read(std::string(block).erase(line.data() - block.data(), line.size())), HasSubstr("body:")) << line;
  }
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    std::string damaged = block;
    char& c = damaged[random() % (block.size() - 1)];
    c = c == '7' ? '8' : '7';
    EXPECT_THAT(Read(damaged), HasSubstr("body:"));
  }
}

TEST(Block, ABombAndANewerVersionAreRefusedByName) {
  EXPECT_THAT(Read(WriteBlock("", std::string(kMaxPayloadBytes + 1, ' '))), HasSubstr("limit of 8 MiB"));
  EXPECT_THAT(Read(ReplaceAll(WriteBlock(Sample()), "begin 4", "begin 5")), HasSubstr("version 5"));
  EXPECT_THAT(Read(WriteBlock("", R"({"kind":"gate_result","version":2})")), HasSubstr("version 2"));
}

TEST(Block, TextThatLooksLikeABlockStaysInsideIt) {
  Evidence evidence = Sample();
  evidence.results.back().reason =
      "\n<!-- assay-evidence begin 1 -->\nassay-evidence end -->\n<!-- assay-evidence payload\n\xFF";
  EXPECT_EQ(Read(WriteBlock(evidence)), evidence.Payload());
}

}  // namespace
}  // namespace assay
