#include "tools/assay/policy/verify.h"

#include <algorithm>

#include "tools/assay/base/redact.h"
#include "tools/assay/evidence/skips.h"
#include "tools/assay/policy/head_content.h"
#include "tools/assay/policy/pins.h"
#include "tools/assay/policy/required_mutants.h"
#include "tools/assay/policy/verify_kernels.h"

namespace assay {
namespace {

constexpr std::size_t kMostChanged = 1000;

bool Failed(const GateResult* result) { return result->verdict == Verdict::kFail; }

EvidenceStatus Unaffected() {
  return {.status = Status::kUnaffected, .reason = "the change touches none of its inputs"};
}

bool NeedsCard(const Gate* gate) { return gate != nullptr && gate->needs.gpus > 0; }

// The head's, and then those that only the base requires.
Strings RequiredGates(const Config& head, const Config& base) {
  Strings required = head.Required();
  const NameSet of_head(required.begin(), required.end());
  std::ranges::copy_if(base.Required(), std::back_inserter(required),
                       [&](const std::string& name) { return !of_head.contains(name); });
  return required;
}

std::set<std::pair<Strings, std::string>> DeclaredOutputs(const Config& config) {
  std::set<std::pair<Strings, std::string>> all = {{}};
  for (const Gate& gate : config.gates) {
    all.emplace(gate.outputs, gate.report);
  }
  return all;
}

class Verifier {
 public:
  Verifier(const Git& git, const Evidence& evidence, const Sides& sides)
      : git_(git),
        evidence_(evidence),
        sides_(sides),
        config_(sides.head.config),
        base_(sides.base ? sides.base->config : no_config_),
        tree_(git.TreeOf(sides.head.commit)),
        change_(sides.base ? git.Between(sides.Start().commit, sides.head.commit) : Git::Change()),
        content_(git, config_, tree_, change_.before, evidence),
        results_(evidence.ResultsByGate()),
        same_outputs_(DeclaredOutputs(base_) == DeclaredOutputs(config_)) {
    for (const Gate& gate : config_.gates) {
      content_.inputs().CheckPatterns(gate);
    }
    if (config_.require_mutants || base_.require_mutants) {
      mutants_.emplace(HeadPatches(), evidence);
    }
  }

  EvidenceStatus StatusOf(const std::string& name) {
    const Gate* gate = config_.Find(name);
    const Gate* in_base = base_.Find(name);
    EvidenceStatus status = gate != nullptr ? OfGate(*gate) : OfAbsentGate(name);
    status.gate = name;
    status.gpu = NeedsCard(gate) || NeedsCard(in_base);
    status.narrowed = gate != nullptr && gate->inputs;
    status.changed = First(std::move(status.changed), kMostChanged);
    status.reason = Printable(redactor_.All(status.reason));  // Earlier releases wrote reasons as they were.
    return status;
  }

  Strings Required() const { return RequiredGates(config_, base_); }

  std::optional<records::KernelCheck> Kernels() { return VerifyKernels(git_, evidence_, sides_, tree_, content_); }

  // Of the gates whose status was asked for.
  const std::vector<Lack>& lacks() const { return lacks_; }

 private:
  std::vector<Patch> HeadPatches() const {
    if (!sides_.head.has_config) {
      return {};
    }
    std::vector<Patch> patches = ReadPatches(git_, config_, tree_);
    CheckPatchGates(config_, patches);
    return patches;
  }

  Decision DecideOn(const Results& results) const {
    return DecideAcrossBlocks(results, [this](const GateResult* result) { return evidence_.BlockOf(result); }, now_us_);
  }

  bool BaseSelectsTheSame(const Gate& gate, const Gate& in_base) const {
    const bool same_defaults = base_.ignore == config_.ignore && base_.TestPatterns() == config_.TestPatterns();
    return gate.inputs == in_base.inputs && same_outputs_ && (gate.inputs || same_defaults);
  }

  // What changed after the run that the base counts as an input. The head's own rules may not see it.
  Strings HiddenFromHead(const Gate& gate, const GateResult& result) {
    const Gate* in_base = base_.Find(gate.name);
    if (in_base == nullptr || BaseSelectsTheSame(gate, *in_base)) {
      return {};
    }
    return content_.ChangedSince(result, base_, *in_base);
  }

  bool IsCurrent(const Gate& gate, const GateResult& result) {
    return content_.HasInputsOf(result, gate) &&
           (result.verdict != Verdict::kPass || HiddenFromHead(gate, result).empty());
  }

