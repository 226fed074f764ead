// Real pytest runs get the verdict that they deserve.
#include "gates/harness/support.h"
#include "records/test_kinds.h"

namespace assay::test {
namespace {

using records::TestResult;

class Pytest : public InProject {
 public:
  void SetUp() override {
    REQUIRE_PROGRAM("pytest");
    Write("two.py", "TWO = 2\n");
    Source("");
    Must("assay init");
  }
  void Source(const std::string& more) {
    Write("test_a.py", "import os, pytest, two\ndef test_good(): assert two.TWO == 2\n" + more + "\n");
  }
  std::string With(const std::string& test, const std::string& before = "") {
    Source(test);
    return Said(RunGate("", before));
  }
  std::string Of(const std::string& script, const std::string& flags = "") {
    return Said(RunGate(fmt::format("--runner pytest {} -- bash -c {}", flags, ShellQuote(script))));
  }
};

// With pytest 9, xdist and tox, where ci/setup puts them.
class NewPytest : public Pytest {
 public:
  void SetUp() override {
    const fs::path cache = env.contains("XDG_CACHE_HOME") ? env["XDG_CACHE_HOME"] : env["HOME"] + "/.cache";
    if (!Stat(cache / "assay/pytest/bin/tox")) GTEST_SKIP() << "`ci/setup tools` has not installed pytest 9";
    env["PATH"] = (cache / "assay/pytest/bin:").native() + env["PATH"];
    Pytest::SetUp();
  }
};

const std::string kSkipAtImport = "print('SKIP: no cuda_ext')";
const std::string kFailsInAThread =
    "import threading\ndef work(): assert two.TWO == 3\n"
    "def test_t():\n  worker = threading.Thread(target=work)\n  worker.start()\n  worker.join()";

TEST_F(Pytest, EachEndingHasItsVerdict) {
  EXPECT_EQ(With("def test_t(): print('fine')"), "pass");
  EXPECT_THAT(With("@pytest.mark.xfail\ndef test_t(): assert 0"), Is("not_measured", "expected to fail"));
  EXPECT_THAT(With("@pytest.mark.xfail\ndef test_t(): pass"), Is("not_measured", "expected to fail"));
  EXPECT_THAT(With("def test_t(): os._exit(0)"), Is("not_measured"));
  EXPECT_THAT(With("def test_t(): pytest.exit('bye', 0)"), Is("not_measured"));
  EXPECT_THAT(Said(RunGate("--runner pytest -- pytest -k nothing")), Is("not_measured"));
}

TEST_F(Pytest, ATestThatIsNeverAwaitedDidNotRun) {
  Source("import unittest\nclass T(unittest.TestCase):\n  async def test_t(self): assert 0");
  EXPECT_THAT(Of("pytest --disable-warnings"), Is("not_measured", "never awaited"));
  EXPECT_EQ(RunGate().skipped, 1);
}

TEST_F(Pytest, AnExceptionInAChildOrAtExitIsNoPass) {
  const std::string check = "import atexit, multiprocessing\ndef check(n): assert two.TWO == n\n";
  const std::string in_child = check +
                               "def test_t():\n  child = multiprocessing.Process(target=check, args=[N])\n"
                               "  child.start()\n  child.join()\n";
  EXPECT_EQ(With(in_child + "N = 2"), "pass");
  EXPECT_THAT(With(in_child + "N = 3"), Is("not_measured", "(an exception ended a child process)"));
  EXPECT_THAT(Of("pytest -s"), Is("not_measured", "a child process"));
  EXPECT_THAT(With(check + "def test_t(): atexit.register(check, 3)"), Is("not_measured", "atexit"));
}

TEST_F(Pytest, ATestThatReturnsFalseHasFailed) {
  EXPECT_THAT(With("def test_t(tmp_path): return two.TWO == 3"), Is("fail", "test_a.test_t"));
  EXPECT_EQ(With("def test_t(): return two.TWO == 2"), "pass");
}

TEST_F(Pytest, AClassThatIsNotCollectedDidNotRun) {
  const std::string start = "class TestK:\n  def __init__(self): pass\n";
  EXPECT_THAT(With(start + "  def test_t(self): assert 0"), Is("not_measured", "test_a.TestK"));
  EXPECT_EQ(With(start + "  def helper(self): pass"), "pass");
}

TEST_F(Pytest, AFixtureThatTheOldCodeLacksProvesNothing) {
  Write("conftest.py", "");
  Commit();
  Write("conftest.py", "import pytest\n@pytest.fixture\ndef three(): return 3\n");
  Source("def test_t(three): assert three == 3");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(1, "pass without the change"));
  Write("assay.toml", Read("assay.toml") + "\n[mutants]\ntests = ['test_*']\n");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "found no fixture"));
  EXPECT_THAT(With("def test_t(four): pass"), Is("fail", "found no fixture for test_a.test_t"));
}

