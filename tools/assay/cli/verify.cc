#include "tools/assay/evidence/verify.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

std::string Remarks(const EvidenceStatus& status) {
  Strings remarks;
  if (status.narrowed) remarks.emplace_back("narrowed");
  if (status.earlier_failures > 0) remarks.push_back(Count(status.earlier_failures, "earlier failure"));
  if (!status.card.empty()) remarks.push_back(status.card);
  return status.reason + (remarks.empty() ? "" : " (" + Join(remarks, "; ") + ")");
}

class VerifyCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("files", "FILE", files_, "Texts that hold evidence blocks; - is standard input");
    options.Optional("--head", "REV", head_, "The commit to check; HEAD by default");
    options.Optional("--base", "REV", base_, "The commit that it is to be merged into, whose rules count too");
    options.Flag("--shadow", shadow_, "Report, and exit 0 whatever the statuses");
    options.Flag("--approved", approved_, "A maintainer has approved the gates that are retired");
    options.Optional("--summary", "FILE", summary_, "Append the table to a file, as Markdown");
  }

  int Run(Console& console) override {
    const Evidence evidence = ReadEvidence(files_);
    const Verification verification = Verify(ProjectGit(), evidence, head_.value_or("HEAD"), base_);
    if (base_ && !verification.diff_known) {
      console.Remark(
          "note: the base and the head have no common commit here, so no gate is unaffected; fetch more history");
    }
    Tally tally;
    Strings again;
    std::string mutate;
    std::size_t width = 0;
    std::vector<Strings> rows = {{"Gate", "Status", "Why"}};
    for (const EvidenceStatus& status : verification.statuses) width = std::max(width, status.gate.size());
    for (const EvidenceStatus& status : verification.statuses) {
      const Verdict verdict =
          approved_ && status.status == Status::kRetired ? Verdict::kPass : VerdictOf(status.status);
      const std::string word(Name(status.status));
      console.Emit(status);
      console.Row({word, status.gate, Remarks(status)}, {12, width}, word, verdict);
      rows.push_back(
          {Code(status.gate), verdict == Verdict::kPass ? word : "**" + word + "**", Code(Remarks(status), 600)});
      tally.Add(word, verdict);
      if (verdict != Verdict::kPass && status.status != Status::kRetired) again.push_back(status.gate);
      if (verdict != Verdict::kPass && Contains(status.reason, " mutant")) mutate += " --gate " + status.gate;
    }
    const std::string total =
        fmt::format("{}: {}{}", verification.head.substr(0, 12), rows.size() > 1 ? tally.Text() : "no gate is required",
                    shadow_ ? " (shadow: not enforced)" : "");
    console.Say(total);
    if (!again.empty())
      console.Say(fmt::format("next: assay run {}{} && assay evidence", Join(again, " "),
                              mutate.empty() ? "" : " && assay mutate" + mutate));
    if (summary_) Append(*summary_, fmt::format("### assay verify {}\n\n{}", total, MarkdownTable(rows)));
    return shadow_ ? records::kExitPass : ExitCode(tally.verdict());
  }

 private:
  Strings files_;
  std::optional<std::string> head_, base_, summary_;
  bool shadow_ = false, approved_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeVerify() { return std::make_unique<VerifyCommand>(); }

}  // namespace assay
