#include "tools/assay/sandbox/build_memory.h"

#include <algorithm>

#include "tools/assay/base/fields.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/likeness.h"
#include "tools/assay/sandbox/sightings.h"
#include "tools/assay/sandbox/slot.h"
#include "tools/assay/sandbox/variables.h"

namespace assay {
namespace {

constexpr const char* kFormat = "steps 1";

// CMake would act on such a file if it found it, so reading it does not show that CMake would still write it.
bool SteersCMake(const std::string& path) {
  return HoldsConfiguration(path) || (path.ends_with(".cmake") && !Contains(path, "CMakeFiles/"));
}

bool IsPartOfConfiguring(const KnownStep& step) {
  return step.role == Role::kConfigure || (step.parent != nullptr && IsPartOfConfiguring(*step.parent));
}

NameSet SourcesReadBy(const KnownStep& step, const StepGraph& graph, const Sources& sources) {
  NameSet read;
  for (const std::uint32_t id : step.needs) {
    const Dependency& need = graph.dependency(id);
    if (need.kind == Dependency::Kind::kContent && sources.Has(need.path)) {
      read.insert(need.path);
    }
  }
  return read;
}

}  // namespace

std::string BuildIdOf(const Gate& gate) {
  if (!gate.build.empty()) {
    return Sha256(BuildIdentity(gate)).substr(0, 16);
  }
  Gate builder;
  builder.build = gate.command;
  builder.env = gate.env;
  return Sha256(BuildIdentity(builder)).substr(0, 16);
}

BuildMemory::BuildMemory(const Place& place, const Config& config, fs::path state, std::string setting)
    : place_(place),
      config_(config),
      state_(std::move(state)),
      setting_(Join({kFormat, place.root, std::move(setting)})) {
  const std::string text = ReadIfPresent(place_.Beside(".steps"));
  try {
    FieldReader in(text);
    if (in.Next<std::string_view>() == setting_) {
      in.Read(blind_build_, blind_sources_, blind_caches_);
      graph_ = StepGraph::Parse(in.rest());
      is_known_ = true;
    }
  } catch (const Refused&) {  // Then nothing that was built here is trusted.
  }
}

void BuildMemory::Save() {
  if (!versions_) {
    return;
  }
  DiscardCondemned();
  if (is_known_ && std::exchange(is_changed_, false)) {
    FieldWriter out;
    out.Add(setting_, blind_build_, blind_sources_, blind_caches_);
    WriteAtomic(place_.Beside(".steps"), out.text() + graph_.Text());
  }
}

void BuildMemory::SetSources(std::shared_ptr<const Sources> sources) {
  sources_ = std::move(sources);
  versions_.emplace(*sources_, place_, state_);
  if (!blind_caches_.empty() && blind_caches_ != sources_->Version()) {
    fs::remove_all(CheckedCaches(place_));
    blind_caches_.clear();
    is_changed_ = true;
  }
}

Remedy BuildMemory::Admit(const Gate& gate) {
  const std::string id = BuildIdOf(gate);
  const KnownBuild now{(gate.build.empty() ? gate.command : gate.build).Text(), HashedVariables(GateEnv(gate, place_))};
  if (!declared_) {
    declared_.emplace();
    std::ranges::transform(config_.gates, std::inserter(*declared_, declared_->end()), BuildIdOf);
  }
  Remedy remedy = is_known_ ? Remedy::kNone : Remedy::kBuildFromNothing;
  BuildComparison comparison(graph_, *sources_);
  std::erase_if(graph_.builds, [&](const auto& item) {
    const bool is_replaced = !declared_->contains(item.first) && item.first != id;
    if ((is_replaced || item.first == id) && comparison.VariablesDiffer(item.second, now)) {
      remedy = Remedy::kBuildFromNothing;
    }
    return is_replaced;
  });
  if (!blind_build_.empty() && blind_build_ != id && declared_->contains(blind_build_)) {
    return Remedy::kBuildApart;
  }
  if (!blind_build_.empty() && (blind_build_ != id || blind_sources_ != sources_->Version())) {
    remedy = Remedy::kBuildFromNothing;
  }
  KnownBuild& known = graph_.builds[id];
  known = {now.command, now.variables, known.root};
  return remedy;
}

void BuildMemory::ForgetOurs() {
  std::erase_if(graph_.products, [&](const auto& item) { return versions_->IsOurs(item.first); });
  for (auto& build : graph_.builds) {
    build.second.root = nullptr;
  }
  graph_.discarded.clear();
  blind_build_.clear();
  condemned_.clear();
  kept_by_tools_.clear();
  is_known_ = is_changed_ = true;
}

bool BuildMemory::Discard(const std::string& path) {
  const auto product = graph_.products.extract(path);
  if (!product) {
    return false;
  }
  is_changed_ = true;
  doubted_.erase(path);
  if (!versions_->IsOurs(path)) {
    return false;
  }
  const std::string file = sources_->Absolute(path);
  if (fs::weakly_canonical(fs::path(file).parent_path()) == fs::path(file).parent_path()) {  // Not behind a new link.
    fs::remove_all(file);
  }
  const Role role = product.mapped().step->role;
  if (role == Role::kScript && !IsOutside(path)) {
    RemoveEmptyFoldersAbove(place_.root, path);  // A script may take a folder as a sign that its work is done.
  }
  graph_.discarded.insert(path);
  return true;
}

bool BuildMemory::DiscardCondemned() {
  bool any = false;
  for (const std::string& path : std::exchange(condemned_, {})) {
    any = Discard(path) || any;
  }
  return any;
}

// A product that is not ours stays in doubt until it is made again, if a build tool can be expected to do that.
void BuildMemory::Settle(const std::string& path, Staleness& staleness, Strings& stale, Discarded& discarded) {
  const KnownStep& step = *graph_.products.at(path).step;
  const Freshness freshness = sources_->Has(path) ? Freshness::kStale : staleness.Of(path);
  if (freshness == Freshness::kCurrent) {
    return;
  }
  if (versions_->IsOurs(path)) {
    if (freshness == Freshness::kStale || (step.role == Role::kConfigure && SteersCMake(path))) {
      stale.push_back(path);
    } else {
      doubted_.insert(path);
    }
    return;
  }
  const bool was_remade_by_hand = !place_.is_copy && staleness.WasTamperedWith(path);
  if (step.role != Role::kRecipe || sources_->Has(path) || was_remade_by_hand || !Lstat(sources_->Absolute(path))) {
    stale.push_back(path);
    return;
  }
  doubted_.insert(path);
  if (freshness == Freshness::kStale && place_.is_copy) {
    discarded.to_touch.merge(SourcesReadBy(step, graph_, *sources_));
  }
}

BuildMemory::Discarded BuildMemory::DiscardStale() {
  Discarded discarded{DiscardCondemned()};
  doubted_.clear();
  Strings stale;
  Staleness staleness(graph_, *versions_);
  for (const auto& product : graph_.products) {
    Settle(product.first, staleness, stale, discarded);
  }
  for (const std::string& path : stale) {
    discarded.any = Discard(path) || discarded.any;
  }
  const Strings causes(staleness.causes().begin(), staleness.causes().end());
  why_discarded_ = stale.empty() ? ""
                                 : fmt::format("assay: {} out of date, since this changed: {}\n",
                                               Count(std::ssize(stale), "product"), Printable(Some(causes, 10)));
  return discarded;
}

void BuildMemory::FindDoubted() {
  doubted_.clear();
  Staleness staleness(graph_, *versions_);
  for (const auto& [path, product] : graph_.products) {
    const bool can_be_mended = versions_->IsOurs(path) || product.step->role == Role::kRecipe;
    if (can_be_mended && !staleness.WasTamperedWith(path) && staleness.Of(path) != Freshness::kCurrent) {
      doubted_.insert(path);
    }
  }
}

Remedy BuildMemory::Study(const Gate& gate, const Observation& observation, bool is_run, Learned& learned) {
  const std::string id = BuildIdOf(gate);
  const bool builds = !is_run || observation.steps.size() > 1;
  const Strings clashes =
      place_.is_copy && builds ? BuildComparison(graph_, *sources_).Clashes(id, observation, doubted_) : Strings();
  learned = Learn({observation, id, is_run, doubted_}, *versions_, graph_);
  kept_by_tools_.insert(learned.kept_by_tools.begin(), learned.kept_by_tools.end());
  const bool taught = !learned.made.empty() || !learned.overwritten.empty() || (builds && !doubted_.empty());
  is_changed_ = is_changed_ || taught;
  if (taught) {
    FindDoubted();
  }
  if (clashes.empty()) {
    return Remedy::kNone;
  }
  condemned_.insert(clashes.begin(), clashes.end());
  condemned_.insert(learned.made.begin(), learned.made.end());
  return Remedy::kBuildApart;
}

void BuildMemory::NoteBuildStarted(const Gate& gate) {
  if (blind_build_.empty() && place_.is_copy) {
    blind_build_ = BuildIdOf(gate);
    blind_sources_.clear();
  }
}

Remedy BuildMemory::NoteBuilt(const Gate& gate, const Observation& observation, bool succeeded) {
  is_changed_ = true;
  if (!observation.complete()) {
    const bool was_just_so = !blind_sources_.empty();
    blind_sources_ = succeeded ? sources_->Version() : "";
    return was_just_so || !place_.is_copy ? Remedy::kNone : Remedy::kBuildFromNothing;
  }
  if (blind_sources_.empty()) {
    blind_build_.clear();
  }
  Learned learned;
  const Remedy apart = Study(gate, observation, false, learned);
  graph_.builds.at(BuildIdOf(gate)).root = learned.root;
  looked_after_[BuildIdOf(gate)] = LookedAfter(observation, *sources_);
  if (!succeeded) {
    condemned_.insert(learned.unchecked.begin(), learned.unchecked.end());
  }
  if (MissesAnyOf(graph_.discarded, observation, succeeded, *sources_)) {
    return std::max(apart, Remedy::kBuildFromNothing);
  }
  Strings used = doubted_.empty() ? Strings() : UsedPaths(observation, *sources_);
  std::erase_if(used, [&](const std::string& path) { return !versions_->IsOurs(path); });
  const Remedy again = CheckUse(gate, used);
  if (again != Remedy::kNone) {
    condemned_.merge(WrittenInSightOf(condemned_, observation, *versions_));
  }
  return std::max(apart, again);
}

Remedy BuildMemory::NoteRan(const Gate& gate, const Observation& observation, bool passed) {
  if (!observation.complete()) {
    blind_caches_ = sources_->Version();
    is_changed_ = true;
    Strings ours(doubted_.begin(), doubted_.end());
    std::erase_if(ours, [&](const std::string& path) { return !versions_->IsOurs(path); });
    return CheckUse(gate, ours);
  }
  Learned learned;
  const bool wrote = std::ranges::any_of(observation.files, [&](const SeenFile& file) {
    return file.written() && versions_->IsOurs(sources_->Shorten(file.path));
  });
  if (wrote || observation.steps.size() > 1) {
    if (!graph_.builds.contains(BuildIdOf(gate))) {
      Admit(gate);
    }
    if (const Remedy apart = Study(gate, observation, true, learned); apart != Remedy::kNone) {
      return apart;
    }
  }
  if (!graph_.discarded.empty() && place_.is_copy && MissesAnyOf(graph_.discarded, observation, passed, *sources_)) {
    return Remedy::kBuildFromNothing;
  }
  return doubted_.empty() ? Remedy::kNone : CheckUse(gate, UsedPaths(observation, *sources_));
}

Remedy BuildMemory::CheckUse(const Gate& gate, const Strings& paths) {
  if (doubted_.empty()) {
    return Remedy::kNone;
  }
  Strings unsound = Trace(gate, paths).products;
  std::erase_if(unsound, [&](const std::string& path) { return !doubted_.contains(path); });
  for (const std::string& path : unsound) {
    if (!versions_->IsOurs(path)) {
      throw NotMeasured(fmt::format("{} is out of date, and the build did not make it again; remove it (rm {})", path,
                                    ShellQuote(path)));
    }
  }
  condemned_.insert(unsound.begin(), unsound.end());
  return unsound.empty() ? Remedy::kNone : Remedy::kBuildAgain;
}

// Builds that share a configuration share all that CMake wrote; BuildComparison sees to that.
bool BuildMemory::AnyIsAnothers(const Gate& gate, const Strings& paths, const NameSet& looked_after_now) const {
  const std::string id = BuildIdOf(gate);
  const auto build = looked_after_.find(id);
  const auto is_looked_after = [&](const std::string& path) {
    return looked_after_now.contains(path) || (build != looked_after_.end() && build->second.contains(path));
  };
  std::set<const KnownStep*> makers;
  for (const std::string& path : paths) {
    const Product* product = IsOutside(path) || is_looked_after(path) ? nullptr : graph_.Find(path);
    if (product != nullptr && product->step->build != id && !IsPartOfConfiguring(*product->step)) {
      makers.insert(product->step.get());
    }
  }
  if (makers.empty()) {
    return false;
  }
  for (const auto& [path, product] : graph_.products) {
    if (product.step->role == Role::kRecipe && is_looked_after(path)) {  // A recipe may make more than its target.
      makers.erase(product.step.get());
    }
  }
  return !makers.empty();
}

bool BuildMemory::UsesAnothersProduct(const Gate& gate, const Observation& observation) const {
  Strings used;
  for (const SeenFile& file : observation.files) {
    if ((file.uses & (Use::kContent | Use::kFollowed)) != 0 && !file.written()) {
      used.push_back(sources_->Shorten(file.path));
    }
  }
  return AnyIsAnothers(gate, used, observation.steps.size() > 1 ? LookedAfter(observation, *sources_) : NameSet());
}

bool BuildMemory::UsesAnothersProduct(const Gate& gate, const std::vector<Dependency>& reads) const {
  return AnyIsAnothers(gate, FilesRead(reads), {});
}

Provenance BuildMemory::Trace(const Gate& gate, const Strings& paths) const {
  return assay::Trace(graph_, BuildIdOf(gate), paths);
}

bool BuildMemory::IsBuilt(const std::string& path) const {
  const Product* product = graph_.Find(path);
  if (product == nullptr) {
    return kept_by_tools_.contains(path) || IsBookkeeping(path);
  }
  return Lstat(sources_->Absolute(path)).value_or(FileStat()).Text() == product->stat;
}

}  // namespace assay
