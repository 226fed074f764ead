#include "tools/assay/sandbox/placement.h"

#include <algorithm>

#include "tools/assay/sandbox/advice.h"
#include "tools/assay/sandbox/command_words.h"
#include "tools/assay/sandbox/slot.h"

namespace assay {
namespace {

constexpr const char* kUsersTree = "";
constexpr const char* kSharedCopy = "run";

std::string OwnCopyOf(const std::string& build) { return "run_" + build; }

}  // namespace

Placement::Placement(LocalHost& host) : host_(host) {
  for (const std::string& build : ListFolder(HomesFolder())) {
    homes_[build] = ReadIfPresent(HomesFolder() / build) == kSharedCopy ? kSharedCopy : OwnCopyOf(build);
  }
  RemoveUnusedCopies();
}

fs::path Placement::HomesFolder() const { return ScratchFolder(host_.workspace().state()) / "homes"; }
fs::path Placement::LogFolder() const { return ScratchFolder(host_.workspace().state()) / "run.logs"; }

// A copy takes much room, and is of no more use when its build has left the config.
void Placement::RemoveUnusedCopies() {
  if (homes_.empty()) {
    return;
  }
  std::map<std::string, std::string> unused = homes_;
  for (const Gate& gate : host_.workspace().config().gates) {
    unused.erase(BuildIdOf(gate));
  }
  for (const auto& [build, home] : unused) {
    fs::remove(HomesFolder() / build);
    if (home != kSharedCopy) {
      const Slot slot(host_.workspace().state(), home, 0);
      for (const char* suffix : {"", ".steps", ".files", ".caches"}) {
        fs::remove_all(slot.path().native() + suffix);
      }
    }
  }
}

std::string Placement::HomeOf(const Gate& gate) const {
  if (gate.in_place) {
    return kUsersTree;
  }
  if (const auto moved = homes_.empty() ? homes_.end() : homes_.find(BuildIdOf(gate)); moved != homes_.end()) {
    return moved->second;
  }
  return gate.build.empty() && !CommandBuilds(gate) ? kUsersTree : kSharedCopy;
}

LocalSandbox& Placement::SandboxOf(const Gate& gate) {
  const std::scoped_lock lock(mutex_);
  const SandboxOptions options{.name = HomeOf(gate)};
  std::unique_ptr<LocalSandbox>& sandbox = sandboxes_[options.name];
  if (sandbox == nullptr) {
    auto checkout = options.name == kUsersTree
                        ? OpenWorkTree(host_.workspace(), host_.snapshot(), host_.settings().remark)
                        : OpenCopy(host_.workspace(), host_.snapshot(), options);
    sandbox = std::make_unique<LocalSandbox>(host_, std::move(checkout), options);
  }
  return *sandbox;
}

void Placement::Move(const Gate& gate, const Misplaced& misplaced) {
  const std::scoped_lock lock(mutex_);
  const std::string build = BuildIdOf(gate);
  homes_[build] = misplaced.needs_own_copy ? OwnCopyOf(build) : kSharedCopy;
  WriteAtomic(HomesFolder() / build, homes_[build]);
}

RunResult Placement::InItsHome(const RunRequest& request, RunResult (LocalSandbox::*step)(const RunRequest&)) {
  const Gate& gate = *request.gate;
  try {
    if (!gate.in_place) {
      RequireMovableBuild(gate);
    }
  } catch (const NotMeasured& error) {
    RunResult result;
    result.MarkNotMeasured(error.what());
    return result;
  }
  while (true) {
    try {
      return (SandboxOf(gate).*step)(request);
    } catch (const Misplaced& misplaced) {
      Move(gate, misplaced);
    }
  }
}

RunResult Placement::Run(const RunRequest& request) { return InItsHome(request, &LocalSandbox::Run); }
RunResult Placement::Build(const RunRequest& request) { return InItsHome(request, &LocalSandbox::Build); }

// A gate that cannot run is not built. Its Run will say why.
bool Placement::CanRun(const Gate& gate) {
  try {
    host_.KeyOf(gate);
    return true;
  } catch (const NotMeasured&) {
    return false;
  }
}

std::vector<Gates> Placement::BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt) {
  Gates gates;
  std::map<const Gate*, const RunRequest*> request_of;
  for (const RunRequest& request : requests) {
    gates.push_back(request.gate);
    request_of[request.gate] = &request;
  }
  std::vector<Gates> groups = GroupByBuild(gates);
  if (groups.size() < 2) {
    return groups;
  }
  std::vector<Gates> batches(1);
  NameSet written_outside;
  for (Gates& group : groups) {
    const auto first =
        std::ranges::find_if(group, [&](const Gate* gate) { return !gate->build.empty() && CanRun(*gate); });
    if (first != group.end() && (*first)->in_place) {
      batches.push_back(group);
      continue;
    }
    if (first != group.end() && Build(*request_of.at(*first)).stage == RunResult::Stage::kBuildFailed) {
      for (const Gate* gate : std::exchange(group, {})) {
        unbuilt(*gate);
      }
      continue;
    }
    NameSet written = first == group.end() ? NameSet() : SandboxOf(**first).WrittenOutside(**first);
    written_outside.merge(written);
    if (!written.empty()) {  // Two builds write the same file elsewhere, so each must be followed by its own gates.
      for (const auto& sandbox : sandboxes_) {
        sandbox.second->ForgetBuilds();
      }
      std::erase(groups, Gates());
      return groups;
    }
    batches.front().insert(batches.front().end(), group.begin(), group.end());
  }
  std::erase(batches, Gates());
  return batches;
}

}  // namespace assay
