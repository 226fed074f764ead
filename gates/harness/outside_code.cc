// Claim: a run that tested an installed copy, another checkout or an old cache is no pass for the tree.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Library : public InProject {
 protected:
  void SetUp() override {
    WriteSample(*this, Builder::kMake);
    Write("Makefile",
          "build/add_test: build/libadd.so\n\tcc -o $@ tests/add_test.c -Lbuild -ladd "
          "-Wl,--enable-new-dtags,-rpath,$(CURDIR)/build\n"
          "build/libadd.so: src/add.c\n\tmkdir -p build && cc -shared -fPIC -o $@ $<\n");
    Must(
        "assay run; cp .assay/scratch/run/build/libadd.so $OUTSIDE; cp .assay/scratch/run/build/add_test $OUTSIDE/bin");
  }
};

TEST_F(Library, AnInstalledCopyCountsOnlyWhileItIsTheSame) {
  env["LD_LIBRARY_PATH"] = outside();
  EXPECT_EQ(Said(RunGate()), "pass");
  Replace("src/add.c", "a + b", "a - b");
  for (const char* flags : {"--changed", "", "--clean"}) {
    EXPECT_THAT(Said(RunGate(flags)), Is("not_measured", "outside/libadd.so, and not the tree's build/libadd.so"))
        << flags;
  }
}

TEST_F(Library, AMutantDoesNotSurviveInAnInstalledCopy) {
  WriteMutant(*this, "m", "sed -i 's/a + b/a - b/' src/add.c");
  EXPECT_EQ(Outcomes(Run("LD_LIBRARY_PATH=$OUTSIDE assay mutate --json")), "m=not_measured");
}

TEST_F(Library, AReferenceCopyMayBeDeclared) {
  Replace("src/add.c", "return 1", "return 2");
  Gate("build = 'make'\nfiles = ['$OUTSIDE/libadd.so']\n" +
       Plain("build/add_test; LD_LIBRARY_PATH=$OUTSIDE build/add_test"));
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Library, AnInstalledProgramDoesNotSpeakForTheBuiltOne) {
  Replace("tests/add_test.c", "== 5", "== 6");
  Gate("build = 'make'\n" + Plain("add_test"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "bin/add_test, and not the tree's build/add_test"));
}

class Python : public InProject {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("python3");
    Write("src/ops/__init__.py", "TWO = 2\n");
    Write("check.py", "import ops\nassert ops.TWO == 2\nprint('ok')\n");
    Gate(Plain("python3 check.py"));
  }
};

TEST_F(Python, AnInstalledPackageCountsOnlyWhileItIsTheSame) {
  for (const std::string folder : {"$OUTSIDE/site-packages", "$OUTSIDE/worktree/src", "build/venv/site-packages"}) {
    Write("src/ops/__init__.py", "TWO = 2\n");
    Must(fmt::format("mkdir -p {0}; cp -r src/ops {0}", folder));
    const std::string path = "PYTHONPATH=" + folder;
    EXPECT_EQ(Said(RunGate("", path)), "pass") << folder;
    Write("src/ops/__init__.py", "TWO = 3\n");
    EXPECT_THAT(Said(RunGate("--changed", path)), Is("not_measured", "and not the tree's src/ops/__init__.py"))
        << folder;
  }
}

TEST_F(Python, AModuleThatOnlyTheInstalledPackageHasIsNotMeasured) {
  Write("src/ops/__init__.py", "from .gone import TWO\n");
  Must("cp -r src/ops $OUTSIDE; echo 'TWO = 2' >$OUTSIDE/ops/gone.py");
  EXPECT_THAT(Said(RunGate("", "PYTHONPATH=$OUTSIDE")), Is("not_measured", "gone.py, which the tree's src/ops lacks"));
}

// pytest renames the temporary folders of its earlier runs to delete them.
TEST_F(Python, ACopyThatPytestClearsAwayWasNotLoaded) {
  Must("mkdir -p $OUTSIDE/old; cp -r src/ops $OUTSIDE/old");
  Gate(Plain("(cd $OUTSIDE; mv old garbage; rm -r garbage); python3 check.py"));
  EXPECT_EQ(Said(RunGate("", "PYTHONPATH=src")), "pass");
}

TEST_F(Python, ACopyThatIsMovedAndThenImportedWasLoaded) {
  Must("mkdir -p $OUTSIDE/old; cp -r src/ops $OUTSIDE/old; echo >>$OUTSIDE/old/ops/__init__.py");
  Gate(Plain("mv $OUTSIDE/old $OUTSIDE/new; PYTHONPATH=$OUTSIDE/new python3 check.py"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "old/ops/__init__.py"));
}

