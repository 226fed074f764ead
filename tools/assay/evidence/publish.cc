#include "tools/assay/evidence/publish.h"

#include <algorithm>

#include "records/generated_kinds.h"
#include "records/trust_kinds.h"
#include "tools/assay/base/glob.h"
#include "tools/assay/evidence/gate_rows.h"
#include "tools/assay/evidence/measurement.h"
#include "tools/assay/evidence/sections.h"
#include "tools/assay/evidence/sensitivity_section.h"
#include "tools/assay/evidence/skips.h"
#include "tools/assay/evidence/table.h"
#include "tools/assay/runners/skip_tree.h"

namespace assay {
namespace {

constexpr std::size_t kMostEarlierFailures = 20, kMostTestsInALine = 3;
constexpr std::size_t kNameBytes = 120, kWordBytes = 40;

// A hash or a version is no free text, and need not be shown. Anything else in its field is dropped.
std::string OnlyOf(std::string_view characters, const std::string& value) {
  return value.find_first_not_of(characters) == std::string::npos ? value : "";
}
std::string Hash(const std::string& value) { return OnlyOf("0123456789abcdef", value); }
std::string Compute(const std::string& value) { return OnlyOf("0123456789.+", value); }

// What `verify` needs of a result, with the gate and the card as its only texts.
GateResult WithoutText(const GateResult& result) {
  return {.gate = result.gate,
          .verdict = result.verdict,
          .passed = result.passed,
          .failed = result.failed,
          .skipped = result.skipped,
          .exit_code = result.exit_code,
          .seconds = result.seconds,
          .finished_us = result.finished_us,
          .digest = Hash(result.digest),
          .definition = Hash(result.definition),
          .tree = Hash(result.tree),
          .narrowed = result.narrowed,
          .build = result.build,
          .executable_sha256 = Hash(result.executable_sha256),
          .card = result.card,
          .compute = Compute(result.compute),
          .lease = result.lease,
          .reused = result.reused,
          .started = result.started,
          .lost = result.lost,
          .in_place = result.in_place,
          .shared_card = result.shared_card,
          .launches = result.launches,
          .own_kernels = result.own_kernels,
          .strict = result.strict,
          .strict_seed = result.strict_seed};
}

// The tools that decide most about a kernel's results, which are the last to lose their place.
Strings MostTellingFirst(Strings tools) {
  static const Strings kOrder = {"nvcc",   "nvc++",      "g++",      "gcc",      "clang",    "clang++", "c++",
                                 "cc",     "rustc",      "gfortran", "cudart",   "torch",    "triton",  "jax",
                                 "jaxlib", "tensorflow", "cupy*",    "numba*",   "python",   "cublas",  "cudnn",
                                 "nccl",   "nvrtc",      "numpy",    "*triton*", "nvidia-*", "cu*",     "pytest"};
  std::ranges::stable_sort(tools, {}, [](const std::string& tool) {
    const std::string_view name = std::string_view(tool).substr(0, tool.find(' '));
    return std::ranges::find_if(kOrder, [name](const std::string& pattern) { return MatchName(pattern, name); });
  });
  return tools;
}

// `verify` knows a mutant by its patch's id, so it needs no name.
MutantResult WithoutText(const MutantResult& mutant) {
  return {.outcome = mutant.outcome,
          .gate = mutant.gate,
          .old_tests = Hash(mutant.old_tests),
          .digest = Hash(mutant.digest),
          .patch = Hash(mutant.patch),
          .card = mutant.card,
          .compute = Compute(mutant.compute),
          .finished_us = mutant.finished_us,
          .reused = mutant.reused,
          .lost = mutant.lost,
          .strict = mutant.strict};
}

// An assertion of several indented lines is shown on one.
std::string WithSingleSpaces(std::string text) {
  const auto repeats = std::ranges::unique(text, [](char before, char next) { return before == ' ' && next == ' '; });
  text.erase(repeats.begin(), repeats.end());
  return text;
}

class Publisher {
 public:
  Publisher(const Detail& detail, const Redactor& redactor) : detail_(detail), redactor_(redactor) {}

