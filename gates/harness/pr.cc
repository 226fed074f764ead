// `assay pr` runs only what is lacking, changes only the block, and exits as `verify` would on the pull request.
// GitHub is a folder here: a bare repository, the body in a file, and a stand-in for gh.
#include <string>

#include "gates/harness/remote.h"
#include "tools/assay/evidence/block.h"

namespace assay::test {
namespace {

// It refuses what gh 2.23 refuses. `view` and `edit` first run the script $HUB/on-VERB, and $HUB/filter is a jq filter
// for the answer.
constexpr const char* kGh = R"sh(
set -eu
echo "$*" >>"$HUB/calls"
store() {
  (($(jq -Rs length "$1") <= 65536)) || { echo "GraphQL: Body is too long (maximum is 65536 characters)" >&2; exit 1; }
  cp "$1" "$HUB/body"
}
[[ ! -e $HUB/on-$2 ]] || source "$HUB/on-$2"
case "$*" in
  "pr view --json "* | "pr view 7 --json "*)
    [[ -z ${CLICOLOR_FORCE-} ]] || printf '\e[1m'
    jq -n --rawfile body "$HUB/body" --rawfile review "$HUB/review" --arg fields "${!#}" \
      --arg head "$(git -C "$HUB/repository" rev-parse change)" '
      {number: 7, url: "https://hub.invalid/team/engine/pull/7", state: "OPEN", body: $body, baseRefName: "main",
       headRefOid: $head, isCrossRepository: false, reviews: [{body: $review}], comments: []} as $all
      | [$fields | split(",")[] | . as $name
         | if $all | has($name) then {($name): $all[$name]} else error("Unknown JSON field: " + $name) end] | add' |
      jq -f "$HUB/filter" ;;
  "pr edit --body-file "* | "pr edit 7 --body-file "*) store "${!#}" ;;
  "api --hostname hub.invalid --method PATCH repos/team/engine/pulls/7 --field body=@"*) store "${8#body=@}" ;;
  *) echo "unknown command: $*" >&2; exit 1 ;;
esac
)sh";

// The gates `a` and `b` each read their own folder, and pass if its test does. The branch `change` edits a/code.
class Pr : public WithHosts {
 public:
  void SetUp() override {
    REQUIRE_PROGRAM("jq");
    env["HUB"] = outside() / "hub";
    Script(outside() / "bin/gh", kGh);
    Write("assay.toml", "version = 1\n[mutants]\ntests = ['test.sh']\n[defaults]\ninputs = ['/{{name}}/**']\n" +
                            Plain("echo {{name}} >>$OUTSIDE/runs; sh {{name}}/test.sh; echo ok") +
                            "[gate.a]\n[gate.b]\n");
    Must(
        "mkdir a b $HUB; echo 1 | tee a/code b/code notes; : >$OUTSIDE/runs; : >$HUB/review; echo . >$HUB/filter\n"
        "for gate in a b; do echo \"grep -qv bad $gate/code\" >$gate/test.sh; done\n"
        "git init -q --bare $HUB/repository; git remote add origin $HUB/repository; git checkout -qb change");
    SetBody("Faster.\n");
    MergeAndEdit("true");
  }

  // Puts what `script` does into the base, and starts the change anew.
  void MergeAndEdit(const std::string& script) const {
    Push(script);
    Must("git push -q origin HEAD:main");
    Push("echo 2 >>a/code");
  }
  void Configure(const std::string& lines) const { MergeAndEdit("echo " + ShellQuote(lines) + " >>assay.toml"); }
  void GiveACard(const std::string& keys = "") const {
    MergeAndEdit("sed -i \"s/^.gate.a.$/&\\ngpus = 1\\nwatch = false\\n" + keys + "/\" assay.toml");
  }
  void Push(const std::string& script) const {
    Must(script + "\ngit add -A; git commit -q --allow-empty -m work; git push -q origin change");
  }

