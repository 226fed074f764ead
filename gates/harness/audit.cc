// Gates may only tighten.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Audit : public InProject {
 public:
  Audit() {
    Gate(
        "runner = 'gtest'\ncommand = 't'\nmin_tests = 3\ninputs = ['src/**', 'tests/**']\n[gate.other]\nrunner = "
        "'gtest'\ncommand = 'u'\n"
        "[audit]\nbudgets = ['budgets.toml']\nratchets = ['counts.json']\n[evidence]\nignore = "
        "['docs/**']\nrequire_mutants = true");
    Write("src/a.cc", "int a;\n");
    Write("src/lib.rs", "#[test]\n#[should_panic]\nfn rusty() {}\n");
    Write("tests/a_test.cc", "TEST(A, One) {}\nTEST_F(A,\n  Two) {}\nauto s = R\"(TEST(Not, Real))\";\n");
    Write("tests/test_b.py", "def test_b():\n    assert 1\n");
    Write("tests/p_test.cc", "INSTANTIATE_TEST_SUITE_P(Gpu, P, Values(1));\n");
    Write("CMakeLists.txt",
          "enable_testing()\nadd_executable(t src/a.cc tests/a_test.cc)\noption(GPU_TESTS \"Build the tests\" ON)\n"
          "add_subdirectory(tests)\nset(MORE alpha beta)\nset(URL googletest-1.14.tar.gz)\nforeach(m "
          "${MORE})\nendforeach()\n"
          "foreach(n x y)\n  add_test(NAME ${n} COMMAND t)\nendforeach()\n");
    Write("pyproject.toml", "testpaths = [\n  \"a\",\n  \"b\",\n]\n");
    Write("tests/smoke.sh", "echo ok\n");
    Write("budgets.toml", "[llama]\nkl = 0.015\n[qwen3]\nkl = 0.02 # measured 0.004\n");
    Write("counts.json", "{\"warnings\": 10, \"spills\": 2}\n");
    Write(".github/workflows/ci.yml", "permissions:\n  contents: read\njobs: {}\n");
    Write("NOTES", "PIN(2025-01-01): other is old\n");
    WriteMutant(*this, "m", "echo 'int b;' >src/a.cc", "A.One, A.Two");
    Commit();
    Must("git checkout -qb change");
  }

  // The exit code, and each finding as "standing rule subject".
  std::string Of(const std::string& change, const std::string& message = "change", const std::string& flags = "") {
    const Ran ran = Run(fmt::format(
        "git reset -q --hard main && {} && git add -A && git commit -qm {} && assay audit --json --base main {}",
        change, ShellQuote(message), flags));
    std::string text = std::to_string(ran.code) + ran.err;
    for (const auto& found : ran.All<records::AuditFinding>())
      text += fmt::format(" {} {} {}", Name(found.standing), found.rule, found.subject);
    return text;
  }
};

TEST_F(Audit, FindsALooserConfig) {
  EXPECT_EQ(Of("sed -i '/gate.other/,+2d' assay.toml"), "1 loosened gate_removed other");
  EXPECT_EQ(Of("sed -i 's/min_tests = 3/min_tests = 2/' assay.toml"), "1 loosened min_tests_lowered g");
  EXPECT_EQ(Of("sed -i '/min_tests/a allow_skip.A.One = \"x\"' assay.toml"), "1 loosened skip_allowed g");
  EXPECT_EQ(Of("sed -i 's|docs/..|&\\x27, \\x27gen/|' assay.toml"), "1 loosened ignore_widened ignore");
  EXPECT_EQ(Of("sed -i 's|tests/..|tests/*.*|' assay.toml"), "1 loosened inputs_narrowed g");
  EXPECT_EQ(Of("sed -i '/gate.other/a inputs = [\"src/\"]' assay.toml"), "1 loosened inputs_narrowed other");
  EXPECT_EQ(Of("sed -i '/gate.other/a outputs = [\"src/\"]' assay.toml"), "1 loosened outputs_widened other");
  EXPECT_EQ(Of("echo 'require = [\"g\"]' >>assay.toml"), "1 loosened requirement_dropped other");
  EXPECT_EQ(Of("sed -i /require_mutants/d assay.toml"), "1 loosened requirement_dropped require_mutants");
  EXPECT_EQ(Of("sed -i /^budgets/d assay.toml"), "1 loosened guard_narrowed budgets");
}