  void AddResults(const Decision& decision, std::vector<GateResult>& into) {
    const Results& failures = decision.earlier_failures;
    for (std::size_t i = failures.size() - std::min(failures.size(), kMostEarlierFailures); i < failures.size(); ++i) {
      into.push_back(WithoutText(*failures[i]));
    }
    if (!failures.empty() && detail_.brief != Brief::kAll) {
      into.back().reason = Text(failures.back()->reason);
    }
    if (decision.lost != nullptr && std::ranges::count(decision.deciding, decision.lost) == 0) {
      into.push_back(WithoutText(*decision.lost));
      into.back().card.clear();
    }
    for (const GateResult* answer : decision.strict_answers) {
      into.push_back(WithoutText(*answer));
    }
    for (const GateResult* result : decision.deciding) {
      into.push_back(Row(*result));
    }
  }

  // Those that lived come first, and so are the last to lose their rows. Those that were killed come last.
  std::vector<MutantResult> Mutants(std::vector<MutantResult> mutants) const {
    std::ranges::stable_sort(mutants, {}, [](const MutantResult& mutant) {
      const Verdict verdict = VerdictOf(mutant.outcome);
      return std::pair(verdict == Verdict::kPass, verdict == Verdict::kNotMeasured);
    });
    std::size_t rows = 0;
    for (MutantResult& mutant : mutants) {
      const bool has_row = !mutant.mutant.empty() && ++rows <= detail_.mutant_rows;
      mutant = has_row ? Row(mutant) : WithoutText(mutant);
    }
    return mutants;
  }

  records::FailFirst Proof(const records::FailFirst& proof) const {
    return {.gate = proof.gate,
            .verdict = proof.verdict,
            .reason = Text(proof.reason),
            .base = Hash(proof.base),
            .digest = Hash(proof.digest),
            .before_failed = proof.before_failed,
            .before_passed = proof.before_passed,
            .after_passed = proof.after_passed,
            .finished_us = proof.finished_us};
  }

  EvidenceStatus Lapse(const EvidenceStatus& lapse) const {
    return {.gate = lapse.gate, .status = lapse.status, .reason = Text(lapse.reason)};
  }

  // `verify` decides by the ids, so all of them stay. Gaps are shown only beside kernels that lack a launch. The time
  // is left out, or the same results would give another block each time.
  records::KernelCoverage Comparison(records::KernelCoverage whole) const {
    std::ranges::transform(whole.lacking_ids, whole.lacking_ids.begin(), Hash);
    std::ranges::transform(whole.launched_ids, whole.launched_ids.begin(), Hash);
    return {.verdict = whole.verdict,
            .reason = Text(whole.reason),
            .kernels = whole.kernels,
            .gaps = whole.lacking_ids.empty() ? Strings() : Shortened(whole.gaps, detail_.names),
            .base = Hash(whole.base),
            .digest = Hash(whole.digest),
            .base_digest = Hash(whole.base_digest),
            .by_source = Text(whole.by_source),
            .lacking_ids = whole.lacking_ids,
            .launched_ids = whole.launched_ids};
  }

  // Those that lack a launch come first, and so are the last to lose their rows.
  std::vector<records::KernelUse> ChangedKernels(std::vector<records::KernelUse> kernels) const {
    kernels.resize(std::min(kernels.size(), detail_.mutant_rows));
    for (records::KernelUse& kernel : kernels) {
      kernel = {.kernel = Text(kernel.kernel, kKernelNameBytes),
                .file = Text(kernel.file, 2 * kNameBytes),
                .line = kernel.line,
                .status = kernel.status,
                .reason = Text(kernel.reason, 2 * kNameBytes),
                .excuse = Text(kernel.excuse, 2 * kNameBytes),
                .change = Text(kernel.change, kWordBytes),
                .launches = kernel.launches,
                .gates = Shortened(kernel.gates, std::min(detail_.names, kMostTestsInALine)),
                .tests = Shortened(kernel.tests, std::min(detail_.names, kMostTestsInALine))};
    }
    return kernels;
  }

  // The last record says how many had no room.
  Strings Measurements(Strings records) const {
    std::erase_if(records, [](const std::string& record) { return IsBlockKind(records::KindOfLine(record)); });
    const bool all_fit = records.size() <= detail_.measurements + 1;
    Strings kept;
    for (const std::string& record : all_fit ? records : First(records, detail_.measurements)) {
      kept.push_back(Measurement(record));
    }
    if (!all_fit) {
      kept.push_back(fmt::format(R"({{"kind":"left_out","version":1,"records":{}}})", records.size() - kept.size()));
    }
    return kept;
  }

