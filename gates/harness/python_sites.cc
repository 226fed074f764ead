// Claim: Python files get the documented mutants, however they are saved, and only the files that a user would expect.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

using testing::UnorderedElementsAre;

class PythonSites : public WithCode {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("python3");
    Gate(Plain("echo ok"));
  }

  // Each site as "operator: new text".
  Strings Edits(const std::string& flags = "") const {
    Strings edits;
    for (const MutantSite& site : Generate("--list " + flags).All<MutantSite>()) {
      edits.push_back(site.mutator + ": " + site.replacement);
    }
    return edits;
  }

  Strings Files(const std::string& paths = "") const {
    Strings files;
    for (const auto& source : Generate("--list " + paths).All<records::MutantSource>()) {
      files.push_back(source.file);
    }
    return files;
  }
};

TEST_F(PythonSites, OrdinaryFunctionsGetTheOrdinaryOperators) {
  Write("a.py", R"py(LIMIT = 1 + 2
@decorated(3 * 4)
def f(a: int | None, b=5 - 6) -> int | str:
    """a < b"""
    first: int | None = g("x" + a, f"{a + b}")
    first = b
    assert a < b
    logger.info(a + b)
    if not (a  # and
            ) or b is not None:
        raise Error(a - b)
    h(a // b)
    return max(a, 1e-6)
)py");
  EXPECT_THAT(Sites(),
              UnorderedElementsAre("first = b => pass", "b is not None => b is None", "h(a // b) => pass",
                                   "a // b => a * b", "return max(a, 1e-6) => return None", "max(a, 1e-6) => a",
                                   HasSubstr("=> not (a  # and\n            ) and b is not None"),
                                   HasSubstr("=> not (not (a")));
  EXPECT_THAT(Run("assay mutate --generate --list"), Exits(0, "a.py:12  arithmetic  `a // b` becomes `a * b`"));
}

TEST_F(PythonSites, KernelsGetOperatorsOfTheirOwn) {
  Write("a.py", R"py(from triton import jit, language as L
@jit(noinline=True)
def k(p, n, eps):
    i = L.program_id(axis=0).to(L.int64)
    if i >= n:
        return
    inside = i < n
    acc = L.zeros([1], dtype=L.float32)
    acc += L.load(p, inside, other=0.0, volatile=True).to(L.float32)
    L.debug_barrier()
    L.atomic_max(p, L.rsqrt(acc + eps), mask=inside)
    L.store(p, acc)
)py");
  const auto edits = [&](const std::string& name) { return Edits("--operator " + name); };
  EXPECT_THAT(edits("index_swap --operator index_off_by_one --operator narrow_index"),
              UnorderedElementsAre("index_swap: L.program_id(axis=1)", "index_off_by_one: (L.program_id(axis=0) + 1)",
                                   "narrow_index: L.program_id(axis=0)"));
  EXPECT_THAT(
      edits("drop_mask --operator mask_off_by_one --operator change_other --operator drop_guard"),
      UnorderedElementsAre("drop_guard: pass", "mask_off_by_one: i < n - 1", "drop_mask: L.load(p, volatile=True)",
                           "change_other: L.load(p, inside, other=1, volatile=True)",
                           "drop_mask: L.atomic_max(p, L.rsqrt(acc + eps))"));
  EXPECT_THAT(edits("drop_store --operator drop_barrier --operator plain_atomic --operator drop_call"),
              UnorderedElementsAre(
                  "drop_barrier: pass", "drop_store: pass", "drop_store: pass",
                  "plain_atomic: L.store(p, L.maximum(L.load(p, mask=inside), L.rsqrt(acc + eps)), mask=inside)"));
  EXPECT_THAT(
      edits("narrow_float --operator drop_epsilon"),
      UnorderedElementsAre(AllOf(StartsWith("narrow_float: acc = (acc + "), HasSubstr(").to(L.float16).to(L.float32)")),
                           "narrow_float: L.load(p, inside, other=0.0, volatile=True)",
                           "narrow_float: L.rsqrt(acc + eps).to(L.float16).to(L.float32)", "drop_epsilon: acc"));
  const MutantSite site = Generate("--list --operator drop_guard").Only<MutantSite>();
  EXPECT_TRUE(site.device);
  EXPECT_EQ(site.function, "k:3");
}

TEST_F(PythonSites, WhatOnlyChoosesALaunchIsMarked) {
  Write("a.py", R"py(def launch(x, n):
    num_warps = n // 32
    if n > 99:
        num_warps = 8
    if n < 5:
        return
    kernel[(n + 1,)](x, BLOCK=n * 2, num_warps=num_warps, num_stages=n - 1)
)py");
  Strings marked;
  for (const MutantSite& site : Generate("--list").All<MutantSite>()) {
    if (site.launch) marked.push_back(site.replacement);
  }
  EXPECT_THAT(marked, UnorderedElementsAre("n * 32", "n <= 99", "n >= 99", "pass", "n + 1"));
}

TEST_F(PythonSites, OffsetsAreThoseOfTheFileAsItIsSaved) {
  const std::string code = "def f(a):\r\n\tg = h('\xC3\xA9\xE2\x82\xAC', a - 1)";
  Write("bom.py", "\xEF\xBB\xBF" + code);
  Write("latin.py", "# coding: latin-1\ndef f(a):\n  g = h('\xE9\xE9', a - 1)\n");
  Write("mac.py", ReplaceAll(code, "\r\n", "\r"));
  EXPECT_THAT(Sites(), ElementsAre("a - 1 => a + 1", "a - 1 => a + 1", "a - 1 => a + 1"));
  Commit();
  const std::string id = Generate("--list bom.py").Only<MutantSite>().mutant;
  Must(fmt::format("assay mutate --generate --export --gate g --id {0}; git apply mutants/{0}.patch", id));
  EXPECT_EQ(Read("bom.py"), "\xEF\xBB\xBF" + ReplaceAll(code, "-", "+"));
}

TEST_F(PythonSites, OnlyACommentExcusesAMutant) {
  Write("a.py", R"py(def f(a):
    b = a - 1  # assay-equivalent: it is never read
    # assay-equivalent(arithmetic): nor is this
    c = a // 2
    d = (a * 3, "# assay-equivalent: in a string")
)py");
  EXPECT_THAT(Sites(), ElementsAre("a * 3 => a / 3"));
  Replace("a.py", ": nor is this", "");
  EXPECT_THAT(Generate("--list"), Exits(2, "a.py:3: give a reason"));
}

TEST_F(PythonSites, AChangeThatPythonCannotReadIsNotMeasured) {
  Write("a.py", "def f(a):\n    b = a - 1\n    c = a * 2\n");
  Commit();
  Replace("a.py", "a * 2", "a * 3");
  EXPECT_THAT(Sites("--since HEAD"), ElementsAre("a * 3 => a / 3"));
  Replace("a.py", "a * 3", "a * (3");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(3, "Python did not read 1 changed line: a.py:3"));
}

