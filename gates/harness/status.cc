// `assay status` says what `verify` would say of the working tree, runs nothing, and names the command that mends it.
#include <algorithm>
#include <random>
#include <set>
#include <string>

#include "gates/harness/support.h"

namespace assay::test {
namespace {

// The gates `a` and `b` each read their own file, and pass unless it says "bad". The branch is `change`.
class Status : public InProject {
 public:
  Status() {
    Write("assay.toml", "version = 1\n[defaults]\ninputs = ['/{{name}}.txt']\n" +
                            Plain("echo {{name}} >>$OUTSIDE/runs; grep -qv bad {{name}}.txt; echo ok") +
                            "[gate.a]\n[gate.b]\n");
    Script(outside() / "bin/gh", "touch $OUTSIDE/gh-was-called");
    Must("echo 1 | tee a.txt b.txt notes; : >$OUTSIDE/runs");
    Commit();
    Must("git checkout -qb change");
  }

  void RequireMutants() const {
    Write("assay.toml", Read("assay.toml") + "[evidence]\nrequire_mutants = true\n");
    Commit();
    WriteMutant(*this, "m", "echo bad >a.txt");
    Replace("mutants/m.patch", "Gate: g", "Gate: a");
    Commit();
    Must("git branch -f main");
  }

  // What a reviewer gets once the work is committed and its block is pasted.
  Ran VerifyAfterCommit(const std::string& flags) const {
    return Run(
        "assay evidence >$OUTSIDE/body 2>/dev/null\n"
        "tree=$(export GIT_INDEX_FILE=$OUTSIDE/index; git read-tree HEAD; git add -A; git write-tree)\n"
        "assay verify --json $OUTSIDE/body --head $(git commit-tree -p HEAD -m work $tree) " +
        flags);
  }
};

TEST_F(Status, AgreesWithVerifyAfterAnyStepsOfWork) {
  RequireMutants();
  const Strings steps = {
      "echo 2 >a.txt",
      "echo 1 >a.txt",
      "echo bad >b.txt; assay run b",
      "echo 3 >b.txt",
      "chmod +x b.txt",
      "echo more >>notes",
      "echo >>'new file'",
      "rm -f notes",
      "assay run a",
      "assay run b",
      "assay run; assay mutate",
      "git checkout -q main -- .; assay run; assay mutate",
      "git add -A",
      "git add -A; git commit -qm work",
      "sed -i 's/echo ok/& again/' assay.toml",
      "git checkout -q main -- .",
  };
  std::set<std::string_view> seen;
  std::mt19937 random(1);
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::string& step = steps[round == 0 ? i : random() % steps.size()];
      Run(step);
      const Ran status = Run("assay status --json --base main");
      const Ran verify = VerifyAfterCommit("--base main");
      ASSERT_EQ(status.out, verify.out) << step << "\n" << status;
      ASSERT_EQ(status.code, verify.code) << step << "\n" << status;
      for (const EvidenceStatus& gate : status.All<EvidenceStatus>()) {
        seen.insert(Name(gate.status));
      }
    }
  }
  EXPECT_THAT(seen, testing::IsSupersetOf({"failed", "missing", "stale", "unaffected", "fresh"}));
}

TEST_F(Status, AnUncommittedEditMakesAPassStale) {
  Must("echo 2 >a.txt; git commit -qam work; assay run a");
  EXPECT_THAT(Run("assay status"), Exits(0, "against main: 1 fresh, 1 unaffected"));
  Must("echo 2 >notes");
  EXPECT_THAT(Run("assay status"), Exits(0, "the working tree against main: 1 carried, 1 unaffected"));
  Must("echo 3 >a.txt");
  EXPECT_THAT(Run("assay status"), AllOf(Exits(3, "a.txt changed after the run"), Exits(3, "next: assay run a\n")));
}

