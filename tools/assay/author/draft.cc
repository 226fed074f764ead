#include "tools/assay/author/draft.h"

#include <algorithm>
#include <vector>

#include "tools/assay/author/gh.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/policy/fit_block.h"
#include "tools/assay/policy/update_body.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

void Silent(const std::string& /*remark*/) {}

Evidence ReadableBlocks(const std::string& text) {
  Evidence evidence;
  BlockReader reader;
  for (const BlockText& block : FindBlocks(text)) {
    try {
      reader.ReadAll(block.text, "", evidence);
    } catch (const Refused&) {
      continue;  // It shows nothing. `verify` refuses the posted text, and names the block.
    }
  }
  return evidence;
}

// The gates of which something was measured on the present content, or may have failed unseen.
NameSet MeasuredGates(const Evidence& stored) {
  NameSet gates;
  for (const GateResult& result : stored.results) {
    if (result.verdict != Verdict::kNotMeasured || result.lost) {
      gates.insert(result.gate);
    }
  }
  for (const EvidenceStatus& lapse : stored.lapses) {
    gates.erase(lapse.gate);
  }
  for (const MutantResult& mutant : stored.mutants) {
    if (mutant.outcome != Outcome::kNotMeasured || mutant.lost) {
      gates.insert(mutant.gate);
    }
  }
  for (const records::FailFirst& proof : stored.proofs) {
    if (proof.verdict != Verdict::kNotMeasured) {
      gates.insert(proof.gate);
    }
  }
  return gates;
}

void AddUnpushed(const Strings& paths, Verdict verdict, VerifyReport& report) {
  const std::string why = fmt::format("the working tree differs from the pull request's head in {}{}", Some(paths),
                                      verdict == Verdict::kFail ? ", and a gate fails on it" : "");
  report.lines.push_back({"unpushed", "(branch)", why, verdict});
  report.verdict = Worst(report.verdict, verdict);
  report.total += "; uncommitted or unpushed work";
  report.next.emplace(report.next.begin(), "commit and push, since results from here do not verify against that head");
}

}  // namespace

Draft::Draft(const Workspace& workspace, const Snapshot& snapshot, std::optional<std::string> base)
    : workspace_(workspace), snapshot_(snapshot), base_(std::move(base)), work_(workspace, snapshot) {}

Evidence Draft::Stored() const { return CollectEvidence(workspace_, snapshot_, workspace_.config().Select({}, {})); }

// Results that are too many for one block have a status all the same.
std::string Draft::WholeBlock(const Evidence& stored, const std::optional<std::string>& key_file) const {
  if (!HasResults(stored)) {
    return "";
  }
  const std::optional<std::string> usual = TryToFitBlock(workspace_, snapshot_, stored, kMaxBlockCharacters, key_file);
  return usual ? *usual : FitBlock(workspace_, snapshot_, stored, kMaxBodyBytes, key_file);
}

Assessment Draft::AssessText(const std::string& text, const std::string& own_block, const Evidence& stored) const {
  const std::string commit = work_.For(stored);
  Assessment assessment{.evidence = ReadableBlocks(text), .uncommitted = !work_.IsHead(commit)};
  assessment.found =
      VerifyWithTrust(work_.git(), assessment.evidence, commit, base_, false, ReadableBlocks(own_block).Payload());
  if (assessment.uncommitted) {
    assessment.found.gates.head = "HEAD";
  }
  return assessment;
}

Assessment Draft::Assess(const std::optional<std::string>& key_file) const {
  const Evidence stored = Stored();
  const std::string block = WholeBlock(stored, key_file);
  return AssessText(block, block, stored);
}

Assessment Draft::Assess(const Destination& destination) const {
  const Evidence stored = Stored();
  const std::string block = WholeBlock(stored, std::nullopt);
  return AssessText(UpdateBody(destination.body, block, workspace_, snapshot_, Silent, destination.head), block,
                    stored);
}

Posting Draft::Compose(const Destination& destination, const std::optional<std::string>& key_file,
                       const Progress& remark) const {
  NameSet shown = MeasuredGates(Stored());
  const Assessment assessment = Assess(destination);
  for (const Lack& lack : assessment.found.gates.lacks) {
    shown.insert(lack.gate);
  }
  std::vector<const Gate*> gates = workspace_.config().Select({}, {});
  std::erase_if(gates, [&](const Gate* gate) { return !shown.contains(gate->name); });
  const Evidence evidence = CollectEvidence(workspace_, snapshot_, gates);

  const auto body_with = [&](const std::string& block, const Progress& hear) {
    return UpdateBody(destination.body, block, workspace_, snapshot_, hear, destination.head);
  };
  if (!HasResults(evidence)) {
    return {"", body_with("", remark)};
  }
  // Which earlier blocks stay depends on the new one, so the room is found by trying.
  std::size_t most = kMaxBlockCharacters;
  while (const std::optional<std::string> block = TryToFitBlock(workspace_, snapshot_, evidence, most, key_file)) {
    const std::size_t characters = CountCharacters(body_with(*block, Silent));
    if (characters <= kMaxBodyCharacters) {
      return {*block, body_with(*block, remark)};
    }
    most = block->size() + 1 - std::min(block->size(), characters - kMaxBodyCharacters);
  }
  throw Refused(
      fmt::format("the block does not fit in the pull request's body, which has {} characters and may have {}; "
                  "shorten the text, or remove a block that is no longer needed",
                  CountCharacters(destination.body), kMaxBodyCharacters));
}

Conclusion Draft::Conclude(const Destination& posted, const Strings& comments) const {
  Evidence evidence;
  BlockReader().ReadAll(posted.body, "the pull request's body", evidence);
  std::size_t room = kMaxPayloadBytes;
  for (const std::string& comment : comments) {
    FindReceipts(comment, "a comment on the pull request", room, evidence.receipts);
  }
  const Assessment here = Assess(posted);
  TrustedVerification found = VerifyWithTrust(workspace_.git(), evidence, posted.head, base_);
  found.gates.lacks =
      here.found.gates.lacks;  // The next `assay pr` runs on the working tree, and signs what is stored.
  VerifyReport report = ReportOn(found, false, "assay pr");
  if (const Strings unpushed = Unpushed(posted.head); !unpushed.empty()) {
    const bool failed = std::ranges::any_of(found.gates.lacks, &Lack::failed);
    AddUnpushed(unpushed, failed ? Verdict::kFail : Verdict::kNotMeasured, report);
  }
  return {std::move(found), std::move(report)};
}

Strings Draft::Unpushed(const std::string& commit) const {
  const Config& config = workspace_.config();
  const Tree differing = Differences(work_.git().TreeOf(commit), work_.git().TreeOf(work_.For(Stored())));
  NameSet paths;
  for (const Entry& entry : differing) {
    if (entry.path == kConfigName || (config.require_mutants && IsPatch(config, entry))) {
      paths.insert(entry.path);
    }
  }
  const InputIndex inputs(config, differing);
  for (const std::string& gate : config.Required()) {
    for (const Entry* entry : inputs.Of(config.GateNamed(gate))) {
      paths.insert(entry->path);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace assay
