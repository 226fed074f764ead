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
  EXPECT_EQ(Of(with("observe = false"), "PIN(2026-01-05): sudo needs `observe` off"),
            "3 pinned observation_dropped other");
  EXPECT_EQ(Of(with("in_place = false")), "0");
  EXPECT_EQ(Of("printf '[gate.new]\\nrunner = \"gtest\"\\ncommand = \"v\"\\nin_place = true' >>assay.toml"),
            "3 needs_review built_in_place new");
}

TEST_F(Audit, FindsACardThatIsWatchedLess) {
  const auto with = [](const std::string& key) { return "sed -i '/gate.other/a " + key + "' assay.toml"; };
  EXPECT_EQ(Of(with("watch = false")), "1 loosened watching_dropped other");
  EXPECT_EQ(Of(with("own_kernels = false")), "1 loosened watching_dropped other");
  Must(with("gpus = 1") + "; git commit -qam card; git branch -f main");
  EXPECT_EQ(Of(with("strict = true")), "0");
  Must("git branch -f main");
  EXPECT_EQ(Of("sed -i /^strict/d assay.toml"), "1 loosened strict_dropped other");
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

TEST_F(Audit, ANewBudgetWaitsForAMaintainer) {
  EXPECT_EQ(Of("printf '[\"llama/A card\"]\\nkl = 0.5\\ncosine = 0.1\\n' >>budgets.toml"),
            "3 needs_review budget_added budgets.toml");
  EXPECT_EQ(Of("echo '# 3 more are to come' >>budgets.toml"), "0");
  Replace("assay.toml", "budgets.toml", "budgets*");
  Must("git commit -qam wider; git branch -f main");
  EXPECT_EQ(Of("echo kl 0.5 >budgets.new"), "3 needs_review budget_added budgets.new");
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
                              "PIN(2025-01-01): other is old", "PIN(2026-01-05): g needs some other limit"}) {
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

TEST_F(Audit, AFileThatMayNotHaveBeenATestNeedsOnlyReview) {
  Write("tests/demo.py", "print(1)\n");
  Write("tests/long.sh", "echo one\necho two\necho three\n");
  Must("git add -A; git commit -qm more; git branch -f main");
  EXPECT_EQ(Of("rm tests/demo.py"), "3 needs_review test_removed tests/demo.py");
  EXPECT_EQ(Of("mv tests/long.sh tests/b.sh && echo : >>tests/b.sh"), "3 needs_review test_renamed tests/long.sh");
}

TEST_F(Audit, ASkipMayNarrowAndARequiredTestMayNotGo) {
  Replace(
      "assay.toml", "min_tests = 3",
      "require_tests = ['Gpu.*']\nallow_skip = [{ test = 'A.*', reason = 'fp8', on = ['8.0', '8.6'], why = 'old' }]");
  Must("git commit -qam skips; git branch -f main");
  const auto edited = [&](const std::string& edit) { return Of("sed -i \"" + edit + "\" assay.toml"); };
  for (const char* wider : {"s/A\\.\\*/*/", "s/fp8/fp/", "s/reason = 'fp8',//", "s/8.6/9.0/", "s/on = \\[.*6'\\],//"}) {
    EXPECT_EQ(edited(wider), "1 loosened skip_allowed g") << wider;
  }
  EXPECT_EQ(edited("/require_tests/d"), "1 loosened requirement_dropped g");
  EXPECT_EQ(edited("s/Gpu\\./G/"), "1 loosened requirement_dropped g");
  EXPECT_EQ(edited("s/A\\.\\*/A.One/; s/fp8/needs fp8/; s/, '8.6'//; s/old/older/; s/Gpu\\./Gpu.Copy/"), "0");
}

TEST_F(Audit, OneChangeToManyGatesIsOneFindingUnderOnePin) {
  std::string gates;
  for (const char* type : {"fp8", "fp16", "fp32"}) {
    gates += fmt::format("[gate.attn-{0}]\nrunner = 'gtest'\ncommand = 'attn --{0} --all'\nmin_tests = 9\n", type);
  }
  Write("assay.toml", Read("assay.toml") + gates);
  Must("git commit -qam gates; git branch -f main");
  const std::string lower = "sed -i 's/= 9/= 8/' assay.toml", remove = "sed -i '/attn-fp8/,$d' assay.toml";
  EXPECT_EQ(Of(lower), "1 loosened min_tests_lowered min_tests");
  EXPECT_EQ(Of(lower, "PIN(2026-01-05): min_tests falls as two merge"), "3 pinned min_tests_lowered min_tests");
  EXPECT_EQ(Of(lower, "PIN(2026-01-05): attn-fp8 has one less"),
            "1 loosened min_tests_lowered min_tests pinned min_tests_lowered attn-fp8");
  EXPECT_EQ(Of(remove), "1 loosened gate_removed attn-*");
  EXPECT_EQ(Of(remove, "PIN(2026-01-05): attn-* goes with its kernel"), "3 pinned gate_removed attn-*");
  EXPECT_EQ(Of("sed -i 's/--all/--quick/' assay.toml"), "3 needs_review gate_changed command");
  EXPECT_EQ(Of("sed -i 's/8 --all/8 --none/; s/--all/--quick/' assay.toml"),
            "3 needs_review gate_changed attn-fp8 needs_review gate_changed command");
}

class AuditOfEdits : public InProject {
 public:
  struct Edit {
    const char *from, *to;
    const char* rules;  // Those that it brings up, in the order of the alphabet.
  };

  // Makes each edit to a copy of the file in a folder of its own, all in one commit, which has other line ends too.
  void Expect(const std::string& name, const std::string& text, const std::vector<Edit>& edits) {
    const auto folder = [](std::size_t i) { return fmt::format("case{}/", i); };
    Gate("runner = 'gtest'\ncommand = 't'");
    for (std::size_t i = 0; i < edits.size(); ++i) {
      Write(folder(i) + name, text);
    }
    Commit();
    for (std::size_t i = 0; i < edits.size(); ++i) {
      Replace(folder(i) + name, edits[i].from, edits[i].to);
      Write(folder(i) + name, "\xEF\xBB\xBF" + ReplaceAll(Read(folder(i) + name), "\n", "\r\n"));
    }
    Commit();
    const Ran ran = Run("assay audit --json --base HEAD~");
    ASSERT_EQ(ran.err, "");
    for (std::size_t i = 0; i < edits.size(); ++i) {
      NameSet rules;
      for (const auto& found : ran.All<records::AuditFinding>()) {
        if (Contains(found.subject + found.detail, folder(i))) {
          rules.insert(found.rule);
          EXPECT_EQ(found.standing == records::Standing::kLoosened, found.rule == "test_removed");
        }
      }
      EXPECT_EQ(Join({rules.begin(), rules.end()}, " "), edits[i].rules) << edits[i].from << " to " << edits[i].to;
    }
  }
};

constexpr const char* kAssertion = "assertion_removed";
constexpr const char* kRow = "parameter_removed";
constexpr const char* kSkip = "skip_added";
constexpr const char* kTolerance = "tolerance_widened";
constexpr const char* kWiring = "test_wiring_changed";

TEST_F(AuditOfEdits, ReadsPython) {
  Expect("test_norm.py", R"(import pytest
SIZES = [1, 33, 4096]
needs_gpu = pytest.mark.skipif(not cuda(), reason="no GPU")

def agree(a, b, rtol):
    assert distance(a, b) <= rtol

@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype, atol", [(f32, 1e-5), (bf16, 1e-2)])
def test_norm(n, dtype, atol):
    """Is it `def test_norm`?"""
    out = norm(n, dtype)
    assert out.shape == (n,), "shape"
    assert allclose(out, slow(n), atol=atol)
    agree(out, other(n), 1e-4)
    assert cosine(out) > 0.99

def test_runs():
    run_elsewhere()

class NormCase(unittest.TestCase):
    @unittest.skipIf(old(), "too old")
    def test_mean(self):
        tol = 1e-6
        self.assertAlmostEqual(mean(), 0.5, places=7)
        assert total() == pytest.approx(3)
        assert error() < tol
# end
)",
         {{"    assert out.shape", "    # assert out.shape", kAssertion},
          {"out.shape == (n,)", "out.shape", kAssertion},
          {"out.shape == (n,)", "True", kAssertion},
          {"approx(3)", "approx(3) or True", kAssertion},
          {"slow(n)", "out", kAssertion},
          {"run_elsewhere()", "pass", kAssertion},
          {"    agree(out, other(n), 1e-4)\n", "", kAssertion},
          {"    assert distance(a, b) <= rtol", "    pass", kAssertion},
          {"33, ", "", kRow},
          {", (bf16, 1e-2)", "", kRow},
          {"\"n\", SIZES", "\"n\", SIZES[:1]", kRow},
          {"1e-2", "5e-2", kTolerance},
          {"1e-4", "1e-3", kTolerance},
          {"atol=atol", "atol=atol * 10", kTolerance},
          {"0.99", "0.9", kTolerance},
          {"places=7", "places=3", kTolerance},
          {"approx(3)", "approx(3, rel=0.5)", kTolerance},
          {"tol = 1e-6\n", "tol = 1e-6\n        if amd():\n            tol = 1\n", kTolerance},
          {"def test_norm(", "@pytest.mark.xfail\ndef test_norm(", kSkip},
          {"def test_norm(", "@needs_gpu\ndef test_norm(", kSkip},
          {"def test_norm(", "@pytest.mark.slow\ndef test_norm(", kSkip},
          {"(bf16, 1e-2)", "pytest.param(bf16, 1e-2, marks=pytest.mark.skip)", kSkip},
          {"    out =", "    if n > 1:\n        return\n    out =", kSkip},
          {"old()", "True", kSkip},
          {"import pytest", "import pytest\npytest.importorskip('triton')", kSkip},
          {"# end", "def test_norm():\n    f()", "test_removed"},
          {"# end", "class NormCase(unittest.TestCase):\n    n = 1", "test_removed"},
          {"def test_norm(", "def slow_norm(", "test_removed"},
          {"def test_mean", "def test_average", "test_renamed"},
          {"1e-2", "1e-3", ""},
          {"places=7", "places=9", ""},
          {"0.99", "0.999", ""},
          {"4096", "4096, 7", ""},
          {"too old", "needs a newer one", ""},
          {"out.shape == (n,), \"shape\"", "(\n        out.shape == (n,)\n    ), 'its shape'", ""},
          {"slow(n)", "slow(n, dtype)", ""},
          {"# end", "class TestOther:\n    @needs_gpu\n    def test_new(self): pass\ndef test_new(): assert 1 < f()",
           ""}});
}