TEST_F(Status, RunsNothingAndLeavesTheRepositoryAsItIs) {
  Must("echo 2 >a.txt; git add a.txt; echo 3 >a.txt; echo new >new; rm notes");
  const std::string objects = Must("find .git/objects | sort");
  const std::string before = Fingerprint(*this);
  EXPECT_THAT(Run("assay status"), Exits(3, "1 missing"));
  EXPECT_EQ(Fingerprint(*this), before);
  EXPECT_EQ(Must("find .git/objects | sort"), objects);
  EXPECT_EQ(ReadFile(outside() / "runs"), "");
  EXPECT_FALSE(Stat(outside() / "gh-was-called"));
}

TEST_F(Status, ItsOneCommandMendsIt) {
  RequireMutants();
  const std::string next = "assay status | sed -n 's/^next: //p' || true";
  Must("echo >>mutants/m.patch");
  EXPECT_EQ(Must(next), "assay run a && assay mutate --gate a\n");
  Must("assay run a");
  EXPECT_EQ(Must(next), "assay mutate --gate a\n");
  EXPECT_THAT(Run(Must(next) + "assay status"), Exits(0, "1 fresh, 1 unaffected"));
  Must("echo 2 >b.txt");
  EXPECT_THAT(Must(next), StartsWith("assay mutate --new NAME --gate b && assay run b"));
}

TEST_F(Status, TheDefaultBaseIsNeverTheBranchItself) {
  Must("git checkout -q main; echo 2 >a.txt; git commit -qam work");
  EXPECT_THAT(Run("assay status"), Exits(3, "2 missing"));
  EXPECT_THAT(Run("git checkout -q --detach; assay status"), Exits(3, "2 missing"));
  Must("git checkout -qb other; git update-ref refs/remotes/origin/trunk main~");
  Must("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk");
  EXPECT_THAT(Run("assay status"), Exits(3, "against origin/trunk: 1 unaffected, 1 missing"));
  EXPECT_THAT(Run("git update-ref refs/remotes/upstream/main main; assay status"), Exits(0, "against upstream/main"));
  EXPECT_THAT(Run("assay status --base nowhere"), Exits(2, "no commit 'nowhere'"));
}

TEST_F(Status, ReadsAnUncommittedConfigAndItsPin) {
  Replace("assay.toml", "[gate.b]\n", "");
  EXPECT_THAT(Run("assay status"), Exits(3, "removes it without a PIN"));
  Write("notes", "PIN(2026-01-02): b has gone with its kernel\n");
  EXPECT_THAT(Run("assay status"), Exits(3, "1 retired"));
}

TEST_F(Status, AFileThatARunCreatedVoidsNothing) {
  Gate(Plain("echo ok | tee made.out"));
  Commit();
  Must("git branch -f main; echo 2 >a.txt");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(Run("assay run; assay status"), Exits(0, "1 fresh")) << run;
  }
}

TEST_F(Status, WorksInASubfolderWithCrlfAndASubmoduleAndBeforeTheFirstCommit) {
  Must(
      "git init -q $OUTSIDE/lib; git -C $OUTSIDE/lib commit -q --allow-empty -m one; rm -rf .git\n"
      "mkdir 'sub: dir'; mv a.txt b.txt assay.toml 'sub: dir'; git init -q; git config core.autocrlf true\n"
      "cd 'sub: dir'; sed -i '/^inputs/d; s/$/\\r/' assay.toml; git submodule -q add $OUTSIDE/lib; git add .");
  EXPECT_THAT(Run("cd sub*; assay run; assay status"), Exits(0, "the working tree: 2 fresh"));
  Commit();
  Must(
      "cd sub*; git -C lib commit -q --allow-empty -m two; printf '# Note\\r\\n' >>assay.toml; rm b.txt; ln -s a.txt "
      "b.txt");
  EXPECT_THAT(Run("cd sub*; assay status"), Exits(3, "assay.toml, b.txt, lib changed"));
  EXPECT_THAT(Run("cd sub*; assay run; assay status"), Exits(0, "2 fresh"));
  EXPECT_THAT(Run("rm -rf .git; cd sub*; rm -rf lib; assay run; assay status"), Exits(0, "2 fresh"));
}

}  // namespace
}  // namespace assay::test
