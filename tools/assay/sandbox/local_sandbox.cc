#include "tools/assay/sandbox/local_sandbox.h"

#include <algorithm>

#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/build_graph.h"
#include "tools/assay/sandbox/product_owners.h"
#include "tools/assay/sandbox/programs.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {

using Stage = RunResult::Stage;

RunResult LocalSandbox::Run(const RunRequest& request) {
  RunResult result;
  try {
    result.key = host_.KeyOf(*request.gate);
    while (!Attempt(request, result)) {
    }
    if (result.finished && HashOutsideFiles(host_.workspace(), *request.gate) != result.key.files) {
      throw NotMeasured("one of its `files` changed during the run");
    }
  } catch (const NotMeasured& error) {
    Explain(request, error.what(), result);
  }
  return result;
}

RunResult LocalSandbox::Build(const RunRequest& request) {
  RunResult result;
  try {
    const std::scoped_lock entry(entry_);
    EnsureBuilt(request, result);
  } catch (const NotMeasured& error) {
    result.MarkNotMeasured(error.what());
  }
  return result;
}

// Returns false when the checkout wants another try.
bool LocalSandbox::Attempt(const RunRequest& request, RunResult& result) {
  std::unique_lock entry(entry_);
  if (Interrupted() && !HasFailedBuild(*request.gate)) {
    throw NotMeasured("interrupted");
  }
  EnsureBuilt(request, result);
  if (result.stage == Stage::kBuildFailed) {
    checkout_->RequireUnedited(*request.gate, result);
    return true;
  }
  const auto measure = [&](const Place& place) { Measure(request, place, result); };
  if (!checkout_->CanShare(*request.gate)) {
    const std::scoped_lock files(files_);
    return checkout_->Run(request, result, measure);
  }
  const std::shared_lock files(files_);
  entry.unlock();
  return checkout_->Run(request, result, measure);
}

void LocalSandbox::EnsureBuilt(const RunRequest& request, RunResult& result) {
  const std::string identity = BuildIdentity(*request.gate);
  if (request.clean_build || !builds_.contains(identity) || !checkout_->Holds(request)) {
    const std::scoped_lock files(files_);
    builds_ = {{identity, RunBuild(request, result)}};
  }
  const FinishedBuild& build = builds_.at(identity);
  result.root = checkout_->place().root;
  result.build = build.kind;
  result.stage = build.ending.clean() ? Stage::kBuilt : Stage::kBuildFailed;
  if (result.stage == Stage::kBuildFailed) {
    result.judgement = {.verdict = Verdict::kFail, .reason = "the build failed: " + build.ending.Text()};
    result.log = build.log;
  }
}

LocalSandbox::FinishedBuild LocalSandbox::RunBuild(const RunRequest& request, RunResult& result) {
  const Gate& gate = *request.gate;
  FinishedBuild build{.log = request.logs / "build.log"};
  build.kind = checkout_->Build(request, [&](const Place& place) {
    if (gate.build.empty()) {
      return true;
    }
    host_.ReleaseCards();
    host_.settings().activity("building: " + gate.build.Text());
    WriteAtomic(build.log, "");
    Job job{gate.build.Argv(), place.root, GateEnv(gate, place), build.log, {gate.build_timeout_s}, place.locks};
    if (request.shared_file) {
      job.env.erase(request.shared_file->variable);  // An assay above this one may have set it.
    }
    const Finished finished = Supervise(job);
    build.ending = finished.ending;
    result.build_seconds += finished.seconds;
    return build.ending.clean();
  });
  if (build.ending.kind == Ending::Kind::kInterrupted) {
    builds_.clear();
    throw NotMeasured(build.ending.why);
  }
  return build;
}

// A gate that cannot run is not built. Its Run will say why.
bool LocalSandbox::TryBuildBesideOthers(const RunRequest& request) {
  try {
    host_.KeyOf(*request.gate);
    RunResult result;
    const FinishedBuild build = RunBuild(request, result);
    builds_[BuildIdentity(*request.gate)] = build;
    return true;
  } catch (const NotMeasured&) {
    return false;
  }
}

bool LocalSandbox::HasFailedBuild(const Gate& gate) const {
  const auto build = builds_.find(BuildIdentity(gate));
  return build != builds_.end() && !build->second.ending.clean();
}

// What a command compiles while other gates run cannot be checked for clashes.
bool LocalSandbox::CanOverlap(const Gates& group) const {
  return std::ranges::none_of(group, [&](const Gate* gate) { return CommandBuildsUnaided(*gate, checkout_->place()); });
}

