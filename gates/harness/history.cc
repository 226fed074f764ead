// `assay history` fails a lane that has not really measured lately, says since when gates and tests have
// failed, and names flaky ones. `run --repeat` hunts for those.
#include "gates/harness/support.h"
#include "records/failing_since.h"
#include "records/nightly_kinds.h"
#include "records/test_kinds.h"

namespace assay::test {
namespace {

using enum Verdict;

GateResult At(double hours_ago, Verdict verdict, const std::string& gate = "g") {
  return {.gate = gate,
          .verdict = verdict,
          .reason = verdict == kPass ? "" : "the cause",
          .exit_code = verdict == kNotMeasured ? -1 : 0,
          .finished_us = NowMicroseconds() - static_cast<std::int64_t>(hours_ago * 3600e6),
          .digest = "d1"};
}

class History : public InProject {
 public:
  History() { Lanes("[lane.a]\ngates = ['g']\nmax_age = '36h'"); }

  void Lanes(const std::string& lanes) const { Gate(Plain("echo ok") + "[gate.h]\n" + Plain("echo ok") + lanes); }

  template <class... R>
  void Night(const R&... all) {
    Write(outside() / fmt::format("past/{}.jsonl", ++nights_), ((records::Write(all) + "\n") + ...));
  }

  Ran Ask(const std::string& flags = "") const { return Run("assay history $OUTSIDE/past " + flags); }

  // Of each lane. A late one must fail the command.
  std::string States() const {
    const Ran ran = Ask("--json");
    Strings states;
    for (const auto& lane : ran.All<records::LaneStatus>()) states.emplace_back(Name(lane.state));
    EXPECT_EQ(ran.code, Has(states, "overdue") || Has(states, "never") ? 1 : 0) << ran;
    return Join(states, " ");
  }

  Verdict Latest() const { return Ask("--json").Only<records::LaneStatus>().latest; }

 private:
  int nights_ = 0;
};

TEST_F(History, OnlyARealMeasurementMakesALaneRecent) {
  Night(At(1, kNotMeasured));
  EXPECT_EQ(States(), "never");
  Night(At(37, kPass));
  EXPECT_THAT(Ask(), Exits(1, "gate g was last measured 37 h ago; its latest run: the cause"));
  GateResult unbuilt = At(2, kFail);
  unbuilt.exit_code = -1;
  Night(unbuilt, At(-24, kPass));
  EXPECT_EQ(States(), "overdue");
  EXPECT_THAT(Ask(), Exits(1, "in the future"));
  Night(At(35, kFail));
  EXPECT_EQ(States(), "recent");
}

TEST_F(History, AGateWhoseTestsNeverStartedMeasuredNothing) {
  const auto after = [&](const std::string& command) {
    Gate(Plain(command) + "[lane.a]\ngates = ['g']\nmax_age = '36h'");
    EXPECT_EQ(Run("assay nightly a --out $OUTSIDE/past/1.jsonl").code, 1) << command;
    return States();
  };
  EXPECT_EQ(after("build/gone_test"), "never");
  EXPECT_EQ(after("echo x >$OUTSIDE/t.c; cc $OUTSIDE/t.c -o $OUTSIDE/t; $OUTSIDE/t"), "never");
  EXPECT_EQ(after("echo wrong; false"), "recent");
}

TEST_F(History, ALaneIsAsOldAsItsOldestGateOrProbe) {
  Lanes("[lane.a]\ngates = ['g', 'h']\nprobes = ['h2d']\nmax_age = '3 days'\n[lane.free]\ngates = ['h']");
  Night(At(1, kPass), At(73, kPass, "h"));
  EXPECT_THAT(Ask(), Exits(1, "probe h2d was never measured"));
  Night(records::ProbeResult{.probe = "h2d", .verdict = kPass, .finished_us = NowMicroseconds()});
  EXPECT_EQ(States(), "overdue no_limit");
  Night(At(71, kPass, "h"));
  EXPECT_EQ(States(), "recent no_limit");
  EXPECT_THAT(Ask("--lane free"), Exits(3, "max_age"));
}

TEST_F(History, OneLanesRunDoesNotSpeakForAnother) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  Must("assay nightly a --out $OUTSIDE/past/shard.jsonl; assay merge $OUTSIDE/past/shard.jsonl --keep $OUTSIDE/past");
  EXPECT_EQ(States(), "recent never");
  Must("sed -i '1s/..$//' $OUTSIDE/past/a/*.jsonl");
  EXPECT_EQ(States(), "recent never");
  Must("assay run --lane a --shard 1/1 --out $OUTSIDE/past/run.jsonl; assay run --out $OUTSIDE/past/.git/hidden.jsonl");
  EXPECT_EQ(States(), "recent never");
  Must("assay run --lane b --shard 1/1 --out $OUTSIDE/past/b.jsonl");
  EXPECT_EQ(States(), "recent recent");
}

TEST_F(History, AResultOfNoLaneCountsOnlyWhereOneLaneIsHeldToItsGate) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']");
  Must("assay run --lane a --out $OUTSIDE/past/plain.jsonl");
  EXPECT_EQ(States(), "recent no_limit");
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  EXPECT_EQ(States(), "never never");
  EXPECT_THAT(Ask(), Exits(1, "left out for gate g, which several lanes have"));
}

