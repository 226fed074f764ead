// A user's project in a temporary folder, in which tests run the real `assay` from a shell.
//
// Scripts run under bash. Their PATH has `assay`, `sample_gtest`, `sample_cuda` and a stand-in for nvidia-smi, and they
// have locks and a git configuration of their own. $OUTSIDE is a folder outside the project. `await COMMAND...` waits
// for it to succeed.
#pragma once

#include <ostream>

#include "records/harness_kinds.h"
#include "tools/assay/base/process.h"

namespace assay::test {

struct Ran : Captured {
  template <class R>
  std::vector<R> All() const {
    std::vector<R> all;
    for (const std::string_view line : Split(out, '\n')) {
      if (records::KindOfLine(line) == R::kKind.name) {
        all.push_back(records::Read<R>(line));
      }
    }
    return all;
  }

  // Throws unless there is exactly one.
  template <class R>
  R Only() const {
    std::vector<R> all = All<R>();
    if (all.size() != 1) {
      throw std::runtime_error(fmt::format("{} of {} in:\n{}{}", all.size(), R::kKind.name, out, err));
    }
    return all.front();
  }
};
std::ostream& operator<<(std::ostream& stream, const Ran& ran);

class Project {
 public:
  // An empty repository on the branch main, which ignores build/.
  explicit Project(const std::string& folder = "project");

  const fs::path& root() const { return root_; }
  fs::path outside() const { return temp_.path() / "outside"; }

  void Write(const std::string& path, std::string_view text) const;
  void Script(const std::string& path, std::string_view body) const;
  std::string Read(const std::string& path) const { return ReadFile(root_ / path); }
  void Replace(const std::string& path, std::string_view from, std::string_view to) const;  // Throws when it is absent.

  Ran Run(const std::string& script) const;
  std::string Must(const std::string& script) const;  // Under errexit; throws on failure. Returns standard output.
  void Commit(const std::string& message = "change") const;

  // Each line is a card as nvidia-smi lists it. Processes are lines of $OUTSIDE/processes. The cards come with
  // the stand-in driver, in $OUTSIDE/driver.
  void SetCards(const std::string& cards) const;

  // Writes a config with the one gate `g`.
  void Gate(const std::string& keys) const { Write("assay.toml", "version = 1\n[gate.g]\n" + keys + "\n"); }

  // These run with --json, and throw when the exit code is not the one that the record stands for.
  records::GateResult RunGate(const std::string& flags = "", const std::string& before = "") const;
  records::EvidenceStatus Verify(const std::string& flags = "") const;

  // Runs the gates and keeps their block in $OUTSIDE/body, which Verify reads.
  void MakeEvidence() const { Must("assay run || true; assay evidence --out \"$OUTSIDE/body\""); }

  Env env;

 private:
  TempFolder temp_;
  fs::path root_;
};

inline constexpr const char* kH100 = "0, GPU-aaaa, NVIDIA H100, 580.65, 9.0, 81559\n";
inline constexpr const char* kA100 = "1, GPU-bbbb, NVIDIA A100, 580.65, 8.0, 40960\n";

// The keys of a plain gate whose script passes by printing "ok".
std::string Plain(const std::string& script);

// "fail: the reason", for one matcher to check both.
std::string Said(const records::GateResult& result);

}  // namespace assay::test
