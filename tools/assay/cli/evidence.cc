#include "tools/assay/base/redact.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/policy/fit_block.h"
#include "tools/assay/policy/update_body.h"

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

void EmitRecords(const Evidence& evidence, Console& console) {
  if (!console.json()) {
    return;
  }
  const std::string payload = Redactor(CurrentEnv()).AllInJson(evidence.Payload());
  for (const std::string_view line : Split(payload, '\n')) {
    console.EmitLine(std::string(line));
  }
}

void RemarkOnStale(const Evidence& evidence, Console& console) {
  for (const EvidenceStatus& lapse : evidence.lapses) {
    if (lapse.status == Status::kStale) {
      console.Remark(fmt::format("note: {0} is stale: {1}; next: assay run {0}", lapse.gate, lapse.reason));
    }
  }
}

class EvidenceCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to show; all of them when no gate or lane is named");
    options.Repeated("--lane", "LANE", lanes_, "The gates of a lane");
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
    CheckFlags();
    const Workspace workspace = Workspace::Open();
    const std::vector<const Gate*> gates = workspace.config().Select(gates_, lanes_);
    const std::string body = ReadBody();
    if (out_) {
      workspace.NoteWritten(*out_);
    }
    const Snapshot snapshot = SnapWithoutTexts(workspace, NamedFiles());
    const Evidence evidence = from_ ? OnlyBlock(*from_) : CollectEvidence(workspace, snapshot, gates);
    if (!HasResults(evidence)) {
      throw NotMeasured("no gate has a result here; `assay run` makes some");
    }

    const std::size_t most = most_.value_or(kMaxBlockCharacters);
    std::string text = from_ ? SignBlock(evidence, most, *key_) : FitBlock(workspace, snapshot, evidence, most, key_);
    if (update_) {
      text = UpdateBody(body, text, workspace, snapshot, console.Remarks());
    }
    Deliver(text, console);
    EmitRecords(evidence, console);
    RemarkOnUntracked(UntrackedInputs(evidence, snapshot), console);
    RemarkOnStale(evidence, console);
    return records::kExitPass;
  }

 private:
  void CheckFlags() const {
    const bool selects = !gates_.empty() || !lanes_.empty();
    if (from_ && (!key_ || selects)) {
      throw Refused("--from signs a block as it is: it needs --sign, and takes no gate or lane");
    }
  }

  std::string ReadBody() const {
    if (!update_) {
      return "";
    }
    std::string body = ReadFile(*update_, kMaxBodyBytes);
    RefuseUtf16(body, *update_);
    return body;
  }

  Strings NamedFiles() const {
    Strings files;
    for (const std::optional<std::string>& file : {out_, update_, from_}) {
      if (file && *file != "-") {
        files.push_back(*file);
      }
    }
    return files;
  }

  void Deliver(const std::string& text, Console& console) const {
    if (out_) {
      WriteAtomic(*out_, text);
      return;
    }
    if (update_ && *update_ != "-") {
      WriteAtomic(*update_, text);
    }
    console.Print(text);
  }

  Strings gates_, lanes_;
  std::optional<std::string> out_, update_, key_, from_;
  std::optional<int> most_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeEvidence() { return std::make_unique<EvidenceCommand>(); }

}  // namespace assay
