#include "tools/assay/runners/skip_tree.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/runners/tally.h"
#include "tools/assay/runners/tool_reports.h"

namespace assay {
namespace {

constexpr std::size_t kDigits = 8, kMostDepth = 16;

// An id that stands alone is a skip, of that name and all inside it. Any other node is its id and then, between kOpen
// and kClose, its marks and its nodes.
constexpr std::string_view kOpen = "00000000", kClose = "00000001", kSkipped = "00000002", kCovers = "00000003";
constexpr std::string_view kRemark = "00000004";
constexpr std::string_view kPasses = "00000005";  // All that follows is the list of passes.
constexpr std::size_t kMostPasses = 2000;

// The groups that a name lies in, from the outermost, and then the name. Parameters are not taken apart.
std::vector<std::string_view> PathOf(std::string_view name) {
  std::vector<std::string_view> path;
  bool in_parameters = false;
  for (std::size_t at = 1; at < name.size() && path.size() + 1 < kMostDepth; ++at) {
    const std::string_view rest = name.substr(at);
    const bool ends_parent = rest.starts_with(" > ");
    const bool starts_parameters = rest.starts_with('[') || rest.starts_with('(') || rest.starts_with('<');
    const bool ends_part =
        starts_parameters || rest.starts_with('.') || rest.starts_with('/') || rest.starts_with("::");
    if (ends_parent || (ends_part && !in_parameters)) {
      path.push_back(name.substr(0, at));
    }
    in_parameters = !ends_parent && (in_parameters || starts_parameters);
  }
  path.push_back(name);
  return path;
}

// A pass that is only counted may lie in any group. A parent is listed as passed only if it holds such passes.
bool NamesEveryPass(const Judgement& judgement) {
  NameSet parents;
  std::ranges::transform(judgement.tests, std::inserter(parents, parents.end()), &TestResult::parent);
  const auto is_named_pass = [&](const TestResult& test) {
    return test.outcome == TestOutcome::kPassed && !parents.contains(test.test);
  };
  return std::ranges::count_if(judgement.tests, is_named_pass) >= judgement.passed;
}

// Stands for a test that passed with all that is inside it, where the id itself stands for a group that has such a
// test.
std::string WholeId(std::string_view id) { return SkipTree::IdOf(id); }

NameSet PassesOf(const Judgement& judgement) {
  NameSet tests, groups;
  std::int64_t named = 0;
  for (const TestResult& test : judgement.tests) {
    if (test.outcome != TestOutcome::kPassed || tests.size() > kMostPasses) {
      continue;
    }
    const std::string name = FullName(test);
    std::vector<std::string_view> path = PathOf(name);
    const bool has_parameters = path.size() > 1 && Contains("[(</", name.substr(path[path.size() - 2].size(), 1));
    path.resize(path.size() - (has_parameters ? 1 : 0));
    tests.emplace(path.back());
    groups.insert(path.begin(), path.end() - 1);
    ++named;
  }
  NameSet ids;
  if (named < judgement.passed || tests.size() + groups.size() > kMostPasses) {
    return ids;
  }
  std::ranges::transform(groups, std::inserter(ids, ids.end()), SkipTree::IdOf);
  std::ranges::transform(tests, std::inserter(ids, ids.end()),
                         [](const std::string& test) { return WholeId(SkipTree::IdOf(test)); });
  return ids;
}

}  // namespace

std::string SkipTree::IdOf(std::string_view name) { return Sha256(name).substr(0, kDigits); }

std::size_t SkipTree::Enter(std::size_t group, std::string_view id) {
  const std::size_t node = nodes_[group].inside.try_emplace(std::string(id), nodes_.size()).first->second;
  nodes_.resize(std::max(nodes_.size(), node + 1));
  return node;
}

std::size_t SkipTree::Add(std::string_view name, bool covers_groups) {
  std::size_t node = 0;
  for (const std::string_view part : PathOf(name)) {
    node = Enter(node, IdOf(part));
    nodes_[node].covers |= covers_groups;
  }
  return node;
}

void SkipTree::AddSkip(std::string_view name, bool covers_groups) {
  const std::size_t node = Add(name, covers_groups);
  nodes_[node].is_skipped = nodes_[node].covers = true;
}

// It may be any test of its parent.
void SkipTree::AddUnnamed(const TestResult& skip) {
  const std::size_t parent = skip.parent.empty() ? 0 : Add(skip.parent, false);
  nodes_[parent].covers = true;
}

void SkipTree::Uncover(std::string_view passed) {
  std::size_t node = 0;
  for (const std::string_view part : PathOf(passed)) {
    const auto found = nodes_[node].inside.find(IdOf(part));
    if (found == nodes_[node].inside.end()) {
      return;
    }
    node = found->second;
    nodes_[node].covers = false;
  }
}

SkipTree SkipTree::Of(const Judgement& judgement) {
  const std::vector<TestResult>& tests = judgement.tests;
  const bool knows_groups = NamesEveryPass(judgement);
  SkipTree tree;
  tree.passes_ = PassesOf(judgement);
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kSkipped) {
      tree.AddSkip(FullName(test), knows_groups);
    }
  }
  if (tree.nodes_.size() == 1) {
    return tree;
  }
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kPassed) {
      tree.Uncover(FullName(test));
    }
  }
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kSkipped && NamesNoTest(test)) {
      tree.AddUnnamed(test);
    }
    if (test.outcome == TestOutcome::kSkipped && (NamesNoTest(test) || test.reason == kZeroTestsRan)) {
      tree.nodes_[tree.Add(FullName(test), false)].is_remark = true;
    }
  }
  return tree;
}

