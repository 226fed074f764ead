#include "tools/assay/watch/strict_cause.h"

#include <algorithm>
#include <span>

namespace assay {
namespace {

using card::Condition;
using Sites = std::span<const std::uint64_t>;

constexpr SiteRange kNoSites{1, 0};

const char* Describe(Condition condition) {
  switch (condition) {
    case Condition::kFill:
      return "new memory is filled with NaN, so it uses memory that nothing wrote";
    case Condition::kGuards:
      return "the guards around memory hold NaN, so it reads out of bounds";
    case Condition::kSharedMemory:
      return "shared memory is dirty, so it uses shared memory that nothing wrote";
    case Condition::kDelay:
      return "a stream is delayed, so a wait is missing";
  }
  return "";
}

// One part for each condition, or else two halves.
std::vector<Sites> PartsOf(Sites sites) {
  std::vector<Sites> parts;
  for (Sites rest = sites; !rest.empty(); rest = rest.subspan(parts.back().size())) {
    const Condition condition = card::ConditionOf(rest.front());
    parts.push_back(rest.first(std::ranges::count(rest, condition, card::ConditionOf)));
  }
  return parts.size() > 1 ? parts : std::vector{sites.first(sites.size() / 2), sites.subspan(sites.size() / 2)};
}

class CauseFinder {
 public:
  CauseFinder(const Strictness& failed, const RunStrictTrial& run) : failed_(failed), run_(run) {}

  StrictCause Find() {
    if (Fails(std::nullopt)) {
      return {"it fails in an ordinary run too"};
    }
    const std::optional<StrictTrial> again = is_cut_short_ ? std::nullopt : run_(With(SiteRange()));
    if (!again) {
      return {"it could not be run again to find out whether strictness is the cause"};
    }
    if (!again->failed) {
      return {"the failed tests passed when they ran again, in an ordinary and in a strict run"};
    }
    if (Fails(With(kNoSites))) {
      return WithoutAnySite();
    }
    std::vector<std::uint64_t> numbers;
    for (const auto& site : again->journal.sites) {
      numbers.push_back(site.first);
    }
    return {DescribeSites(Narrowed(numbers), again->journal)};
  }

 private:
  Strictness With(SiteRange sites) const { return {failed_.seed, sites}; }

  // False too once there is no more time.
  bool Fails(const std::optional<Strictness>& strict) {
    const std::optional<StrictTrial> trial = is_cut_short_ ? std::nullopt : run_(strict);
    is_cut_short_ = !trial;
    return trial && trial->failed;
  }

  StrictCause WithoutAnySite() {
    if (Fails(Strictness{.seed = failed_.seed, .replaces_allocator = false}) || is_cut_short_) {
      return {"it fails only in a strict run, even with no condition on, so it relies on where its allocations lie"};
    }
    return {fmt::format("it cannot run with the allocator that a strict run gives PyTorch; give the gate `{}`",
                        kKeepTorchAllocator),
            false};
  }

  Sites Narrowed(Sites sites) {
    while (sites.size() > 1) {
      const std::vector<Sites> parts = PartsOf(sites);
      const auto failing =
          std::ranges::find_if(parts, [&](Sites part) { return Fails(With({part.front(), part.back()})); });
      if (failing == parts.end()) {
        break;
      }
      sites = *failing;
    }
    return sites;
  }

  static std::string DescribeSites(Sites sites, const CardJournal& journal) {
    if (sites.empty() || card::ConditionOf(sites.front()) != card::ConditionOf(sites.back())) {
      return "it fails only in a strict run, and no single condition was found to be the cause";
    }
    Strings places;
    for (const std::uint64_t number : sites) {
      const CardJournal::Site& site = journal.sites.at(number);
      places.push_back(site.what + NearKernels(site.symbols));
    }
    const std::string others = places.size() > 1 ? " or one of " + Count(std::ssize(places) - 1, "other place") : "";
    return fmt::format("it fails when {}: {}{}", Describe(card::ConditionOf(sites.front())), places.front(), others);
  }

  const Strictness& failed_;
  const RunStrictTrial& run_;
  bool is_cut_short_ = false;
};

}  // namespace

StrictCause FindStrictCause(const Strictness& failed, const RunStrictTrial& run_first, const RunStrictTrial& run_all) {
  StrictCause cause = CauseFinder(failed, run_first).Find();
  if (cause.is_the_programs || run_all == nullptr) {
    return cause;
  }
  const std::optional<StrictTrial> all = run_all(Strictness{.seed = failed.seed, .replaces_allocator = false});
  if (all && !all->failed) {
    return cause;
  }
  return {fmt::format("for its first failed test, {}; that was not found to explain the others", cause.text)};
}

}  // namespace assay
