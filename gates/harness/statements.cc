// What `verify` writes down for others, in shadow or as an in-toto statement, is the verdict that it found.
#include "gates/harness/support.h"
#include "records/trust_kinds.h"

namespace assay::test {
namespace {

class Statements : public InProject {
 public:
  Statements() {
    Gate(Plain("test -z \"${FAIL-}\"; test -n \"${SKIP-}\" || echo ok") + "[evidence]\nignore = ['docs/**']");
    Commit();
  }
  void After(const std::string& run) const { Must(run + " assay run || true; assay evidence >$OUTSIDE/body"); }

  // Without blanks and quotes.
  std::string InToto(const std::string& flags = "") const {
    return Run("assay verify $OUTSIDE/body --in-toto $OUTSIDE/s.json " + flags +
               " >&2; tr -d ' \\n\"' <$OUTSIDE/s.json")
        .out;
  }
  static auto Says(const std::string& result, const std::string& lists) {
    return AllOf(HasSubstr("{result:" + result + ","), HasSubstr(lists));
  }
};

TEST_F(Statements, InTotoHasThePublishedForm) {
  After("");
  const std::string ids = Must("git rev-parse HEAD HEAD^{tree} HEAD:assay.toml");
  const std::vector<std::string_view> id = Split(ids, '\n');
  EXPECT_EQ(
      InToto(),
      fmt::format("{{_type:https://in-toto.io/Statement/v1,subject:[{{digest:{{gitCommit:{},gitTree:{}}}}}],"
                  "predicateType:https://in-toto.io/attestation/test-result/v0.1,predicate:{{result:PASSED,"
                  "configuration:[{{name:assay.toml,digest:{{gitBlob:{}}},annotations:{{assayStatuses:{{g:fresh}}}}}}],"
                  "passedTests:[g],warnedTests:[],failedTests:[]}}}}",
                  id[0], id[1], id[2]));
}

TEST_F(Statements, WhatWasNotMeasuredIsNeverPassedOrWarned) {
  const auto failed = Says("FAILED", "passedTests:[],warnedTests:[],failedTests:[g]");
  After("SKIP=1");
  EXPECT_THAT(InToto("--shadow"), AllOf(failed, HasSubstr("g:not_measured")));
  EXPECT_THAT(InToto("--base HEAD"), AllOf(failed, HasSubstr("g:unaffected")));
  After("FAIL=1");
  EXPECT_THAT(InToto(), failed);
  After("");
  EXPECT_THAT(InToto(), Says("WARNED", "passedTests:[],warnedTests:[g],failedTests:[]"));
  EXPECT_THAT(InToto("--require-signature"), failed);
  Must("echo 'require = []' >>assay.toml; git commit -qam none");
  EXPECT_THAT(InToto("--base HEAD~"), AllOf(failed, HasSubstr("g:stale")));
  EXPECT_THAT(InToto(), Says("FAILED", "passedTests:[]"));
  Must("sed -i 's/1 passed/2 passed/' $OUTSIDE/body");
  EXPECT_EQ(InToto(), "");
  EXPECT_THAT(Run("assay verify --in-toto $OUTSIDE/body $OUTSIDE/body"), Exits(2, "name another file"));
}

TEST_F(Statements, ShadowRecordsTheVerdictAndBlocksNothing) {
  const auto shadowed = [&] {
    const Ran ran = Run("assay verify --json --shadow $OUTSIDE/body");
    const auto record = ran.Only<records::ShadowVerdict>();
    EXPECT_EQ(ran.code, 0);
    EXPECT_EQ(record.exit_code, Run("assay verify $OUTSIDE/body").code);
    return fmt::format("{} {}", Name(record.verdict), record.exit_code);
  };
  After("SKIP=1");
  EXPECT_EQ(shadowed(), "not_measured 3");
  After("FAIL=1");
  EXPECT_EQ(shadowed(), "fail 1");
  After("");
  EXPECT_EQ(shadowed(), "pass 0");
  Must("sed -i '$d' $OUTSIDE/body");
  EXPECT_EQ(shadowed(), "not_measured 2");
  EXPECT_THAT(Run("assay verify --shadow $OUTSIDE/body"), AllOf(Exits(0, "cut short"), Exits(0, "would exit 2")));
  EXPECT_THAT(Run("assay verify --shadow $OUTSIDE/none"), Exits(2, "No such file"));
}

}  // namespace
}  // namespace assay::test