TEST_F(History, ARunJoinedToATornOneDoesNotSpeakForItsLane) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  Night(records::MergedRun{.lane = "a"}, At(1, kNotMeasured));
  Night(records::MergedRun{.lane = "b"}, At(1, kPass));
  Must("cd $OUTSIDE/past; truncate -s -9 1.jsonl; cat 2.jsonl >>1.jsonl");
  EXPECT_EQ(States(), "never recent");
}

TEST_F(History, FlakyMeansBothVerdictsOnTheSameInputsAndCard) {
  GateResult edited = At(2, kFail), other_card = At(3, kFail), other_model = At(4, kFail);
  edited.digest = "d2";
  other_card.compute = "8.0";
  other_model.files = {"hash model"};
  Night(At(1, kPass), edited, other_card, other_model, At(5, kNotMeasured), At(6, kFail, "h"));
  EXPECT_THAT(Ask("--json").All<records::FlakyGate>(), IsEmpty());
  const GateResult failure = At(7, kFail);
  Night(failure);
  Night(failure, At(8, kPass));
  EXPECT_THAT(Ask(), Exits(0, "flaky: g passed 2 times and failed 1 time on the same inputs, last 7 h ago: the cause"));
}

TEST_F(History, AStrictFailureBesideAnOrdinaryPassIsNotFlaky) {
  GateResult failure = At(2, kFail);
  failure.strict = true;
  Night(At(1, kPass), failure);
  EXPECT_THAT(Ask("--json").All<records::FlakyGate>(), IsEmpty());
}

class StrictHistory : public History {
 protected:
  static GateResult Ordinary(double hours_ago, Verdict verdict, const char* digest = "d1") {
    GateResult result = At(hours_ago, verdict);
    result.card = "H100";
    result.digest = digest;
    return result;
  }

  static GateResult Strict(double hours_ago, Verdict verdict, int seed) {
    GateResult result = Ordinary(hours_ago, verdict);
    result.strict = true;
    result.strict_seed = seed;
    return result;
  }

  // The lane's status and the list of failures must agree.
  bool IsFailing() const {
    const bool is_listed = !Ask("--json").All<records::FailingSince>().empty();
    EXPECT_EQ(Latest(), is_listed ? kFail : kPass);
    return is_listed;
  }
};

TEST_F(StrictHistory, OnlyALaterPassUnderItsSeedAnswersAFailure) {
  const GateResult latest = Ordinary(5, kPass);
  Night(latest, Strict(6, kPass, 8), Ordinary(7, kFail), Strict(8, kFail, 7), Strict(9, kPass, 7));
  EXPECT_TRUE(IsFailing());
  EXPECT_THAT(Ask(), AllOf(Exits(0, "gate g failed with --strict-seed 7"), Exits(0, "but not with --strict-seed 7")));
  EXPECT_EQ(Ask("--json").Only<records::FailingSince>().later_passed_us, latest.finished_us);
  Night(Strict(5.5, kPass, 7));
  EXPECT_FALSE(IsFailing());
}

