// A mutant is in the binary that is judged, in no later one, and never in the user's tree.
#include <random>

#include "gates/harness/support.h"

namespace assay::test {
namespace {

constexpr const char* kSubtract = "sed -i 's/a + b/a - b/' src/add.c";

using Scratch = InProject;

// The "build" is faster than a tick of the clock, and like Ninja it goes by mtime alone.
TEST_F(Scratch, EachMutantIsCompiledInAndOutAgainWithinOneTick) {
  Must("echo good >a; echo good >b");
  Script("build.sh",
         "mkdir -p build; touch build/build.ninja; for f in a b; do test -e build/$f -a ! $f -nt build/$f || cp $f "
         "build/$f; done\n"
         "test -e build/t -a ! a -nt build/t -a ! b -nt build/t || { echo \"cat build/a build/b # $(cat a b | xargs)\" "
         ">build/t; chmod +x build/t; }");
  Gate("build = './build.sh'\nrunner = 'plain'\npass_line = '^good'\ncommand = 'build/t'");
  Strings expected;
  for (int i = 10; i < 22; ++i) {
    WriteMutant(*this, fmt::format("m{}", i), i % 2 == 0 ? "echo FAIL >a" : fmt::format("echo good{} >b", i));
    expected.push_back(fmt::format("m{}={}", i, i % 2 == 0 ? "killed" : "survived"));
  }
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), Join(expected, " "));
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j3 --fresh")), Join(expected, " "));
}

TEST_F(Scratch, AMakefileThatMissesHeadersNeitherHidesNorKeepsAMutant) {
  WriteSample(*this, Builder::kMake);
  WriteMutant(*this, "a", kSubtract);
  WriteMutant(*this, "b", "sed -i 's/BIAS 0/BIAS 1/' src/add.h");
  WriteMutant(*this, "c", "echo >>tests/add_test.c");
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "a=killed b=killed c=survived");
  Must("assay mutate --fresh a; sed -i 's/BIAS 0/BIAS 2/' src/add.h");
  EXPECT_EQ(Outcomes(Run("assay mutate --json a")), "a=not_measured");
}

TEST_F(Scratch, AnObjectFromAnEarlierCampaignHidesNoChangeOfAHeader) {
  WriteSample(*this, Builder::kMake);
  WriteMutant(*this, "a", "echo >>tests/add_test.c");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "a=survived");
  Must("sed -i 's/BIAS 0/BIAS 2/' src/add.h");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "a=not_measured");
}

TEST_F(Scratch, WhatAPassingRunLeavesHidesNoMutant) {
  Write("v", "1\n");
  WriteMutant(*this, "a", "echo 2 >v");
  Gate(Plain("test -e checked || grep -q 1 v; touch checked; echo ok"));
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "a=killed");
}

TEST_F(Scratch, WhatAFailedRunLeavesKillsNoLaterMutant) {
  Write("v", "1\n");
  WriteMutant(*this, "a", "echo 2 >v");
  WriteMutant(*this, "b", "echo 11 >v");
  for (const char* script : {"mkdir build/db; grep -q 1 v; rmdir build/db", "mkdir db; grep -q 1 v; rmdir db",
                             "mkdir $TMPDIR/db; grep -q 1 v; rmdir $TMPDIR/db",
                             "test ! -s build/golden; grep -q 1 v || { echo x >build/golden; false; }"}) {
    Gate("build = 'mkdir -p build; touch build/golden'\n" + Plain(fmt::format("{}; echo ok", script)));
    EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "a=killed b=survived") << script;
  }
}

TEST_F(Scratch, AnotherUserCanPassThroughARunsTemporaryFolder) {
  Write("v", "1\n");
  WriteMutant(*this, "a", "echo 2 >v");
  Gate(Plain("test $(stat -c %a $TMPDIR) = 711; grep -q 1 v; echo ok"));
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "a=killed");
}