std::vector<Gates> LocalSandbox::BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt) {
  Gates gates;
  std::map<const Gate*, const RunRequest*> request_of;
  for (const RunRequest& request : requests) {
    gates.push_back(request.gate);
    request_of[request.gate] = &request;
  }
  std::vector<Gates> groups = GroupByBuild(gates);
  if (groups.size() < 2 || !checkout_->KeepsSeveralBuilds()) {
    return groups;
  }

  ProductOwners owners(host_.workspace(), host_.snapshot(), gates, checkout_->place());
  builds_ = {{"", {.kind = records::Build::kIncremental}}};  // Gates without a build need not wait for one.
  Gates together;
  for (Gates& group : groups) {
    if (!CanOverlap(group)) {
      continue;
    }
    const Gates members = std::exchange(group, {});
    const Gate& first = *members.front();
    const auto try_build = [&](const Gate* gate) { return TryBuildBesideOthers(*request_of.at(gate)); };
    const bool built = !first.build.empty() && std::ranges::any_of(members, try_build);
    if (built && owners.NoteBuild(first) && !together.empty()) {
      // Only this build is sure to be whole, so its gates go first, and the other builds take turns.
      builds_ = {{BuildIdentity(first), builds_.at(BuildIdentity(first))}};
      const std::vector<Gates> spoiled = GroupByBuild(std::exchange(together, members));
      groups.insert(groups.begin(), spoiled.begin(), spoiled.end());
      break;
    }
    if (HasFailedBuild(first)) {
      for (const Gate* gate : members) {
        unbuilt(*gate);
      }
    } else {
      together.insert(together.end(), members.begin(), members.end());
    }
  }
  owners.Save();
  groups.insert(groups.begin(), together);
  std::erase(groups, Gates());
  return groups;
}

// A gate's programs are checked against the build's own data in its first run here.
void LocalSandbox::Measure(const RunRequest& request, const Place& place, RunResult& result) {
  const Gate* gate = request.gate;
  std::unique_lock lock(checked_mutex_);
  if (checked_.contains(gate)) {
    result.command_compiles = checked_.at(gate);
    lock.unlock();
    Execute(request, place, result);
    return;
  }
  lock.unlock();
  result.command_compiles = CommandBuilds(*gate, place);
  if (gate->build.empty() && !result.command_compiles) {
    result.build = records::Build::kNone;
  }
  MeasureAndIdentify(request, place, result);
  lock.lock();
  checked_[gate] = result.command_compiles;
}

void LocalSandbox::MeasureAndIdentify(const RunRequest& request, const Place& place, RunResult& result) {
  const Gate& gate = *request.gate;
  const Config& config = host_.workspace().config();
  const Snapshot& snapshot = host_.snapshot();
  // A command that compiles has no programs to speak of before it has run.
  const std::vector<fs::path> before =
      result.command_compiles ? std::vector<fs::path>() : BuiltPrograms(gate, place, snapshot);
  if (!gate.build.empty() || request.earlier_pass) {
    CheckBuildGraph(config, gate, snapshot, place, before);
  }
  if (request.earlier_pass && StillHolds(*request.earlier_pass, gate, place, result.key)) {
    result.stage = Stage::kReused;
    return;
  }
  const Strings hashed_before = HashPrograms(before, place.root, host_.workspace().state());

  const Strings started = Execute(request, place, result);

  const std::vector<fs::path> after = BuiltPrograms(gate, place, snapshot, started);
  Identify(gate, place, after, result.key);
  const bool replaced = !before.empty() && !Has(result.key.programs, hashed_before.front());
  if (replaced && !gate.build.empty()) {
    throw NotMeasured("its program was replaced during the run; run again");
  }
  if (gate.build.empty() || after != before) {
    CheckBuildGraph(config, gate, snapshot, place, after);
  }
}

Strings LocalSandbox::Execute(const RunRequest& request, const Place& place, RunResult& result) {
  Strings started;
  host_.InTurn(request.alone, [&] {
    host_.settings().activity("running " + request.gate->name);
    started = ExecuteGate(request, place, [&](const Gate& gate) { return host_.TakeCards(gate, keep_cards_); }, result);
  });
  return started;
}

void LocalSandbox::Identify(const Gate& gate, const Place& place, const std::vector<fs::path>& programs,
                            RunKey& key) const {
  const fs::path& state = host_.workspace().state();
  key.programs = HashPrograms(programs, place.root, state);
  const std::vector<fs::path> named = programs.empty() ? NamedPrograms(gate, place) : programs;
  if (!named.empty()) {
    key.executable = CachedSha256(state, named.front());
  }
}

bool LocalSandbox::StillHolds(const EarlierPass& pass, const Gate& gate, const Place& place, RunKey key) const {
  Strings started;
  for (const std::string& program : pass.programs) {
    started.push_back(place.root / program.substr(program.find(' ') + 1));
  }
  Identify(gate, place, BuiltPrograms(gate, place, host_.snapshot(), started), key);
  return key.Hash() == pass.key;
}

// An edit explains a program that is older than its source better than the build's own data does.
void LocalSandbox::Explain(const RunRequest& request, std::string why, RunResult& result) {
  try {
    const bool was_built = result.stage != Stage::kNotMeasured;
    if (was_built) {
      checkout_->RequireUnedited(*request.gate, result);
    }
  } catch (const NotMeasured& edit) {
    why = edit.what();
  }
  result.MarkNotMeasured(why);
}

}  // namespace assay