TEST_F(Audit, FindsASafeguardThatIsTurnedOff) {
  const auto with = [](const std::string& key) { return "sed -i '/gate.other/a " + key + "' assay.toml"; };
  EXPECT_EQ(Of(with("in_place = true")), "1 loosened built_in_place other");
  EXPECT_EQ(Of(with("observe = false")), "1 loosened observation_dropped other");
  EXPECT_EQ(Of(with("observe_build = false")), "1 loosened observation_dropped other");
  EXPECT_EQ(Of(with("observe = false"), "PIN(2026-01-05): sudo needs observe off"),
            "3 pinned observation_dropped other");
  EXPECT_EQ(Of(with("in_place = false")), "0");
  EXPECT_EQ(Of("printf '[gate.new]\\nrunner = \"gtest\"\\ncommand = \"v\"\\nin_place = true' >>assay.toml"),
            "3 needs_review built_in_place new");
}

TEST_F(Audit, FindsANewSharedPath) {
  EXPECT_EQ(Of("printf '[mutants]\\nshare = [\"deps/a\"]' >>assay.toml"), "1 loosened path_shared deps/a");
  Must("git branch -f main");
  EXPECT_EQ(Of("sed -i s,deps/a,deps, assay.toml"), "1 loosened path_shared deps");
  EXPECT_EQ(Of("sed -i s,deps/a,deps/ab, assay.toml"), "1 loosened path_shared deps/ab");
  EXPECT_EQ(Of("sed -i s,deps/a,deps/a/b, assay.toml"), "0");
  EXPECT_EQ(Of("sed -i /^share/d assay.toml"), "0");
}

TEST_F(Audit, FindsALaneThatMayGrowOlder) {
  Write("assay.toml", Read("assay.toml") + "[lane.gpu]\ngates = ['g']\nprobes = ['h2d']\nmax_age = '2d'\n");
  Must("git commit -qam lane; git branch -f main");
  EXPECT_EQ(Of("sed -i s/2d\\'$/49h\\'/ assay.toml"), "1 loosened max_age_raised gpu");
  EXPECT_EQ(Of("sed -i /max_age/d assay.toml"), "1 loosened max_age_raised gpu");
  EXPECT_EQ(Of("sed -i /max_age/d assay.toml", "PIN(2026-01-05): no max_age while the card is away"),
            "3 pinned max_age_raised gpu");
  EXPECT_THAT(Of("sed -i /lane.gpu/,+3d assay.toml"), StartsWith("1 loosened max_age_raised gpu"));
  EXPECT_EQ(Of("sed -i /probes/d assay.toml"), "3 needs_review lane_changed gpu");
  EXPECT_EQ(Of("sed -i s/2d\\'$/48h\\'/ assay.toml"), "0");
}