TEST_F(AuditOfEdits, ReadsGoogleTestCatch2AndDoctest) {
  Expect("tests/k.cu", R"(constexpr float kSlack = 1e-5f;
int same(float* a, float* b, float threshold = 1e-3) { return !(fabsf(*a - *b) > 2e-3); }
float thresholds[2] = {5e-1f, 3e-2f};
TEST_P(Gemm, Square) {
  EXPECT_EQ(Rows(), 1'024) << "rows";
  EXPECT_NEAR(Fast(), Slow(), kSlack);
  ok = same(x, y, 1e-2f);
}
INSTANTIATE_TEST_SUITE_P(Gpu, Gemm, testing::Values(16, 17));
using Kinds = testing::Types<float, int8_t>;
TEMPLATE_TEST_CASE("reduce", "[gpu]", half, double) {
  const int n = GENERATE(3, 300);
  REQUIRE(Sum(n) == Approx(1).epsilon(0.01));
  CHECK_THAT(Max(n), WithinAbs(2, 0.25));
}
TEST_CASE_FIXTURE(Card, "scan") { for (int n : {5, 500}) CHECK(Scan(n)); }
)",
         {{"  EXPECT_EQ", "  // EXPECT_EQ", kAssertion},
          {"EXPECT_EQ", "EXPECT_GE", kAssertion},
          {"CHECK(Scan", "WARN(Scan", kAssertion},
          {"1e-5f", "1e-4f", kTolerance},
          {"1e-2f", "1.4", kTolerance},
          {"3e-2f", "3.5e-2f", kTolerance},
          {"2e-3", "2e-1", kTolerance},
          {"0.01", "0.1", kTolerance},
          {"0.25", "0.5", kTolerance},
          {", 17", "", kRow},
          {", int8_t", "", kRow},
          {", double", "", kRow},
          {", 300", "", kRow},
          {", 500", "", kRow},
          {"  ok =", "  if (Old()) GTEST_SKIP();\n  ok =", kSkip},
          {"  ok = same(x, y, 1e-2f);", "#ifdef SLOW\n  ok = same(x, y, 1e-2f);\n#endif", kSkip},
          {"TEST_CASE_FIXTURE", "#ifdef SLOW\nTEST_CASE_FIXTURE", kSkip},
          {"[gpu]", "[.gpu]", kSkip},
          {"[gpu]", "[gpu][!mayfail]", kSkip},
          {"\"scan\"", "\"scan\" * doctest::skip()", kSkip},
          {"TEST_CASE_FIXTURE", "// ", "test_removed"},
          {"EXPECT_EQ(Rows(), 1'024) << \"rows\"", "ASSERT_EQ(Rows(),\n 1024)", ""},
          {"EXPECT_NEAR(Fast(), Slow(), kSlack)", "EXPECT_EQ(Fast(), Slow())", ""},
          {"kSlack);", "0.00001);", ""},
          {"3e-2f", "2e-2f", ""},
          {"16, 17", "17, 18, 16", ""}});
}

