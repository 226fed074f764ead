// Flags and steps that several subcommands have in common.
#pragma once

#include "tools/assay/cli/subcommand.h"
#include "tools/assay/evidence/evidence.h"
#include "tools/assay/runners/rules.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// The rules of a gate that has no config.
class RuleFlags {
 public:
  void Declare(Options& options);
  Rules Read() const;
  bool given() const;

 private:
  std::optional<std::string> runner_, pass_line_;
  Strings skip_lines_, fail_lines_, allow_skip_, allow_skip_reasons_, require_tests_, exits_;
  std::optional<int> min_tests_;
};

// For the commands that also work outside a project.
std::optional<Workspace> WorkspaceIfAny();

// --out FILE, for records. Call before the snapshot, so that the file is no input.
void KeepRecords(const Workspace& workspace, const std::optional<std::string>& out, Console& console);

void RemarkOnUntracked(const Strings& untracked, Console& console);

// The last lines of a log, indented.
void ShowLogEnd(const fs::path& log, Console& console);

// A path as short as it can be typed from here.
std::string Near(const fs::path& path);

// One line for a result, and for anything but a pass, why.
void ShowResult(const GateResult& result, std::size_t name_width, Console& console, const std::string& host = "");

// Every block in the files, where "-" is standard input.
Evidence ReadEvidence(const Strings& files);

}  // namespace assay