  EvidenceStatus OfGate(const Gate& gate) {
    Results current;
    Results others;
    for (const GateResult* result : results_[gate.name]) {
      (IsCurrent(gate, *result) ? current : others).push_back(result);
    }
    const Decision decision = DecideOn(current);
    const Results stale = DecideOn(others).deciding;
    EvidenceStatus status = Weigh(gate, decision.deciding, stale);
    status.earlier_failures = std::ssize(decision.earlier_failures);
    const bool has_pass = VerdictOf(status.status) == Verdict::kPass;
    if (mutants_ && status.status != Status::kFailed) {
      mutants_->Weigh(gate.name, RunsOf(gate, decision.deciding), now_us_, status);
    }
    const bool failure_shown = status.status == Status::kFailed || std::ranges::any_of(stale, Failed);
    const bool passed = VerdictOf(status.status) == Verdict::kPass;
    if (passed) {
      return status;
    }
    if (!failure_shown && Untouched(gate.name)) {
      return Unaffected();
    }
    NoteLack({.gate = gate.name, .failed = status.status == Status::kFailed, .result = !has_pass}, decision.deciding);
    return status;
  }

  void NoteLack(Lack lack, const Results& deciding) {
    const Gate& gate = config_.GateNamed(lack.gate);
    const auto is_pass = [](const GateResult* result) { return result->verdict == Verdict::kPass; };
    if (!deciding.empty() && std::ranges::all_of(deciding, is_pass)) {
      lack.computes = LackingComputes(gate, deciding);
    }
    if (const auto failure = std::ranges::find_if(deciding, Failed); failure != deciding.end() && (*failure)->strict) {
      lack.strict_seed = (*failure)->strict_seed;
    }
    lack.no_card = NeedsCard(&gate) && !deciding.empty() && deciding.front()->verdict == Verdict::kNotMeasured &&
                   deciding.front()->card.empty();
    if (mutants_) {
      lack.mutants = mutants_->NotKilled(gate.name, RunsOf(gate, deciding), now_us_);
      lack.first_patch = mutants_->PatchesOf(gate.name).empty();
    }
    lacks_.push_back(std::move(lack));
  }

  // A result that matched may have done so on the tree without assay's own files.
  GateRuns RunsOf(const Gate& gate, const Results& deciding) {
    Strings digests = {content_.DigestOf(gate)};
    std::ranges::transform(deciding, std::back_inserter(digests), &GateResult::digest);
    return {digests, gate.strict || (!deciding.empty() && std::ranges::all_of(deciding, &GateResult::strict))};
  }

  static std::string WhyFailed(const GateResult& failure) {
    const std::string reason = failure.reason.empty() ? "it failed" : failure.reason;
    return failure.strict
               ? fmt::format("{}; only a pass with --strict-seed {} replaces this failure", reason, failure.strict_seed)
               : reason;
  }

  EvidenceStatus Weigh(const Gate& gate, const Results& deciding, const Results& stale) {
    if (const auto failure = std::ranges::find_if(deciding, Failed); failure != deciding.end()) {
      return {.status = Status::kFailed, .reason = WhyFailed(**failure), .card = (*failure)->card};
    }
    const bool passed = !deciding.empty() && deciding.front()->verdict == Verdict::kPass;
    return passed ? OfPasses(gate, deciding, stale) : WithoutMeasurement(gate, deciding, stale);
  }

  // By either side.
  Strings RequiredComputes(const Gate& gate) const {
    Strings computes = gate.require_on;
    if (const Gate* in_base = base_.Find(gate.name)) {
      std::ranges::copy(in_base->require_on, std::back_inserter(computes));
    }
    return computes;
  }

  // The required compute capabilities that none of the passes has.
  Strings LackingComputes(const Gate& gate, const Results& passes) const {
    Strings lacking = RequiredComputes(gate);
    for (const GateResult* pass : passes) {
      std::erase(lacking, pass->compute);
    }
    return lacking;
  }

  Results OnRequiredCards(const Gate& gate, Results passes) const {
    const Strings required = RequiredComputes(gate);
    std::erase_if(passes, [&](const GateResult* pass) { return !Has(required, pass->compute); });
    return passes;
  }

  EvidenceStatus OfPasses(const Gate& gate, const Results& passes, const Results& stale) {
    Strings cards;
    std::ranges::transform(passes, std::back_inserter(cards), &GateResult::card);
    const Strings lacking = LackingComputes(gate, passes);
    if (lacking.empty()) {
      if (const std::string why = WhyNotEveryTestRan(OnRequiredCards(gate, passes)); !why.empty()) {
        return {.status = Status::kNotMeasured, .reason = why, .card = Join(cards)};
      }
      const bool exact =
          std::ranges::all_of(passes, [this](const GateResult* pass) { return content_.IsTreeOf(*pass); });
      return {.status = exact ? Status::kFresh : Status::kCarried,
              .reason = exact ? "passed on exactly this tree" : "passed on another tree with the same inputs",
              .card = Join(cards)};
    }
    for (const GateResult* result : stale) {
      if (result->verdict != Verdict::kNotMeasured && Has(lacking, result->compute)) {
        return Stale(gate, *result);
      }
    }
    return {
        .status = Status::kMissing, .reason = "no result on a card of compute " + lacking.front(), .card = Join(cards)};
  }