TEST_F(Audit, FindsMoreSignersOrLessOfTheirWord) {
  const std::string keys =
      "echo 'bot namespaces=\"assay-evidence\" ssh-ed25519 AAAAAmtrAAAAAgAb\nlead ssh-ed25519 AAAAAmtrAAAAAgAl' >keys";
  EXPECT_EQ(Of(keys + "; printf 'signers = \"keys\"\nrequire_signature = true\nquorum = 2\n' >>assay.toml"),
            "3 needs_review signer_added bot needs_review signer_added lead");
  Must("git branch -f main");
  EXPECT_EQ(Of("sed -i 's/quorum = 2/quorum = 1/' assay.toml"), "1 loosened quorum_lowered quorum");
  EXPECT_EQ(Of("sed -i /require_signature/d assay.toml"), "1 loosened requirement_dropped require_signature");
  EXPECT_THAT(Of("sed -i '/^signers/,$d' assay.toml"), HasSubstr("loosened requirement_dropped signers"));
  EXPECT_EQ(Of("echo 'guest ssh-rsa AAAAAmtrAAAAAgAg' >>keys"), "1 loosened signer_added guest");
  EXPECT_EQ(Of("echo 'guest ssh-rsa AAAAAmtrAAAAAgAg' >>keys", "PIN(2026-01-05): guest joins"),
            "3 pinned signer_added guest");
  EXPECT_EQ(Of("(cat keys; echo 'guest ssh-rsa AAAAAmtrAAAAAgAg') >more; sed -i s/keys/more/ assay.toml"),
            "1 loosened signer_added guest");
  EXPECT_EQ(Of("sed -i 's/ namespaces[^ ]*//' keys"), "1 loosened signer_added bot needs_review signer_removed bot");
  EXPECT_EQ(Of("sed -i 2d keys"), "3 needs_review signer_removed lead");
  EXPECT_EQ(Of("sed -i 's/ /  /; s/$/ laptop\\r/; 1i # Keys' keys; git mv keys moved; sed -i 's/keys/moved/; s/quorum "
               "= 2/quorum = 3/' assay.toml"),
            "0");
}

TEST_F(Audit, FindsARemovedTestOrMutant) {
  for (const char* edit : {"1d", "1s|^|// |", "s/One/DISABLED_One/", "1s|.*|#if 0\\n&\\n#endif|"}) {
    EXPECT_EQ(Of(fmt::format("sed -i '{}' tests/a_test.cc", edit)), "1 loosened test_removed A.One") << edit;
  }
  EXPECT_EQ(Of("sed -i 1d src/lib.rs"), "1 loosened test_removed rusty");
  EXPECT_EQ(Of("rm tests/test_b.py"), "1 loosened test_removed test_b");
  EXPECT_EQ(Of("rm tests/smoke.sh"), "1 loosened test_removed tests/smoke.sh");
  EXPECT_EQ(Of("rm mutants/m.patch"), "1 loosened mutant_removed m");
  EXPECT_EQ(Of("printf '[mutants]\\ndir = \"none\"' >>assay.toml"), "1 loosened mutant_removed m");
  EXPECT_EQ(Of("sed -i 's/, A.Two//' mutants/m.patch"), "1 loosened mutant_weakened m");
}

TEST_F(Audit, FindsATestThatIsDeclaredAndNoLongerRuns) {
  EXPECT_EQ(Of(": >tests/p_test.cc"), "1 loosened test_removed Gpu.P");
  EXPECT_EQ(Of("git mv tests/test_b.py tests/b_old.py"), "1 loosened test_removed test_b");
  EXPECT_EQ(Of("git mv tests/p_test.cc src/attic.cc"), "1 loosened test_removed Gpu.P");
  for (const char* edit : {"1d", "s| tests/a_test.cc||", "s/x y/x/", "/add_subdirectory/d", "s/ ON)/ OFF)/",
                           "s/ beta//", "$a set_tests_properties(x PROPERTIES DISABLED ON)"}) {
    EXPECT_EQ(Of(fmt::format("sed -i '{}' CMakeLists.txt", edit)), "3 needs_review test_wiring_changed CMakeLists.txt")
        << edit;
  }
  EXPECT_EQ(Of("sed -i 3d pyproject.toml"), "3 needs_review test_wiring_changed pyproject.toml");
  EXPECT_EQ(Of("echo 'addopts = --ignore=tests' >pytest.ini"), "3 needs_review test_wiring_changed pytest.ini");
  EXPECT_EQ(Of("sed -i 's/x y/x y z/; s/1.14/1.15/; s|src/a.cc|src/b.cc tests/new_test.cc|' CMakeLists.txt"), "0");
}

TEST_F(Audit, FindsAMovedBudgetOrARisenRatchet) {
  EXPECT_EQ(Of("sed -i s/0.02/0.03/ budgets.toml"), "1 loosened budget_moved kl");
  EXPECT_EQ(Of("sed -i s/0.02/0.01/ budgets.toml"), "1 loosened budget_moved kl");
  EXPECT_EQ(Of("sed -i 2d budgets.toml"), "1 loosened budget_moved kl");
  EXPECT_EQ(Of("sed -i 's/10/9/; s/2/3/' counts.json"), "1 loosened ratchet_raised spills");
}