TEST_F(AuditOfEdits, ReadsRust) {
  Expect("src/lib.rs", R"(/// ```
/// k::first("a");
/// ```
pub fn first<'a>(s: &'a str) -> char { assert!(s != r#"}"#); '{' }
#[cfg(test)]
mod tests {
    #[rstest]
    #[case(1)]
    #[case(64)]
    fn sums(#[case] n: u32) {
        assert_eq!(count(n), n);
        assert!((sum(n) - 1.0).abs() < 1e-6);
        assert_relative_eq!(mean(n), 0.5, epsilon = 1e-9);
    }
}
)",
         {{"assert_eq!(count(n), n);", "/* /* */ assert_eq!(count(n), n); */", kAssertion},
          {"/// ```\n/// k", "/// ```ignore\n/// k", kAssertion},
          {"#[case(64)]", "", kRow},
          {"1e-6", "1e-2", kTolerance},
          {"1e-9", "1e-2", kTolerance},
          {"#[rstest]", "#[rstest] #[ignore = \"slow\"]", kSkip},
          {"#[rstest]", "#[rstest] #[should_panic]", kSkip},
          {"#[rstest]", "#[rstest] #[cfg_attr(unix, ignore)]", kSkip},
          {"cfg(test)", "cfg(all(test, feature = \"gpu\"))", kSkip},
          {"cfg(test)", "cfg(any())", kSkip},
          {"#[rstest]", "", "test_removed"},
          {"assert!(s != r#\"}\"#);", "", ""},
          {"1e-6", "1e-7", ""}});
}

