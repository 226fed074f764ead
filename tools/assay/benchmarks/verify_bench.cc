// The time that `assay verify` takes on a large repository, and to refuse a hostile body.
#include "tools/assay/benchmarks/targets.h"
#include "tools/assay/evidence/block.h"

namespace assay::test {
namespace {

// Half of the gates read the whole tree, and each of the others has patterns of its own.
void VerifyFiftyGatesOnAHundredThousandFiles(benchmark::State& state) {
  const Project project;
  WriteHundredThousandFiles(project);
  std::string config = "[evidence]\nignore = ['docs/**', '/*.md']\n";
  for (int i = 0; i < 50; ++i) {
    config += fmt::format("[gate.g{}]\n{}", i, Plain("echo ok"));
    if (i < 25) {
      config += fmt::format("inputs = ['lib{}/**', 'CMakeLists.txt', '*.cmake']\n", i);
    }
  }
  project.Write("assay.toml", config);
  project.Must("touch CMakeLists.txt a.cmake");
  project.Commit();
  project.MakeEvidence();
  project.Must("git checkout -qb change; echo 1 >lib3/part3/file3.cc; git commit -qam edit");
  for ([[maybe_unused]] auto _ : state) {
    state.counters["git_ls_tree_ms"] = 1000 * MedianSeconds(project, "git ls-tree -r HEAD >/dev/null", 5);
    Report(state, "fresh_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/body --head main", 5), 1000);
    Report(state, "stale_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/body --base main || test $? = 3", 5),
           1000);
  }
}

void RefuseABombAndAHugeBody(benchmark::State& state) {
  const Project project;
  project.Gate(Plain("echo ok"));
  project.Commit();
  project.Write(project.outside() / "bomb", WriteBlock("", std::string(500 * kMiB, '\n')));
  project.Must("head -c 100000000 /dev/zero | tr '\\0' '>' >$OUTSIDE/huge");
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "bomb_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/bomb || test $? = 2", 5), 1000);
    Report(state, "huge_ms", 1000 * MedianSeconds(project, "assay verify - <$OUTSIDE/huge || test $? = 2", 5), 1000);
  }
}

BENCHMARK(VerifyFiftyGatesOnAHundredThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(RefuseABombAndAHugeBody)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
