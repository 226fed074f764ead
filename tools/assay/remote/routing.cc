#include "tools/assay/remote/routing.h"

#include "tools/assay/sandbox/slot.h"

namespace assay {
namespace {

class Router : public Sandbox {
 public:
  Router(Host& hosts, const SandboxOptions& options, const fs::path& state)
      : hosts_(hosts), options_(options), logs_(state, "on-" + options.name, 0) {}

  RunResult Run(const RunRequest& request) override { return SandboxOf(*request.gate).Run(request); }
  RunResult Build(const RunRequest& request) override { return SandboxOf(*request.gate).Build(request); }
  fs::path LogFolder() const override { return logs_.path().native() + ".logs"; }

 private:
  Sandbox& SandboxOf(const Gate& gate) {
    Host* machine = hosts_.MachinesFor(gate).front();
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Sandbox>& sandbox = sandboxes_[machine];
    if (sandbox == nullptr) {
      sandbox = machine->Open(options_);
    }
    return *sandbox;
  }

  Host& hosts_;
  const SandboxOptions options_;
  const Slot logs_;
  std::mutex mutex_;
  std::map<Host*, std::unique_ptr<Sandbox>> sandboxes_;
};

class NoSandbox : public Sandbox {
 public:
  NoSandbox(std::string why, fs::path logs) : why_(std::move(why)), logs_(std::move(logs)) {}

  RunResult Run(const RunRequest& /*request*/) override {
    RunResult result;
    result.MarkNotMeasured(why_);
    return result;
  }
  RunResult Build(const RunRequest& request) override { return Run(request); }
  fs::path LogFolder() const override { return logs_; }

 private:
  const std::string why_;
  const fs::path logs_;
};

class NoHost : public Host {
 public:
  NoHost(LocalHost& local, std::string why) : local_(local), why_(std::move(why)) {}

  std::string DigestOf(const Gate& gate) override { return local_.DigestOf(gate); }
  RunKey KeyOf(const Gate& /*gate*/) override { throw NotMeasured(why_); }
  std::unique_ptr<Sandbox> Open(const SandboxOptions& /*options*/) override {
    return std::make_unique<NoSandbox>(why_, ScratchFolder(local_.workspace().state()) / "nowhere.logs");
  }
  double Slowdown() const override { return 1; }
  int Processors() const override { return 1; }
  fs::path Keep(const std::string& /*name*/, const std::string& /*bytes*/) override { throw NotMeasured(why_); }
  std::string ReadKept(const std::string& /*name*/) override { throw NotMeasured(why_); }

 private:
  LocalHost& local_;
  const std::string why_;
};

}  // namespace

std::unique_ptr<Sandbox> OpenRouter(Host& hosts, const SandboxOptions& options, const fs::path& state) {
  return std::make_unique<Router>(hosts, options, state);
}

std::unique_ptr<Host> Nowhere(LocalHost& local, std::string why) {
  return std::make_unique<NoHost>(local, std::move(why));
}

}  // namespace assay
