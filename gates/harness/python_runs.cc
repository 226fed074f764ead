// Claim: a mutant of Python gets the verdict that the whole gate gives it in a fresh process, however few tests run and
// however warm the interpreter is.
#include "gates/harness/generated.h"
#include "gates/harness/remote.h"

namespace assay::test {
namespace {

// A stand-in for Triton, in which each program has one element. It counts its imports, and reads a variable then.
constexpr const char* kTriton = R"py(import inspect, os
from triton import language
with open(os.environ["OUTSIDE"] + "/imports", "a") as log:
    log.write("x")
class CompilationError(Exception):
    __module__ = "triton.compiler.errors"
class Launchable:
    def __init__(self, fn):
        self.fn = fn
    def __getitem__(self, grid):
        return lambda *args: self.run(*args, grid=grid)
class JITFunction(Launchable):
    def __call__(self, *args):
        return self.fn(*args)
    def run(self, *args, grid):
        source = inspect.getsource(self.fn).partition("def ")[2]
        if "assay" in source or "+ 1024" in source:
            raise CompilationError("it does not compile")
        for language.program in range(grid):
            self.fn(*args)
class Autotuner(Launchable):
    def run(self, *args, grid):
        self.fn.run(*args, grid=grid)
jit, autotune = JITFunction, Autotuner
)py";

constexpr const char* kLanguage = R"py(def program_id(axis): return program if axis == 0 else 0
def load(pointer): return pointer[0][pointer[1]]
def store(pointer, value): pointer[0][pointer[1]] = value
)py";

class PythonRuns : public WithHosts {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("pytest");
    Write(outside() / "site/triton/__init__.py", kTriton);
    Write(outside() / "site/triton/language.py", kLanguage);
  }

  void Configure(const std::string& settings = "") const {
    Write("assay.toml", fmt::format("version = 1\n[mutants]\n{}\n[gate.g]\nrunner = 'pytest'\n"
                                    "command = 'pytest -p no:cacheprovider'\n"
                                    "env = {{ PYTHONPATH = '.:{}', PYTEST_DISABLE_PLUGIN_AUTOLOAD = '1' }}\n",
                                    settings, (outside() / "site").native()));
  }

  Ran Generate(const std::string& flags) const { return Run("assay mutate --generate --json -j1 " + flags); }
};