  void Hub(const std::string& file, const std::string& text) const { Write(outside() / "hub" / file, text); }
  void SetBody(const std::string& text) const { Hub("body", text); }
  std::string Body() const { return ReadFile(outside() / "hub/body"); }
  std::size_t Blocks() const { return FindBlocks(Body()).size(); }
  std::string Edits() const { return Run("grep -c '^pr edit' $HUB/calls").out; }

  // The gates that have run since the last call.
  std::string Runs() const { return Must("sort $OUTSIDE/runs | tr -d '\\n'; : >$OUTSIDE/runs"); }

  // As the pull request's check does it.
  Ran Check() const { return Run("assay verify $HUB/body --base origin/main --head origin/change"); }
};

TEST_F(Pr, ComparesTheKernelsOfAChangeOnce) {
  SetCards(kH100);
  Write("a/k.py", "import triton\n@triton.jit\ndef small(p): pass\n@triton.jit\ndef large(p): pass\n");
  MergeAndEdit("echo 'sample_cuda launch=small' >a/test.sh; sed -i 's/^.gate.a.$/&\\ngpus = 1/' assay.toml");
  Push("sed -i 's/small(p)/small(p, n)/' a/k.py");
  EXPECT_THAT(Run("assay pr"), AllOf(Exits(0, "comparing kernels"), Exits(0, "kernels: pass")));
  EXPECT_THAT(Check(), Exits(0, "1 changed kernel: 1 launched"));
  EXPECT_THAT(Run("assay pr"), AllOf(Exits(0, "is up to date"), Not(Exits(0, "comparing kernels"))));
  Push("sed -i 's/large(p)/large(p, n)/' a/k.py");
  EXPECT_THAT(Run("assay pr"), Exits(3, "no passing gate launched 1 changed kernel: large"));
}

TEST_F(Pr, TakesNoOrdinaryPassForAStrictOne) {
  SetCards(kH100);
  MergeAndEdit("echo 'sample_cuda sum_not_cleared' >a/test.sh; sed -i 's/^.gate.a.$/&\\ngpus = 1/' assay.toml");
  EXPECT_THAT(Run("assay pr"), Exits(0, "1 fresh"));
  EXPECT_THAT(Run("MENDED=1 assay pr --strict"), Exits(0, "`a` ran strictly"));
  EXPECT_THAT(Run("MENDED=1 assay pr --strict"), Exits(0, "no gate to run"));
  EXPECT_THAT(Run("assay pr --strict-seed 1000000"), Exits(1, "filled with NaN"));
}

TEST_F(Pr, RunsWhatIsAffectedOnceAndPostsWhatItShows) {
  const Ran ran = Run("cd a; CLICOLOR_FORCE=1 assay pr");
  EXPECT_THAT(ran, AllOf(Exits(0, "updated pull request #7"), Exits(0, "1 fresh, 1 unaffected")));
  EXPECT_EQ(Runs(), "a");
  const std::string body = Body();
  EXPECT_THAT(ran.out, HasSubstr(std::string(FindBlocks(body).at(0).text)));
  EXPECT_THAT(body, Not(HasSubstr("`b`")));
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));

  Push("echo 2 >notes");
  EXPECT_THAT(Run("assay pr"), AllOf(Exits(0, "is up to date"), Exits(0, "1 carried")));
  EXPECT_EQ(Edits(), "1\n");
  Push("echo 2 >b/code");
  const Ran json = Run("assay pr 7 --json");
  EXPECT_EQ(json.Only<GateResult>().gate, "b");
  EXPECT_THAT(json.out, testing::EndsWith(Run("assay verify --json $HUB/body --base origin/main").out));
  EXPECT_EQ(Runs(), "b");
  EXPECT_EQ(Blocks(), 1);
}

TEST_F(Pr, FromAMachineWithNoCardOneCommandMeetsEveryRequiredCard) {
  GiveACard("require_on = ['8.0', '9.0']");
  EXPECT_THAT(Run("assay pr --on a --on b"), Exits(0, "updated pull request #7"));
  EXPECT_EQ(Runs(), "aa");
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
}

