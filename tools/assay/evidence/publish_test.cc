#include "tools/assay/evidence/publish.h"

#include <gmock/gmock.h>

#include "records/generated_kinds.h"
#include "records/trust_kinds.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/evidence/table.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Detail kLeast = {1, 0, 20, 0, 0};

// Fills every text field of a record, whichever fields its kind has, with words that occur nowhere else.
class Filler {
 public:
  explicit Filler(std::string after_each_word) : after_(std::move(after_each_word)) {}

  std::string Words(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      text += fmt::format("word{}x{}", ++words_, after_);
    }
    return text;
  }

  template <class R>
  R Filled(R record = {}) {
    for (const records::Field& field : record.Fields()) {
      if (std::string* const* text = std::get_if<std::string*>(&field.value); text != nullptr && (*text)->empty()) {
        **text = "+" + Words(70) + "\n " + Words(1);
      }
      if (Strings* const* list = std::get_if<Strings*>(&field.value)) {
        std::generate_n(std::back_inserter(**list), 12, [this] { return Words(1); });
      }
    }
    return record;
  }

 private:
  std::string after_;
  int words_ = 0;
};

// Every kind of record, in every part that it can play in a block.
Evidence Wordy(const std::string& after_each_word) {
  Filler filler(after_each_word);
  Evidence evidence;
  std::int64_t time = 0;
  for (const Verdict last : {Verdict::kPass, Verdict::kFail, Verdict::kNotMeasured}) {
    const std::string gate(Name(last));
    for (const Verdict verdict : {last == Verdict::kNotMeasured ? last : Verdict::kFail, last, last}) {
      GateResult result{.gate = gate,
                        .verdict = verdict,
                        .skipped = 12,
                        .finished_us = ++time,
                        .digest = "d1",
                        .definition = "d2",
                        .card = "H100",
                        .compute = "9.0"};
      result.lost = verdict == Verdict::kNotMeasured && time % 2 == 0;
      evidence.results.push_back(filler.Filled(result));
    }
    evidence.proofs.push_back(filler.Filled(records::FailFirst{.gate = gate}));
    evidence.lapses.push_back(filler.Filled(EvidenceStatus{.gate = gate}));
  }
  for (int i = 0; i < 45; ++i) {
    evidence.mutants.push_back(
        filler.Filled(MutantResult{.gate = fmt::format("word{}g", i), .card = fmt::format("word{}c", i)}));
  }
  evidence.measurements = {records::Write(filler.Filled<records::GeneratedSummary>()),
                           records::Write(filler.Filled<records::GeneratedSurvivor>()),
                           records::Write(filler.Filled<records::KernelSummary>()),
                           records::Write(filler.Filled<records::KernelStatus>()),
                           records::Write(filler.Filled<GateResult>())};
  evidence.measurements.front() = records::WithField(evidence.measurements.front(), "word0f", filler.Words(1));
  for (int i = 0; i < 25; ++i) {
    evidence.measurements.push_back(fmt::format(R"({{"kind":"k","version":1,"{}":[1],"list":["{}"],"text":"{}"}})",
                                                filler.Words(1), filler.Words(1), filler.Words(70)));
  }
  return evidence;
}

NameSet WordsIn(const std::string& text) {
  Regex word(R"(word\d+[a-z])");
  NameSet words;
  for (std::size_t at = 0; word.Search(text, at); at = word.End()) {
    words.emplace(word.Group(0));
  }
  return words;
}

TEST(Publishable, ThePayloadHoldsNoTextThatTheTableDoesNotShow) {
  for (const Detail& detail : {Detail(), Detail{50, 3, 150, 10, 20}, Detail{50, 3, 150, 10, 20, Brief::kPasses},
                               Detail{50, 3, 150, 10, 20, Brief::kAll}, kLeast}) {
    const Evidence published = Publishable(Wordy(" "), detail, Redactor(Env()));
    const NameSet shown = WordsIn(RenderTable(published, ""));
    Strings hidden;
    std::ranges::set_difference(WordsIn(published.Payload()), shown, std::back_inserter(hidden));
    EXPECT_THAT(hidden, testing::IsEmpty());
    EXPECT_GT(shown.size(), 100U);
  }
}

TEST(Publishable, NoFieldKeepsASecretOrAHomeFolder) {
  const Redactor redactor(Env{{"HF_TOKEN", "hf_value"}});
  const std::string payload =
      Publishable(Wordy(" hf_value /home/ann/x https://bob:pw@host.invalid/ "), Detail(), redactor).Payload();
  EXPECT_THAT(payload, HasSubstr("*** ~/x https://***@host.invalid/"));
  for (const char* leak : {"hf_", "ann", "bob"}) {
    EXPECT_THAT(payload, Not(HasSubstr(leak)));
  }
}