TEST_F(Audit, AHashSignHidesNoBudgetAndANewFileNoCount) {
  Write("budgets.toml",
        "#  define A 1\n  #define B 2 // 7\n# define c 3\n\"case #1\" = 4\n'd #2' = 5\n# define it as 7\n");
  Replace("assay.toml", "counts.json", "counts*");
  Must("git checkout -q main; git commit -qam more; git checkout -qB change");
  for (const char* figure : {"1", "2 // 7", "3", "4", "5"}) {
    EXPECT_THAT(Of(fmt::format("sed -i 's| {}$| 9|' budgets.toml", figure)), StartsWith("1 loosened budget_moved"))
        << figure;
  }
  EXPECT_EQ(Of("sed -i s/7/8/ budgets.toml"), "0");
  EXPECT_EQ(Of("echo spills 99 >counts.new"), "1 loosened ratchet_raised spills");
}

TEST_F(Audit, TighteningAndTidyingPass) {
  for (const char* change :
       {"sed -i 's/min_tests = 3/min_tests = 4/; /^ignore/d; /^inputs/d' assay.toml", "sed -i s/10/9/ counts.json",
        "sed -i 's/0.004/0.005/; s/0.015/1.5e-2/; s/$/\\r/' budgets.toml", "git mv tests/a_test.cc tests/moved_test.cc",
        "git mv tests/smoke.sh tests/fog.sh", "sed -i '$d' tests/a_test.cc", "git mv mutants/m.patch mutants/n.patch",
        "sed -i 's|src/..|src/|' assay.toml"}) {
    EXPECT_EQ(Of(change), "0") << change;
  }
}

TEST_F(Audit, OnlyANewPinThatNamesTheChangeCounts) {
  const std::string remove = "sed -i '/gate.other/,+2d' assay.toml";
  for (const char* message : {"PIN(2026-01-05): another gate is obsolete", "PIN(2026-01-05): other-gate is obsolete",
                              "PIN(2026-13-05): other is obsolete", "PIN: other is obsolete", "PIN(2026-01-05): other",
                              "PIN(2025-01-01): other is old"}) {
    EXPECT_EQ(Of(remove, message, "--approved"), "1 loosened gate_removed other") << message;
  }
  EXPECT_EQ(Of(remove, "PIN(2026-01-05): g covers `other`."), "3 pinned gate_removed other");
  EXPECT_EQ(Of(remove + " && echo '# PIN(2026-01-05): other is obsolete' >>assay.toml", "x", "--approved"),
            "0 pinned gate_removed other");
  EXPECT_EQ(Of("sed -i 's/0.015/0.02 # PIN(2026-01-05): measured again/; s/0.02 # m/0.03 # m/' budgets.toml"),
            "1 pinned budget_moved kl loosened budget_moved kl");
}

TEST_F(Audit, WhatNoRuleCanWeighWaitsForAMaintainer) {
  EXPECT_EQ(Of("sed -i \"s/command = 't'/command = 'true'/\" assay.toml"), "3 needs_review gate_changed g");
  EXPECT_EQ(Of("sed -i s/read/write/ .github/workflows/ci.yml"),
            "3 needs_review workflow_permissions .github/workflows/ci.yml");
  EXPECT_EQ(Of("mkdir ci && echo >ci/test"), "3 needs_review ci_changed ci/test");
  EXPECT_EQ(Of("mkdir ci && echo >ci/test", "x", "--approved"), "0 needs_review ci_changed ci/test");
}

TEST_F(Audit, WhatTheBaseAddedLaterIsNotBlamedOnTheChange) {
  Must(
      "echo >README; git add -A; git commit -qm readme; git checkout -q main; echo 'TEST(A, New) {}' "
      ">>tests/a_test.cc; git commit -qam new");
  EXPECT_THAT(Run("assay audit --base main --head change"), Exits(0, "nothing is loosened"));
}

}  // namespace
}  // namespace assay::test