TEST_F(StrictHistory, AFailureOutlastsAnyNumberOfPassesButNotItsInputs) {
  Night(Strict(30, kFail, 7));
  for (int hours_ago = 2; hours_ago < 27; ++hours_ago) Night(Ordinary(hours_ago, kPass));
  EXPECT_TRUE(IsFailing());
  Night(Ordinary(1, kPass, "d2"));
  EXPECT_FALSE(IsFailing());
}

TEST_F(History, AReusedPassIsNoNewMeasurement) {
  const GateResult original = At(40, kPass);
  GateResult reused = original;
  reused.digest = "d2";
  reused.reused = true;
  Night(original);
  Night(reused);
  EXPECT_EQ(States(), "overdue");
  GateResult failure = At(1, kFail);
  failure.digest = "d2";
  Night(failure);
  EXPECT_THAT(Ask("--json").All<records::FlakyGate>(), IsEmpty());
}

TEST_F(History, ModelsOfCardWithOneComputeCapabilityAreKeptApart) {
  const auto on = [](const char* card, GateResult result, const char* digest = "d1") {
    result.card = card;
    result.compute = "9.0";
    result.digest = digest;
    return result;
  };
  Night(on("H100", At(40, kFail)), on("H200", At(3, kPass)));
  EXPECT_THAT(Ask(), AllOf(Exits(0, "gate g failed on H100"), Not(Exits(0, "flaky"))));
  EXPECT_EQ(Latest(), kFail);
  Night(on("H200", At(2, kPass), "d2"));
  EXPECT_EQ(Latest(), kPass);
  Night(on("H100", At(5, kFail)));
  EXPECT_EQ(Latest(), kFail);
  Night(on("H100", At(4, kPass)));
  EXPECT_EQ(Latest(), kPass);
  EXPECT_THAT(Ask(), Exits(0, "passed 1 time and failed 2 times on the same inputs on H100"));
}

TEST_F(History, OnlyALaterPassAnswersAFailure) {
  GateResult same_moment = At(5, kPass);
  Night(same_moment);
  same_moment.verdict = kFail;
  Night(same_moment);
  EXPECT_EQ(Latest(), kFail);
  EXPECT_THAT(Ask(), Exits(0, "flaky: g"));
  Night(At(4, kNotMeasured), At(-24, kPass));
  EXPECT_EQ(Latest(), kFail);
  Night(At(3, kPass));
  EXPECT_EQ(Latest(), kPass);
  Night(At(-24, kFail));
  EXPECT_EQ(Latest(), kFail);
}

TEST_F(History, BadInputIsNamedAndLosesNothing) {
  EXPECT_THAT(Ask(), Exits(2, "past"));
  Night(At(1, kPass), At(2, kPass));
  EXPECT_THAT(Ask("--out $OUTSIDE/past/1.jsonl"), Exits(2, "would overwrite"));
  Must("truncate -s -9 $OUTSIDE/past/1.jsonl");
  EXPECT_THAT(Ask(), Exits(0, "1.jsonl:2: "));
  EXPECT_THAT(Ask("--lane b"), Exits(2, "unknown lane"));
  for (const char* key : {"max_age = 36", "max_age = '0h'", "max_age = '2m'", "max_age = '1.5d'", "probes = ['']",
                          "probes = ['h2d', 'h2d']"}) {
    Lanes(std::string("[lane.a]\n") + key);
    EXPECT_THAT(Ask(), Exits(2, "assay.toml:11: ")) << key;
  }
}