TEST_F(PythonRuns, TheFastPathGivesTheVerdictsOfFreshProcesses) {
  Configure();
  Write("kernels.py", R"py(import triton
import triton.language as tl
@triton.jit
def twice(x):
    return x * 2
@triton.autotune
@triton.jit
def double(data):
    at = (data, tl.program_id(0))
    tl.store(at, twice(tl.load(at)))
    unused = 0 - 0
    refused = 0 * 1024
@triton.jit
def never(data):
    tl.store((data, 0), 7 - 3)
)py");
  Write("host.py", R"py("""Its state outlives a test."""
from __future__ import annotations
busy = [0]
def work():
    busy[0] = 5 - 5
    if not busy:
        return 3 + 3
def apart():
    return 8 - 1
)py");
  Write("tests/test_a.py", R"py(import os, subprocess, sys
import host, kernels
def test_works(): host.work()
def test_is_idle(): assert host.busy == [0]
def test_apart(): subprocess.run([sys.executable, "-Sc", "import host; assert host.apart() == 7"], env={}, check=True)
def test_launches():
    data = [1, 3]
    kernels.double[2](data)
    assert data == [2, 6]
def test_bystander():
    with open(os.environ["OUTSIDE"] + "/bystander", "a") as log:
        log.write("x")
)py");
  const Ran kernels = Generate("kernels.py --operator arithmetic");
  EXPECT_EQ(Fate(kernels, "x + 2"), "killed");  // Through another jit function, and autotune.
  EXPECT_EQ(Fate(kernels, "0 + 0"), "survived");
  EXPECT_EQ(Fate(kernels, "0 + 1024"), "not_built");
  EXPECT_EQ(Fate(kernels, "7 + 3"), "not_reached");
  EXPECT_EQ(Read(outside() / "bystander"), "xxx") << "only the three baselines run a test that launches nothing";
  EXPECT_EQ(Read(outside() / "imports"), "xxx") << "two fresh baselines, and the server";

  const Ran host = Generate("host.py --operator arithmetic");
  EXPECT_EQ(Fate(host, "3 - 3"), "not_reached");
  EXPECT_EQ(Fate(host, "5 + 5"), "killed");  // By a test that does not reach it.
  EXPECT_EQ(Fate(host, "8 + 1"), "killed");  // In a process with a cleared environment.

  const Ran fresh = Generate("--operator arithmetic --rebuild");
  for (const Ran* fast : {&kernels, &host}) {
    for (const MutantResult& result : fast->All<MutantResult>()) {
      const bool unreached = result.outcome == records::Outcome::kNotReached;
      EXPECT_EQ(Fate(fresh, result.defect), unreached ? "survived" : Name(result.outcome)) << result.defect;
    }
  }
}

TEST_F(PythonRuns, AKernelIsReachedInsideAnObjectAndByACompilerOutsideTests) {
  Configure();
  Write("kernels.py", R"py(import triton
@triton.jit
def helper(x):
    return x * 2
@triton.jit
def apply(data, spec):
    data[0] = spec.steps["first"](data[0])
@triton.jit
def ahead(x):
    return x - 7
)py");
  Write("tests/test_a.py", R"py(import inspect, types, kernels
getattr(kernels.ahead, "cache_key", None)
def test_compiled(): assert "+ 7" not in inspect.getsource(kernels.ahead.fn)
def test_launches():
    data = [3]
    kernels.apply[1](data, types.SimpleNamespace(steps={"first": kernels.helper}))
    assert data == [6]
)py");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(Fate(ran, "x + 2"), "killed");
  EXPECT_EQ(Fate(ran, "x + 7"), "killed");
}

TEST_F(PythonRuns, AFailureThatNeedsATestToRunAloneIsNoKill) {
  Configure();
  Write("a.py", R"py(table = []
def fill():
    table.append(6)
def get():
    spare = 3 + 3
    if not table:
        table.append(spare)
    return table[0]
)py");
  Write("tests/test_a.py", "import a\ndef test_fills(): a.fill()\ndef test_gets(): assert a.get() == 6\n");
  EXPECT_EQ(Fate(Generate("--operator arithmetic --on a"), "3 - 3"), "survived");
}

TEST_F(PythonRuns, NeitherAPluginsPackageNorASeedKeepsALibraryFromBeingWarm) {
  Configure();
  Write(outside() / "site/has_plugin.py", "");
  Write("pytest.ini", "[pytest]\naddopts = -p has_plugin\nfilterwarnings = error\n");
  Write("conftest.py", "import os\nos.environ['PYTHONHASHSEED'] = '1'\n");
  Write("a.py", "def two():\n    return 1 + 1\n");
  Write("tests/test_a.py", "import a, triton\ndef test_it(): assert a.two() == 2\n");
  Write(outside() / "site/triton/language.py", "import has_plugin\n");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(Fate(ran, "1 - 1"), "killed");
  EXPECT_EQ(ran.err, "");
  EXPECT_EQ(Read(outside() / "imports"), "xxx") << "two fresh baselines, and the server";
}

TEST_F(PythonRuns, AWarmRunHasTheLimitsAndTheVariablesOfAFreshOne) {
  Configure("memory = '200MiB'");
  Write(outside() / "site/reads_mode.py", "import os\nMODE = os.environ.get('MODE')\n");
  Write("conftest.py", "import os, triton\nos.environ['MODE'] = 'set'\n");
  Write("a.py", "def size():\n    return 150_000_000 - 150_000_000\n");
  Write("tests/test_a.py", R"py(import os, subprocess, time
import a, reads_mode
def test_it():
    assert reads_mode.MODE == "set"
    pids = os.environ["OUTSIDE"] + "/pids"
    assert not any(os.path.exists("/proc/" + pid) for pid in open(pids).read().split())
    with open(pids, "a") as file:
        print(subprocess.Popen(["sleep", "60"], start_new_session=True).pid, file=file)
    if held := b"x" * max(0, a.size()):
        time.sleep(60)
)py");
  Write(outside() / "pids", "");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(ran.err, "");
  EXPECT_THAT(ran.Only<MutantResult>().reason, HasSubstr("memory cap"));
  EXPECT_EQ(Read(outside() / "imports"), "xxx");
  EXPECT_EQ(Run("for pid in $(cat \"$OUTSIDE/pids\"); do test ! -e /proc/$pid || exit 1; done").code, 0);
}

TEST_F(PythonRuns, AnUnobservedGateThatImportsAnInstalledCopyMeasuresNothing) {
  Configure();
  Write("assay.toml", Read("assay.toml") + "observe = false\n");
  Write("src/ops.py", "def used(a):\n    return a + 2\ndef unused(a):\n    return a - 3\n");
  Write("test_ops.py", "import ops\ndef test_used(): assert ops.used(1) == 3\n");
  Must("cp src/ops.py $OUTSIDE/site");
  EXPECT_EQ(Fate(Generate("src"), "a - 2"), "not_measured");
  Replace("assay.toml", "'.:", "'src:");
  EXPECT_EQ(Fate(Generate("src"), "a + 3"), "not_reached");
}

}  // namespace
}  // namespace assay::test