TEST_F(Scratch, StateThatEveryRunRewritesKillsNoLaterMutant) {
  WriteSample(*this);
  WriteMutant(*this, "a", kSubtract);
  WriteMutant(*this, "b", "sed -i 's/return 1/return 2/' src/add.c");
  Gate(
      Plain("cmake -S . -B build -G Ninja; ninja -C build; test ! -s build/bad || exit 1; build/add_test || { echo x "
            ">build/bad; false; }; : >build/bad"));
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "a=killed b=survived");
}

TEST_F(Scratch, AMutantOfTheBuildLeavesNothingInItsCache) {
  WriteSample(*this);
  Replace("src/add.c", "/* here */", "\n#ifdef BROKEN\nreturn 9;\n#endif");
  WriteMutant(*this, "a", "echo 'set(CMAKE_C_FLAGS -DBROKEN CACHE STRING \"\" FORCE)' >>CMakeLists.txt");
  WriteMutant(*this, "b", "sed -i 's/return 1/return 2/' src/add.c");
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "a=killed b=survived");
}

TEST_F(Scratch, AfterSigkillAtAnyMomentTheUsersTreeIsAsItWasAndTheCampaignResumes) {
  WriteSample(*this, Builder::kMake);
  for (const char* name : {"a", "c", "e"}) WriteMutant(*this, name, kSubtract);
  for (const char* name : {"b", "d"}) WriteMutant(*this, name, "echo >>tests/add_test.c");
  Commit();
  Must("make; echo >>src/add.h; git add src; echo >untracked");
  const std::string before = Fingerprint(*this);
  std::mt19937 random(1);
  for (int round = 0; round < 10; ++round) {
    Run(fmt::format("assay mutate --fresh -j1 >/dev/null 2>&1 & sleep {}; kill -KILL $!; wait",
                    (random() % 600) / 1000.0));
    ASSERT_EQ(Fingerprint(*this), before);
  }
  Run("rm -rf .assay/store; assay mutate -j1 --json >$OUTSIDE/out & await test -s $OUTSIDE/out; kill -KILL  "
      "$!; wait");
  const Ran resumed = Run("assay mutate --json");
  EXPECT_EQ(Outcomes(resumed), "a=killed b=survived c=killed d=survived e=killed");
  EXPECT_TRUE(resumed.All<MutantResult>().at(0).reused);
}

TEST_F(Scratch, AGateThatReachesBackGivesNoVerdict) {
  WriteSample(*this, Builder::kMake);
  WriteMutant(*this, "m", kSubtract);
  Must("make; ln -s $PWD/build $OUTSIDE/link");
  const std::string original = root().native();
  Script("hidden.sh", original + "/build/add_test");
  Script("source.sh", "mkdir -p build; cc -o build/t " + original + "/src/add.c tests/add_test.c; build/t");
  for (const std::string& command :
       {original + "/build/add_test", "cd " + original + "; build/add_test", std::string("$OUTSIDE/link/add_test"),
        std::string("../../../build/add_test"), std::string("./hidden.sh"), std::string("./source.sh")}) {
    Gate("build = 'make'\n" + Plain(command));
    EXPECT_THAT(Run("assay mutate"), Exits(3, "original tree")) << command;
  }
  Gate("build = 'make'\n" + Plain("./hidden.sh"));
  EXPECT_THAT(Said(RunGate("--clean")), Is("not_measured", "original tree"));
}

TEST_F(Scratch, ABuildFolderOutsideTheTreeIsTheOriginalsToo) {
  WriteSample(*this);
  WriteMutant(*this, "m", kSubtract);
  Must("cmake -S . -B $OUTSIDE/b -G Ninja");
  Gate("build = 'cmake --build $OUTSIDE/b'\n" + Plain("$OUTSIDE/b/add_test"));
  EXPECT_THAT(Run("assay mutate"), Exits(3, "original tree"));
}

