// Cards are shared in turns, and nothing outlives its gate. The cards are a stand-in nvidia-smi's; the locks are real.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Cards : public InProject {
 public:
  Cards() { SetCards(kH100); }

  // These gates only hold their cards. watch.cc has those that use them.
  void Gate(const std::string& keys) const { Project::Gate(keys + "\n[defaults]\nwatch = false"); }
};

// Fails when another holder is inside.
constexpr const char* kAlone = "mkdir $OUTSIDE/inside; sleep 0.15; rmdir $OUTSIDE/inside; echo ok";
// Leaves a child that is out of its session and deaf to SIGTERM.
constexpr const char* kStubborn =
    "setsid bash -c 'trap \"\" TERM; echo $$ >$OUTSIDE/pid; sleep 200 & wait' & await test -s $OUTSIDE/pid";

TEST_F(Cards, WithoutTheRightCardAGateIsNotMeasuredAndNotBuilt) {
  Gate("gpus = 1\nmin_compute = '10.0'\nbuild = 'false'\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "compute 10.0 or later"));
  Gate("gpus = 1\nmin_gpu_memory = '100GiB'\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "memory 100.0 GiB"));
  Gate("gpus = 1\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("", "CUDA_VISIBLE_DEVICES=")), Is("not_measured", "CUDA_VISIBLE_DEVICES"));
  SetCards("");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "no card"));
}

TEST_F(Cards, AChildSeesItsCardsAlone) {
  SetCards(std::string(kH100) + kA100);
  Gate("gpus = 1\n" + Plain("test $CUDA_VISIBLE_DEVICES = GPU-bbbb; echo ok") + "[gate.cpu]\n" +
       Plain("test \"${CUDA_VISIBLE_DEVICES-unset}\" = ''; echo ok"));
  const GateResult result = RunGate("g", "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=1");
  EXPECT_EQ(Said(result) + result.card + result.compute + result.driver, "passNVIDIA A1008.0580.65");
  EXPECT_EQ(Said(RunGate("cpu")), "pass");
}

TEST_F(Cards, TwoCheckoutsTakeTurnsAndTheWaiterIsToldWhoHoldsIt) {
  Gate("gpus = 1\n" + Plain("mkdir $OUTSIDE/inside; await grep -q held $OUTSIDE/told; rmdir $OUTSIDE/inside; echo ok"));
  const std::string holder = Must(
      "cp -r . $OUTSIDE/other; assay run >/dev/null & await test -d $OUTSIDE/inside\n"
      "(cd $OUTSIDE/other; assay run >/dev/null 2>$OUTSIDE/told); wait $!; printf $!");
  EXPECT_THAT(ReadFile(outside() / "told"), HasSubstr("card 0 (NVIDIA H100) is held by pid " + holder));
}

TEST_F(Cards, GatesOfOneRunTakeTurnsOnACardAndRunTogetherWithoutOne) {
  Gate("gpus = 1\n" + Plain(kAlone) + "[gate.h]\ngpus = 1\n" + Plain(kAlone));
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
  Gate(Plain("touch $OUTSIDE/g; await test -e $OUTSIDE/h; echo ok") + "[gate.h]\n" +
       Plain("touch $OUTSIDE/h; await test -e $OUTSIDE/g; echo ok"));
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
}

TEST_F(Cards, AnotherProgramOnTheCardIsWaitedForAndThenNotMeasured) {
  SetCards("0, GPU-aaaa, NVIDIA GB10, 580.65, 12.1, [N/A]\n");
  Write(outside() / "processes", "GPU-aaaa, 4242\n");
  Gate("gpus = 1\nmin_gpu_memory = '1GiB'\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("--wait 0.1")), Is("not_measured", "in use by pid 4242"));
  EXPECT_THAT(Run("assay run 2>$OUTSIDE/told & await grep -q waiting $OUTSIDE/told; rm $OUTSIDE/processes; wait $!"),
              Exits(0, "1 pass"));
}

TEST_F(Cards, ADesktopAndAnIdleMpsServerDelayNeitherAGateNorTheLease) {
  Write(outside() / "processes", "GPU-aaaa, 7, 56, /usr/bin/gnome-shell\nGPU-aaaa, 8, 30, nvidia-cuda-mps-server\n");
  Gate("gpus = 1\n" + Plain("echo ok") + "[gate.alone]\nexclusive = true\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay run --wait 0"), Exits(0, "2 pass"));
}

TEST_F(Cards, ASharedCardIsTheLastChoiceAndTheResultSaysSo) {
  SetCards(std::string(kH100) + kA100);
  Write(outside() / "processes", "GPU-aaaa, 4242, 9000, /usr/bin/python3\n");
  Gate("gpus = 1\n" + Plain("echo ok"));
  const GateResult idle = RunGate("--share-card");
  EXPECT_EQ(idle.card, "NVIDIA A100");
  EXPECT_FALSE(idle.shared_card);

  Gate("gpus = 2\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("--wait 0")), Is("not_measured", "in use by pid 4242 (python3); --share-card"));
  EXPECT_THAT(Run("assay run --share-card --wait 0"), Exits(0, "ran beside other programs on the card"));
  EXPECT_THAT(Run("assay evidence"), Exits(0, "ran beside other programs on the card, with `--share-card`"));
  EXPECT_THAT(Run("assay run --share-card --wait 0 --gpus 2 --unwatched --runner plain --pass-line ^ok -- echo ok"),
              Exits(0, "ran beside"));
}

TEST_F(Cards, WhatMeasuresTimeNeverSharesACard) {
  Write(outside() / "processes", "GPU-aaaa, 4242, 9000, python3\n");
  Gate("gpus = 1\nexclusive = true\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("--share-card --wait 0")), Is("not_measured", "in use by pid 4242"));
  EXPECT_THAT(Run("assay probe h2d --share-card"), Exits(2, "never shares its card"));
  EXPECT_THAT(Run("assay bisect g --good HEAD --slower --share-card"), Exits(2, "never shares its card"));
}

TEST_F(Cards, AMigInstanceIsACardWhateverItsNeighboursDo) {
  SetCards("0, GPU-aaaa, NVIDIA H100, 580.65, 9.0, 81559, Enabled\n");
  Write(outside() / "instances",
        "GPU 0: NVIDIA H100 (UUID: GPU-aaaa)\n  MIG 1g.10gb  Device  0: (UUID: MIG-x)\n"
        "  MIG 3g.40gb  Device  1: (UUID: MIG-y)\n");
  Write(outside() / "processes", "GPU-aaaa, 4242, 9000, python3\n");
  Gate("gpus = 1\nmin_gpu_memory = '20GiB'\n" + Plain("test $CUDA_VISIBLE_DEVICES = MIG-y; echo ok"));
  const GateResult result = RunGate("--wait 0");
  EXPECT_EQ(Said(result) + " on " + result.card, "pass on NVIDIA H100 MIG 3g.40gb");
  EXPECT_THAT(Said(RunGate("", "CUDA_VISIBLE_DEVICES=MIG-x")), Is("not_measured", "memory 20.0 GiB"));
  Gate("gpus = 1\nexclusive = true\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("--wait 0")), Is("not_measured", "in use by pid 4242"));
}

TEST_F(Cards, TheLeaseHoldsEveryCardAndANestedAssayUsesItsAncestors) {
  SetCards(std::string(kH100) + kA100);
  const std::string inner = "assay run --wait 0 --gpus 1 --unwatched --runner plain --pass-line ^in -- echo in";
  Gate("exclusive = true\ngpus = 1\n" +
       Plain(inner + "; ! CUDA_VISIBLE_DEVICES=GPU-bbbb ASSAY_HELD_LOCKS= " + inner + " >$OUTSIDE/stranger; echo ok"));
  const GateResult result = RunGate();
  EXPECT_EQ(Said(result), "pass");
  EXPECT_TRUE(result.lease);
  EXPECT_THAT(ReadFile(outside() / "stranger"), HasSubstr("card 1 (NVIDIA A100) is held by"));
}

TEST_F(Cards, AChildDoesNotInheritTheLock) {
  Gate("gpus = 1\n" + Plain("test -z \"$(find /proc/$$/fd -lname '*.lock')\"; echo ok"));
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Cards, SigkillEndsEveryDescendantBeforeTheCardIsFree) {
  Gate("gpus = 1\n" +
       Plain("trap '' TERM; echo $PPID >$OUTSIDE/supervisor; " + std::string(kStubborn) + "; sleep 200") +
       "[gate.next]\ngpus = 1\n" + Plain("test ! -e /proc/$(cat $OUTSIDE/pid); echo ok"));
  // The supervisor is held up, so that the descendants are still there when the next gate asks.
  EXPECT_THAT(Run("assay run g >/dev/null 2>&1 & await test -s $OUTSIDE/pid; kill -STOP $(cat $OUTSIDE/supervisor)\n"
                  "kill -KILL $!; wait; assay run next --wait 0"),
              Exits(3, "is held"));
  EXPECT_THAT(Run("kill -CONT $(cat $OUTSIDE/supervisor); assay run next --wait 20"), Exits(0, "1 pass"));
}

TEST_F(Cards, ATimeoutFailsAndNoEndingLeavesAChild) {
  Gate("timeout = 1\n" + Plain(std::string(kStubborn) + "; echo ok; sleep 200"));
  EXPECT_THAT(Said(RunGate()), Is("fail", "timeout after 1 s"));
  EXPECT_EQ(Run("test ! -e /proc/$(cat $OUTSIDE/pid) && rm $OUTSIDE/pid").code, 0);
  Gate(Plain(std::string(kStubborn) + "; echo ok"));
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Run("test ! -e /proc/$(cat $OUTSIDE/pid)").code, 0);
}

// Another thread may hold the allocator's lock at the fork, and not every allocator frees it in the child.
TEST_F(Cards, TheSupervisorNeverAllocates) {
  Write(outside() / "trap.cc", R"(
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
template <class... Arguments>
void* Next(const char* function, Arguments... arguments) {
  char name[16] = "";
  if (prctl(PR_GET_NAME, name) == 0 && strcmp(name, "gate-keeper") == 0) abort();
  return reinterpret_cast<void* (*)(Arguments...)>(dlsym(RTLD_NEXT, function))(arguments...);
}
void* malloc(size_t bytes) noexcept { return Next("malloc", bytes); }
void* calloc(size_t count, size_t bytes) noexcept { return Next("calloc", count, bytes); }
void* realloc(void* old, size_t bytes) noexcept { return Next("realloc", old, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) noexcept { return Next("aligned_alloc", alignment, bytes); }
)");
  Must("c++ -shared -fPIC $OUTSIDE/trap.cc -o $OUTSIDE/trap.so");
  const auto run = [&](const std::string& command) {
    return Run("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$OUTSIDE/trap.so assay " + command);
  };
  Write("v", "1\n");
  Gate("gpus = 1\n" + Plain(std::string(kStubborn) + "; grep -q 1 v; sleep 0.2; echo ok"));
  WriteMutant(*this, "m", "echo 2 >v");
  EXPECT_THAT(run("mutate"), Exits(0, "1 killed"));
  Write("broken", "#!/no/such/interpreter\n");
  Must("chmod +x broken");
  Gate("runner = 'gtest'\ncommand = ['./broken']");
  EXPECT_THAT(run("run"), Exits(1, "cannot run ./broken"));
}

TEST_F(Cards, CtrlCLosesNoFinishedResultAndPassesNoUnfinishedOne) {
  Gate(Plain("echo ok") + "[gate.slow]\n" + Plain("echo ok; touch $OUTSIDE/started; sleep 200") + "[gate.later]\n" +
       Plain("echo ok"));
  const Ran ran = Run(
      "set -m; assay run -j1 --out $OUTSIDE/out >/dev/null & await test -e $OUTSIDE/started; kill -INT -$!; wait $!\n"
      "code=$?; cat $OUTSIDE/out; exit $code");
  Strings said;
  for (const GateResult& result : ran.All<GateResult>()) said.push_back(Said(result));
  EXPECT_THAT(said, ElementsAre("pass", "not_measured: interrupted", "not_measured: interrupted"));
  EXPECT_EQ(ran.code, 3);
  EXPECT_THAT(Run("assay evidence"), Exits(0, "| `g` | pass |"));
}

}  // namespace
}  // namespace assay::test