TEST_F(PythonSites, ToolingAndTestsGetNoMutantsUnlessTheyAreNamed) {
  for (const char* path : {"pkg/a.py", "pkg/tools/b.py", "setup.py", "conftest.py", "scripts/c.py", "docs/conf.py",
                           "tests/d.py", "pkg/_vendor/e.py", "env/lib/site-packages/f.py", ".github/g.py"}) {
    Write(path, "");
  }
  EXPECT_THAT(Files(), ElementsAre("pkg/a.py", "pkg/tools/b.py"));
  EXPECT_THAT(Files("scripts setup.py"), ElementsAre("scripts/c.py", "setup.py"));
}

TEST_F(PythonSites, PythonBesideCGetsMutantsOnlyWhenItIsAskedFor) {
  if (!Stat(gates::BinaryFolder() / "assay-mutgen")) GTEST_SKIP() << "assay-mutgen was not built";
  Write("src/gen.py", "");
  const auto with_sources = [&](const std::string& sources) {
    Program("c", "int f(void) { return 0; }\n", "int main(void) { return 0; }\n", "build/t; echo ok", sources);
  };
  with_sources("sources = ['/src/**']");
  EXPECT_THAT(Files(), ElementsAre("src/a.c"));
  EXPECT_THAT(Files("src"), ElementsAre("src/a.c"));
  EXPECT_THAT(Generate("--list"), Exits(0, "no mutant for 1 file of Python, such as src/gen.py"));
  EXPECT_THAT(Files("src/gen.py"), ElementsAre("src/gen.py"));
  with_sources("sources = ['/src/**', '/src/*.py']");
  EXPECT_THAT(Files(), ElementsAre("src/a.c", "src/gen.py"));
}

}  // namespace
}  // namespace assay::test