SkipTree SkipTree::OfNames(const Strings& skipped) {
  SkipTree tree;
  for (const std::string& name : skipped) {
    tree.AddSkip(name, false);
  }
  return tree;
}

SkipTree SkipTree::Parse(std::string_view ids) {
  SkipTree tree;
  const std::string skips = WithoutPasses(ids);
  for (std::size_t at = skips.size() + kDigits; at < ids.size(); at += kDigits) {
    tree.passes_.emplace(ids.substr(at, kDigits));
  }
  ids = skips;
  std::vector<std::size_t> groups = {0};
  while (!ids.empty()) {
    if (Consume(ids, kRemark)) {
      tree.nodes_[groups.back()].is_remark = true;
    } else if (Consume(ids, kSkipped)) {
      tree.nodes_[groups.back()].is_skipped = true;
    } else if (Consume(ids, kCovers)) {
      tree.nodes_[groups.back()].covers = true;
    } else if (groups.size() > 1 && Consume(ids, kClose)) {
      groups.pop_back();
    } else {
      const std::size_t node = tree.Enter(groups.back(), ids.substr(0, kDigits));
      ids.remove_prefix(std::min(kDigits, ids.size()));
      if (groups.size() <= kMostDepth && Consume(ids, kOpen)) {
        groups.push_back(node);
      } else {
        tree.nodes_[node].is_skipped = tree.nodes_[node].covers = true;
      }
    }
  }
  return tree;
}

std::string SkipTree::Text() const {
  std::string text;
  Write(0, text);
  return passes_.empty() ? text : fmt::format("{}{}{}", text, kPasses, Join({passes_.begin(), passes_.end()}, ""));
}

std::string SkipTree::WithoutPasses(std::string_view ids) {
  std::size_t end = 0;
  while (end < ids.size() && ids.substr(end, kDigits) != kPasses) {
    end += kDigits;
  }
  return std::string(ids.substr(0, end));
}

void SkipTree::Write(std::size_t group, std::string& text) const {
  text += nodes_[group].is_skipped ? kSkipped : "";
  text += nodes_[group].covers ? kCovers : "";
  text += nodes_[group].is_remark ? kRemark : "";
  for (const auto& [id, place] : nodes_[group].inside) {
    const Node& node = nodes_[place];
    text += id;
    if (!node.is_skipped || !node.covers || node.is_remark || !node.inside.empty()) {
      text += kOpen;
      Write(place, text);
      text += kClose;
    }
  }
}

std::vector<Strings> SkipTree::Skips() const {
  std::vector<Strings> skips;
  Strings path;
  Collect(0, path, skips);
  return skips;
}

void SkipTree::Collect(std::size_t group, Strings& path, std::vector<Strings>& skips) const {
  for (const auto& [id, place] : nodes_[group].inside) {
    path.push_back(id);
    if (nodes_[place].is_skipped) {
      skips.push_back(path);
    }
    Collect(place, path, skips);
    path.pop_back();
  }
}

bool SkipTree::MayNotHaveRun(const Strings& path) const {
  const Node* node = &nodes_.front();
  for (const std::string& id : path) {
    const auto found = node->inside.find(id);
    if (node->covers || found == node->inside.end()) {
      return node->covers;
    }
    node = &nodes_[found->second];
  }
  return node->is_skipped || node->covers;
}

bool SkipTree::IsUnknownTo(const SkipTree& other, const Strings& path) const {
  const Node* node = &nodes_.front();
  for (const std::string& id : path) {
    node = &nodes_[node->inside.at(id)];
  }
  const auto passed_whole = [&](const std::string& id) { return other.passes_.contains(WholeId(id)); };
  const bool is_known = other.passes_.contains(path.back()) || std::ranges::any_of(path, passed_whole);
  return !node->is_remark && !other.passes_.empty() && !is_known;
}

}  // namespace assay
