#include "tools/assay/policy/verify.h"

#include <algorithm>
#include <set>

#include "tools/assay/evidence/listing.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/policy/pins.h"
#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

using Results = std::vector<const GateResult*>;

// The head's tree without the files that assay wrote and the author then committed.
struct View {
  View(const Config& config, Tree entries) : tree(std::move(entries)), digests(config, tree), lister(tree) {}
  const std::string& Id() { return id.empty() ? id = TreeId(tree) : id; }

  Tree tree;
  Digests digests;
  Lister lister;
  std::string id;
};

bool SameSelection(const Config& a, const Gate& in_a, const Config& b, const Gate& in_b) {
  const auto outputs = [](const Config& config) {
    std::set<std::pair<Strings, std::string>> all = {{}};
    for (const Gate& gate : config.gates) {
      all.emplace(gate.outputs, gate.report);
    }
    return all;
  };
  return in_a.inputs == in_b.inputs && outputs(a) == outputs(b) &&
         (in_a.inputs || (a.ignore == b.ignore && a.TestPatterns() == b.TestPatterns()));
}

class Verifier {
 public:
  Verifier(const Git& git, const Evidence& evidence, const std::string& head, const std::optional<std::string>& base)
      : git_(git), evidence_(evidence), head_(git.Commit(head)) {
    std::optional<Config> at_head = ConfigAt(git, head_), at_base;
    if (base) {
      const std::string commit = git.Commit(*base);
      at_base = ConfigAt(git, commit);
      fork_ = git.MergeBase(commit, head_);
      since_ = fork_.value_or(commit);
    }
    if (!at_head && !at_base) {
      throw Refused(fmt::format("the commit {} has no {}; commit it first", head_.substr(0, 12), kConfigName));
    }
    config_ = at_head.value_or(Config());
    base_ = at_base.value_or(Config());
    whole_ = &views_.try_emplace({}, config_, git.TreeOf(head_)).first->second;
    if (fork_) {
      at_fork_ = ConfigAt(git, *fork_).value_or(Config());
      change_ = git.Between(*fork_, head_);
    }
    if (config_.require_mutants || base_.require_mutants) {
      patches_ = ReadPatches(git, config_, whole_->tree);
    }
  }

  Verification Run() {
    Verification verification{head_, {}, fork_.has_value()};
    Strings required = config_.Required();
    std::ranges::copy_if(base_.Required(), std::back_inserter(required),
                         [known = required](const std::string& name) { return !Has(known, name); });
    for (const std::string& name : required) {
      const Gate *gate = config_.Find(name), *in_base = base_.Find(name);
      EvidenceStatus status = gate != nullptr ? OfGate(*gate) : OfAbsent(*in_base);
      status.gate = name;
      status.gpu = (gate != nullptr && gate->needs.gpus > 0) || (in_base != nullptr && in_base->needs.gpus > 0);
      status.narrowed = gate != nullptr && gate->inputs;
      status.changed = First(status.changed, 1000);
      status.reason = Printable(status.reason);
      verification.statuses.push_back(std::move(status));
    }
    return verification;
  }

 private:
  const records::EvidenceTree& ListingOf(const GateResult& result) const {
    static const records::EvidenceTree kNone;
    const auto found = std::ranges::find(evidence_.trees, result.tree, &records::EvidenceTree::tree);
    return found == evidence_.trees.end() ? kNone : *found;
  }

  View& ViewOf(const GateResult& result) {
    constexpr std::size_t kMostWritten = 100;
    Strings present;
    for (const records::EvidenceTree& listing : evidence_.trees) {
      if (listing.tree != result.tree) {
        continue;
      }
      for (const std::string& path : listing.written) {
        const Entry* entry = FindEntry(whole_->tree, path);
        if (entry != nullptr && entry->mode == kModeFile && present.size() < kMostWritten) {
          present.push_back(path);
        }
      }
    }
    if (views_.contains(present)) {
      return views_.at(present);
    }
    if (views_.size() > kMostWritten) {
      return *whole_;
    }
    Tree tree = whole_->tree;
    std::erase_if(tree, [&](const Entry& entry) {
      return Has(present, entry.path) && IsOwnWriting(git_.Blobs({entry.id}, 64 * kMiB).front().value_or("too large"));
    });
    return views_.try_emplace(present, config_, std::move(tree)).first->second;
  }