// Nights of lane a, an hour apart. Each is a word: a hex digit for the commit or `?` for none, `+` for uncommitted
// work, a colon, and a letter for each of the tests a, b and c. It passes, fails, skips, or with `-` is absent.
// No letters mean that nothing was measured, and `B` that the build failed.
class Failing : public History {
 public:
  void Nights(const std::string& words) {
    fs::remove_all(outside() / "past");
    const std::vector<std::string_view> nights = Split(words, ' ');
    for (std::size_t i = 0; i < nights.size(); ++i) {
      const std::string text = RecordsOf(nights[i], static_cast<double>(nights.size() - i));
      Write(outside() / fmt::format("past/{}.jsonl", (i * 37) % 101), text);  // They are read in no order.
    }
  }

  // Of the gate and each test, as "NAME FAILURES ONSET", with the range, the unmeasured runs and `new` where they
  // apply.
  Strings Said(const std::string& flags = "") const {
    Strings said;
    for (const auto& one : Ask("--json " + flags).All<records::FailingSince>()) {
      std::string& text = said.emplace_back(
          fmt::format("{} {} {}", one.test.empty() ? one.gate : one.test, one.failures, Name(one.onset)));
      text += one.bisect.empty() ? "" : fmt::format(" {}..{}", one.good.front(), one.bad.front());
      text += one.unmeasured == 0 ? "" : fmt::format(" ~{}", one.unmeasured);
      text += one.is_new ? " new" : "";
    }
    return said;
  }

  static GateResult On(const char* card, char commit, GateResult result) {
    result.card = card;
    result.commit = std::string(40, commit);
    result.digest = {commit};
    return result;
  }

 private:
  static std::string RecordsOf(std::string_view word, double hours_ago) {
    const std::string_view content = word.substr(0, word.find(':')), letters = word.substr(word.find(':') + 1);
    const bool failed = Contains(letters, "f") || letters == "B";
    GateResult result = At(hours_ago, letters.empty() ? kNotMeasured : failed ? kFail : kPass);
    result.commit = content.front() == '?' ? "" : std::string(40, content.front());
    result.uncommitted = content.ends_with('+');
    result.digest = std::to_string(hours_ago);
    result.exit_code = letters == "B" ? -1 : result.exit_code;
    std::string text = records::Write(records::MergedRun{.lane = "a", .started_us = result.finished_us - 1}) + "\n" +
                       records::Write(result) + "\n";
    for (std::size_t i = 0; i < letters.size(); ++i) {
      if (const std::size_t outcome = std::string_view("pfs").find(letters[i]); outcome != std::string::npos) {
        text += records::Write(records::TestResult{"g", {"abc"[i]}, static_cast<records::TestOutcome>(outcome)}) + "\n";
      }
    }
    return text;
  }
};

TEST_F(Failing, EachTestHasItsOwnLastPassAndFirstFailure) {
  Nights("1:fff 2:ppp 3:ppp 4:fpp 5:fpp 6:ffp");
  EXPECT_THAT(Said(),
              ElementsAre("g 3 between_commits 3..4", "b 1 between_commits 5..6 new", "a 3 between_commits 3..4"));
  EXPECT_THAT(Ask(), Exits(0, fmt::format("assay bisect g --good {:5<40} --bad {:6<40} --test b\n", "", "")));
  Nights("1:ppp 2:fff 3:ppp");
  EXPECT_THAT(Said(), IsEmpty());
}

TEST_F(Failing, ARunThatDidNotMeasureATestIsNeitherItsPassNorItsFailure) {
  Nights("1:pp 2: 3:ps 4:B 5:f- 6:ff");
  EXPECT_THAT(Said(), ElementsAre("g 3 between_commits 3..4", "b 1 between_commits 1..6 ~4 new",
                                  "a 2 between_commits 3..5 ~1"));
  EXPECT_THAT(Ask(), Exits(0, "4 runs in between did not measure it"));
  Nights("1:p 2:f 3:");
  EXPECT_THAT(Said(), ElementsAre("g 1 between_commits 1..2", "a 1 between_commits 1..2"));
}

