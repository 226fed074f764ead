#include "tools/assay/evidence/skips.h"

#include <algorithm>

#include "tools/assay/runners/skip_tree.h"

namespace assay {
namespace {

struct Skips {
  SkipTree tree;
  bool whole = false;  // Whether it skipped no other test.
};

Skips SkipsOf(const GateResult& result) {
  if (result.skipped_ids.empty()) {
    return {SkipTree::OfNames(result.skipped_tests), std::ssize(result.skipped_tests) >= result.skipped};
  }
  return {SkipTree::Parse(result.skipped_ids), true};
}

using Presence = SkipTree::Presence;

enum class Doubt { kCountsAsRun, kCountsAsNotRun };

// The ids of the skips that none of the lists shows to have run.
NameSet InAll(const std::vector<Skips>& lists, Doubt doubt) {
  NameSet common;
  for (const Skips& list : lists) {
    for (const Strings& path : list.tree.Skips()) {
      const auto lacks_it = [&](const Skips& other) {
        const Presence presence = list.tree.PresenceIn(other.tree, path);
        return other.tree.MayNotHaveRun(path) || presence == Presence::kAbsent ||
               (presence == Presence::kNotShown && doubt == Doubt::kCountsAsNotRun);
      };
      if (std::ranges::all_of(lists, lacks_it)) {
        common.insert(path.back());
      }
    }
  }
  return common;
}

// An id also covers the program that the test ran in, and a name does not.
Strings NamesAmong(const NameSet& ids, const Results& passes) {
  NameSet names;
  for (const GateResult* pass : passes) {
    for (const std::string& name : pass->skipped_tests) {
      const auto has_name = [&](const GateResult* other) { return Has(other->skipped_tests, name); };
      if (ids.contains(SkipTree::IdOf(name)) || std::ranges::all_of(passes, has_name)) {
        names.insert(name);
      }
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

std::size_t CountSkippedIds(const GateResult& result) { return SkipTree::Parse(result.skipped_ids).Skips().size(); }

std::string SkippedIds(const GateResult& result) {
  const Skips skips = SkipsOf(result);
  return skips.whole ? skips.tree.Text() : "";
}

std::string WhyNotEveryTestRan(const Results& passes) {
  std::vector<Skips> lists;
  for (const GateResult* pass : passes) {
    lists.push_back(SkipsOf(*pass));
  }
  if (lists.empty()) {
    return "";
  }
  if (const NameSet nowhere = InAll(lists, Doubt::kCountsAsRun); !nowhere.empty()) {
    const Strings names = First(NamesAmong(nowhere, passes), 3);
    return fmt::format("{} ran on none of the required cards{}", Count(std::ssize(nowhere), "test"),
                       names.empty() ? "" : ": " + Join(names));
  }
  std::erase_if(lists, [](const Skips& list) { return !list.whole; });
  if (lists.empty() || !InAll(lists, Doubt::kCountsAsRun).empty()) {
    return "every required card skipped tests, and the evidence does not list them all; run the gate again, and make "
           "a separate block for it with `assay evidence GATE`";
  }
  if (const NameSet doubtful = InAll(lists, Doubt::kCountsAsNotRun); !doubtful.empty()) {
    return fmt::format(
        "the evidence does not show that any required card ran {} that one of them skipped; move the tests that skip "
        "to a gate of their own, whose runner names each test",
        Count(std::ssize(doubtful), "test"));
  }
  return "";
}

}  // namespace assay