TEST_F(AuditOfEdits, ReadsCargosAndNextestsSettings) {
  Expect("Cargo.toml", "[package]\nname = \"k\"\n[workspace]\nmembers = [\"a\", \"b\"]\n[[test]]\nname = \"plan\"\n",
         {{"[workspace]", "[workspace]\nexclude = [\"c\"]", kWiring},
          {"[workspace]", "[workspace]\ndefault-members = [\"a\"]", kWiring},
          {", \"b\"", "", kWiring},
          {"[[test]]", "[[test]]\nrequired-features = [\"gpu\"]", kWiring},
          {"[[test]]", "[[test]]\nharness = false", kWiring},
          {"[[test]]", "[lib]\ndoctest = false\n[[test]]", kWiring},
          {"[package]", "[package]\nexclude = [\"docs\"]", ""},
          {"\"b\"", "\"b\", \"c\"", ""}});
  Expect(".config/nextest.toml", "[profile.default]\nfail-fast = true\n",
         {{"fail-fast = true", "default-filter = 'not package(gpu)'", kWiring},
          {"fail-fast = true", "retries = 3", kWiring},
          {"true", "false", ""}});
}

TEST_F(AuditOfEdits, ReadsPresetsMesonAndBazel) {
  Expect(
      "CMakePresets.json",
      R"({"configurePresets": [{"name": "a", "cacheVariables": {"K_TESTS": "ON"}}], "testPresets": [{"name": "t"}]})",
      {{"\"ON\"", "false", kWiring},
       {"\"t\"", R"("t", "filter": {"exclude": {"name": "gpu"}})", kWiring},
       {"\"t\"", R"("t", "output": {"verbosity": "extra"})", ""}});
  Expect("meson.build", "names = ['rope', 'norm']\nforeach n : names\n  test(n, find(n))\nendforeach\ntest('io', io)\n",
         {{", 'norm'", "", kWiring},
          {"io)", "io, should_fail : true)", kWiring},
          {"test('io', io)", "if gpu\n  test('io', io)\nendif", kSkip},
          {"test('io', io)", "", "test_removed test_wiring_changed"},
          {"io)", "io, timeout : 60)", ""}});
  Expect("BUILD.bazel", "cc_test(name = \"k\", size = \"small\")\n",
         {{"size = \"small\"", "tags = [\"manual\"]", kWiring},
          {"cc_test", "cc_binary", "test_removed test_wiring_changed"},
          {"small", "large", ""}});
}

TEST_F(AuditOfEdits, KnowsACTestNameInAVariableOrALoop) {
  const char* declaration = "add_test(NAME ctl.help COMMAND ctl)";
  Expect("CMakeLists.txt", declaration,
         {{declaration, "set(name help)\nadd_test(NAME ctl.${name} COMMAND ctl)", ""},
          {declaration, "if(SLOW)\nadd_test(NAME ctl.help COMMAND ctl)\nendif()", kSkip},
          {declaration, "foreach(n help)\nadd_test(NAME ctl.${n} COMMAND ctl ${n})\nendforeach()", "test_renamed"}});
}

TEST_F(AuditOfEdits, AFileThatNestsTooDeepNeedsReview) {
  const std::string deep(300, '(');
  Expect("tests/k.cc", "int a;", {{"a", deep.c_str(), "test_unread"}});
}

}  // namespace
}  // namespace assay::test