TEST_F(Failing, NoRangeIsGivenWhereTheHistoryShowsNone) {
  for (const auto& [nights, of_test] :
       std::vector<std::pair<std::string, std::string>>{{"1:pf 2:pf", "b 2 never_passed"},
                                                        {"1:p- 2:pf", "b 1 new_test new"},
                                                        {"?:pp 2:pf", "b 1 unknown_commit new"},
                                                        {"1:pp ?:pf", "b 1 unknown_commit new"},
                                                        {"1:pp 1:pf", "b 1 same_inputs new"},
                                                        {"1:pp 2:pf 1:pf", "b 2 same_inputs"},
                                                        {"1:pp 1+:pf", "b 1 uncommitted new"},
                                                        {"1+:pp 1:pf 2:pf", "b 2 uncommitted"},
                                                        {"1:pp 1+:pf 2:pf", "b 2 between_commits 1..2"},
                                                        {"x:pp 2:pf", "b 1 unknown_commit new"}}) {
    Nights(nights);
    EXPECT_THAT(Said(), ElementsAre(testing::_, of_test)) << nights;
  }
  Nights("1+:p 2:f");
  EXPECT_THAT(Ask(), AllOf(Exits(0, "111111111111 with uncommitted work"), Exits(0, "may be in the uncommitted work")));
}

TEST_F(Failing, ItLooksBackOverTwentyPassesOfTheGate) {
  std::string skips;
  for (int night = 0; night < 19; ++night) {
    skips += " 2:ps";
  }
  Nights("1:pp" + skips + " 3:pf");
  EXPECT_THAT(Said(), ElementsAre(testing::_, "b 1 between_commits 1..3 ~19 new"));
  Nights("1:pp 1:pf 2:ps" + skips + " 3:pf");
  EXPECT_THAT(Said(), ElementsAre(testing::_, "b 1 never_passed new"));
}

TEST_F(Failing, OnlyAPassOnTheSameModelAndInTheSameLaneEndsAFailure) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '36h'\n[lane.b]\ngates = ['g']");
  Night(records::MergedRun{.lane = "a"}, On("A100", '1', At(9, kPass)), On("A100", '2', At(8, kFail)),
        On("H100", '3', At(7, kPass)));
  Night(records::MergedRun{.lane = "b"}, On("A100", '4', At(6, kPass)));
  EXPECT_EQ(Ask("--json").Only<records::FailingSince>().card, "A100");
  EXPECT_THAT(Said("--lane b"), IsEmpty());
  GateResult unbuilt = On("", '5', At(5, kFail));
  unbuilt.exit_code = -1;
  Night(records::MergedRun{.lane = "a"}, unbuilt);
  EXPECT_THAT(Said(), ElementsAre(Is("g 1 between_commits 1..2"), "g 1 between_commits 3..5 new"));
  Night(records::MergedRun{.lane = "a"}, On("H100", '6', At(4, kPass)), On("V100", '0', At(40, kFail)));
  EXPECT_EQ(Ask("--json").Only<records::FailingSince>().card, "A100");
}

TEST_F(Failing, AFailureIsNewUntilItsLaneRunsAgain) {
  const auto opening = [](const char* run, double hours_ago) {
    return records::MergedRun{.lane = "a", .run = run, .started_us = At(hours_ago, kPass).finished_us};
  };
  const GateResult failure = On("", '2', At(7, kFail));
  Night(opening("1", 10), On("", '1', At(9, kPass)));
  Night(opening("2", 8), failure);
  Night(opening("2", 8), failure);
  Night(opening("2", 6), On("", '2', At(5, kFail)));
  EXPECT_THAT(Said(), ElementsAre("g 2 between_commits 1..2 new"));
  Night(opening("3", 1));
  EXPECT_THAT(Said(), ElementsAre("g 2 between_commits 1..2"));
}

TEST_F(Failing, ResultsWithNoTestsAndReusedPassesClaimNoMoreThanTheyShow) {
  GateResult pass = On("", '1', At(9, kPass)), failure = On("", '2', At(8, kFail));
  failure.failed_tests = {"t"};
  GateResult reused = On("", '3', pass);
  reused.reused = true;
  Night(reused, failure);
  EXPECT_THAT(Said(), ElementsAre("g 1 unknown_commit new", "t 1 unknown_commit new"));
  Night(pass);
  EXPECT_THAT(Said(), ElementsAre("g 1 between_commits 1..2 new", "t 1 between_commits 1..2 new"));
  EXPECT_THAT(Ask(), Exits(0, "the tests of that run are not on record"));
}

