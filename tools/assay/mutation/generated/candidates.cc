#include "tools/assay/mutation/generated/candidates.h"

#include <algorithm>

namespace assay {

double CandidateOrder::ExpectedSeconds(const Candidate& candidate, const Site& site) {
  const Score file = scores_[{candidate.group, site.file}];
  const Score function = scores_[{candidate.group, site.file + site.function}];
  const double prior = (file.kills + 1) / (file.tries + 2);
  return candidate.group->seconds * (function.tries + 1) / (function.kills + prior);
}

// The likeliest that reach the site, for up to half of the whole gate's time.
std::vector<Candidate> CandidateOrder::GroupsWorthTrying(const BaselineCoverage& gate, const Site& site, Slot slot) {
  std::vector<Candidate> reaching;
  for (const TestGroup& group : gate.groups) {
    if (group.reached.Hits(slot) > 0) {
      reaching.push_back({&gate, &group});
    }
  }
  std::ranges::stable_sort(reaching, {}, [&](const Candidate& candidate) { return ExpectedSeconds(candidate, site); });
  std::vector<Candidate> chosen;
  double left = gate.whole.seconds / 2;
  for (const Candidate& candidate : reaching) {
    if (chosen.empty() || candidate.group->seconds <= left) {
      left -= candidate.group->seconds;
      chosen.push_back(candidate);
    }
  }
  return chosen;
}

std::vector<Candidate> CandidateOrder::For(const std::vector<BaselineCoverage>& gates, const Site& site, Slot slot) {
  const std::scoped_lock lock(mutex_);
  std::vector<Candidate> first, last;
  for (const BaselineCoverage& gate : gates) {
    if (gate.whole.reached.Hits(slot) == 0) {
      continue;
    }
    const std::vector<Candidate> groups = GroupsWorthTrying(gate, site, slot);
    first.insert(first.end(), groups.begin(), groups.end());
    (groups.empty() ? first : last).push_back({&gate, &gate.whole});
  }
  const auto cost = [&](const Candidate& candidate) { return ExpectedSeconds(candidate, site); };
  std::ranges::stable_sort(first, {}, cost);
  std::ranges::stable_sort(last, {}, cost);
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

void CandidateOrder::Note(const Candidate& candidate, const Site& site, bool caught) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& scope : {site.file, site.file + site.function}) {
    Score& score = scores_[{candidate.group, scope}];
    ++score.tries;
    score.kills += caught ? 1 : 0;
  }
}

}  // namespace assay