TEST_F(Pr, RunsNoGateThatIsNotRequiredOrAlreadyStored) {
  Configure("[evidence]\nrequire = ['a']");
  Push("echo 2 >b/code; assay run a");
  EXPECT_THAT(Run("assay pr"), Exits(0, "no gate to run"));
  EXPECT_EQ(Runs(), "a");
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
}

TEST_F(Pr, WithChangedAPassIsReusedWhileAllThatItReadIsTheSame) {
  Must("assay pr");
  Push("echo 1 >a/unread");
  EXPECT_THAT(Run("assay pr --changed"), Exits(0, "reused"));
  EXPECT_EQ(Runs(), "a");
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
}

TEST_F(Pr, ALaneLimitsWhatRunsAndNotWhatIsRequired) {
  Configure("lanes = ['cpu']");
  Push("echo 2 >b/code");
  EXPECT_THAT(Run("assay pr --lane cpu"), Exits(3, "1 fresh, 1 missing"));
  EXPECT_EQ(Runs(), "b");
}

TEST_F(Pr, AChangeThatAffectsNothingPostsNothing) {
  Push("echo 1 >a/code; echo 2 >notes");
  EXPECT_THAT(Run("assay pr"), Exits(0, "2 unaffected"));
  EXPECT_EQ(Runs() + Edits(), "0\n");
}

TEST_F(Pr, TheTextAroundTheBlockStaysByteForByte) {
  const std::string before = "\xEF\xBB\xBF# Faster \xF0\x9F\x9A\x80 \r\n$(touch pwned) `id` \"q\" \\n %s\t\r\n\r\n";
  const std::string after = " (mine)\r\n\r\n- [x] done\n\n\n";
  SetBody(before);
  Must("assay pr");
  ASSERT_THAT(Body(), StartsWith(before + "<!-- assay-evidence begin"));
  SetBody(std::string(Trim(Body(), "\r\n")) + after);
  Push("echo 3 >a/code");
  Must("assay pr");
  const std::string body = Body();
  EXPECT_EQ(body, before + std::string(FindBlocks(body).at(0).text) + after);
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
  EXPECT_FALSE(Stat(root() / "pwned"));
}

TEST_F(Pr, AnAnnotatedBlockStaysAndOneWithNoEndStopsEverything) {
  Must("assay pr; sed -i 's/^<!-- assay-evidence payload/Mind the clock.\\n&/' $HUB/body");
  const std::string annotated = Body();
  Push("echo 3 >a/code");
  EXPECT_THAT(Run("assay pr"), Exits(2, "disagrees with its payload"));
  EXPECT_THAT(Body(), StartsWith(annotated));
  EXPECT_EQ(Blocks(), 2);
  Runs();
  SetBody(annotated.substr(0, 200));
  Push("echo 4 >a/code");
  EXPECT_THAT(Run("assay pr"), Exits(2, "has no end"));
  EXPECT_EQ(Runs() + Body(), annotated.substr(0, 200));
}

TEST_F(Pr, AnEditDuringTheRunIsKept) {
  Push("echo 'echo Edited meanwhile. >>$HUB/body' >>a/test.sh");
  EXPECT_THAT(Run("assay pr --no-prove"), Exits(0, "updated"));
  EXPECT_THAT(Body(), StartsWith("Faster.\nEdited meanwhile.\n\n<!--"));
}

TEST_F(Pr, ADryRunShowsTheBlockAndPostsNothing) {
  const Ran dry = Run("assay pr --dry-run");
  EXPECT_THAT(dry, Exits(0, "was not updated"));
  EXPECT_EQ(Edits() + Body(), "0\nFaster.\n");
  Must("assay pr");
  EXPECT_THAT(Body(), HasSubstr(std::string(FindBlocks(dry.out).at(0).text)));
  EXPECT_EQ(Runs(), "a");
}

TEST_F(Pr, AFailureIsPostedAndIsNotRunUntilItPasses) {
  Push("echo bad >a/code; echo 2 >b/code");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(Run("assay pr"), Exits(1, "next: assay run a && assay pr"));
  }
  EXPECT_EQ(Runs(), "ab");
  EXPECT_THAT(Check(), Exits(1, "1 fresh, 1 failed"));
}