TEST_F(Failing, AShellReadsTheTestsNameBackFromTheCommand) {
  for (const std::string name : {"t[a b-'$(touch x)'`]\\*", "two\nlines é", "--flag"}) {
    Nights("1:p");
    GateResult failure = On("", '2', At(0, kFail));
    failure.failed_tests = {name};
    Night(failure);
    Must("sed -i /test_result/d $OUTSIDE/past/0.jsonl");
    const std::string word = Must(R"sh(line=$(assay history $OUTSIDE/past | grep -e ' --test')
        assay() { printf %s "${@: -1}"; }; eval "$line")sh");
    EXPECT_EQ(word, name == "--flag" ? "--test=--flag" : name);
  }
}

// A gate with the tests a, b and c. Each of its runs takes the next word of a plan, with a letter for each test: it
// passes, fails or skips. The word `K` kills assay instead.
class FlakyTests : public InProject {
 public:
  FlakyTests() {
    Script("t.sh", R"sh(
word=$(head -1 $OUTSIDE/plan); sed -i 1d $OUTSIDE/plan
test "$word" != K || { kill -KILL $(cat $OUTSIDE/pid); sleep 200; }
for name in a b c; do
  case $word in f*) end="<failure>$name is \"off\"</failure>";; s*) end='<skipped/>';; *) end=;; esac
  cases="${cases-}<testcase name='$name'>$end</testcase>"; word=${word#?}
done
echo "<testsuite>$cases</testsuite>" >$ASSAY_REPORT)sh");
    Gate("command = './t.sh'\nrunner = 'junit'\nbuild = 'echo >>$OUTSIDE/builds'");
    Commit();
  }

  void Plan(const std::string& words) const { Write(outside() / "plan", ReplaceAll(words, " ", "\n") + "\n"); }

  // As "NAME PASSED/FAILED".
  static Strings Named(const Ran& ran) {
    Strings named;
    for (const auto& flaky : ran.All<records::FlakyTest>()) {
      named.push_back(fmt::format("{} {}/{}", flaky.test, flaky.passed, flaky.failed));
    }
    return named;
  }
};

TEST_F(FlakyTests, AreNamedFromTheStoreAndFromFilesThoughTheGateNeverPassed) {
  EXPECT_THAT(Run("assay history"), Exits(3, "no gate has a result"));
  Plan("pff fff pfs pff");
  Run("for n in 1 2 3 4; do assay run --out $OUTSIDE/past/$n.jsonl; done; cp $OUTSIDE/past/{2,again}.jsonl");
  EXPECT_THAT(Named(Run("assay history --json")), ElementsAre("a 3/1"));
  EXPECT_THAT(Run("assay history"), Exits(0,
                                          "flaky: test a of g passed 3 times and failed 1 time on the same inputs, "
                                          "last 0 min ago: a is \"off\""));
  Must(
      R"(cd $OUTSIDE/past; (printf '\xEF\xBB\xBF'; cat 1.jsonl 3.jsonl) | sed 's/$/\r/; s/":/": /g' >x; mv x 1.jsonl)");
  Must("rm -r .assay $OUTSIDE/past/3.jsonl");
  const Ran ran = Run("assay history $OUTSIDE/past --json");
  EXPECT_THAT(Named(ran), ElementsAre("a 3/1"));
  EXPECT_THAT(ran.All<records::FlakyGate>(), IsEmpty());
}

TEST_F(FlakyTests, APassOnOtherInputsMakesNoneButOneBesideASkipDoes) {
  Plan("fpp ppp fpp");
  Run("assay run; touch new; assay run");
  EXPECT_THAT(Run("assay history"), Exits(0, "no gate or test both passed and failed"));
  Plan("fpp pps");
  Run("touch newer; assay run; assay run");
  EXPECT_THAT(Named(Run("assay history --json")), ElementsAre("a 1/1"));
}

