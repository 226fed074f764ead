// A Host for unit tests of the policies. It starts no process and takes no time: each run comes to what the test says.
#pragma once

#include <deque>
#include <mutex>

#include "tools/assay/sandbox/context.h"

namespace assay::test {

// What a run may come to.
RunResult Passed(const Strings& tests = {});
RunResult Failed(const Strings& failed = {}, const Strings& passed = {});
RunResult TimedOut();
RunResult Unbuilt();

class FakeHost : public Host {
 public:
  // The config is `toml`, and the tree has the files a.c and a_test.c.
  explicit FakeHost(const std::string& toml);

  std::string DigestOf(const Gate& gate) override;
  RunKey KeyOf(const Gate& gate) override;
  std::unique_ptr<Sandbox> Open(const SandboxOptions& options) override;
  double Slowdown() const override { return 2; }
  int Processors() const override { return 1; }
  fs::path Keep(const std::string& name, const std::string& bytes) override;
  std::string ReadKept(const std::string& name) override;

  const Context& context() const { return context_; }
  Gates gates() const { return config_.Select({}, {}); }

  // The next runs come to these, in order. Once they are used up, `respond` is asked.
  std::deque<RunResult> script;
  std::function<RunResult(const RunRequest&)> respond = [](const RunRequest&) { return Passed(); };
  std::string card;  // The model that every gate gets.

  // Every run so far, in words: "with" an overlay or "without", then its tests, "alone" and "clean".
  Strings Runs() const;
  std::vector<RunRequest> requests;

 private:
  class FakeSandbox;

  const TempFolder state_;
  const Config config_;
  Snapshot snapshot_;
  const Store store_{state_.path()};
  const Context context_{config_, snapshot_, *this, store_};
  std::mutex mutex_;
};

}  // namespace assay::test