 private:
  // At most `bytes` long, the dots of a cut included.
  std::string Text(std::string_view text, std::size_t bytes = SIZE_MAX) const {
    constexpr std::size_t kDots = 3;
    const std::size_t most = std::min(bytes, detail_.text_bytes);
    const std::string shown(Trim(Printable(redactor_.All(text))));
    return shown.size() <= most ? shown : Cut(shown, most - kDots);
  }

  Strings Names(const Strings& names, std::size_t most) const {
    Strings kept = First(names, std::min(most, detail_.names));
    for (std::string& name : kept) {
      name = Text(name, 2 * kNameBytes);
    }
    return kept;
  }

  // With a mark at the end if any were left out, now or when a block that is being signed was made.
  Strings Shortened(Strings names, std::size_t most) const {
    const bool shortened = std::erase(names, kMoreNames) > 0 || names.size() > most;
    names = First(std::move(names), most);
    for (std::string& name : names) {
      name = Text(name, kNameBytes);
    }
    if (shortened) {
      names.emplace_back(kMoreNames);
    }
    return names;
  }

  // The table has one list for all gates.
  Strings Untracked(const Strings& paths) {
    Strings kept;
    for (const std::string& path : paths) {
      if (untracked_.contains(path) || untracked_.size() < std::max<std::size_t>(1, detail_.names)) {
        untracked_.insert(path);
        kept.push_back(Text(path));
      }
    }
    if (kept.size() < paths.size()) {
      kept.emplace_back(kMoreNames);
    }
    return kept;
  }

  GateResult Row(const GateResult& result) {
    const bool passed = result.verdict == Verdict::kPass;
    const bool brief = detail_.brief == Brief::kAll || (passed && detail_.brief == Brief::kPasses);
    GateResult row = WithoutText(result);
    if (brief) {
      row.definition.clear();
      row.executable_sha256.clear();
      row.seconds = 0;
    }
    row.command = IsBrief(row) ? "" : Text(result.command, kNameBytes);
    row.driver = Text(result.driver, kWordBytes);
    row.files = Names(result.files, detail_.names);
    row.untracked = Untracked(result.untracked);
    row.unobserved = Text(result.unobserved, 2 * kNameBytes);
    row.unwatched = Text(result.unwatched, 2 * kNameBytes);
    row.not_strict = Text(result.not_strict, 2 * kNameBytes);
    row.toolchain = Shortened(MostTellingFirst(result.toolchain), 2 * detail_.names);
    row.fetched = Shortened(result.fetched, 2 * detail_.names);
    row.ignored = Shortened(result.ignored, std::min(detail_.names, kMostTestsInALine));
    if (passed) {
      AddSkips(result, row);
    } else if (!brief) {
      AddFailure(result, row);
    }
    return row;
  }

  void AddSkips(const GateResult& result, GateResult& row) const {
    if (result.skipped > 0 && !IsBrief(row)) {
      row.skipped_tests = Names(result.skipped_tests, kMostTestsInALine);
    }
    if (CountSkippedIds(result) <= detail_.skipped_ids) {
      const bool has_room = detail_.brief == Brief::kNone;
      row.skipped_ids = Hash(has_room ? result.skipped_ids : SkipTree::WithoutPasses(result.skipped_ids));
    }
  }

  void AddFailure(const GateResult& result, GateResult& row) const {
    row.reason = Text(result.reason);
    row.failed_tests = Names(result.failed_tests, detail_.names);
    row.assertions = Names(result.assertions, std::min(row.failed_tests.size(), kMostTestsInALine));
    std::ranges::transform(row.assertions, row.assertions.begin(), WithSingleSpaces);
  }

  MutantResult Row(const MutantResult& mutant) const {
    MutantResult row = WithoutText(mutant);
    row.mutant = Text(mutant.mutant, kNameBytes);
    row.killed_by = Names(mutant.killed_by, kMostTestsInALine);
    row.baseline = Text(mutant.baseline, kWordBytes);
    row.old_tests_outcome = Text(mutant.old_tests_outcome, kWordBytes);
    return row;
  }