TEST_F(FlakyTests, TheStoreSaysBetweenWhichCommitsATestBroke) {
  Plan("ppp pfp pfp");
  Run("for n in 1 2 3; do touch $n; git add $n; git commit -qm $n; assay run; done");
  const std::string command =
      Must("echo assay bisect g --good $(git rev-parse @~2) --bad $(git rev-parse @~) --test b");
  EXPECT_THAT(Run("assay history"), AllOf(Exits(0, command), Exits(0, "It has failed in 2 runs since")));
  Must("assay history --out $OUTSIDE/status; assay history --out $OUTSIDE/status");
}

TEST_F(FlakyTests, ALaneIsHeldToItsAgeWithNoFolderToo) {
  Gate(Plain("echo ok") + "[gate.h]\n" + Plain("echo ok") + "[lane.a]\ngates = ['h']\nmax_age = '1d'");
  EXPECT_THAT(Run("assay run g; assay history"), Exits(1, "gate h was never measured"));
}

TEST_F(FlakyTests, AHuntBuildsOnceAndCountsEachTest) {
  Plan("ppp fpp pfp fpp ppp");
  const Ran ran = Run("assay run --repeat 5 --json --junit $OUTSIDE/j.xml");
  EXPECT_EQ(ran.code, 1);
  EXPECT_EQ(ran.All<GateResult>().size(), 5U);
  EXPECT_EQ(ran.All<records::TestResult>().size(), 15U);
  EXPECT_THAT(Named(ran), ElementsAre("a 3/2", "b 4/1"));
  EXPECT_EQ(ran.Only<records::FlakyGate>().failed, 3);
  EXPECT_EQ(ReadFile(outside() / "builds"), "\n");
  EXPECT_THAT(ReadFile(outside() / "j.xml"), HasSubstr(R"(tests="4" failures="3")"));
  EXPECT_THAT(Named(Run("assay history --json")), ElementsAre("a 3/2", "b 4/1"));
  EXPECT_TRUE(Stat(ran.All<GateResult>().at(1).log).has_value());
}

TEST_F(FlakyTests, ALaterPassOfAHuntAnswersNoFailure) {
  Plan("fpp ppp ppp ppp");
  EXPECT_THAT(Run("assay run --repeat 3"), AllOf(Exits(1, "3 runs: 2 pass, 1 fail"), Exits(1, "flaky: test a of g")));
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("failed"));
  EXPECT_FALSE(RunGate("--changed").reused);
}

TEST_F(FlakyTests, AKilledHuntKeepsItsFailure) {
  Plan("fpp ppp K");
  Run("bash -c 'echo $$ >$OUTSIDE/pid; exec assay run --repeat 3'");
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("failed"));
}

TEST_F(FlakyTests, AHuntPassesOnlyIfEveryRunDoes) {
  Plan("ppp ppp pps ppp");
  EXPECT_THAT(Run("assay run --repeat 2"), Exits(0, "2 runs: 2 pass"));
  EXPECT_THAT(Run("assay run --repeat 2"), Exits(3, "2 runs: 1 pass, 1 not_measured"));
  Gate(Plain("echo ok") + "build = 'false'");
  EXPECT_THAT(Run("assay run --repeat 9"), Exits(1, "1 run: 1 fail"));
}

TEST_F(FlakyTests, ALoneCommandCanBeHuntedButNoShardOrReuse) {
  Plan("ppp ppf ppp");
  EXPECT_THAT(Run("assay run --repeat 3 --runner junit -- ./t.sh"), Exits(1, "test c of t.sh passed 2 times"));
  for (const char* flags : {"2 --changed", "2 --shard 1/1", "0"}) {
    EXPECT_THAT(Run(fmt::format("assay run --repeat {}", flags)), Exits(2, "--repeat")) << flags;
  }
}

}  // namespace
}  // namespace assay::test
