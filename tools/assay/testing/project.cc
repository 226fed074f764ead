#include "tools/assay/testing/project.h"

#include <algorithm>

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/tree/git.h"

namespace assay::test {
namespace {

constexpr const char* kAwait = R"(await() { for _ in $(seq 3000); do "$@" && return; sleep 0.01; done; return 99; })";

constexpr const char* kNvidiaSmi = R"(
[ -s "$OUTSIDE/cards" ] || { echo "No devices were found"; exit 6; }
case $1 in
  --query-gpu=*) cat "$OUTSIDE/cards" ;;
  -L) cat "$OUTSIDE/instances" ;;
  *) cat "$OUTSIDE/processes" 2>/dev/null || true ;;
esac
)";

fs::path BuildFolder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

template <class R>
R Checked(const Ran& ran, const R& record, Verdict verdict) {
  if (ran.code != ExitCode(verdict)) {
    throw std::runtime_error(fmt::format("exit code {} for {}", ran.code, ran.out));
  }
  return record;
}

// Whether there are such lines depends on the machine's load, and no test may.
void EraseProgress(std::string& errors) {
  for (std::size_t start = 0; start < errors.size();) {
    const std::size_t size = std::min(errors.find('\n', start), errors.size() - 1) + 1 - start;
    if (std::string_view(errors).substr(start).starts_with("assay: [")) {
      errors.erase(start, size);
    } else {
      start += size;
    }
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Ran& ran) {
  return stream << "exit " << ran.code << "\n" << ran.out << ran.err;
}

Project::Project(const std::string& folder) : env(CurrentEnv()), root_(temp_.path() / folder) {
  const fs::path build = BuildFolder();
  ClearSelectors(env);
  ClearGitLocation(env);
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ASSAY_HELD_LOCKS", "ASSAY_LEASE",
                           "ASSAY_RECORDS", "MAKEFLAGS", "CMAKE_GENERATOR"}) {
    env.erase(name);
  }
  env["OUTSIDE"] = outside();
  env["TMPDIR"] = outside();
  env["ASSAY_LOCK_DIR"] = outside() / "locks";
  env["PATH"] = Join({outside() / "bin", build / "bin", build / "samples", Lookup(env, "PATH")}, ":");
  const std::string libraries = Lookup(env, "LD_LIBRARY_PATH");
  env["LD_LIBRARY_PATH"] = (outside() / "driver").native() + (libraries.empty() ? "" : ":" + libraries);
  env["GIT_CONFIG_NOSYSTEM"] = "1";
  env["GIT_CONFIG_GLOBAL"] = outside() / "gitconfig";
  Write(outside() / "gitconfig",
        "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        "[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n");
  Script(outside() / "bin/nvidia-smi", kNvidiaSmi);
  Write(".gitignore", "build/\n");
  Must("git init -q --template=");
}

void Project::Write(const std::string& path, std::string_view text) const { WriteAtomic(root_ / path, text); }

void Project::Script(const std::string& path, std::string_view body) const {
  Write(path, fmt::format("#!/bin/bash\n{}\n", body));
  fs::permissions(root_ / path, fs::perms(0755));
}

void Project::Replace(const std::string& path, std::string_view from, std::string_view to) const {
  if (!Contains(Read(path), from)) {
    throw std::runtime_error(fmt::format("{} lacks {}", path, from));
  }
  Write(path, ReplaceAll(Read(path), from, to));
}

Ran Project::Run(const std::string& script) const {
  Ran ran{Capture({{"bash", "-c", fmt::format("{}; export -f await\n{}", kAwait, script)}, root_, env, "", 280})};
  EraseProgress(ran.err);
  return ran;
}

std::string Project::Must(const std::string& script) const {
  const Ran ran = Run("set -eo pipefail\n" + script);
  if (ran.code != 0) {
    throw std::runtime_error(fmt::format("exit code {} from: {}\n{}{}", ran.code, script, ran.out, ran.err));
  }
  return ran.out;
}

void Project::Commit(const std::string& message) const {
  Must("git add -A; git commit -q --allow-empty -m " + ShellQuote(message));
}

void Project::SetCards(const std::string& cards) const {
  Write(outside() / "cards", cards);
  Must(fmt::format("mkdir -p $OUTSIDE/driver; ln -sf {} $OUTSIDE/driver/libcuda.so.1",
                   ShellQuote((BuildFolder() / "samples/libstand_in_driver.so").native())));
}

records::GateResult Project::RunGate(const std::string& flags, const std::string& before) const {
  const Ran ran = Run(before + " assay run --json " + flags);
  const auto result = ran.Only<records::GateResult>();
  return Checked(ran, result, result.verdict);
}

records::EvidenceStatus Project::Verify(const std::string& flags) const {
  const Ran ran = Run("touch \"$OUTSIDE/body\"; assay verify --json \"$OUTSIDE/body\" " + flags);
  const auto status = ran.Only<records::EvidenceStatus>();
  return Checked(ran, status, VerdictOf(status.status));
}

std::string Plain(const std::string& script) {
  return fmt::format("runner = 'plain'\npass_line = '^ok'\ncommand = '''{} '''\n", script);
}

std::string Said(const records::GateResult& result) {
  return std::string(Name(result.verdict)) + (result.reason.empty() ? "" : ": " + result.reason);
}

}  // namespace assay::test
