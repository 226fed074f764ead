#include "tools/assay/policy/audit.h"

#include <algorithm>

#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/fold.h"

namespace assay {
namespace {

std::string DetailOf(const records::AuditFinding& finding) {
  return finding.detail + (finding.pin.empty() ? "" : "; " + finding.pin);
}

std::string Table(const std::vector<records::AuditFinding>& findings) {
  std::vector<Strings> rows = {{"Standing", "Rule", "Subject", "Detail"}};
  for (const records::AuditFinding& finding : findings) {
    rows.push_back(
        {std::string(Name(finding.standing)), finding.rule, Code(finding.subject), Code(DetailOf(finding), 600)});
  }
  return findings.empty() ? "" : MarkdownTable(rows);
}

// Empty after a pass.
std::string NextStep(Verdict verdict, const std::vector<records::AuditFinding>& of_fold) {
  if (std::ranges::any_of(of_fold, [](const auto& finding) { return VerdictOf(finding) == Verdict::kFail; })) {
    return "next: merge each source, and `assay attest` with every --ticket";
  }
  if (verdict == Verdict::kFail) {
    return "next: undo each loosening, or add a line `PIN(YYYY-MM-DD): reason` whose reason names what was loosened, "
           "in backticks";
  }
  return verdict == Verdict::kPass ? "" : "next: a maintainer reviews these, and the audit runs again with --approved";
}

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
    const std::vector<records::AuditFinding> of_fold = FoldFindings(git, head);
    findings.insert(findings.end(), of_fold.begin(), of_fold.end());

    Tally tally;
    for (const records::AuditFinding& finding : findings) {
      const std::string word(Name(finding.standing));
      console.Emit(finding);
      console.Row({word, finding.rule, finding.subject + ": " + DetailOf(finding)}, {12, 20}, word, VerdictOf(finding));
      tally.Add(word, VerdictOf(finding));
    }
    const Verdict verdict = findings.empty() ? Verdict::kPass : tally.verdict();
    const std::string total = fmt::format("{}: {}", head.substr(0, 12), Total(tally, findings.empty()));
    const std::string next = NextStep(verdict, of_fold);
    console.Say(total);
    if (!next.empty()) {
      console.Say(next);
    }
    if (summary_) {
      Append(*summary_, fmt::format("### assay audit {}\n\n{}{}\n\n", total, Table(findings), next));
    }
    return ExitCode(verdict);
  }

 private:
  std::vector<records::AuditFinding> FoldFindings(const Git& git, const std::string& head) const {
    if (sources_.empty()) {
      return {};
    }
    Strings sources = sources_;
    sources.insert(sources.end(), more_sources_.begin(), more_sources_.end());
    std::vector<records::AuditFinding> findings = AuditFold(git, base_, head, sources, ReadReceipts(receipts_));
    for (records::AuditFinding& finding : findings) {
      finding.approved = approved_;
    }
    return findings;
  }

  std::string Total(const Tally& tally, bool nothing_found) const {
    if (nothing_found) {
      return sources_.empty() ? "nothing is loosened" : "nothing is loosened, and the fold is whole";
    }
    return tally.Text() + (approved_ ? " (approved)" : "");
  }

  std::string base_;
  std::optional<std::string> head_, summary_;
  Strings sources_, more_sources_, receipts_;
  bool approved_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeAudit() { return std::make_unique<AuditCommand>(); }

}  // namespace assay
