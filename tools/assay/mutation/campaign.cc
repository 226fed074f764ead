#include "tools/assay/mutation/campaign.h"

#include <algorithm>

namespace assay {

using records::MutantResult;
using records::Outcome;

Campaign::Campaign(const Context& context, const CampaignOptions& options, Done done)
    : context_(context),
      options_(options),
      jobs_(options.jobs ? *options.jobs : std::clamp(context.host.Processors() / 4, 1, 4)),
      jobs_on_cards_(options.jobs || jobs_ == 1 ? jobs_ : std::min(context.host.Processors() * 3 / 4, 16)),
      done_(std::move(done)),
      tester_(context, jobs_on_cards_) {}

int Campaign::JobsFor(const Gates& gates) {
  const bool share = std::ranges::any_of(gates, [&](const Gate* gate) { return tester_.SharesCards(*gate); });
  return share ? jobs_on_cards_ : jobs_;
}

// A build may have failed for want of disk, so that does not count.
bool WasTried(Outcome outcome) {
  return outcome != Outcome::kNotMeasured && outcome != Outcome::kNotBuilt && outcome != Outcome::kNotApplied;
}

std::string Campaign::KeyOf(RunKey gate, const std::string& edit) const {
  gate.change = edit + "\n" + context_.config.mutants.LimitsText();
  return gate.Hash();
}

std::optional<MutantResult> Campaign::Reusable(const MutantResult& planned) const {
  std::optional<MutantResult> stored = options_.fresh ? std::nullopt : context_.store.FindMutant(planned);
  if (!stored || stored->key != planned.key || !WasTried(stored->outcome)) {
    return std::nullopt;
  }
  stored->reused = true;
  return stored;
}

void Campaign::Describe(const Trial& trial, MutantResult& result) const {
  result.outcome = trial.outcome;
  result.reason = trial.reason;
  result.killed_by = trial.killed_by;
  result.build_seconds = trial.build_seconds;
  result.seconds = trial.seconds;
  result.finished_us = NowMicroseconds();
  result.log = trial.last.log;
  if (trial.last.finished) {
    result.card = trial.last.key.cards.card;
    result.compute = trial.last.key.cards.compute;
    result.driver = trial.last.key.cards.driver;
    result.shared_card = trial.last.shared_card;
    result.strict = trial.last.card_use.strict_seed.has_value();
  }
  if (trial.outcome == Outcome::kSurvived && trial.strict_outcome) {
    result.strict_outcome = Name(*trial.strict_outcome);
  }
  if (trial.outcome == Outcome::kTimeout) {
    result.limits = context_.config.mutants.LimitsText();
  }
}

void Campaign::Save(MutantResult result) const {
  result.reused = false;
  context_.store.Add(result);
}

void Campaign::Report(const MutantResult& result) {
  const std::scoped_lock lock(mutex_);
  done_(result);
  if (result.reused || result.seconds + result.build_seconds == 0) {
    context_.meter->Skip();
  } else {
    context_.meter->Finish();
  }
}

}  // namespace assay
