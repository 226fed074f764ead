#include "tools/assay/bisect/commit_runner.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "tools/assay/config/write_inputs.h"
#include "tools/assay/sandbox/advice.h"
#include "tools/assay/sandbox/lent_paths.h"
#include "tools/assay/tree/inputs.h"

namespace assay::bisect {
namespace {

using Stage = RunResult::Stage;

// Today's `inputs` may match nothing in an old commit, or leave out what it reads.
Config WithEveryFileAnInput(const Config& config, const Gate& gate) {
  return ParseConfig(WithInputs(config.text, gate.name, {"*"}), config.name);
}

// What the gate may need of the user's tree that no commit has.
Strings LentToClone(const Workspace& user) {
  Strings paths = PythonEnvironments(user.root());
  std::ranges::copy(LentPaths(user), std::back_inserter(paths));
  return paths;
}

const Gate& RequireMovable(const Gate& gate) {
  try {
    RequireMovableBuild(gate);
  } catch (const NotMeasured&) {
    throw Refused(
        fmt::format("gate '{}' makes an editable install, which would point your Python environment at an old commit; "
                    "bisect a gate "
                    "that installs into an environment of its own, or that sets PYTHONPATH",
                    gate.name));
  }
  return gate;
}

}  // namespace

CommitRunner::CommitRunner(const Workspace& user, const Gate& gate, const std::string& name, OpenContext open)
    : user_(user),
      gate_(RequireMovable(gate)),
      config_(WithEveryFileAnInput(user.config(), gate)),
      open_(std::move(open)),
      clone_(user, name, LentToClone(user)) {}

// A submodule or a large file that the user has not fetched must stop only a gate that has it as an input.
void CommitRunner::DropUnfetchedNonInputs() const {
  const Inputs inputs(user_.config(), gate_);
  for (const auto& problem : visit_->workspace->Snap().problems) {
    if (!inputs.Has(problem.first)) {
      fs::remove_all(clone_.root() / problem.first.path);
    }
  }
}

void CommitRunner::MoveTo(const std::string& commit) {
  if (visit_ != nullptr && visit_->commit == commit) {
    return;
  }
  visit_ = std::make_unique<Visit>();
  visit_->commit = commit;
  try {
    clone_.MoveTo(commit);
  } catch (const NotMeasured& error) {
    visit_->problem = error.what();
    return;
  }
  visit_->workspace.emplace(clone_.root(), config_);
  DropUnfetchedNonInputs();
  visit_->context = open_(*visit_->workspace);
  visit_->sandbox = visit_->context->host.Open({});
}

RunRequest CommitRunner::RequestFor(const TestFilter& filter) {
  return {.gate = visit_->workspace ? &visit_->workspace->config().GateNamed(gate_.name) : nullptr,
          .filter = filter,
          .limits = {gate_.timeout_s},
          .logs = clone_.LogFolder() / fmt::format("{}-{}", ++requests_, visit_->commit.substr(0, 12)),
          .any_inputs = true};
}

// What `assay run` would refuse, it would refuse of this commit alone.
RunResult CommitRunner::Ask(RunResult (Sandbox::*step)(const RunRequest&), const RunRequest& request) {
  RunResult result;
  if (visit_->sandbox == nullptr) {
    result.MarkNotMeasured(visit_->problem);
    return result;
  }
  try {
    result = (*visit_->sandbox.*step)(request);
  } catch (const Refused& refusal) {
    result.MarkNotMeasured(refusal.what());
  }
  runs_ += result.finished ? 1 : 0;
  return result;
}

// A flaky test may read a file in one run and not in the next.
void CommitRunner::Remember(const RunKey& key) {
  RunKey& kept = keys_.try_emplace(visit_->commit, key).first->second;
  std::vector<Dependency> reads = std::move(kept.reads);
  reads.insert(reads.end(), key.reads.begin(), key.reads.end());
  const auto subject = [](const Dependency& read) { return std::tie(read.path, read.kind); };
  std::ranges::stable_sort(reads, {}, subject);
  reads.erase(std::ranges::unique(reads, {}, subject).begin(), reads.end());
  if (!key.reads_are_whole) {
    kept = key;
  }
  kept.reads = std::move(reads);
}

RunResult CommitRunner::Run(const std::string& commit, const TestFilter& filter) {
  MoveTo(commit);
  RunResult result = Ask(&Sandbox::Run, RequestFor(filter));
  if (result.stage == Stage::kRan) {
    visit_->has_run = true;
    Remember(result.key);
  }
  return result;
}

RunResult CommitRunner::RunWarm(const std::string& commit, const TestFilter& filter) {
  MoveTo(commit);
  const bool is_warm = visit_->has_run;
  RunResult result = Run(commit, filter);
  return is_warm || result.stage != Stage::kRan ? result : Run(commit, filter);
}

std::optional<std::string> CommitRunner::FindEqual(const std::string& commit, const TestFilter& filter) {
  MoveTo(commit);
  RunRequest request = RequestFor(filter);
  for (const auto& [other, key] : keys_) {
    if (other == commit) {
      continue;
    }
    request.earlier_pass = key;
    const Stage stage = Ask(&Sandbox::Build, request).stage;
    if (stage == Stage::kReused) {  // Only Run checks that the programs are no leftovers of another commit's build.
      return Ask(&Sandbox::Run, request).stage == Stage::kReused ? std::optional(other) : std::nullopt;
    }
    if (stage != Stage::kBuilt) {
      break;
    }
  }
  return std::nullopt;
}

std::size_t CommitRunner::CountFilesRead(const std::string& commit) const {
  const auto key = keys_.find(commit);
  if (key == keys_.end()) {
    return 0;
  }
  return std::ranges::count_if(key->second.reads, [](const Dependency& read) { return !read.path.starts_with('/'); });
}

}  // namespace assay::bisect
