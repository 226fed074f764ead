#include "tools/assay/sandbox/staleness.h"

#include <algorithm>

namespace assay {
namespace {

class Tracer {
 public:
  Tracer(const StepGraph& graph, const std::string& build) : graph_(graph), build_(build), met_(graph.dependencies()) {}

  Provenance Trace(const Strings& paths) {
    if (const auto known = graph_.builds.find(build_); known != graph_.builds.end() && known->second.root) {
      AddNeeds(known->second.root->passed_on);
    }
    std::ranges::copy(paths, std::back_inserter(waiting_));
    while (!waiting_.empty()) {
      const std::string path(waiting_.back());
      waiting_.pop_back();
      if (const Product* product = graph_.Find(path); product != nullptr && products_.insert(path).second) {
        AddStep(*product->step);
      }
    }
    return {std::move(files_), {products_.begin(), products_.end()}};
  }

 private:
  void AddNeeds(const std::vector<std::uint32_t>& needs) {
    for (const std::uint32_t id : needs) {
      if (met_[id]) {
        continue;
      }
      met_[id] = true;
      const Dependency& need = graph_.dependency(id);
      if (need.kind == Dependency::Kind::kContent || need.kind == Dependency::Kind::kLink) {
        files_.push_back(need.path);
        waiting_.push_back(need.path);
      }
    }
  }

  void AddStep(const KnownStep& step) {
    if (!steps_.insert(&step).second) {
      return;
    }
    AddNeeds(step.needs);
    for (const KnownStep* above = step.parent.get(); above != nullptr; above = above->parent.get()) {
      if ((above->parent != nullptr || above->build == build_) && parents_.insert(above).second) {
        AddNeeds(above->passed_on);
      }
    }
  }

  const StepGraph& graph_;
  const std::string& build_;
  std::vector<bool> met_;
  std::vector<std::string_view> waiting_;
  std::unordered_set<const KnownStep*> steps_, parents_;
  Strings files_;
  NameSet products_;
};

}  // namespace

std::string VersionIn(const StepGraph& graph, const Versions& versions, Dependency::Kind kind,
                      const std::string& path) {
  if (kind == Dependency::Kind::kBuild) {
    return graph.builds.contains(path) ? "" : kAbsent;
  }
  const Product* product = kind == Dependency::Kind::kContent ? graph.Find(path) : nullptr;
  return product != nullptr ? product->version : versions.Of(kind, path);
}

Staleness::Staleness(const StepGraph& graph, const Versions& versions)
    : graph_(graph), versions_(versions), changed_(graph.dependencies()) {
  for (const auto& [path, product] : graph.products) {
    if (Lstat(versions.sources().Absolute(path)).value_or(FileStat()).Text() != product.stat) {
      tampered_.insert(path);
      causes_.insert(path);
      broken_.insert(product.step.get());
    }
  }
}

Freshness Staleness::Of(const std::string& path) {
  return tampered_.contains(path) ? Freshness::kStale : Of(*graph_.products.at(path).step);
}

Freshness Staleness::Of(const KnownStep& step) {
  // It counts as current while it is being decided, since two steps may each have read the other's product.
  if (const auto [known, is_new] = steps_.try_emplace(&step, Freshness::kCurrent); !is_new) {
    return known->second;
  }
  const Freshness freshness = Decide(step);
  // CMake leaves a file untouched if it would get the same bytes, and removing it first would undo that saving.
  const bool is_spared = freshness == Freshness::kStale && step.role == Role::kConfigure;
  return steps_[&step] = is_spared ? Freshness::kUnconfirmed : freshness;
}

Freshness Staleness::Decide(const KnownStep& step) {
  if (broken_.contains(&step) || AnyChanged(step.needs)) {
    return Freshness::kStale;
  }
  bool tracked = false;
  for (const KnownStep* above = step.parent.get(); above != nullptr; above = above->parent.get()) {
    tracked = tracked || above->tracks_commands();
    if (passes_on_a_change_.try_emplace(above, false).second) {
      const bool changed = AnyChanged(above->passed_on);
      passes_on_a_change_[above] = changed;
    }
    if (passes_on_a_change_.at(above)) {
      return tracked ? Freshness::kUnconfirmed : Freshness::kStale;
    }
  }
  return Freshness::kCurrent;
}

bool Staleness::AnyChanged(const std::vector<std::uint32_t>& needs) {
  return std::ranges::any_of(needs, [this](std::uint32_t id) {
    if (!changed_[id]) {
      changed_[id] = HasChanged(graph_.dependency(id));
    }
    return *changed_[id];
  });
}

bool Staleness::HasChanged(const Dependency& dependency) {
  if (VersionIn(graph_, versions_, dependency.kind, dependency.path) != dependency.version) {
    causes_.insert(dependency.kind == Dependency::Kind::kBuild ? "the build's command" : dependency.path);
    return true;
  }
  const bool is_product = dependency.kind == Dependency::Kind::kContent && graph_.Find(dependency.path) != nullptr;
  return is_product && Of(dependency.path) == Freshness::kStale;
}

Provenance Trace(const StepGraph& graph, const std::string& build, const Strings& paths) {
  return Tracer(graph, build).Trace(paths);
}

}  // namespace assay