TEST_F(Pytest, NoBytecodeIsLeftAmongTheInputs) {
  EXPECT_EQ(With("", "env -u PYTHONDONTWRITEBYTECODE"), "pass");
  EXPECT_FALSE(fs::exists(root() / "__pycache__"));
}

TEST_F(Pytest, ASkipIsAllowedByItsNodeId) {
  EXPECT_THAT(With("def test_t(): pytest.skip('no card')"), Is("not_measured", "no card"));
  EXPECT_EQ(Said(RunGate("--runner pytest --allow-skip test_a.py::test_t -- pytest -q --junitxml=build/own.xml")),
            "pass");
}

TEST_F(Pytest, APassingTestsPrintedSkipIsSeen) {
  EXPECT_THAT(With("def test_t(): print('SKIP: no card')"), Is("not_measured", "no card"));
  EXPECT_THAT(With("def test_t(): print('\\x1b[33mSKIP\\x1b[0m: no card')"), Is("not_measured", "no card"));
}

TEST_F(Pytest, InheritedOptionsAreCleared) {
  EXPECT_THAT(With("def test_t(): assert 0", "PYTEST_ADDOPTS='-k good'"), Is("fail", "test_t"));
}

TEST_F(Pytest, TheTreesPackageIsTestedAndNotAnInstalledCopy) {
  Write("../installed/kernels/__init__.py", "GOOD = True\n");
  Write("tests/test_k.py",
        "import sys\nsys.path.append('../installed')\nimport kernels\ndef test_k(): assert kernels.GOOD\n");
  for (const std::string folder : {"src/kernels", "kernels"}) {
    Must("rm -rf assay.toml src test_a.py");
    Write(folder + "/__init__.py", "GOOD = False\n");
    Must("assay init");
    EXPECT_THAT(Said(RunGate()), Is("fail", "tests.test_k.test_k")) << folder;
  }
}

TEST_F(Pytest, APassOnARerunIsAFailure) {
  if (!Contains(Must("pytest --help"), "--reruns")) GTEST_SKIP() << "pytest-rerunfailures is not installed";
  EXPECT_THAT(
      With("tries = []\n@pytest.mark.flaky(reruns=1)\ndef test_t():\n  tries.append(1)\n  assert len(tries) > 1"),
      Is("fail"));
}

TEST_F(Pytest, AMutantOfTheSameSizeAndSecondIsRunAndASyntaxErrorIsNoKill) {
  Write("conftest.py", "import two\ndef pytest_addoption(parser): parser.addoption('--card')\n");
  WriteMutant(*this, "a", "echo 'TWO = 3' >two.py", "test_a.py::test_good");
  WriteMutant(*this, "b", "echo 'TWO = (' >two.py");
  EXPECT_EQ(Outcomes(Run("sed -i 's/^Gate: g/Gate: pytest/' mutants/*; assay mutate --json")), "a=killed b=not_built");
}

TEST_F(Pytest, OnlyTheFailedTestRunsAgainToCheckAKill) {
  Source(
      "def test_other(): open(os.environ['OUTSIDE'] + '/runs', 'a').write('x')\n"
      "class TestMore:\n  @pytest.mark.parametrize('n', [2.0, 3.0])\n  def test_at_most(self, n): assert two.TWO <= n");
  WriteMutant(*this, "m", "echo 'TWO = 3' >two.py", "test_a.py::test_good");
  EXPECT_EQ(Outcomes(Run("sed -i 's/^Gate: g/Gate: pytest/' mutants/*; assay mutate --json")), "m=killed");
  EXPECT_EQ(ReadFile(outside() / "runs"), "xx");
}

TEST_F(Pytest, EachTestHasItsNameTimeAndReason) {
  Write("tests/test_b.py",
        "import pytest\nclass TestB:\n  @pytest.mark.parametrize('x', ['a/b.py::c'])\n"
        "  def test_p(self, x): assert x == 'other'\n@pytest.mark.skip('no card')\ndef test_s(): pass\n");
  const auto tests = Run("assay run --json --runner pytest -- pytest -qq -p no:cacheprovider").All<TestResult>();
  ASSERT_EQ(tests.size(), 3U);
  EXPECT_EQ(tests[0].test, "test_a.test_good");
  EXPECT_GT(tests[0].seconds, 0);
  EXPECT_EQ(tests[1].test, "tests.test_b.TestB.test_p[a/b.py::c]");
  EXPECT_THAT(tests[1].reason, StartsWith("test_b.py:4: AssertionError: assert 'a/b.py::c' == 'other'"));
  EXPECT_EQ(tests[2].reason, "no card");
}

