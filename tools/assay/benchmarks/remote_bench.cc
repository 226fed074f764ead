// What `--on` adds to a run, through the real ssh on the loopback.
#include "tools/assay/benchmarks/targets.h"
#include "tools/assay/testing/sshd.h"

namespace assay::test {
namespace {

void RemoteRunAfterAnEditInTenThousandFiles(benchmark::State& state) {
  if (const std::string why = Sshd::WhyUnavailable(); !why.empty()) {
    return state.SkipWithError(why.c_str());
  }
  Project project;
  const Sshd sshd(project);
  project.Must("mkdir -p src/{1..100}; for f in src/{1..100}/{1..100}.cc; do printf '%4000s' $f >$f; done");
  project.Gate("build = 'cp src/1/1.cc built'\n" + Plain("cmp src/1/1.cc built; echo ok"));
  project.Commit();
  project.Must("sleep 0.1; assay run");
  const std::string edit = "echo >>src/1/1.cc; ";
  for ([[maybe_unused]] auto _ : state) {
    state.counters["first_s"] = MedianSeconds(project, "assay run --on alice@gpu", 1);
    state.counters["bare_ssh_s"] = MedianSeconds(project, "ssh -T alice@gpu true", 5);
    const double local = MedianSeconds(project, edit + "assay run", 9);
    const double remote = MedianSeconds(project, edit + "assay run --on alice@gpu", 9);
    state.counters["local_s"] = local;
    Report(state, "added_s", remote - local, 1);
  }
}

BENCHMARK(RemoteRunAfterAnEditInTenThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