TEST_F(Pr, AGateThatIsRefusedCostsTheOthersNothing) {
  MergeAndEdit("echo 'grep -q . notes' >>a/test.sh");
  Push("echo 2 >b/code");
  EXPECT_THAT(Run("assay pr"), Exits(3, "notes"));
  EXPECT_THAT(Check(), Exits(3, "1 fresh"));
}

TEST_F(Pr, ResultsOfOtherMachinesStayAndEachRequiredCardRunsOnce) {
  GiveACard("require_on = ['8.0', '9.0']");
  Push("echo 2 >b/code");
  SetCards(kA100);
  EXPECT_THAT(Run("assay pr"), Exits(3, "next: assay run a --on HOST"));
  EXPECT_THAT(Run("assay pr"), Exits(3, "no result on a card of compute 9.0"));
  EXPECT_EQ(Runs(), "ab");
  const std::string first = Body();
  SetCards("");
  EXPECT_THAT(Run("rm -r .assay; assay pr"), Exits(3, "is up to date"));
  SetCards(kH100);
  EXPECT_THAT(Run("assay pr"), Exits(0, "2 fresh"));
  EXPECT_EQ(Runs(), "a");
  EXPECT_THAT(Body(), StartsWith(first));
  EXPECT_THAT(Check(), Exits(0, "2 fresh"));
}

TEST_F(Pr, MeasurementsOfAnotherMachineStayUntilTheirTreeIsGone) {
  const std::string measurement = R"({"kind":"bandwidth","version":1,"gb_s":55})";
  Must("assay pr");
  Evidence theirs = BlockReader().Read(FindBlocks(Body()).at(0));
  theirs.measurements = {measurement};
  const std::string alone = WriteBlock({.measurements = {measurement}});
  SetBody(alone + WriteBlock(theirs));
  Must("assay pr");
  EXPECT_THAT(Body(), StartsWith(alone + WriteBlock(theirs)));
  Push("echo 3 >a/code");
  Must("assay pr");
  EXPECT_THAT(Body(), StartsWith(alone));
  EXPECT_EQ(Blocks(), 2);
}

TEST_F(Pr, AGateThatWasNotMeasuredIsTriedAgain) {
  GiveACard();
  EXPECT_THAT(Run("assay pr"), Exits(3, "1 not_measured\nnext: assay run a --on HOST"));
  SetCards(kH100);
  EXPECT_THAT(Run("assay pr"), Exits(0, "1 fresh"));
  EXPECT_EQ(Blocks(), 1);
}

TEST_F(Pr, RequiredMutantsAreTriedOnce) {
  Configure("[evidence]\nrequire_mutants = true");
  WriteMutant(*this, "m", "echo bad >a/code");
  Push("sed -i 's/^Gate: g/Gate: a/' mutants/m.patch");
  EXPECT_EQ(Outcomes(Run("assay pr --json")), "m=killed");
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
  Runs();
  EXPECT_THAT(Run("assay pr"), Exits(0, "is up to date"));
  EXPECT_EQ(Runs(), "");
}

TEST_F(Pr, AProofIsTriedOnceAndShownWhateverItFinds) {
  Push("echo 'grep -q 2 a/code' >a/test.sh");
  EXPECT_EQ(Run("assay pr --json").Only<records::FailFirst>().verdict, Verdict::kPass);
  EXPECT_THAT(Body(), HasSubstr("fail-first against"));
  Push("echo 'grep -q 1 a/code' >a/test.sh");
  EXPECT_THAT(Run("assay pr"), Exits(0, "the tests pass without the change"));
  EXPECT_THAT(Body(), HasSubstr("the tests pass without the change"));
  Runs();
  EXPECT_THAT(Run("assay pr"), Exits(0, "is up to date"));
  EXPECT_EQ(Runs(), "");
}

