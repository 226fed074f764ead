// The XML of --junit shows no success that did not happen.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Junit : public InProject {
 public:
  Ran Judged() const { return Run("assay judge --runner junit --exit-code 0 --log /dev/null --report j.xml"); }
};

TEST_F(Junit, NotMeasuredIsAnErrorAndNeverASkip) {
  Gate(Plain("echo ok") + "[gate.skips]\n" + Plain("echo SKIP; echo ok") + "[gate.fails]\n" + Plain("false"));
  EXPECT_EQ(Run("assay run --junit j.xml").code, 1);
  EXPECT_THAT(Read("j.xml"), AllOf(HasSubstr(R"(tests="4" failures="1" errors="2")"), Not(HasSubstr("<skipped")),
                                   HasSubstr(R"(<error type="not_measured")"), HasSubstr(R"(<failure type="fail")")));
  EXPECT_EQ(Run("assay run skips --junit j.xml").code, 3);
  EXPECT_THAT(Judged(), Exits(1, "gate.skips"));
  EXPECT_EQ(Run("assay run --junit j.xml --runner plain --pass-line ^ok -- echo ok").code, 0);
  EXPECT_THAT(Judged(), Exits(0, "1 passed"));
}

TEST_F(Junit, TheFileIsNoInputAndOverwritesNoSource) {
  Gate(Plain("echo ok"));
  Commit();
  EXPECT_THAT(RunGate("--junit j.xml").created, IsEmpty());
  Must("assay run --junit j.xml; assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_THAT(Run("assay run --junit assay.toml"), Exits(2, "tracked file"));
  EXPECT_THAT(Run("git diff --exit-code"), Exits(0, ""));
}

TEST_F(Junit, ARefusedOrKilledRunLeavesNoGreenFile) {
  Gate(Plain("test -z \"$HANG\" || { touch $OUTSIDE/in; sleep 200; }; echo ok"));
  Must("assay run --junit j.xml; ! assay run misspelt --junit j.xml");
  EXPECT_EQ(Judged().code, 1);
  Must("assay run --junit j.xml; HANG=1 assay run --junit j.xml & await test -e $OUTSIDE/in; kill -KILL $!");
  EXPECT_THAT(Judged(), Exits(1, "gate.g"));
}

TEST_F(Junit, AMergeWithAnEmptyShardMissingIsNoSuccess) {
  Gate(Plain("echo ok"));
  EXPECT_EQ(Run("assay run --shard 1/2 --out 1.jsonl; assay merge 1.jsonl --junit j.xml").code, 3);
  EXPECT_THAT(Judged(), Exits(1, "assay.merge"));
}

TEST_F(Junit, AnyReasonStaysTextInValidXml) {
  Gate(Plain(R"(printf 'SKIP <b>&"]]> \xff \xef\xbf\xbf \x01 end\nok\n')"));
  Run("assay run --junit j.xml");
  EXPECT_THAT(Read("j.xml"),
              AllOf(HasSubstr("&lt;b&gt;&amp;\"]]&gt; \uFFFD \uFFFD"), Not(HasSubstr("\x01")), Not(HasSubstr("&#"))));
}

TEST_F(Junit, EachTestIsACaseWithItsTimeAndAssertion) {
  Write("r.xml", R"(<testsuite><testcase name="quick" time="0.25"/><testcase name="shy"><skipped message="no card"/>
      </testcase><testcase name="bad"><failure>1 &lt; 0</failure></testcase></testsuite>)");
  Gate("command = 'cp r.xml $ASSAY_REPORT'\nrunner = 'junit'");
  Run("assay run --junit j.xml --shard 1/1 --out $OUTSIDE/s.jsonl; assay merge $OUTSIDE/s.jsonl --junit "
      "$OUTSIDE/j.xml");
  EXPECT_THAT(Read("j.xml"), AllOf(HasSubstr(R"(tests="4" failures="2" errors="0")"), HasSubstr(R"(skipped="1")")));
  for (const std::string& xml : {Read("j.xml"), ReadFile(outside() / "j.xml")}) {
    EXPECT_THAT(xml, AllOf(HasSubstr(R"(<testcase classname="g" name="quick" time="0.250" />)"),
                           HasSubstr(">1 &lt; 0</failure>"), HasSubstr(R"(<skipped message="no card")")));
  }
}

TEST_F(Junit, AGateThatFailsThoughItsTestsPassIsAFailure) {
  Gate("command = 'sample_gtest --gtest_filter=Good.*; false'\nrunner = 'gtest'");
  Run("assay run --junit j.xml");
  EXPECT_THAT(Judged(), AllOf(Exits(1, "2 passed, 1 failed"), Exits(1, "gate.g")));
}

}  // namespace
}  // namespace assay::test
