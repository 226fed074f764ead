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
constexpr std::string_view kPasses = "00000005";    // All that follows is the list of passes.
constexpr std::string_view kGroups = "00000006";    // All that follows is their groups, and the rosters.
constexpr std::string_view kRoster = "00000007";    // The next word is the node's roster.
constexpr std::string_view kNoRoster = "ffffffff";  // The whole gate's, if some passes have no names.
constexpr std::size_t kMostPasses = 2000, kMostGroups = 1000;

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

// The path of a test, without its parameters.
std::vector<std::string_view> PlainPathOf(std::string_view name) {
  std::vector<std::string_view> path = PathOf(name);
  const bool has_parameters = path.size() > 1 && Contains("[(</", name.substr(path[path.size() - 2].size(), 1));
  path.resize(path.size() - (has_parameters ? 1 : 0));
  return path;
}

bool IsRemark(const TestResult& test) {
  return test.outcome == TestOutcome::kSkipped && (NamesNoTest(test) || test.reason == kZeroTestsRan);
}

// By name, without parameters.
struct Reported {
  NameSet passes, groups_of_passes;
  std::map<std::string, std::uint32_t, std::less<>> rosters;  // Sums of ids. The whole gate's has the empty name.
};

Reported ReportedIn(const Judgement& judgement) {
  Reported reported{.rosters = {{"", 0}}};
  NameSet seen;
  for (const TestResult& test : judgement.tests) {
    const std::string name = FullName(test);
    std::vector<std::string_view> groups = PlainPathOf(name);
    const std::string plain(groups.back());
    groups.pop_back();
    if (test.outcome == TestOutcome::kPassed && reported.passes.insert(plain).second) {
      reported.groups_of_passes.insert(groups.begin(), groups.end());
    }
    if (IsRemark(test) || !seen.insert(plain).second) {
      continue;
    }
    const auto id = static_cast<std::uint32_t>(std::stoul(SkipTree::IdOf(plain), nullptr, 16));
    groups.emplace_back();
    for (const std::string_view group : groups) {
      reported.rosters[std::string(group)] += id;
    }
  }
  return reported;
}

std::string Word(std::uint32_t roster) { return fmt::format("{:08x}", roster); }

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

void SkipTree::AddSkips(const Judgement& judgement) {
  const std::vector<TestResult>& tests = judgement.tests;
  const bool knows_groups = NamesEveryPass(judgement);
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kSkipped) {
      AddSkip(FullName(test), knows_groups);
    }
  }
  if (nodes_.size() == 1) {
    return;
  }
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kPassed) {
      Uncover(FullName(test));
    }
  }
  for (const TestResult& test : tests) {
    if (test.outcome == TestOutcome::kSkipped && NamesNoTest(test)) {
      AddUnnamed(test);
    }
    if (IsRemark(test)) {
      nodes_[Add(FullName(test), false)].is_remark = true;
    }
  }
}

void SkipTree::AddReported(const Judgement& judgement) {
  const Reported reported = ReportedIn(judgement);
  const bool names_all = NamesEveryPass(judgement);
  nodes_.front().roster = names_all ? Word(reported.rosters.at("")) : std::string(kNoRoster);
  if (reported.passes.size() + reported.groups_of_passes.size() <= kMostPasses) {
    lists_every_pass_ = names_all;
    for (const std::string& test : reported.passes) {  // One without names may be a parent that lacks some tests.
      passes_.insert(names_all ? WholeId(IdOf(test)) : IdOf(test));
    }
  }
  const bool has_room_for_rosters = reported.rosters.size() <= kMostGroups;
  if (lists_every_pass_ || has_room_for_rosters) {
    std::ranges::transform(reported.groups_of_passes, std::inserter(passes_, passes_.end()), IdOf);
  }
  if (!names_all || !has_room_for_rosters) {
    return;
  }
  for (const auto& [group, roster] : reported.rosters) {
    if (const std::optional<std::size_t> node = Find(group)) {
      nodes_[*node].roster = Word(roster);
    }
    if (!lists_every_pass_) {
      passes_.insert(Word(roster));
    }
  }
}

std::optional<std::size_t> SkipTree::Find(std::string_view name) const {
  std::size_t node = 0;
  for (const std::string_view part : PathOf(name)) {
    const auto found = nodes_[node].inside.find(IdOf(part));
    if (found == nodes_[node].inside.end()) {
      return std::nullopt;
    }
    node = found->second;
  }
  return node;
}

SkipTree SkipTree::Of(const Judgement& judgement) {
  SkipTree tree;
  tree.AddSkips(judgement);
  tree.AddReported(judgement);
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
  tree.lists_every_pass_ = ids.substr(skips.size()).starts_with(kPasses);
  ids = skips;
  std::vector<std::size_t> groups = {0};
  while (!ids.empty()) {
    if (Consume(ids, kRemark)) {
      tree.nodes_[groups.back()].is_remark = true;
    } else if (Consume(ids, kRoster)) {
      tree.nodes_[groups.back()].roster = ids.substr(0, kDigits);
      ids.remove_prefix(std::min(kDigits, ids.size()));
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
  if (!passes_.empty()) {
    text.append(lists_every_pass_ ? kPasses : kGroups).append(Join({passes_.begin(), passes_.end()}, ""));
  }
  return text;
}

std::string SkipTree::WithoutPasses(std::string_view ids) {
  std::size_t end = 0;
  while (end < ids.size() && ids.substr(end, kDigits) != kPasses && ids.substr(end, kDigits) != kGroups) {
    end += kDigits;
  }
  return std::string(ids.substr(0, end));
}

void SkipTree::Write(std::size_t group, std::string& text) const {
  text += nodes_[group].is_skipped ? kSkipped : "";
  text += nodes_[group].covers ? kCovers : "";
  text += nodes_[group].is_remark ? kRemark : "";
  if (!nodes_[group].roster.empty()) {
    text.append(kRoster).append(nodes_[group].roster);
  }
  for (const auto& [id, place] : nodes_[group].inside) {
    const Node& node = nodes_[place];
    text += id;
    if (!node.is_skipped || !node.covers || node.is_remark || !node.roster.empty() || !node.inside.empty()) {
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

SkipTree::Presence SkipTree::PresenceIn(const SkipTree& other, const Strings& path) const {
  const Node* node = &nodes_.front();
  const bool is_of_an_old_block = node->roster.empty();
  bool has_equal_roster = node->roster != kNoRoster && node->roster == other.nodes_.front().roster;
  for (const std::string& id : path) {
    node = &nodes_[node->inside.at(id)];
    has_equal_roster = has_equal_roster || other.passes_.contains(node->roster);
  }
  const auto passed_whole = [&](const std::string& id) { return other.passes_.contains(WholeId(id)); };
  if (node->is_remark || other.passes_.contains(path.back()) || std::ranges::any_of(path, passed_whole)) {
    return Presence::kThere;
  }
  if (other.lists_every_pass_) {
    return Presence::kAbsent;
  }
  return has_equal_roster || is_of_an_old_block ? Presence::kThere : Presence::kNotShown;
}

}  // namespace assay
