#include "tools/assay/audit/audit.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

class AuditCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("--base", "REV", base_, "The commit that the change is to be merged into");
    options.Optional("--head", "REV", head_, "The change's last commit; HEAD by default");
    options.Flag("--approved", approved_, "A maintainer has approved this head");
    options.Optional("--summary", "FILE", summary_, "Append the table to a file, as Markdown");
  }

  int Run(Console& console) override {
    const Git git = ProjectGit();
    const std::string head = git.Commit(head_.value_or("HEAD"));
    const std::vector<records::AuditFinding> findings = Audit(git, base_, head, approved_);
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
    const std::string total =
        fmt::format("{}: {}", head.substr(0, 12),
                    findings.empty() ? "nothing is loosened" : tally.Text() + (approved_ ? " (approved)" : ""));
    const char* next = verdict == Verdict::kFail
                           ? "next: undo each loosening, or add a line `PIN(YYYY-MM-DD): reason` that names its subject"
                           : "next: a maintainer reviews these, and the audit runs again with --approved";
    console.Say(total);
    if (verdict != Verdict::kPass) console.Say(next);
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
  bool approved_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeAudit() { return std::make_unique<AuditCommand>(); }

}  // namespace assay