TEST_F(Pytest, ASkipPrintedDuringCollectionIsSeen) {
  Source(kSkipAtImport);
  EXPECT_THAT(Of("pytest"), Is("not_measured", "no cuda_ext"));
}

TEST_F(Pytest, AnExceptionThatNothingCatchesFails) {
  Source(kFailsInAThread);
  EXPECT_THAT(Of("pytest -p no:warnings"), Is("fail", "test_a.test_t"));
  Source("class Buffer:\n  def __del__(self): raise OSError\ndef test_t(): Buffer()");
  EXPECT_THAT(Of("pytest -W ignore"), Is("fail", "test_a.test_t"));
  EXPECT_EQ(Of("pytest -W ignore::pytest.PytestUnraisableExceptionWarning"), "pass");
}

TEST_F(Pytest, SeveralProcessesCountTogetherAndEachMustEnd) {
  Write("test_b.py", "def test_b(): pass\n");
  EXPECT_EQ(Of("pytest test_a.py; PYTHONPATH=. pytest test_b.py", "--min-tests 2"), "pass");
  Write("test_b.py", "import os\nos._exit(0)\n");
  EXPECT_THAT(Of("pytest -q test_b.py; pytest -q test_a.py"), Is("not_measured", "stopped before its summary"));
}

TEST_F(Pytest, APytestThatATestStartsIsNotTheGates) {
  Write("inner/bad.py", "def test_bad(): assert 0\n");
  Source(
      "import subprocess\ndef test_t():\n"
      "  assert subprocess.run(['pytest', 'inner/bad.py']).returncode == 1\n"
      "  assert subprocess.run('assay run --runner pytest -- pytest inner/bad.py'.split()).returncode == 1");
  EXPECT_EQ(Of("pytest"), "pass");
}

TEST_F(Pytest, ARunWithoutThePluginIsStillJudged) {
  Script("own-path", "PYTHONPATH=. exec pytest \"$@\"");
  EXPECT_THAT(Of("pytest; ./own-path -qq"), Is("not_measured", "without assay's plugin"));
  Source("def test_t(): print('SKIP: no card')");
  EXPECT_EQ(Of("./own-path", "--allow-skip test_a.test_t"), "pass");
  Source(kSkipAtImport);
  EXPECT_THAT(Of("./own-path"), Is("not_measured", "no cuda_ext"));
}

TEST_F(Pytest, APassIsReused) {
  Gate("runner = 'pytest'\ncommand = 'pytest -p no:cacheprovider test_a.py'");
  Write("notes/README", "");
  Must("assay run");
  Write("notes/README", "Nothing reads this.\n");
  EXPECT_THAT(Run("assay run --changed --explain"), Exits(0, "reused"));
}

TEST_F(NewPytest, WorkersOfXdistHideNothing) {
  Source("def test_t(): os.system('echo SKIP: no card')");
  EXPECT_THAT(Of("pytest -n1 -s"), Is("not_measured", "test_a.test_t (SKIP: no card)"));
  Source(kSkipAtImport + "\ndef test_t(): pytest.skip('no card')");
  EXPECT_EQ(Of("pytest -n1 -v -ra", "--allow-skip test_a --allow-skip test_a.test_t"), "pass");
  Source("def test_t(): return False");
  EXPECT_THAT(Of("pytest -n1"), Is("fail", "test_a.test_t"));
  Source(kFailsInAThread);
  EXPECT_THAT(Of("pytest -n1 -p no:warnings"), Is("fail", "test_a.test_t"));
}

TEST_F(NewPytest, ASubtestCanSkipOrFail) {
  const std::string loop = "def test_t(subtests):\n  for i in range(2):\n    with subtests.test(i=i):\n      ";
  Source(loop + "if i: pytest.skip('no card')");
  EXPECT_THAT(Of("pytest"), Is("not_measured", "test_a.test_t (i=1) (no card)"));
  EXPECT_EQ(Of("pytest -v", "--allow-skip test_a.py::test_t --min-tests 2"), "pass");
  Source(loop + "assert i == 0");
  EXPECT_THAT(Of("pytest"), Is("fail", "1 test failed: test_a.test_t"));
}

TEST_F(NewPytest, ToxCarriesThePlugin) {
  Write("tox.ini",
        "[testenv]\nskip_install = true\nallowlist_externals = pytest\nset_env = PYTHONPATH = {toxinidir}\n"
        "commands = pytest -q\n");
  env["VIRTUALENV_NO_SEED"] = "1";  // So there is no pip, with which tox would list packages under CI.
  Source(kSkipAtImport);
  EXPECT_EQ(Of("tox --no-list-dependencies --workdir $OUTSIDE/tox", "--allow-skip test_a"), "pass");
}

}  // namespace
}  // namespace assay::test
