#include <gmock/gmock.h>

#include "tools/assay/runners/runner.h"
#include "tools/assay/testing/project.h"

namespace assay {
namespace {

TEST(Switches, AreClearedAndWhatAnHonestRunNeedsIsKept) {
  const Env needed = {{"CUDA_HOME", "/cuda"}, {"PYTHONPATH", "src"}, {"TRITON_PTXAS_PATH", "/ptxas"}};
  Env env = needed;
  for (const char* name : {"TRITON_INTERPRET", "PYTHONOPTIMIZE", "NUMBA_ENABLE_CUDASIM", "JAX_PLATFORMS",
                           "TORCHDYNAMO_DISABLE", "PYTEST_PLUGINS"}) {
    env[name] = "1";
  }
  ClearSelectors(env);
  EXPECT_EQ(env, needed);
}

TEST(Switches, MakeKeepsItsOtherFlags) {
  for (const auto& [inherited, kept] : std::map<std::string, std::string>{
           {"iks -Iinclude -j3 --jobserver-auth=3,4 -- X=a\\ -n", "ks -Iinclude -j3 --jobserver-auth=3,4 -- X=a\\ -n"},
           {"-j8 -n --dry --no-print-directory -I tin", "-j8 --no-print-directory -I tin"},
           {"opt=nit", "opt=nit"}}) {
    Env env = {{"MAKEFLAGS", inherited}};
    ClearSelectors(env);
    EXPECT_EQ(env.at("MAKEFLAGS"), kept);
  }
}

TEST(Switches, NoInheritedFlagMakesAFailingMakePass) {
  const test::Project project;
  project.Write("Makefile", "check:\n\t@echo ok\n\t@false\n");
  project.Gate(test::Plain("echo ok; make check"));
  for (const char* flags : {"MAKEFLAGS=i", "MAKEFLAGS='-j2 -sn'", "MAKEFLAGS=--touch", "GNUMAKEFLAGS=--ign"}) {
    EXPECT_EQ(project.RunGate("", flags).verdict, Verdict::kFail) << flags;
  }
}

TEST(Switches, AGatesOwnEnvMaySetOne) {
  const test::Project project;
  project.Gate("env = { JAX_PLATFORMS = 'cpu' }\n" +
               test::Plain("test \"$JAX_PLATFORMS${TRITON_INTERPRET-}\" = cpu; echo ok"));
  EXPECT_EQ(test::Said(project.RunGate("", "JAX_PLATFORMS=tpu TRITON_INTERPRET=1")), "pass");
}

}  // namespace
}  // namespace assay