  // What changed after the run that the base counts as an input. The head's own rules may not see it.
  Strings HiddenFromHead(const Gate& gate, const GateResult& result) {
    const Gate* in_base = base_.Find(gate.name);
    if (in_base == nullptr || SameSelection(base_, *in_base, config_, gate) || ViewOf(result).Id() == result.tree) {
      return {};
    }
    return ViewOf(result).lister.ChangedSince(ListingOf(result), Inputs(base_, *in_base));
  }

  EvidenceStatus Stale(const Gate& gate, const GateResult& result) {
    EvidenceStatus status{.status = Status::kStale, .card = result.card};
    if (result.digest == ViewOf(result).digests.Of(gate)) {
      status.changed = HiddenFromHead(gate, result);
      status.reason =
          fmt::format("{} changed after the run, and the base counts that as an input", Some(status.changed));
      return status;
    }
    if (ViewOf(result).Id() != result.tree) {
      status.changed = ViewOf(result).lister.ChangedSince(ListingOf(result), Inputs(config_, gate));
    }
    const bool redefined = result.definition != DefinitionHash(gate);
    if ((redefined || status.changed.empty()) && !Has(status.changed, kConfigName)) {
      status.changed.emplace_back(kConfigName);
    }
    status.reason =
        fmt::format("{} changed after the run{}", Some(status.changed), redefined ? ", the gate's definition too" : "");
    return status;
  }

  EvidenceStatus OfGate(const Gate& gate) {
    Results matching, others;
    for (const GateResult& result : evidence_.results) {
      if (result.gate != gate.name) {
        continue;
      }
      const bool matches = result.digest == ViewOf(result).digests.Of(gate) &&
                           (result.verdict != Verdict::kPass || HiddenFromHead(gate, result).empty());
      (matches ? matching : others).push_back(&result);
    }
    const Decision decision = Decide(matching);
    const Results stale = Decide(others).deciding;
    EvidenceStatus status = Weigh(gate, decision.deciding, stale);
    status.earlier_failures = std::ssize(decision.earlier_failures);
    if (patches_ && status.status != Status::kFailed) {
      WeighMutants(gate, decision.deciding, status);
    }
    const bool failure_shown =
        status.status == Status::kFailed || std::ranges::count(stale, Verdict::kFail, &GateResult::verdict) > 0;
    if (VerdictOf(status.status) != Verdict::kPass && !failure_shown && Untouched(gate.name)) {
      return Unaffected();
    }
    return status;
  }

  EvidenceStatus Weigh(const Gate& gate, const Results& deciding, const Results& stale) {
    Strings cards, wanted = gate.require_on;
    if (const Gate* in_base = base_.Find(gate.name)) {
      std::ranges::copy(in_base->require_on, std::back_inserter(wanted));
    }
    bool exact = true;
    for (const GateResult* result : deciding) {
      if (result->verdict == Verdict::kFail) {
        return {.status = Status::kFailed, .reason = result->reason, .card = result->card};
      }
      if (result->verdict == Verdict::kNotMeasured) {
        break;
      }
      cards.push_back(result->card);
      std::erase(wanted, result->compute);
      exact = exact && ViewOf(*result).Id() == result->tree;
    }
    if (!cards.empty() && wanted.empty()) {
      return {.status = exact ? Status::kFresh : Status::kCarried,
              .reason = exact ? "passed on exactly this tree" : "passed on another tree with the same inputs",
              .card = Join(cards)};
    }
    for (const GateResult* result : stale) {
      const bool useful = result->verdict != Verdict::kNotMeasured || deciding.empty();
      if (useful && (cards.empty() || Has(wanted, result->compute))) {
        return Stale(gate, *result);
      }
    }
    if (!cards.empty()) {
      return {.status = Status::kMissing,
              .reason = "no result on a card of compute " + wanted.front(),
              .card = Join(cards)};
    }
    if (!deciding.empty()) {
      return {.status = Status::kNotMeasured, .reason = deciding.front()->reason};
    }
    return {.status = Status::kMissing, .reason = "no block holds a result"};
  }