TEST(Publishable, KeepsEveryVerdictAtTheLeastDetail) {
  const Evidence evidence = {
      .results = {{.gate = "g", .verdict = Verdict::kFail, .finished_us = 1, .card = "H100"},
                  {.gate = "g", .finished_us = 2, .lost = true},
                  {.gate = "g", .verdict = Verdict::kPass, .finished_us = 3, .card = "H200"}},
      .mutants = {{.mutant = "m", .outcome = Outcome::kSurvived, .gate = "g", .digest = "d1", .patch = "a1"}},
      .measurements = Strings(3, R"({"kind":"k","version":1})")};
  const Evidence published = Publishable(evidence, kLeast, Redactor(Env()));
  EXPECT_EQ(published.mutants.at(0).patch, "a1");
  for (const char* part : {"1 pass, 1 fail", "0 of 1 killed", "stored no result", "`left_out` `records=3`"}) {
    EXPECT_THAT(RenderTable(published, ""), HasSubstr(part));
  }
}

TEST(Publishable, ALongToolchainKeepsItsCompilersAndFrameworks) {
  GateResult result{.gate = "g", .verdict = Verdict::kPass, .in_place = true, .unobserved = "no seccomp"};
  for (int i = 0; i < 300; ++i) {
    result.toolchain.push_back(fmt::format("a{} 1.0", i));
  }
  result.toolchain.insert(result.toolchain.end(), {"nvcc 13.0.88", "python 3.12", "torch 2.9.0"});
  const Evidence published = Publishable({.results = {result}}, Detail(), Redactor(Env()));
  EXPECT_THAT(RenderTable(published, ""), HasSubstr("used `nvcc 13.0.88, torch 2.9.0, python 3.12, a0 1.0, "));
  EXPECT_THAT(RenderTable(published, ""), HasSubstr("a16 1.0, ...`"));
  EXPECT_EQ(Publishable(published, Detail(), Redactor(Env())).Payload(), published.Payload());
  EXPECT_THAT(RenderTable(Publishable(published, kLeast, Redactor(Env())), ""),
              testing::AllOf(HasSubstr("`in_place`"), HasSubstr("not observed"), Not(HasSubstr("torch"))));
}

TEST(Publishable, SaysHowStrictEachRunWas) {
  const Evidence evidence = {
      .results = {{.gate = "g", .verdict = Verdict::kFail, .strict = true, .strict_seed = 7, .not_strict = "a pool"}},
      .mutants = {{.mutant = "m", .outcome = Outcome::kKilled, .gate = "g", .strict = true}}};
  EXPECT_THAT(RenderTable(Publishable(evidence, Detail(), Redactor(Env())), ""),
              testing::AllOf(HasSubstr("`g` ran strictly\n"), HasSubstr("`g` failed with `--strict-seed 7`"),
                             HasSubstr("`g` not wholly strict: `a pool`"), HasSubstr("| killed, strict |")));
}

TEST(Publishable, KernelsThatLackALaunchStillCountWithNoRoomForTheirRows) {
  const Evidence evidence = {.comparisons = {{.lacking_ids = {"a1", "b2"}}},
                             .changed_kernels = {{.kernel = "first"}, {.kernel = "second"}}};
  const Evidence published = Publishable(evidence, kLeast, Redactor(Env()));
  EXPECT_EQ(published.comparisons.at(0).lacking_ids, evidence.comparisons[0].lacking_ids);
  EXPECT_THAT(RenderTable(published, ""),
              testing::AllOf(HasSubstr("launched 2 changed kernels**"), HasSubstr("2 of them had no room")));
}

TEST(Publishable, AFailureShowsItsAssertionOnOneLineWithoutSecrets) {
  const Evidence evidence = {.results = {{.gate = "g",
                                          .verdict = Verdict::kFail,
                                          .failed = 1,
                                          .failed_tests = {"S.t"},
                                          .assertions = {"/home/ann/k.cc:3: Failure\n    `hf_value` <b>"}}}};
  EXPECT_THAT(RenderTable(Publishable(evidence, Detail(), Redactor(Env{{"HF_TOKEN", "hf_value"}})), ""),
              HasSubstr("\n  - `S.t`: `` ~/k.cc:3: Failure `***` <b> ``\n"));
}

TEST(Publishable, TheTableCountsAllowedSkipsThatItDoesNotName) {
  const Evidence evidence = {
      .results = {{.gate = "g", .verdict = Verdict::kPass, .skipped = 125, .skipped_tests = Strings(100, "t")}}};
  const auto table = [&](const Detail& detail) {
    return RenderTable(Publishable(evidence, detail, Redactor(Env())), "");
  };
  EXPECT_THAT(table({}), HasSubstr("allowed to skip `t, t, t and 122 more`"));
  EXPECT_THAT(table(kLeast), HasSubstr("allowed to skip 125 tests"));
}

}  // namespace
}  // namespace assay