  std::string Measurement(const std::string& record) const {
    const std::string kind = records::KindOfLine(record);
    if (kind == records::GeneratedSummary::kKind.name) {
      return records::Write(Shown(records::Read<records::GeneratedSummary>(record)));
    }
    if (kind == records::GeneratedSurvivor::kKind.name) {
      return records::Write(Shown(records::Read<records::GeneratedSurvivor>(record)));
    }
    if (kind == records::KernelSummary::kKind.name) {
      return records::Write(Shown(records::Read<records::KernelSummary>(record)));
    }
    if (kind == records::KernelStatus::kKind.name) {
      return records::Write(Shown(records::Read<records::KernelStatus>(record)));
    }
    const auto shown = [this](std::string_view text) { return Text(text, kSectionTextBytes); };
    const std::optional<std::string> sensitivity = ShownSensitivity(record, shown);
    return sensitivity ? *sensitivity : ShortMeasurement(record, shown);
  }

  records::GeneratedSummary Shown(const records::GeneratedSummary& sum) const {
    const bool gates_fit = Join(sum.gates).size() <= kSectionTextBytes;
    return {.gates = gates_fit ? sum.gates : Strings{Text(Join(sum.gates), kSectionTextBytes)},
            .digest = Hash(sum.digest),
            .scope = Text(sum.scope, kSectionTextBytes),
            .killed = sum.killed,
            .timeout = sum.timeout,
            .survived = sum.survived,
            .not_reached = sum.not_reached,
            .not_built = sum.not_built,
            .not_measured = sum.not_measured,
            .equivalent = sum.equivalent,
            .in_macros = sum.in_macros,
            .rebuilt = sum.rebuilt,
            .seconds = sum.seconds,
            .finished_us = sum.finished_us};
  }

  // Of the diff, only the lines that change are shown.
  records::GeneratedSurvivor Shown(const records::GeneratedSurvivor& survivor) const {
    std::string change;
    for (const std::string_view line : Split(survivor.change, '\n')) {
      if (line.starts_with('-') || line.starts_with('+')) {
        change += Text(line, kSectionTextBytes) + "\n";
      }
    }
    return {Text(survivor.file, 2 * kNameBytes), survivor.line, Text(survivor.mutator, kWordBytes),
            Text(survivor.outcome, kWordBytes), change};
  }

  records::KernelSummary Shown(const records::KernelSummary& sum) const {
    return {.verdict = sum.verdict,
            .reason = Text(sum.reason, kSectionTextBytes),
            .binary = Text(sum.binary, kNameBytes),
            .sha256 = Hash(sum.sha256),
            .base_sha256 = Hash(sum.base_sha256),
            .kernels = sum.kernels,
            .identical = sum.identical,
            .changed = sum.changed,
            .added = sum.added,
            .missing = sum.missing,
            .spills = sum.spills};
  }

  records::KernelStatus Shown(const records::KernelStatus& kernel) const {
    return {.status = kernel.status,
            .kernel = Text(kernel.kernel, kKernelNameBytes),
            .arch = Text(kernel.arch, kWordBytes),
            .code_sha256 = Hash(kernel.code_sha256),
            .registers = kernel.registers,
            .spills = kernel.spills,
            .stack_bytes = kernel.stack_bytes,
            .base_registers = kernel.base_registers,
            .base_spills = kernel.base_spills,
            .base_stack_bytes = kernel.base_stack_bytes,
            .over_ratchet = kernel.over_ratchet};
  }

  const Detail& detail_;
  const Redactor& redactor_;
  NameSet untracked_;
};

}  // namespace

Evidence Publishable(const Evidence& evidence, const Detail& detail, const Redactor& redactor) {
  Publisher publisher(detail, redactor);
  Evidence published{.mutants = publisher.Mutants(evidence.mutants),
                     .trees = evidence.trees,
                     .changed_kernels = publisher.ChangedKernels(evidence.changed_kernels),
                     .measurements = publisher.Measurements(evidence.measurements)};
  for (const auto& item : evidence.ResultsByGate()) {
    publisher.AddResults(Decide(item.second), published.results);
  }
  for (const records::FailFirst& proof : evidence.proofs) {
    published.proofs.push_back(publisher.Proof(proof));
  }
  for (const EvidenceStatus& lapse : evidence.lapses) {
    published.lapses.push_back(publisher.Lapse(lapse));
  }
  for (const records::KernelCoverage& comparison : evidence.comparisons) {
    published.comparisons.push_back(publisher.Comparison(comparison));
  }
  return published;
}

}  // namespace assay