  // A mutant that lived fails the gate whatever else is shown; one that is not shown withholds a pass.
  void WeighMutants(const Gate& gate, const Results& deciding, EvidenceStatus& status) {
    Strings digests = {whole_->digests.Of(gate)}, lacking;
    for (const GateResult* result : deciding) {
      digests.push_back(result->digest);
    }
    const auto mine = [&](const Patch& patch) { return patch.gate == gate.name; };
    for (const Patch& patch : *patches_) {
      if (!mine(patch)) {
        continue;
      }
      const MutantResult* latest = nullptr;
      for (const MutantResult& mutant : evidence_.mutants) {
        const bool same = mutant.mutant == patch.name && mutant.patch == patch.id && Has(digests, mutant.digest);
        if (same && mutant.outcome != Outcome::kNotMeasured &&
            (latest == nullptr || mutant.finished_us > latest->finished_us)) {
          latest = &mutant;
        }
      }
      if (latest == nullptr) {
        lacking.push_back(patch.name);
      }
      if (latest == nullptr || VerdictOf(latest->outcome) == Verdict::kPass) {
        continue;
      }
      status.status = Status::kFailed;
      status.reason = fmt::format("the mutant {} was not killed: {}", patch.name, Name(latest->outcome));
      return;
    }
    if (VerdictOf(status.status) != Verdict::kPass || (lacking.empty() && std::ranges::any_of(*patches_, mine))) {
      return;
    }
    status.status = Status::kMissing;
    status.reason =
        lacking.empty() ? "it has no mutant, and require_mutants is set" : "no result for the mutants " + Some(lacking);
  }

  static EvidenceStatus Unaffected() {
    return {.status = Status::kUnaffected, .reason = "the change touches none of its inputs"};
  }

  // By the rules of the head, of the base and of their merge base alike.
  bool Untouched(const std::string& name) const {
    if (!fork_) {
      return false;
    }
    const Gate *now = config_.Find(name), *then = at_fork_.Find(name);
    if ((now == nullptr) != (then == nullptr) || (now != nullptr && DefinitionHash(*now) != DefinitionHash(*then))) {
      return false;
    }
    for (const Config* config : {&config_, &base_, &at_fork_}) {
      const Gate* gate = config->Find(name);
      if (gate == nullptr) {
        continue;
      }
      const Inputs inputs(*config, *gate);
      const auto touches = [&](const Entry& entry) { return inputs.Has(entry); };
      if (std::ranges::any_of(change_.before, touches) || std::ranges::any_of(change_.after, touches)) {
        return false;
      }
    }
    return !patches_ || std::ranges::none_of(*patches_, [&](const Patch& patch) {
      return patch.gate == name && FindEntry(change_.after, patch.path) != nullptr;
    });
  }

  EvidenceStatus OfAbsent(const Gate& in_base) {
    if (fork_ && at_fork_.Find(in_base.name) == nullptr) {
      if (Untouched(in_base.name)) {
        return Unaffected();
      }
      return {.status = Status::kMissing, .reason = "the base has added this gate; merge the base and run it"};
    }
    if (!pins_) {
      pins_.emplace(git_, since_, head_, fork_ ? change_ : git_.Between(since_, head_));
    }
    if (const std::optional<std::string> pin = pins_->Naming({in_base.name})) {
      return {.status = Status::kRetired, .reason = "removed under " + *pin};
    }
    return {.status = Status::kMissing,
            .reason = "the base requires this gate, and the change removes it without a PIN"};
  }

  const Git& git_;
  const Evidence& evidence_;
  std::string head_, since_;
  std::optional<std::string> fork_;
  Config config_, base_, at_fork_;
  Git::Change change_;
  std::map<Strings, View> views_;
  View* whole_ = nullptr;
  std::optional<std::vector<Patch>> patches_;  // Set when mutants are required.
  std::optional<Pins> pins_;
};

}  // namespace

Verification Verify(const Git& git, const Evidence& evidence, const std::string& head,
                    const std::optional<std::string>& base) {
  return Verifier(git, evidence, head, base).Run();
}

}  // namespace assay
