#include "tools/assay/sandbox/local_sandbox.h"

#include <algorithm>

#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/advice.h"
#include "tools/assay/sandbox/command_words.h"
#include "tools/assay/sandbox/library_kernels.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/sandbox/run_secrets.h"
#include "tools/assay/sandbox/usage.h"

namespace assay {
namespace {

using Stage = RunResult::Stage;

void AddAdvice(const std::string& advice, Judgement& judgement) {
  if (!advice.empty()) {
    judgement.reason += "; " + Printable(advice);
  }
}

void AdviseOnRun(const Failure& failure, Judgement& judgement) {
  const std::string program = failure.versions.place().is_copy ? UnbuiltProgram(failure) : "";
  if (!program.empty()) {
    throw NotMeasured(WhyNotVouchedFor(failure.gate, program));
  }
  AddAdvice(AdviceOn(failure), judgement);
}

}  // namespace

RunResult LocalSandbox::Run(const RunRequest& request) {
  RunResult result;
  try {
    const RunKey key = KeyOf(request);
    do {
      result = {.key = key, .build_seconds = result.build_seconds};
    } while (!Attempt(request, result));
    if (result.finished && HashOutsideFiles(host_.workspace(), *request.gate) != key.files) {
      throw NotMeasured("one of its `files` changed during the run");
    }
  } catch (const NotMeasured& error) {
    Explain(request, error.what(), result);
  }
  return result;
}

RunResult LocalSandbox::Build(const RunRequest& request) {
  RunResult result;
  try {
    const std::scoped_lock entry(entry_);
    EnsureBuilt(request, result);
    if (request.earlier_pass && result.stage == Stage::kBuilt) {
      result.key = KeyOf(request);
      Reuse(request, result);
    }
  } catch (const NotMeasured& error) {
    result.MarkNotMeasured(error.what());
  }
  return result;
}

NameSet LocalSandbox::WrittenOutside(const Gate& gate) const {
  const auto build = builds_.find(BuildIdentity(gate));
  return build == builds_.end() ? NameSet() : build->second.written_outside;
}

// Returns false when the checkout wants another try.
bool LocalSandbox::Attempt(const RunRequest& request, RunResult& result) {
  std::unique_lock entry(entry_);
  if (Interrupted() && !HasFailedBuild(*request.gate)) {
    throw NotMeasured("interrupted");
  }
  EnsureBuilt(request, result);
  if (result.stage == Stage::kBuildFailed) {
    checkout_->RequireUnedited(*request.gate, result);
    return true;
  }
  if (!checkout_->CanShare(*request.gate)) {
    const std::scoped_lock files(files_);
    return Measure(request, result);
  }
  const std::shared_lock files(files_);
  entry.unlock();
  return Measure(request, result);
}

void LocalSandbox::EnsureBuilt(const RunRequest& request, RunResult& result) {
  const std::string identity = BuildIdentity(*request.gate);
  const bool failed_already = HasFailedBuild(*request.gate) && options_.kind != SandboxOptions::Kind::kKeptCopy;
  if (!failed_already && (request.clean_build || !checkout_->Holds(request))) {
    const std::scoped_lock files(files_);
    builds_.erase(identity);
    builds_[identity] = RunBuild(request, result);
  }
  const FinishedBuild& build = builds_[identity];
  result.root = checkout_->place().root;
  result.in_place = request.gate->in_place && !checkout_->place().is_copy;
  result.build = build.kind;
  result.used.unobserved = build.unobserved;
  result.stage = build.ending.clean() ? Stage::kBuilt : Stage::kBuildFailed;
  if (result.stage == Stage::kBuildFailed) {
    result.judgement = {.verdict = Verdict::kFail, .reason = "the build failed: " + build.ending.Text()};
    AddAdvice(build.advice, result.judgement);
    result.log = build.log;
  }
}

LocalSandbox::FinishedBuild LocalSandbox::RunBuild(const RunRequest& request, RunResult& result) {
  const Gate& gate = *request.gate;
  FinishedBuild build{.log = request.logs / "build.log"};
  std::shared_ptr<Observation> observed;
  try {
    build.kind = checkout_->Build(request, [&](const Place& place) {
      host_.ReleaseCards();
      host_.settings().activity("building: " + gate.build.Text());
      WriteAtomic(build.log, checkout_->Lock().memory.why_discarded());
      Job job{gate.build.Argv(),      place.root,  GateEnv(gate, place), build.log,
              {gate.build_timeout_s}, place.locks, gate.observe_build};
      if (request.shared_file) {
        job.env.erase(request.shared_file->variable);  // An assay above this one may have set it.
      }
      Finished finished = Supervise(job);
      if (finished.observed == nullptr) {
        const char* gap = gate.observe_build ? "the build did not start" : "the gate has `observe_build = false`";
        finished.observed = std::make_shared<Observation>(Observation{.gap = gap});
      }
      CountBytecodeAsSource(place, *finished.observed);
      if (!finished.ending.clean()) {
        RedactEndOfLog(RedactorOfRun(job.env, finished.observed.get()), build.log);
      }
      observed = finished.observed;
      build.ending = finished.ending;
      result.build_seconds += finished.seconds;
      return finished;
    });
    if (build.ending.kind == Ending::Kind::kInterrupted) {
      throw NotMeasured(build.ending.why);
    }
  } catch (const NotMeasured&) {
    checkout_->ForgetBuilds();
    throw;
  }
  if (observed != nullptr) {
    NoteBuild(gate, *observed, build);
  }
  return build;
}

void LocalSandbox::NoteBuild(const Gate& gate, const Observation& observation, FinishedBuild& build) {
  const Checkout::Locked locked = checkout_->Lock();
  const Versions& versions = locked.memory.versions();
  build.unobserved = observation.gap;
  if (!build.ending.clean()) {
    build.advice = AdviceOn({host_.workspace(), gate, versions, observation, build.log, true});
  }
  for (const SeenFile& file : observation.files) {
    const bool is_replaced = file.written() && (file.uses & Use::kAppended) == 0;
    if (is_replaced && locked.memory.products().contains(file.path) && !versions.IsOurs(file.path)) {
      build.written_outside.insert(file.path);
    }
  }
}

bool LocalSandbox::HasFailedBuild(const Gate& gate) const {
  const auto build = builds_.find(BuildIdentity(gate));
  return build != builds_.end() && !build->second.ending.clean();
}

bool LocalSandbox::Measure(const RunRequest& request, RunResult& result) {
  const bool stands = checkout_->Run(request, result, [&](const Place& place) {
    if (!Reuse(request, result)) {
      Execute(request, place, result);
    }
  });
  if (stands) {
    Review(request, result);
  }
  return stands;
}

bool LocalSandbox::Reuse(const RunRequest& request, RunResult& result) {
  if (!request.earlier_pass) {
    return false;
  }
  const Checkout::Locked locked = checkout_->Lock();
  RunKey key = UsageCheck(host_.workspace(), locked, request).KeyNow(result.key);
  result.why_not_reused = key.DifferenceFrom(*request.earlier_pass);
  if (!result.why_not_reused.empty()) {
    return false;
  }
  result.key = std::move(key);
  result.stage = Stage::kReused;
  return true;
}

void LocalSandbox::Execute(const RunRequest& request, const Place& place, RunResult& result) {
  const Gate& gate = *request.gate;
  const auto take_cards = [&](const Gate&) {
    std::shared_ptr<const CardHold> cards = host_.TakeCards(gate, options_.keep_cards, request.card_sharers);
    host_.settings().activity("running " + gate.name);
    return cards;
  };
  const auto execute = [&](const RunRequest& asked, const Watching& watching, RunResult& into) {
    WarmPython* warm = asked.warm_python ? &WarmPythonOf(gate, watching.strict.has_value()) : nullptr;
    const auto supervise = [&](const Job& job) { return warm != nullptr ? warm->Run(job, place) : Supervise(job); };
    return ExecuteGate(asked, place, watching, take_cards, supervise, into);
  };
  const WatchPlan watched = PlanWatching(request, result.key);
  const auto run = [&] { ExecuteWatched(request, watched, execute, result); };
  request.alone ? host_.turns().Alone(run) : host_.turns().Beside(run);
  host_.NoteCardUse(gate, result);
  std::shared_ptr<Observation>& observed = result.finished.value().observed;
  if (observed == nullptr || observed->files.empty()) {
    const char* unasked = gate.observe ? "the command did not start" : "the gate has `observe = false`";
    observed = std::make_shared<Observation>(ObservationOfWords(gate, place, observed ? observed->gap : unasked));
  }
  CountBytecodeAsSource(place, *observed);
  if (result.used.unobserved.empty()) {
    result.used.unobserved = observed->gap;  // Also for a run that is not reviewed.
  }
}

RunKey LocalSandbox::KeyOf(const RunRequest& request) const {
  RunKey key = host_.KeyOf(*request.gate);
  key.strict = key.strict || (request.strict && IsWatched(*request.gate));
  return key;
}

WatchPlan LocalSandbox::PlanWatching(const RunRequest& request, const RunKey& key) {
  WatchPlan run{{host_.workspace().state() / "card"}};
  if (key.strict) {
    run.watching.strict = StrictnessWith(host_.settings().strict_seed);
  }
  const Checkout::Locked locked = checkout_->Lock();
  run.must_use_card = request.filter.tests.empty() && NeedsReview(*request.gate);
  run.tree_kernels = [this, is_reviewed = run.must_use_card](const RunResult& result) {
    const std::shared_ptr<Observation>& observed = result.finished.value().observed;
    const bool is_observed = observed != nullptr && observed->complete() && result.used.unobserved.empty();
    return KernelsInPlace(is_reviewed && is_observed ? observed.get() : nullptr);
  };
  return run;
}

TreeKernels LocalSandbox::KernelsInPlace(const Observation* run) {
  const Checkout::Locked locked = checkout_->Lock();
  if (!declared_) {
    declared_ = KernelsOfTree(host_.workspace().root(), host_.snapshot(), host_.workspace().state());
  }
  TreeKernels tree{*declared_,
                   [this](const std::string& file) { return IsOwnProgram(checkout_->Lock().memory, file); }};
  if (run != nullptr) {
    tree.library_with = [this, libraries = std::make_shared<LibraryKernels>(*run, locked.memory)](
                            const CardJournal::Kernel& kernel, const DeclaredKernel& declared) {
      const Checkout::Locked still_locked = checkout_->Lock();
      return libraries->FileWith(kernel, declared);
    };
  }
  return tree;
}

// A strict run has other variables, which PyTorch reads as it is imported.
WarmPython& LocalSandbox::WarmPythonOf(const Gate& gate, bool is_strict) {
  const Checkout::Locked locked = checkout_->Lock();
  return warm_[{&gate, is_strict}];
}

// What a gate uses is checked in each run of `assay run`, and in the first of a campaign.
bool LocalSandbox::NeedsReview(const Gate& gate) const {
  return !reviewed_.contains(&gate) || options_.kind != SandboxOptions::Kind::kKeptCopy;
}

void LocalSandbox::Review(const RunRequest& request, RunResult& result) {
  const Gate& gate = *request.gate;
  const Checkout::Locked locked = checkout_->Lock();
  const UsageCheck check(host_.workspace(), locked, request);
  if (!result.finished) {
    return check.TraceSources(result);
  }
  const std::shared_ptr<Observation> observed = std::exchange(result.finished->observed, nullptr);
  const Versions& versions = locked.memory.versions();
  RequireRepositoryIfAsked(host_.workspace(), versions.place(), *observed, result.log);
  result.command_compiles = CommandBuilds(gate) || Compiles(*observed, versions.sources());
  result.may_be_stale = result.command_compiles && !request.clean_build;
  if (gate.build.empty() && (!result.command_compiles || !versions.place().is_copy)) {
    result.build = records::Build::kNone;
  }
  if (!result.passed() && request.overlay->empty()) {
    AdviseOnRun({host_.workspace(), gate, versions, *observed, result.log, false, result.finished->ending.code},
                result.judgement);
  }
  if (NeedsReview(gate)) {
    check.Describe(*observed, result);
    check.TraceSources(result);
    reviewed_.insert(&gate);
  } else if (result.passed()) {
    // An installed copy that was equal to the baseline's code is not equal to a mutant's.
    RequireTheTreesCode(*observed, locked.provided, locked.memory, DeclaredFiles(host_.workspace(), gate));
  }
}

// An edit explains a problem with a program better than anything else does.
void LocalSandbox::Explain(const RunRequest& request, std::string why, RunResult& result) {
  try {
    const bool was_built = result.stage != Stage::kNotMeasured;
    if (was_built) {
      checkout_->RequireUnedited(*request.gate, result);
    }
  } catch (const NotMeasured& edit) {
    why = edit.what();
  }
  result.MarkNotMeasured(why);
}

}  // namespace assay
