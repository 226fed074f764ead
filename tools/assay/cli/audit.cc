#include "tools/assay/policy/audit.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/fold.h"

namespace assay {
namespace {

class AuditCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("--base", "REV", base_, "The commit that the change is to be merged into");
    options.Optional("--head", "REV", head_, "The change's last commit; HEAD by default");
    options.Flag("--approved", approved_, "A maintainer has approved this head");
    options.Repeated("--fold", "REV", sources_, "The head of a pull request that this change folds in");
    options.Repeated("sources", "REV", more_sources_, "More of them, after --fold");
    options.Repeated("--receipts", "FILE", receipts_, "A text that holds the fold's receipts; - is standard input");
    options.Optional("--summary", "FILE", summary_, "Append the table to a file, as Markdown");
  }

  int Run(Console& console) override {
    const Git git = ProjectGit();
    const std::string head = git.Commit(head_.value_or("HEAD"));
    if (sources_.empty() && !(more_sources_.empty() && receipts_.empty())) {
      throw Refused("source heads and --receipts are for --fold; see --help");
    }
    std::vector<records::AuditFinding> findings = Audit(git, base_, head, approved_);
    const char* remedy = "next: undo each loosening, or add a line `PIN(YYYY-MM-DD): reason` that names its subject";
    if (!sources_.empty()) {
      sources_.insert(sources_.end(), more_sources_.begin(), more_sources_.end());
      for (records::AuditFinding& finding : AuditFold(git, base_, head, sources_, ReadReceipts(receipts_))) {
        finding.approved = approved_;
        if (VerdictOf(finding) == Verdict::kFail) {
          remedy = "next: merge each source, and `assay attest` with every --ticket";
        }
        findings.push_back(std::move(finding));
      }
    }
    Tally tally;
    std::vector<Strings> rows = {{"Standing", "Rule", "Subject", "Detail"}};
    for (const records::AuditFinding& finding : findings) {
      const std::string word(Name(finding.standing));
      const std::string detail = finding.detail + (finding.pin.empty() ? "" : "; " + finding.pin);
      console.Emit(finding);
      console.Row({word, finding.rule, finding.subject + ": " + detail}, {12, 20}, word, VerdictOf(finding));
      rows.push_back({word, finding.rule, Code(finding.subject), Code(detail, 600)});
      tally.Add(word, VerdictOf(finding));
    }
    const Verdict verdict = findings.empty() ? Verdict::kPass : tally.verdict();
    const std::string total = fmt::format(
        "{}: {}", head.substr(0, 12),
        findings.empty() ? (sources_.empty() ? "nothing is loosened" : "nothing is loosened, and the fold is whole")
                         : tally.Text() + (approved_ ? " (approved)" : ""));
    const char* next = verdict == Verdict::kFail
                           ? remedy
                           : "next: a maintainer reviews these, and the audit runs again with --approved";
    console.Say(total);
    if (verdict != Verdict::kPass) {
      console.Say(next);
    }
    if (summary_) {
      Append(*summary_,
             fmt::format("### assay audit {}\n\n{}{}\n\n", total, findings.empty() ? "" : MarkdownTable(rows),
                         verdict == Verdict::kPass ? "" : next));
    }
    return ExitCode(verdict);
  }

 private:
  std::string base_;
  std::optional<std::string> head_, summary_;
  Strings sources_, more_sources_, receipts_;
  bool approved_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeAudit() { return std::make_unique<AuditCommand>(); }

}  // namespace assay
