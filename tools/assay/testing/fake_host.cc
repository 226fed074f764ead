#include "tools/assay/testing/fake_host.h"

#include "tools/assay/tree/inputs.h"

namespace assay::test {
namespace {

RunResult Ran(Verdict verdict, const Ending& ending, const Strings& failed, const Strings& passed) {
  std::vector<TestResult> tests;
  for (const std::string& test : failed) {
    tests.push_back({.test = test, .outcome = TestOutcome::kFailed});
  }
  for (const std::string& test : passed) {
    tests.push_back({.test = test, .outcome = TestOutcome::kPassed});
  }
  return {.stage = RunResult::Stage::kRan,
          .judgement = {.verdict = verdict,
                        .reason = ending.clean() ? "" : ending.Text(),
                        .passed = std::ssize(passed),
                        .failed = std::ssize(failed),
                        .tests = tests},
          .finished = Finished{ending, 1}};
}

}  // namespace

RunResult Passed(const Strings& tests) { return Ran(Verdict::kPass, {}, {}, tests); }

RunResult Failed(const Strings& failed, const Strings& passed) {
  return Ran(Verdict::kFail, {.code = 1}, failed, passed);
}

RunResult TimedOut() { return Ran(Verdict::kFail, {Ending::Kind::kOverLimit, 137, "timeout"}, {}, {}); }

RunResult Unbuilt() {
  return {.stage = RunResult::Stage::kBuildFailed, .judgement = {Verdict::kFail, "the build failed"}};
}

class FakeHost::FakeSandbox : public Sandbox {
 public:
  explicit FakeSandbox(FakeHost& host) : host_(host) {}

  RunResult Run(const RunRequest& request) override {
    const std::scoped_lock lock(host_.mutex_);
    const RunKey key = host_.KeyOf(*request.gate);
    if (request.earlier_pass && request.earlier_pass->Hash() == key.Hash()) {
      return {.stage = RunResult::Stage::kReused};
    }
    host_.requests.push_back(request);
    RunResult result = host_.script.empty() ? host_.respond(request) : host_.script.front();
    if (!host_.script.empty()) {
      host_.script.pop_front();
    }
    result.key = key;
    return result;
  }

  RunResult Build(const RunRequest& /*request*/) override { return {.stage = RunResult::Stage::kBuilt}; }
  fs::path LogFolder() const override { return host_.state_.path() / "logs"; }

  std::vector<Gates> BuildTogether(const std::vector<RunRequest>& all, const GateCallback& /*unbuilt*/) override {
    Gates gates;
    for (const RunRequest& request : all) {
      gates.push_back(request.gate);
    }
    return {gates};
  }

 private:
  FakeHost& host_;
};

FakeHost::FakeHost(const std::string& toml) : config_(ParseConfig(toml)) {
  for (const char* path : {"a.c", "a_test.c"}) {
    snapshot_.tree.push_back({path, kModeFile, std::string(40, 'a')});
    snapshot_.files[path] = {};
  }
}

std::string FakeHost::DigestOf(const Gate& gate) { return Digests(config_, snapshot_.tree).Of(gate); }

RunKey FakeHost::KeyOf(const Gate& gate) {
  if (gate.needs.gpus > 0 && card.empty()) {
    throw NotMeasured("no card");
  }
  return {.digest = DigestOf(gate), .cards = {card}};
}

std::unique_ptr<Sandbox> FakeHost::Open(const SandboxOptions& /*options*/) {
  return std::make_unique<FakeSandbox>(*this);
}

fs::path FakeHost::Keep(const std::string& name, const std::string& bytes) {
  const fs::path file = state_.path() / "kept" / name;
  if (!Stat(file)) {
    WriteAtomic(file, bytes);
  }
  return file;
}

std::string FakeHost::ReadKept(const std::string& name) { return ReadFile(state_.path() / "kept" / name); }

Strings FakeHost::Runs() const {
  Strings runs;
  for (const RunRequest& request : requests) {
    Strings words = {request.overlay->empty() ? "without" : "with"};
    words.insert(words.end(), request.filter.tests.begin(), request.filter.tests.end());
    if (request.alone) {
      words.emplace_back("alone");
    }
    if (request.clean_build) {
      words.emplace_back("clean");
    }
    runs.push_back(Join(words, " "));
  }
  return runs;
}

}  // namespace assay::test
