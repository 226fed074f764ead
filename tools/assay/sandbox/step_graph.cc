#include "tools/assay/sandbox/step_graph.h"

#include <algorithm>

#include "tools/assay/base/fields.h"

namespace assay {
namespace {

// Numbers the steps and dependencies that are still in use, and so drops the others.
class GraphWriter {
 public:
  explicit GraphWriter(const StepGraph& graph) : graph_(graph), numbers_(graph.dependencies(), kUnused) {}

  std::string Text() {
    FieldWriter rest;
    rest.Add(graph_.products.size());
    for (const auto& [path, product] : graph_.products) {
      rest.Add(path, NumberOf(product.step), product.stat, product.version);
    }
    rest.Add(graph_.builds.size());
    for (const auto& [id, build] : graph_.builds) {
      rest.Add(id, build.command, NumberOf(build.root), build.variables.size());
      for (const auto& [name, value] : build.variables) {
        rest.Add(name, value);
      }
    }
    rest.AddList(graph_.discarded);
    rest.Add("end");
    FieldWriter sizes;
    sizes.Add(dependency_count_, step_numbers_.size());
    return sizes.text() + dependencies_.text() + steps_.text() + rest.text();
  }

 private:
  static constexpr std::uint32_t kUnused = UINT32_MAX;

  // Counts from 1, with 0 for none.
  std::size_t NumberOf(const StepPointer& step) {
    if (step == nullptr) {
      return 0;
    }
    if (const auto known = step_numbers_.find(step.get()); known != step_numbers_.end()) {
      return known->second;
    }
    const std::size_t parent = NumberOf(step->parent);
    steps_.Add(step->role, parent, step->build, step->arguments);
    AddRanges(step->needs);
    AddRanges(step->passed_on);
    return step_numbers_.emplace(step.get(), step_numbers_.size() + 1).first->second;
  }

  // Compilers read the same headers in the same order, so ranges are far fewer than numbers.
  void AddRanges(const std::vector<std::uint32_t>& ids) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
    for (const std::uint32_t id : ids) {
      if (numbers_[id] == kUnused) {
        numbers_[id] = dependency_count_++;
        const Dependency& dependency = graph_.dependency(id);
        dependencies_.Add(dependency.kind, dependency.path, dependency.version);
      }
      if (ranges.empty() || ranges.back().second + 1 != numbers_[id]) {
        ranges.emplace_back(numbers_[id], 0);
      }
      ranges.back().second = numbers_[id];
    }
    steps_.Add(ranges.size());
    for (const auto& [first, last] : ranges) {
      steps_.Add(first, last);
    }
  }

  const StepGraph& graph_;
  std::vector<std::uint32_t> numbers_;
  std::uint32_t dependency_count_ = 0;
  std::unordered_map<const KnownStep*, std::size_t> step_numbers_;
  FieldWriter dependencies_, steps_;
};

std::vector<std::uint32_t> ReadRanges(FieldReader& in, std::size_t limit) {
  std::vector<std::uint32_t> ids;
  for (std::size_t left = in.Length(); left > 0; --left) {
    const std::size_t first = in.Below(limit);
    const std::size_t last = in.Below(limit);
    for (std::size_t id = first; id <= last; ++id) {
      ids.push_back(id);
    }
  }
  if (!std::ranges::is_sorted(ids)) {
    std::ranges::sort(ids);
  }
  return ids;
}

}  // namespace

std::uint32_t StepGraph::Intern(const Dependency& dependency) {
  std::string key = dependency.path;
  key.append(1, '\0').append(1, static_cast<char>(dependency.kind)).append(dependency.version);
  const auto [known, is_new] = ids_.try_emplace(std::move(key), dependencies_.size());
  if (is_new) {
    dependencies_.push_back(dependency);
  }
  return known->second;
}

const Product* StepGraph::Find(const std::string& path) const {
  const auto found = products.find(path);
  return found == products.end() ? nullptr : &found->second;
}

std::string StepGraph::Text() const { return GraphWriter(*this).Text(); }

StepGraph StepGraph::Parse(std::string_view text) {
  FieldReader in(text);
  StepGraph graph;
  const std::size_t dependencies = in.Length();
  const std::size_t step_count = in.Length();
  for (std::size_t i = 0; i < dependencies; ++i) {
    Dependency dependency;
    in.Read(dependency.kind, dependency.path, dependency.version);
    graph.Intern(dependency);
  }
  std::vector<StepPointer> steps = {nullptr};
  for (std::size_t i = 0; i < step_count; ++i) {
    const auto step = std::make_shared<KnownStep>();
    in.Read(step->role);
    step->parent = steps[in.Below(steps.size())];
    in.Read(step->build, step->arguments);
    step->needs = ReadRanges(in, graph.dependencies());
    step->passed_on = ReadRanges(in, graph.dependencies());
    steps.push_back(step);
  }
  for (std::size_t left = in.Length(); left > 0; --left) {
    Product& product = graph.products[in.Next<std::string>()];
    product.step = steps[in.Below(steps.size())];
    in.Read(product.stat, product.version);
  }
  for (std::size_t left = in.Length(); left > 0; --left) {
    KnownBuild& build = graph.builds[in.Next<std::string>()];
    in.Read(build.command);
    build.root = steps[in.Below(steps.size())];
    for (std::size_t variables = in.Length(); variables > 0; --variables) {
      in.Read(build.variables[in.Next<std::string>()]);
    }
  }
  graph.discarded = in.NextList<NameSet>();
  in.Next<std::string>();  // Its end.
  return graph;
}

}  // namespace assay
