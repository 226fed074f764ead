#include <algorithm>

#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/runners/findings.h"

namespace assay {
namespace {

Evidence OnlyBlock(const std::string& file) {
  const std::string text = ReadText(file, kMaxBodyBytes);
  if (const std::size_t blocks = FindBlocks(text).size(); blocks != 1) {
    throw Refused(fmt::format("{} holds {} evidence blocks, and --from signs exactly one", file, blocks));
  }
  Evidence evidence;
  BlockReader().ReadAll(text, file, evidence);
  return evidence;
}

class EvidenceCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to show; all of them when no gate or lane is named");
    options.Repeated("--lane", "L", lanes_, "The gates of a lane");
    options.Optional("--out", "FILE", out_, "Write to a file, not to standard output");
    options.Optional("--update", "BODY", update_,
                     "Put the block into this text, in the place of the earlier one; - is standard input");
    options.Integer("--max-chars", "N", most_, 1000, kMaxBlockCharacters,
                    "Keep the block shorter than this; 60,000 by default");
    options.Optional("--sign", "KEY", key_,
                     "Sign the block with an SSH key: a private one, or a public one in ssh-agent");
    options.Optional("--from", "FILE", from_, "Sign the block in this file, which another machine made");
  }

  int Run(Console& console) override {
    if (from_ && (!key_ || !gates_.empty() || !lanes_.empty())) {
      throw Refused("--from signs a block as it is: it needs --sign, and takes no gate or lane");
    }
    const Workspace workspace = Workspace::Open();
    const std::vector<const Gate*> gates = workspace.config().Select(gates_, lanes_);
    const std::string body = update_ ? ReadFile(*update_, kMaxBodyBytes) : "";
    RefuseUtf16(body, update_.value_or(""));
    const std::optional<std::string> target = out_ || update_ == "-" ? out_ : update_;
    if (out_) {
      workspace.NoteWritten(*out_);
    }

    Snapshot snapshot = workspace.Snap();
    // These are about to hold a block, or are the text for one: no run has read them, unless git tracks them.
    Strings texts = workspace.Redirections();
    for (const std::optional<std::string>& file : {out_, update_, from_}) {
      const auto path = file ? workspace.PathOf(*file) : std::nullopt;
      if (path && (Has(snapshot.untracked, *path) || FindEntry(snapshot.tree, *path) == nullptr)) {
        texts.push_back(*path);
      }
    }
    std::erase_if(snapshot.tree,
                  [&](const Entry& entry) { return Has(texts, entry.path) && Has(snapshot.untracked, entry.path); });
    for (const std::string& path : texts) {
      if (FindEntry(snapshot.tree, path) != nullptr || Has(snapshot.written, path)) {
        continue;
      }
      workspace.NoteWritten(workspace.root() / path);
      snapshot.written.push_back(path);
    }

    const Evidence evidence = from_ ? OnlyBlock(*from_) : CollectEvidence(workspace, snapshot, gates);
    if (evidence.results.empty() && evidence.proofs.empty() && evidence.measurements.empty() &&
        std::ranges::count(evidence.mutants, 0, &MutantResult::finished_us) == std::ssize(evidence.mutants)) {
      throw NotMeasured("no gate has a result here; `assay run` makes some");
    }
    const std::size_t most = most_.value_or(kMaxBlockCharacters);
    std::string text = from_ ? WriteSignedBlock(evidence, *key_) : FitBlock(workspace, snapshot, evidence, most, key_);
    if (text.size() >= most) {
      throw Refused(
          fmt::format("signed, the block has {} characters; make it again with a lower --max-chars", text.size()));
    }
    if (update_) {
      text = UpdateBody(body, text, workspace, snapshot);
    }
    if (target) {
      WriteAtomic(*target, text);
    }
    if (!out_) {
      console.Print(text);
    }
    const std::string payload = evidence.Payload();
    for (const std::string_view line : Split(payload, '\n')) {
      console.EmitLine(std::string(line));
    }

    NameSet untracked;
    for (const GateResult& result : evidence.results) {
      untracked.insert(result.untracked.begin(), result.untracked.end());
    }
    std::erase_if(untracked, [&](const std::string& path) {
      return !Has(snapshot.untracked, path) && FindEntry(snapshot.tree, path) != nullptr;
    });
    RemarkOnUntracked({untracked.begin(), untracked.end()}, console);
    for (const EvidenceStatus& lapse : evidence.lapses) {
      if (lapse.status == Status::kStale) {
        console.Remark(fmt::format("note: {0} is stale: {1}; next: assay run {0}", lapse.gate, lapse.reason));
      }
    }
    return records::kExitPass;
  }

 private:
  Strings gates_, lanes_;
  std::optional<std::string> out_, update_, key_, from_;
  std::optional<int> most_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeEvidence() { return std::make_unique<EvidenceCommand>(); }

}  // namespace assay
