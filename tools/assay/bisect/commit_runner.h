// Runs one gate, as the user's present assay.toml defines it, on any commit; and knows a commit that it need not run.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "tools/assay/bisect/clone.h"
#include "tools/assay/sandbox/context.h"

namespace assay::bisect {

// Takes the snapshot of a workspace, and gives the machines that are to run it.
using OpenContext = std::function<std::shared_ptr<const Context>(const Workspace& workspace)>;

class CommitRunner {
 public:
  // `name` is that of its clone.
  CommitRunner(const Workspace& user, const Gate& gate, const std::string& name, OpenContext open);

  // A commit that cannot be checked out is not measured.
  RunResult Run(const std::string& commit, const TestFilter& filter);
  // For timing: the first run after a checkout fills caches, and is dropped.
  RunResult RunWarm(const std::string& commit, const TestFilter& filter);

  // Builds the commit, and returns an earlier one whose runs used just the programs and files that this one has.
  std::optional<std::string> FindEqual(const std::string& commit, const TestFilter& filter);
  // How many of the project's files the runs of this commit have read.
  std::size_t CountFilesRead(const std::string& commit) const;

  int runs() const { return runs_; }

 private:
  // Each member refers to the one before it.
  struct Visit {
    std::string commit;
    std::optional<Workspace> workspace;
    std::shared_ptr<const Context> context;
    std::unique_ptr<Sandbox> sandbox;
    std::string problem;  // Why there is no sandbox.
    bool has_run = false;
  };

  void MoveTo(const std::string& commit);
  void DropUnfetchedNonInputs() const;
  RunRequest RequestFor(const TestFilter& filter);
  RunResult Ask(RunResult (Sandbox::*step)(const RunRequest&), const RunRequest& request);
  void Remember(const RunKey& key);

  const Workspace& user_;
  const Gate& gate_;
  const Config config_;
  const OpenContext open_;
  Clone clone_;
  std::unique_ptr<Visit> visit_;
  std::map<std::string, RunKey> keys_;  // Of each commit that has run, with the reads of all its runs.
  int runs_ = 0, requests_ = 0;
};

}  // namespace assay::bisect
