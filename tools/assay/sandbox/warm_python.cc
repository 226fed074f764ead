#include "tools/assay/sandbox/warm_python.h"

#include <csignal>

#include "tools/assay/runners/pytest_plugin.h"
#include "tools/assay/runners/scripts.h"
#include "tools/assay/sandbox/caches.h"

namespace assay {
namespace {

using namespace std::chrono_literals;

// assay_warm.py describes these, and the files of the folder.
constexpr const char* kFolderVariable = "ASSAY_WARM_FOLDER";
constexpr const char* kRootVariable = "ASSAY_WARM_ROOT";

constexpr double kServerSeconds = 1e9;  // It ends with its sandbox, and limits the time of its own start.

void Install(const fs::path& on_python_path) {
  WriteAtomic(on_python_path / "sitecustomize.py", Script("assay_warm.py"));
}

// What a gate has compiled for itself, as a PyTorch extension, is kept only while its runs are observed.
bool HasCheckedCaches(const Place& place) {
  bool any = false;
  Walk(CheckedCaches(place), [&](const std::string& /*path*/, const FileStat& stat) {
    any = any || stat.regular();
    return !any;
  });
  return any;
}

}  // namespace

WarmPython::~WarmPython() {
  if (IsServing()) {
    kill(pid_, SIGKILL);
  }
}

bool WarmPython::IsServing() const { return pid_ > 0 && server_.wait_for(0s) == std::future_status::timeout; }

void WarmPython::StartServer(const Place& place) {
  const fs::path& folder = folder_.path();
  Job job{.log = place.Beside(".logs") / "warm-python.log", .limits = {kServerSeconds}, .locks = place.locks};
  job.cwd = ReadFile(folder / "cwd");
  const std::string words = ReadFile(folder / "argv");
  for (const std::string_view word : Split(words, '\0')) {
    job.argv.emplace_back(word);
  }
  const std::string variables = ReadFile(folder / "env");
  fs::remove(folder / "env");
  for (const std::string_view variable : Split(variables, '\0')) {
    job.env.emplace(variable.substr(0, variable.find('=')), variable.substr(variable.find('=') + 1));
  }
  Install(folder / "path");
  WriteAtomic(job.log, "");
  server_ = std::async(std::launch::async, Supervise, job);
  while (pid_ == 0 && server_.wait_for(5ms) == std::future_status::timeout) {
    const std::string ready = ReadIfPresent(folder / "ready");
    std::string_view number = ready;
    pid_ = static_cast<pid_t>(ConsumeNumber(number).value_or(0));
  }
}

Finished WarmPython::Run(Job job, const Place& place) {
  const std::scoped_lock lock(mutex_);
  if (HasCheckedCaches(place)) {
    return Supervise(job);
  }
  if (!server_.valid() && Stat(folder_.path() / "argv")) {
    StartServer(place);
  }
  if (server_.valid() && !IsServing()) {
    return Supervise(job);
  }
  Install(PytestPluginFolder(job.env));
  job.env[kFolderVariable] = folder_.path();
  job.env[kRootVariable] = place.root;
  job.observe = job.observe && !IsServing();
  job.fork_server = pid_;
  return Supervise(job);
}

}  // namespace assay