  EvidenceStatus WithoutMeasurement(const Gate& gate, const Results& unmeasured, const Results& stale) {
    const bool stale_says_more =
        !stale.empty() && (unmeasured.empty() || stale.front()->verdict != Verdict::kNotMeasured);
    if (stale_says_more) {
      return Stale(gate, *stale.front());
    }
    if (unmeasured.empty()) {
      return {.status = Status::kMissing, .reason = "no block holds a result"};
    }
    return {.status = Status::kNotMeasured, .reason = unmeasured.front()->reason};
  }

  EvidenceStatus Stale(const Gate& gate, const GateResult& result) {
    EvidenceStatus status{.status = Status::kStale, .card = result.card};
    if (content_.HasInputsOf(result, gate)) {
      status.changed = HiddenFromHead(gate, result);
      status.reason = Some(status.changed) + " changed after the run, and the base counts that as an input";
      return status;
    }
    status.changed = content_.ChangedSince(result, config_, gate);
    const bool redefined = !result.definition.empty() && result.definition != DefinitionHash(gate);
    if ((redefined || status.changed.empty()) && !Has(status.changed, kConfigName)) {
      status.changed.emplace_back(kConfigName);
    }
    status.reason =
        fmt::format("{} changed after the run{}", Some(status.changed), redefined ? ", the gate's definition too" : "");
    return status;
  }

  bool KeepsItsDefinition(const std::string& name) const {
    const auto definition = [&](const Config& config) {
      const Gate* gate = config.Find(name);
      return gate == nullptr ? "" : DefinitionHash(*gate);
    };
    return sides_.unreadable.empty() && definition(config_) == definition(sides_.fork->config);
  }

  bool TouchesInputs(const Config& config, const std::string& name) {
    const Gate* gate = config.Find(name);
    if (gate == nullptr) {
      return false;
    }
    const auto [answer, is_new] = touched_.try_emplace({&config, gate->inputs});
    if (is_new) {
      const auto is_input = [inputs = Inputs(config, *gate)](const Entry& entry) { return inputs.Has(entry); };
      answer->second = std::ranges::any_of(change_.before, is_input) || std::ranges::any_of(change_.after, is_input);
    }
    return answer->second;
  }

  // By the rules of the head, of the base and of their merge base alike.
  bool Untouched(const std::string& name) {
    if (!sides_.fork || !KeepsItsDefinition(name)) {
      return false;
    }
    for (const Config* config : {&config_, &base_, &sides_.fork->config}) {
      if (TouchesInputs(*config, name)) {
        return false;
      }
    }
    const auto changed = [this](const Patch& patch) { return FindEntry(change_.after, patch.path) != nullptr; };
    return !mutants_ || std::ranges::none_of(mutants_->PatchesOf(name), changed);
  }

  // The base requires the gate, and the head lacks it.
  EvidenceStatus OfAbsentGate(const std::string& name) {
    if (sides_.fork && sides_.fork->config.Find(name) == nullptr) {
      if (Untouched(name)) {
        return Unaffected();
      }
      return {.status = Status::kMissing, .reason = "the base has added this gate; merge the base and run it"};
    }
    if (!pins_) {
      pins_.emplace(git_, sides_.Start().commit, sides_.head.commit, change_);
    }
    if (const std::optional<std::string> pin = pins_->Naming({name})) {
      return {.status = Status::kRetired, .reason = "removed under " + *pin};
    }
    return {.status = Status::kMissing,
            .reason = "the base requires this gate, and the change removes it without a PIN"};
  }

  const Git& git_;
  const Evidence& evidence_;
  const Sides& sides_;
  const Config no_config_ = Config();
  const Config& config_;
  const Config& base_;
  const Tree tree_;
  const Git::Change change_;
  HeadContent content_;
  std::map<std::string, Results> results_;
  const bool same_outputs_;
  const std::int64_t now_us_ = NowMicroseconds();
  const Redactor redactor_{CurrentEnv()};
  std::optional<RequiredMutants> mutants_;
  std::optional<Pins> pins_;
  std::vector<Lack> lacks_;
  std::map<std::pair<const Config*, std::optional<Strings>>, bool> touched_;  // By a gate's patterns.
};

}  // namespace

Verification Verify(const Git& git, const Evidence& evidence, const Sides& sides) {
  if (!sides.head.has_config && !(sides.base && sides.base->has_config)) {
    throw Refused(
        fmt::format("the commit {} has no {}; commit it first", sides.head.commit.substr(0, 12), kConfigName));
  }
  Verifier verifier(git, evidence, sides);
  Verification verification{sides.head.commit, {}, sides.fork.has_value()};
  for (const std::string& name : verifier.Required()) {
    verification.statuses.push_back(verifier.StatusOf(name));
  }
  verification.lacks = verifier.lacks();
  verification.kernels = verifier.Kernels();
  verification.base = sides.base ? sides.Start().commit : "";
  return verification;
}

}  // namespace assay
