// Claim: on a card, seeded defects that pass an ordinary run fail a strict one within three seeds, and correct programs
// never do. The programs are in gates/strict.
#include "gates/harness/real_card.h"
#include "records/kernel_launches.h"

namespace assay::test {
namespace {

using testing::Pair;

class StrictRuns : public InProject {
 protected:
  void SetUp() override {
    if (!UseRealCard(*this)) GTEST_SKIP() << "no card";
    REQUIRE_PROGRAM(gates::BinaryFolder().parent_path() / "samples/strict_defects");
  }

  // The script's own exit code is left out, since assay would run it again and again to explain a failure.
  std::string Output(const std::string& flags, const std::string& script) const {
    Script("script", "{ " + script + "; } >$OUTSIDE/output 2>&1; echo ok");
    Gate("gpus = 1\n" + Plain("./script"));
    const GateResult result = RunGate(flags);
    EXPECT_GT(result.launches, 0);
    EXPECT_EQ(result.not_strict, "");
    return ReadFile(outside() / "output");
  }
};

// A broken guard is reported apart from the case's own line.
Strings Passing(const std::string& output, const Strings& names) {
  Strings passing;
  for (const std::string& name : names) {
    const std::size_t start = output.find("start " + name + "\n");
    const std::string_view part = std::string_view(output).substr(std::min(start, output.size()));
    const std::string_view own = part.substr(0, part.find("\nstart "));
    if (Contains(own, name + " passes") && !Contains(own, "a guard shows")) {
      passing.push_back(name);
    }
  }
  return passing;
}

struct Suite {
  const char* language;
  std::string program;
  bool takes_a_process_each;  // Luck depends on what the process did before.
};

class SeededDefects : public StrictRuns, public testing::WithParamInterface<Suite> {
 protected:
  Strings PassingOf(const std::string& flags, const std::string& version, const Strings& names) const {
    const std::string call = GetParam().program + " " + version;
    const bool is_apart = GetParam().takes_a_process_each && version == "wrong";
    const std::string list = Join(names, " ");
    last_output_ =
        Output(flags, is_apart ? fmt::format("for name in {}; do {} $name; done", list, call) : call + " " + list);
    return Passing(last_output_, names);
  }

  mutable std::string last_output_;
};

TEST_P(SeededDefects, FailOnlyStrictRunsAndTheirTwinsNever) {
  const Ran listed = Run(GetParam().program);
  if (Contains(listed.err, "No module named")) GTEST_SKIP() << "PyTorch and Triton are not installed";
  const std::vector<std::string_view> lines = Split(listed.out, '\n');
  const Strings names(lines.begin(), lines.end());
  ASSERT_GT(names.size(), 5U) << listed;

  EXPECT_EQ(PassingOf("", "wrong", names), names) << last_output_;
  Strings missed = names;
  for (const std::string seed : {"1", "2", "3"}) {
    EXPECT_EQ(PassingOf("--strict-seed " + seed, "right", names), names) << last_output_;
    if (!missed.empty()) {
      missed = PassingOf("--strict-seed " + seed, "wrong", missed);
      EXPECT_THAT(last_output_, Not(testing::ContainsRegex("CUDA error|Traceback")));
    }
    fmt::print("{}: {} of {} defects have failed by seed {}\n", GetParam().language, names.size() - missed.size(),
               names.size(), seed);
  }
  EXPECT_THAT(missed, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    In, SeededDefects,
    testing::Values(Suite{"Cuda", "strict_defects", true},
                    Suite{"Triton",
                          "python3 " + ShellQuote((gates::SourceFolder() / "gates/strict/defects_test.py").native()),
                          false}),
    [](const auto& suite) { return suite.param.language; });

TEST_F(StrictRuns, AFailureNamesItsConditionAndItsKernel) {
  const auto said = [&](const std::string& defect) {
    Gate("gpus = 1\n" + Plain("strict_defects wrong " + defect + "; echo ok"));
    return Said(RunGate("--strict-seed 3"));
  };
  EXPECT_THAT(said("fill_tail_unwritten"), Is("fail", "4000 bytes of device memory, near the kernel strict::Set"));
  EXPECT_THAT(said("delay_no_wait_for_kernel"), Is("fail", "a wait is missing: a launch on stream 2"));
}

TEST_F(StrictRuns, CorrectProgramsWithUnusualHabitsPassAndTheirGraphsAreCounted) {
  Gate("gpus = 1\ntimeout = 60\n" + Plain("strict_habits; echo ok"));
  const Ran ran = Run("assay run --json --strict");
  EXPECT_EQ(Said(ran.Only<GateResult>()), "pass");
  std::map<std::string, std::int64_t> in_graphs;
  for (const records::KernelLaunches& kernel : ran.All<records::KernelLaunches>()) {
    if (Has({"strict::OnlyCaptured", "strict::SwitchedOff", "strict::InGraph", "strict::InUpdatedGraph"},
            kernel.kernel)) {
      in_graphs[kernel.kernel] = kernel.launches;
    }
  }
  EXPECT_THAT(in_graphs, ElementsAre(Pair("strict::InGraph", 3), Pair("strict::InUpdatedGraph", 1)));
}

TEST_F(StrictRuns, ComputeSanitizerStillSeesWhatItDoesAlone) {
  REQUIRE_PROGRAM("compute-sanitizer");
  Script("script",
         "compute-sanitizer strict_defects $1 guard_store_past_end | grep -c 'Invalid __global__ write' >$OUTSIDE/$1; "
         "echo ok");
  Gate("gpus = 1\n" + Plain("./script wrong; ./script right"));
  const GateResult result = RunGate("--strict");
  EXPECT_EQ(ReadFile(outside() / "wrong") + ReadFile(outside() / "right"), "1\n0\n");
  EXPECT_EQ(result.launches, 2);
  EXPECT_THAT(result.not_strict, HasSubstr("compute-sanitizer"));
}

TEST_F(StrictRuns, PyTorchsProfilerStillSeesWhatItDoesAlone) {
  Write("profiled.py", R"(import torch
values = torch.ones(1000, device="cuda")
with torch.profiler.profile() as profile:
    (values * 2).sum().item()
print("events:", sorted(each.name for each in profile.events() if each.device_type == torch.autograd.DeviceType.CUDA))
)");
  const std::string events = "python3 profiled.py 2>&1 | grep '^events: ..*kernel'";
  const Ran alone = Run(events);
  if (alone.code != 0) GTEST_SKIP() << "PyTorch is not installed, or its profiler does not work here";
  Script("script", events + " >$OUTSIDE/events; echo ok");
  Gate("gpus = 1\n" + Plain("./script"));
  EXPECT_THAT(RunGate("--strict").not_strict, HasSubstr("CUPTI"));
  EXPECT_EQ(ReadFile(outside() / "events"), alone.out);
}

}  // namespace
}  // namespace assay::test
