// Real pytest runs get the verdict that they deserve.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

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
};

TEST_F(Pytest, EachEndingHasItsVerdict) {
  EXPECT_EQ(With("def test_t(): print('fine')"), "pass");
  EXPECT_THAT(With("@pytest.mark.xfail\ndef test_t(): assert 0"), Is("not_measured", "expected to fail"));
  EXPECT_THAT(With("@pytest.mark.xfail\ndef test_t(): pass"), Is("not_measured", "expected to fail"));
  EXPECT_THAT(With("def test_t(): os._exit(0)"), Is("not_measured"));
  EXPECT_THAT(With("def test_t(): pytest.exit('bye', 0)"), Is("not_measured"));
  EXPECT_THAT(Said(RunGate("--runner pytest -- pytest -k nothing")), Is("not_measured"));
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

}  // namespace
}  // namespace assay::test