TEST(Trees, SubmodulesSpacesCrlfRenamesBinariesAndLinksWork) {
  const Project project("my project");
  project.Must(
      "git init -q $OUTSIDE/lib; (cd $OUTSIDE/lib; echo 1 >f; git add f; git commit -qm f); git submodule -q add "
      "$OUTSIDE/lib lib\n"
      "printf 'a\\r\\nb\\r\\n' >'crlf file'; printf 'x\\ny\\n' >lf; printf '\\0\\1' >bin; seq 20 >old; echo 1 >real; "
      "ln -s \"$PWD/real\" link\n"
      "mkdir build; echo 1 >build/tool; echo 1 >../beside; ln -s ../beside up");
  project.Gate(Plain("grep -q 1 lib/f; printf 'a\\r\\nb\\r\\n' | cmp - 'crlf file'; grep -q y lf; printf '\\0\\1' | "
                     "cmp - bin; test -e old -a ! -e new\n"
                     "grep -q 1 link; grep -q 1 up; grep -q 1 build/tool; echo ok") +
               "[mutants]\nshare = ['build']");
  WriteMutant(project, "submodule", "echo 2 >lib/f");
  WriteMutant(project, "crlf", "sed -i s/b/c/ 'crlf file'");
  WriteMutant(project, "lf", "sed -i s/y/z/ lf");
  WriteMutant(project, "binary", "printf '\\0\\2' >bin");
  WriteMutant(project, "rename", "mv old new");
  WriteMutant(project, "link", "echo 2 >real");
  WriteMutant(project, "z", "echo z >>lf");
  project.Write("mutants/crlf-lost.patch", ReplaceAll(project.Read("mutants/crlf.patch"), "\r", ""));
  project.Write("mutants/lf-saved.patch",
                "\xEF\xBB\xBF" + std::string(Trim(ReplaceAll(project.Read("mutants/lf.patch"), "\n", "\r\n"))));
  const Ran ran = project.Run("assay mutate --json -j1");
  EXPECT_EQ(Outcomes(ran),
            "binary=killed crlf-lost=killed crlf=killed lf-saved=killed lf=killed link=killed rename=killed "
            "submodule=killed z=survived")
      << ran;
  EXPECT_EQ(project.Read("real"), "1\n");
}

TEST_F(Scratch, APatchThatReachesOutsideIsRefused) {
  Gate(Plain("echo ok"));
  Must("echo 1 >$OUTSIDE/f; ln -s $OUTSIDE out");
  const std::string absolute = outside() / "f";
  for (const std::string& path :
       {std::string("b/../outside/f"), std::string("b/out/f"), std::string("b/.git/config"), absolute}) {
    Write("mutants/m.patch", fmt::format("Defect: d\nGate: g\n\n--- {0}\n+++ {0}\n@@ -1 +1 @@\n-1\n+2\n", path));
    EXPECT_THAT(Run("assay mutate"), Exits(2, "reaches outside the tree")) << path;
  }
  WriteMutant(*this, "m", "ln -s ../outside/f escape");
  EXPECT_THAT(Run("assay mutate --check"), Exits(2, "reaches outside the tree"));
  EXPECT_EQ(ReadFile(absolute), "1\n");
}

TEST_F(Scratch, WorkersBuildTogetherAndTakeTurnsOnTheCard) {
  SetCards(kH100);
  Write("v", "1\n");
  Gate(
      "gpus = 1\nwatch = false\nbuild = 'touch $OUTSIDE/w$(basename $PWD); await test -e $OUTSIDE/w0 -a -e "
      "$OUTSIDE/w1'\n" +
      Plain("mkdir $OUTSIDE/inside || exit 0; sleep 0.1; rmdir $OUTSIDE/inside; grep -q 1 v; echo ok"));
  for (const char* name : {"a", "b"}) WriteMutant(*this, name, "echo 2 >v");
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j2")), "a=killed b=killed");
}

}  // namespace
}  // namespace assay::test