TEST_F(Python, AFolderWithThePackagesNameHoldsOtherModulesToo) {
  Must("mkdir -p $OUTSIDE/ops/.venv; touch $OUTSIDE/ops/.venv/tool.py; echo 'import tool' >>check.py");
  EXPECT_EQ(Said(RunGate("", "PYTHONPATH=src:$OUTSIDE/ops/.venv")), "pass");
}

TEST_F(Python, AVendoredPackageDoesNotForbidTheInstalledOne) {
  Must("cp -r src/ops $OUTSIDE; mv src third_party; echo >>third_party/ops/__init__.py");
  EXPECT_EQ(Said(RunGate("", "PYTHONPATH=$OUTSIDE")), "pass");
}

TEST_F(Python, AnEditableInstallServesARunInTheCopyButNoMutant) {
  Gate("build = 'true'\n" + Plain("python3 check.py"));
  env["PYTHONPATH"] = root() / "src";
  EXPECT_EQ(Said(RunGate()), "pass");
  WriteMutant(*this, "m", "echo 'TWO = 3' >src/ops/__init__.py");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=not_measured");
}

TEST_F(Python, BytecodeOfTheSameSecondAndSizeIsNotTrusted) {
  env["PYTHONPATH"] = "src";
  Must("touch -d @1000000000.1 src/ops/__init__.py; env -u PYTHONPYCACHEPREFIX python3 check.py; assay run");
  Must("echo 'TWO = 3' >src/ops/__init__.py; touch -d @1000000000.9 src/ops/__init__.py");
  EXPECT_THAT(Said(RunGate()), Is("fail"));
}

TEST_F(Python, AModuleCountsAsReadThoughItsBytecodeIsWarm) {
  env["PYTHONPATH"] = "src";
  Must("sleep 0.02; assay run; assay run");
  Write("src/ops/__init__.py", "TWO = 3\n");
  EXPECT_THAT(Said(RunGate("--changed")), Is("fail"));
}

// Its key covers the source, and not the header.
class JitCache : public InProject {
 protected:
  void CacheIn(const std::string& cache) {
    Write("gain.h", "#define WORD \"ok\"\n");
    Write("k.c", "#include <stdio.h>\n#include \"gain.h\"\nint main(void) { puts(WORD); }\n");
    Script("jit", fmt::format("k={0}/$(cksum <k.c | tr -d ' '); mkdir -p {0}\n"
                              "test -e $k || {{ echo >>$OUTSIDE/compiled; cc k.c -o $k.new; mv $k.new $k; }}; $k",
                              cache));
    Gate(Plain("./jit"));
  }
};

TEST_F(JitCache, APrivateCacheStaysWarmUntilAHeaderChanges) {
  CacheIn("$TORCH_EXTENSIONS_DIR");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(ReadFile(outside() / "compiled"), "\n");
  EXPECT_THAT(Said(RunGate("--changed", "sed -i s/ok/FAIL/ gain.h;")), Is("fail"));
}

TEST_F(JitCache, AnUnknownCacheThatHasGoneStaleIsNotMeasured) {
  CacheIn("$OUTSIDE/cache");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("--changed", "sed -i s/ok/FAIL/ gain.h;")), Is("not_measured", "is out of date"));
}

TEST_F(JitCache, AnEntryThatAssayDidNotSeeBeingMadeIsNotMeasured) {
  CacheIn("$OUTSIDE/cache");
  Must("./jit; sed -i s/ok/FAIL/ gain.h");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "another version of k.c"));
  EXPECT_THAT(Said(RunGate("", "rm -r $OUTSIDE/cache;")), Is("fail"));
}

TEST_F(JitCache, ACacheIsKnownByItsUseWhateverItsFolderIsCalled) {
  CacheIn("$OUTSIDE/kernels");
  Must("./jit; sed -i s/ok/FAIL/ gain.h");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "another version of k.c"));
  Gate(Plain("$OUTSIDE/kernels/*"));  // A program that is not chosen by the source is just a tool.
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(JitCache, AnEntryThatNamesNoSourceIsNotMeasured) {
  CacheIn("$OUTSIDE/cache");
  Must("./jit; strip $OUTSIDE/cache/*; sed -i s/ok/FAIL/ gain.h");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "another version of k.c"));
}

TEST_F(JitCache, AStrippedFileOfAnUnpackedWheelIsNoEntry) {
  CacheIn("$OUTSIDE/cache/wheel/libs");
  Must("./jit; strip $OUTSIDE/cache/wheel/libs/*; mkdir $OUTSIDE/cache/wheel/p-1.dist-info");
  EXPECT_EQ(Said(RunGate()), "pass");
}

}  // namespace
}  // namespace assay::test