TEST_F(Pr, UnpushedWorkIsNoPassAndKeepsTheEvidenceOfTheHead) {
  Must("assay pr; echo 2 >notes");
  EXPECT_THAT(Run("assay pr"), Exits(0, "1 fresh"));
  for (const char* work : {"echo 3 >a/code", "git commit -qam more"}) {
    EXPECT_THAT(Run(std::string(work) + "; assay pr"), Exits(3, "differs from the pull request's head in a/code"));
    EXPECT_THAT(Check(), Exits(0, "1 fresh")) << work;
  }
  Must("git push -q origin change");
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
  EXPECT_THAT(Run("assay pr"), Exits(0, "1 fresh, 1 unaffected"));
  EXPECT_EQ(Blocks(), 1);
  EXPECT_THAT(Run("echo bad >b/code; assay pr"), Exits(1, "a gate fails on it"));
}

TEST_F(Pr, AHeadThatIsNotHereIsRefused) {
  Must("cd $HUB/repository; git branch -f change $(git commit-tree -p change -m theirs change^{tree})");
  EXPECT_THAT(Run("assay pr"), Exits(2, "pull it first"));
  EXPECT_EQ(Runs() + Edits(), "0\n");
}

TEST_F(Pr, TheBaseOfAForkIsFetchedFromItsOwnRemote) {
  Hub("filter", ".isCrossRepository = true");
  Must("git init -q --bare $HUB/Team/engine.git; git push -q $HUB/Team/engine.git HEAD~:refs/heads/main");
  Must("git push -q origin HEAD:main");  // The fork's own main holds the change.
  EXPECT_THAT(Run("assay pr"), Exits(2, "no remote here is team/engine"));
  EXPECT_THAT(Run("assay pr --base HEAD~ --dry-run"), Exits(0, "1 fresh, 1 unaffected"));
  EXPECT_THAT(Run("rm -r .assay; git remote add team $HUB/Team/engine.git; assay pr"), Exits(0, "1 fresh"));
  EXPECT_THAT(Run("rm -rf $HUB/Team; assay pr"), Exits(0, "team/main as it was last fetched"));
  EXPECT_THAT(Run("git update-ref -d refs/remotes/team/main; assay pr"), Exits(2, "the base team/main is not here"));
}

TEST_F(Pr, TheBasesPresentRulesCount) {
  Must(
      "git clone -q -b main $HUB/repository $OUTSIDE/theirs; cd $OUTSIDE/theirs\n"
      "printf '[evidence]\\nrequire_mutants = true\\n' >>assay.toml; git commit -qam stricter; git push -q");
  EXPECT_THAT(Run("assay pr"), Exits(3, "it has no mutant"));
}

