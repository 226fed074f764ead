// Evidence speaks for the content that it ran on, and for no other.
#include "gates/harness/evidence.h"

#include "records/gate_summary.h"
#include "tools/assay/evidence/old_tables.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/tree/inputs.h"

namespace assay::test {
namespace {

TEST_F(Evidence, FollowsAPullRequestThroughItsLife) {
  SetCards(kH100);
  AddKeys("gpus = 1\nwatch = false\ninputs = ['kernels/**']");
  Commit();
  Must("git checkout -qb change; echo 3 >kernels/new.cu; echo 4 >>kernels/a.cu");
  MakeEvidence();
  EXPECT_THAT(Said(Verify()), Is("stale"));
  Commit();
  const std::string original(Trim(Must("git rev-parse HEAD")));
  EXPECT_THAT(Said(Verify("--base main")), Is("fresh"));
  EXPECT_TRUE(Verify().narrowed);

  Must("echo 2 >docs/a.md; git commit -qam docs");
  EXPECT_THAT(Said(Verify("--base main")), Is("carried"));
  Must(
      "git checkout -q main; echo 2 >report/r.py; git commit -qam report; git checkout -q change; git merge -q "
      "--no-edit main");
  EXPECT_THAT(Said(Verify("--base main")), Is("carried"));

  Must(
      "git checkout -qb later main; echo 5 >kernels/b.cu; git commit -qam kernel; git checkout -qb merged change; git "
      "merge -q --no-edit later");
  EXPECT_THAT(Said(Verify("--base later")), Is("stale"));
  EXPECT_THAT(Verify("--base later").changed, ElementsAre("kernels/b.cu"));

  Must(
      "git checkout -q main; git merge -q --squash change; git commit -qm squashed; git clone -q --depth 1 file://$PWD "
      "$OUTSIDE/clone");
  EXPECT_NE(Run("git -C $OUTSIDE/clone cat-file -e " + original).code, 0);
  EXPECT_THAT(Run("cd $OUTSIDE/clone; assay verify - <$OUTSIDE/body"), Exits(0, "carried"));
}

TEST_F(Evidence, EveryKindOfChangeMakesItStaleAndIsNamed) {
  AddSubmodule();
  Commit();
  MakeEvidence();
  Must("git tag start");
  for (const auto& [change, named] :
       std::vector<std::pair<std::string, std::string>>{{"echo >kernels/c.cu", "kernels/c.cu"},
                                                        {"rm kernels/b.cu", "kernels/b.cu"},
                                                        {"mv kernels/b.cu kernels/c.cu", "kernels/b.cu, kernels/c.cu"},
                                                        {"chmod +x kernels/b.cu", "kernels/b.cu"},
                                                        {"ln -sf b.cu kernels/link", "kernels/link"},
                                                        {"git -C lib commit -q --allow-empty -m bump", "lib"}}) {
    Must("git reset -q --hard start; " + change);
    Commit();
    const EvidenceStatus status = Verify();
    EXPECT_THAT(Said(status), Is("stale")) << change;
    EXPECT_EQ(Join(status.changed), named);
  }
  EXPECT_THAT(Said(Verify("--head start")), Is("fresh"));
}

TEST_F(Evidence, AChangedDefinitionIsStaleThoughTheConfigIsNoInput) {
  AddKeys("inputs = ['kernels/**']");
  MakeEvidence();
  Write("assay.toml", Read("assay.toml") + "# a comment\n");
  Commit();
  EXPECT_THAT(Said(Verify()), Is("carried"));
  Write("assay.toml", Read("assay.toml") + "[build]\ncommand = 'true'\n");
  Commit();
  EXPECT_THAT(Said(Verify()), Is("stale", "definition"));
}

TEST_F(Evidence, OutlivesARewriteOfTheConfigThatSharesKeys) {
  Gate("inputs = ['kernels/**']\n" + Plain("echo ok g"));
  MakeEvidence();
  Write("assay.toml", "[inputs]\nkernels = ['kernels/**']\n[template.t]\ninputs = ['@kernels']\n" +
                          Plain("echo ok {{name}}") + "[gate.g]\nextends = 't'\nlanes = ['cpu']\n");
  Commit();
  EXPECT_THAT(Said(Verify()), Is("carried"));
}

TEST_F(Evidence, AnEditHiddenFromGitIsStillSeen) {
  for (const char* hide : {"git update-index --assume-unchanged kernels/a.cu; echo 9 >kernels/a.cu",
                           "git update-index --skip-worktree kernels/b.cu; echo 9 >kernels/b.cu",
                           "cp -p report/r.py $OUTSIDE; echo 9 >report/r.py; touch -r $OUTSIDE/r.py report/r.py"}) {
    Must("echo 1 >kernels/a.cu; echo 2 >kernels/b.cu; echo 1 >report/r.py; sleep 0.05");
    MakeEvidence();  // The hashes are now cached.
    ASSERT_THAT(Said(Verify()), Is("fresh"));
    Must(hide);
    MakeEvidence();
    EXPECT_THAT(Said(Verify()), Is("stale")) << hide;
  }
}

TEST_F(Evidence, EarlierFailuresShowAndNotMeasuredReplacesNothing) {
  EXPECT_THAT(Run("assay evidence"), Exits(3, "assay run"));
  EXPECT_THAT(Said(Verify()), Is("missing"));
  const auto after = [&](const std::string& run) {
    Must(run + " assay run || true; assay evidence >$OUTSIDE/body");
    return Verify();
  };
  EXPECT_THAT(Said(after("SKIP=1")), Is("not_measured"));
  EXPECT_THAT(Said(after("FAIL=1")), Is("failed"));
  EXPECT_THAT(Said(after("SKIP=1")), Is("failed"));
  EXPECT_EQ(Run("assay verify --shadow $OUTSIDE/body").code, 0);
  EXPECT_EQ(after("").earlier_failures, 1);
  EXPECT_THAT(Said(after("SKIP=1")), Is("fresh"));
  EXPECT_THAT(ReadFile(outside() / "body"), HasSubstr("pass, after 1 earlier failure"));
  EXPECT_THAT(Run("echo 5 >kernels/a.cu; assay evidence"), Exits(0, "**stale**, was pass"));
}

TEST_F(Evidence, BlocksOfSeveralMachinesMergeAndEachRequiredArchitectureCounts) {
  AddKeys("gpus = 1\nwatch = false\nrequire_on = ['8.0', '9.0']");
  Commit();
  SetCards(kA100);
  MakeEvidenceInACopy();
  EXPECT_THAT(Said(Verify()), Is("missing", "compute 9.0"));
  SetCards(kH100);
  Must("assay run; assay evidence --update $OUTSIDE/body; assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_EQ(Must("grep -c 'evidence begin' $OUTSIDE/body"), "2\n");
  SetCards(kA100);
  Must(
      "cd $OUTSIDE/copy; ! FAIL=1 assay run; assay evidence >$OUTSIDE/second; cd -; cat $OUTSIDE/body "
      ">>$OUTSIDE/second");
  EXPECT_THAT(Said(Verify("$OUTSIDE/second")), Is("failed"));
}

TEST_F(Evidence, ATestThatSkipsOnEveryRequiredCardIsNotMeasured) {
  Gate(
      "runner = 'junit'\ncommand = 'cp $OUTSIDE/report $ASSAY_REPORT'\ngpus = 1\nwatch = false\nrequire_on = ['8.0', "
      "'9.0']\n"
      "allow_skip = { '*' = 'needs another card' }");
  Commit();
  const auto run_skipping = [&](const char* card, int first, int last) {
    std::string tests;
    for (int i = 1000; i < 3000; ++i) {
      tests += fmt::format("<testcase name='t{}'>{}</testcase>", i, i >= first && i <= last ? "<skipped/>" : "");
    }
    Write(outside() / "report", "<testsuite>" + tests + "</testsuite>");
    SetCards(card);
    Must("rm -rf .assay; assay run; assay evidence >>$OUTSIDE/body");
  };
  run_skipping(kA100, 1000, 2000);
  run_skipping(kH100, 2000, 2500);
  EXPECT_THAT(Said(Verify()), Is("not_measured", "1 test ran on none of the required cards: t2000"));
  EXPECT_THAT(Body(), HasSubstr("and 998 more"));
  run_skipping("0, GPU-dddd, NVIDIA B200, 580.65, 10.0, 183359\n", 0, 0);
  EXPECT_THAT(Said(Verify()), Is("not_measured"));
  run_skipping(kH100, 2001, 2500);
  EXPECT_THAT(Said(Verify()), Is("fresh"));
}

TEST_F(Evidence, AFailureOnOneModelOfCardStandsBesideAPassOnAnother) {
  AddKeys("gpus = 1\nwatch = false");
  Commit();
  SetCards(kH100);
  Must("! FAIL=1 assay run; assay evidence >$OUTSIDE/first");
  SetCards(kH200);
  MakeEvidence();
  EXPECT_THAT(Said(Verify()), Is("failed"));
  Write(outside() / "body", Wrap(kEvidenceForm, 1, RenderOldTable(1, Records(), ""), Records().Payload()));
  EXPECT_THAT(Body(), HasSubstr("pass, after 1 earlier failure"));
  EXPECT_THAT(Said(Verify()), Is("failed"));

  Must("rm -r .assay; cp $OUTSIDE/first $OUTSIDE/body; assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_EQ(Verify().card, "NVIDIA H100");
  SetCards(kH100);
  Must("assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
}

TEST_F(Evidence, ASurvivorOnOneModelOfCardStandsBesideAKillOnAnother) {
  Gate("gpus = 1\nwatch = false\n" + Plain("grep -q H100 $OUTSIDE/cards || grep -q 1 kernels/a.cu; echo ok") +
       "[evidence]\nrequire_mutants = true");
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  Commit();
  SetCards(kH100);
  Must("! assay mutate; assay evidence >$OUTSIDE/body; rm -r .assay");
  SetCards(kH200);
  Must("assay run; assay mutate; assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("failed", "survived on NVIDIA H100"));
}

TEST_F(Evidence, APassFromAClockThatIsAheadAnswersNoOtherBlocksFailure) {
  MakeEvidence();
  assay::Evidence ahead = Records();
  ahead.results.at(0).finished_us += 3'600'000'000;
  Write(outside() / "body", WriteBlock(ahead));
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  Must("! FAIL=1 assay run; assay evidence >>$OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("failed"));
  Must("assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Body(), Not(HasSubstr("| pass |")));
}

TEST_F(Evidence, ARunThatStoredNoResultHidesThePassOfAnEarlierBlock) {
  Gate(Plain("test -z \"${HANG-}\" || { touch $OUTSIDE/started; sleep 600; }; echo ok"));
  Commit();
  MakeEvidence();
  Must("cp $OUTSIDE/body $OUTSIDE/first; HANG=1 assay run & await test -e $OUTSIDE/started; kill -KILL $!; ! wait $!");
  Must("assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Body(), Not(HasSubstr("| pass |")));
  EXPECT_THAT(Said(Verify("$OUTSIDE/first")), Is("not_measured"));
  Must("assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Said(Verify("$OUTSIDE/first")), Is("fresh"));
}

TEST_F(Evidence, NoSecretOrHomeFolderReachesABlockOrASummary) {
  Gate(Plain("echo \"FAIL: $MY_TOKEN at https://ann:pw@host.invalid in /home/ann/x\"; false"));
  Commit();
  env["MY_TOKEN"] = "opensesame";
  MakeEvidence();
  const auto is_redacted = HasSubstr("FAIL: *** at https://***@host.invalid in ~/x");
  EXPECT_THAT(Records().results.at(0).reason, is_redacted);

  assay::Evidence old = Records();
  old.results.at(0).reason = "FAIL: opensesame at https://ann:pw@host.invalid in /home/ann/x";
  Write(outside() / "body", Wrap(kEvidenceForm, 1, RenderOldTable(1, old, ""), old.Payload()));
  EXPECT_THAT(Must("! assay verify $OUTSIDE/body --summary $OUTSIDE/summary >&2; cat $OUTSIDE/summary"), is_redacted);
}

TEST_F(Evidence, ASecretFromAFileReachesNeitherTheBlockNorTheEndOfALog) {
  Write(outside() / "token", "opensesame\n");
  const std::string leak = "echo FAIL: 401 for $(cat $OUTSIDE/token); false";
  for (const std::string& gate : {Plain(leak), "build = '" + leak + "'\n" + Plain("echo ok")}) {
    Gate(gate);
    EXPECT_THAT(Read(RunGate().log), HasSubstr("401 for ***\n"));
    EXPECT_THAT(Must("assay evidence --json"), Not(HasSubstr("opensesame")));
  }
}

TEST_F(Evidence, UntrackedNamesAreInThePayloadOnlyIfTheTableShowsThem) {
  AddKeys("inputs = ['kernels/**']");
  Commit();
  Must("mkdir merger; touch merger/plan docs/merger.md kernels/new{10..30}.cu");
  MakeEvidence();
  const std::string payload = Records().Payload();
  EXPECT_THAT(Body(), HasSubstr("kernels/new19.cu` and more"));
  EXPECT_THAT(payload, AllOf(HasSubstr("docs/a.md"), Not(HasSubstr("merger")), Not(HasSubstr("new20"))));
  Must("echo 1 >kernels/new30.cu");
  Commit();
  EXPECT_THAT(Verify().changed, ElementsAre("kernels/new30.cu"));
}

TEST_F(Evidence, OnlyTheDecidingRunsMeasurementsShow) {
  Gate(Plain("cat $OUTSIDE/handed >>$ASSAY_RECORDS; test -z \"${FAIL-}\"; echo ok"));
  Write(outside() / "handed", R"({"kind":"of_failure","version":1})"
                              "\n");
  Must("! FAIL=1 assay run");
  Write(outside() / "handed", R"({"kind":"of_pass","version":1})"
                              "\n" +
                                  records::Write(records::GateSummary{"g", 1}) + "\n");
  EXPECT_THAT(Must("assay run >&2; assay evidence"),
              AllOf(HasSubstr("1 earlier failure"), HasSubstr("of_pass"), Not(HasSubstr("of_failure")),
                    Not(HasSubstr("gate_summary"))));
}

TEST_F(Evidence, GeneratedMutantsShowAndStandInForNoCuratedOne) {
  Write("assay.toml", Read("assay.toml") + "require_mutants = true\n");
  Commit();
  const Workspace workspace(root(), ParseConfig(Read("assay.toml")));
  const MutantResult survivor{
      .outcome = records::Outcome::kSurvived, .file = "kernels/a.cu", .line = 1, .change = "-1\n+2\n"};
  Store(workspace.state())
      .Add(GeneratedCampaign{{.gates = {"g"},
                              .digest = DigestOfGates(workspace.config(), workspace.Snap().tree, {"g"}),
                              .killed = 5,
                              .survived = 12},
                             std::vector(12, survivor)});
  MakeEvidence();
  EXPECT_THAT(ReadFile(outside() / "body"), AllOf(HasSubstr("`kernels/a.cu:1`"), HasSubstr("`+2`\n- and 2 more")));
  EXPECT_THAT(Said(Verify()), Is("missing", "no mutant"));
  EXPECT_THAT(Must("echo 2 >kernels/a.cu; assay evidence"), Not(HasSubstr("Generated")));
}

TEST_F(Evidence, ABlockCommittedBesideTheCodeDoesNotVoidItself) {
  for (const char* write : {"assay evidence --out evidence.md", "assay evidence >second.md"}) {
    Must(fmt::format("assay run; {}", write));
    Commit();
    EXPECT_THAT(Run("assay verify *.md"), Exits(0, "fresh")) << write;
  }
  Must("cp second.md $OUTSIDE/body; echo 'int x;' >evidence.md; git commit -qam 'now it is source'");
  EXPECT_THAT(Said(Verify()), Is("stale", "evidence.md"));
}

TEST_F(Evidence, ABlocksFileMayBeAbsentButNotAProgram) {
  Must("assay run; assay evidence --out evidence.md; mv evidence.md $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  Must("cp $OUTSIDE/body evidence.md; chmod +x evidence.md");
  Commit();
  EXPECT_THAT(Said(Verify()), Is("stale", "evidence.md"));
}

TEST_F(Evidence, ACopyWithNoHistoryVerifiesAndAManifestCoversWhatItCannotKnow) {
  MakeEvidenceInACopy();
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  AddSubmodule();
  Must(
      "git config core.autocrlf true; printf '1\\r\\n' >kernels/crlf.cu; mkdir build; echo 1 >build/forced; git add -f "
      "build/forced");
  Commit();
  MakeEvidence();
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  MakeEvidenceInACopy();
  EXPECT_THAT(Said(Verify()), Is("stale"));
  Must("assay manifest");
  MakeEvidenceInACopy();
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  MakeEvidenceInACopy("git init -q");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  for (const char* damage : {"echo 2 >lib/f", "rm build/forced", "echo 2 >kernels/crlf.cu"}) {
    MakeEvidenceInACopy(damage);
    EXPECT_THAT(Said(Verify()), Is("not_measured", "assay.manifest")) << damage;
  }
}

TEST_F(Evidence, ALargeTreeFitsAndItsFoldersAreNamed) {
  for (int i = 0; i < 6000; ++i) Write(fmt::format("many/{}/{:x}.cu", i % 2, i * 2654435761U), "");
  Commit();
  MakeEvidence();
  EXPECT_LT(ReadFile(outside() / "body").size(), 60000U);
  Must("echo 1 >many/1/new.cu; echo 3 >kernels/a.cu");
  Commit();
  EXPECT_THAT(Verify().changed, ElementsAre("kernels/a.cu", StartsWith("many/1/")));
}

TEST_F(Evidence, AProjectInAFolderOfARepositoryWorks) {
  Must(
      "mkdir 'sub dir'; git mv assay.toml kernels 'sub dir'; git commit -qm move; cd 'sub dir/kernels'; echo 7 >a.cu\n"
      "assay run; assay evidence >$OUTSIDE/body; git commit -qam edit");
  EXPECT_THAT(Run("cd 'sub dir'; assay verify $OUTSIDE/body --base HEAD~"), Exits(0, "fresh"));
  EXPECT_THAT(Run("cd 'sub dir'; assay manifest && assay manifest && echo 8 >kernels/a.cu && assay run --since HEAD"),
              Exits(0, "1 pass"));
}

TEST_F(Evidence, DamagedAndOversizedTextsAreRefused) {
  MakeEvidence();
  EXPECT_THAT(Run("sed 's/1 passed/7 passed/' $OUTSIDE/body | assay verify -"), Exits(2, "disagrees"));
  EXPECT_THAT(Run("iconv -t UTF-16 $OUTSIDE/body | assay verify -"), Exits(2, "UTF-16"));
  EXPECT_THAT(Run("truncate -s 100M $OUTSIDE/body; assay verify $OUTSIDE/body"), Exits(2, "limit of 16 MiB"));
}

}  // namespace
}  // namespace assay::test