TEST_F(Pr, TheBlockShrinksToTheRoomThatGitHubLeaves) {
  Push("for i in $(seq 300); do echo $i >a/file$i; done");
  Must("assay pr");
  const std::size_t whole = Body().size();
  std::string text;
  for (std::size_t i = 0; i < 65'536 - whole / 2; ++i) {
    text += "\xC3\xA9";
  }
  SetBody(text + "\r\n");
  EXPECT_THAT(Run("assay pr"), Exits(0, "updated"));
  EXPECT_TRUE(Body().starts_with(text));
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
  SetBody(std::string(65'400, 'x'));
  EXPECT_THAT(Run("assay pr"), Exits(2, "has 65400 characters and may have 65536"));
  EXPECT_EQ(Edits(), "2\n");
}

TEST_F(Pr, EachTroubleWithGhIsNamedBeforeAnythingRuns) {
  EXPECT_THAT(Run("mkdir $OUTSIDE/few; ln -s $(type -P git assay) $OUTSIDE/few; PATH=$OUTSIDE/few assay pr"),
              Exits(2, "gh, the GitHub CLI, is not installed"));
  const std::pair<const char*, const char*> troubles[] = {
      {"echo 'To get started with GitHub CLI, please run:  gh auth login' >&2; exit 4", "gh is not logged in"},
      {"echo 'no pull requests found for branch \"change\"' >&2; exit 1", "gh pr create"},
      {"echo 'error connecting to hub.invalid' >&2; exit 1", "could not read the pull request: error connecting"},
      {"echo '<html>'; exit", "no JSON object"},
      {"echo '{\"state\": \"CLOSED\", \"body\": \"\", \"number\": 7}'; exit", "pull request #7 is closed"},
      {"echo '{\"state\": \"MERGED\", \"body\": \"\"}'; exit", "is merged"},
      {"echo '{\"number\": 7}'; exit", "did not give the pull request's body"},
  };
  for (const auto& [script, message] : troubles) {
    Hub("on-view", script);
    EXPECT_THAT(Run("assay pr"), Exits(2, message));
  }
  EXPECT_EQ(Runs() + Edits(), "0\n");
}

TEST_F(Pr, AFailureOfGhMidwayLosesNoResultAndNoText) {
  Hub("on-view", "[[ ! -s $OUTSIDE/runs ]] || { echo 'HTTP 502' >&2; exit 1; }");
  EXPECT_THAT(Run("assay pr"), Exits(2, "could not read the pull request: HTTP 502"));
  Hub("on-view", "");
  Hub("on-edit", "echo 'HTTP 403' >&2; exit 1");
  EXPECT_THAT(Run("assay pr"), Exits(2, "could not edit the pull request: HTTP 403"));
  EXPECT_EQ(Body(), "Faster.\n");
  Hub("on-edit", "echo 'GraphQL: Projects (classic) is being deprecated' >&2; exit 1");
  EXPECT_THAT(Run("assay pr"), Exits(0, "updated"));
  EXPECT_THAT(Check(), Exits(0, "1 fresh"));
  EXPECT_EQ(Runs(), "a");
}

TEST_F(Pr, AnAnswerWithOnlyABodyIsEnough) {
  Hub("filter", "{body: null}");
  EXPECT_THAT(Run("assay pr"), Exits(0, "updated the pull request"));
  EXPECT_THAT(Check(), Exits(0, "1 fresh, 1 unaffected"));
}

TEST_F(Pr, AnInterruptPostsNothing) {
  Push("echo 'touch $OUTSIDE/started; sleep 100' >a/test.sh");
  EXPECT_THAT(Run("assay pr & await test -e $OUTSIDE/started; kill $!; wait $!"), Exits(3, "nothing was posted"));
  EXPECT_EQ(Edits(), "0\n");
}

TEST_F(Pr, SignsWhatIsStoredTrustsNoUnsignedBlockAndReadsReceipts) {
  REQUIRE_PROGRAM("ssh-keygen");
  Must("ssh-keygen -qt ed25519 -N '' -f $HUB/key; echo me@example.com $(cat $HUB/key.pub) >signers");
  Configure("[evidence]\nsigners = 'signers'\nrequire_signature = true\nquorum = 1");
  EXPECT_THAT(Run("assay pr --sign $HUB/absent"), Exits(2, "absent"));
  EXPECT_THAT(Run("assay pr"), Exits(3, "next: assay pr --sign KEY"));
  EXPECT_THAT(Run("assay status"), Exits(3, "next: assay pr --sign KEY"));
  EXPECT_THAT(Run("assay status --sign $HUB/key"), Exits(3, "1 fresh, 1 unaffected; review: not_measured"));
  Must("assay attest --sign $HUB/key --verdict pass >$HUB/review");
  EXPECT_THAT(Run("assay pr --sign $HUB/key --dry-run"), Exits(0, "review: pass"));
  EXPECT_EQ(Runs(), "a");

  Must("rm -r .assay; mv $HUB/review $HUB/receipt; : >$HUB/review; cat $HUB/receipt >>$HUB/body");
  EXPECT_THAT(Run("assay pr --sign $HUB/key"), Exits(0, "review: pass"));
  EXPECT_EQ(Runs(), "a");
  EXPECT_THAT(Body(), testing::EndsWith(ReadFile(outside() / "hub/receipt")));
  EXPECT_THAT(Check(), Exits(0, "trusted"));
}

}  // namespace
}  // namespace assay::test
