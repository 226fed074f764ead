#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_verdicts.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/in_toto.h"

namespace assay {
namespace {

void RequireFiles(const Strings& files) {
  for (const std::string& file : files) {
    if (file != "-" && !Stat(file)) {
      ThrowErrno("read", file);
    }
  }
}

// After a refusal, no older statement may go on saying PASSED.
void EmptyStatement(const std::string& file) {
  if (!fs::is_regular_file(file)) {
    return;
  }
  if (const std::string start = ReadStart(file, 200); !start.empty() && !Contains(start, "in-toto.io")) {
    throw Refused(file + " holds something other than an in-toto statement; name another file");
  }
  WriteAtomic(file, "");
}

class VerifyCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("files", "FILE", files_, "Texts that hold evidence blocks and receipts; - is standard input");
    options.Optional("--head", "REV", head_, "The commit to check; HEAD by default");
    options.Optional("--base", "REV", base_, "The commit that it is to be merged into, whose rules and keys count too");
    options.Repeated("--receipts", "FILE", receipts_, "A text in which only receipts count, such as the comments");
    options.Flag("--require-signature", require_signature_, "Count only signed passes, whatever the config says");
    options.Flag("--shadow", shadow_, "Record the verdict, and exit 0 whatever it is");
    options.Flag("--approved", approved_, "A maintainer has approved the gates that are retired");
    options.Optional("--summary", "FILE", summary_, "Append the table to a file, as Markdown");
    options.Optional("--in-toto", "FILE", in_toto_, "Write the gates' results as an in-toto test-result statement");
  }

  int Run(Console& console) override {
    if (in_toto_) {
      EmptyStatement(*in_toto_);
    }
    const Git git = ProjectGit();
    const std::string head = git.Commit(head_.value_or("HEAD"));
    if (base_) {
      git.Commit(*base_);
    }
    if (files_.empty()) {
      throw Refused("name a file that holds evidence, or - for standard input");
    }
    RequireFiles(files_);
    RequireFiles(receipts_);

    VerifyReport report;
    int exit_code = records::kExitRefused;
    try {
      report = Check(git, head, console);
      exit_code = ExitCode(report.verdict);
    } catch (const Refused& error) {
      if (!shadow_) {
        throw;
      }
      report = ReportOnRefusal(error);
    }
    Show(head, report, exit_code, console);
    if (!shadow_) {
      return exit_code;
    }
    const std::string& reason = exit_code == records::kExitRefused ? report.lines.front().why : report.total;
    console.Emit(records::ShadowVerdict{head, report.verdict, exit_code, reason});
    return records::kExitPass;
  }

 private:
  VerifyReport Check(const Git& git, const std::string& head, Console& console) const {
    Evidence evidence = ReadEvidence(files_);
    evidence.receipts = ReadReceipts(receipts_, std::move(evidence.receipts));
    const TrustedVerification found = VerifyWithTrust(git, evidence, head, base_, require_signature_);
    if (in_toto_) {
      WriteAtomic(*in_toto_, InTotoStatement(git, found.gates));
    }

    EmitVerification(found, base_.has_value(), console);
    return ReportOn(found, approved_, "assay evidence");
  }

  void Show(const std::string& head, const VerifyReport& report, int exit_code, Console& console) const {
    const std::string total =
        fmt::format("{}: {}{}", head.substr(0, 12), report.total,
                    shadow_ ? fmt::format(" (shadow: not enforced; it would exit {})", exit_code) : "");
    ShowReport(report, total, console);
    if (!summary_) {
      return;
    }
    std::vector<Strings> rows = {{"Gate", "Status", "Why"}};
    for (const auto& [word, subject, why, verdict] : report.lines) {
      rows.push_back({Code(subject), verdict == Verdict::kPass ? word : "**" + word + "**", Code(why, 600)});
    }
    Append(*summary_, fmt::format("### assay verify {}\n\n{}", total, MarkdownTable(rows)));
  }

  Strings files_, receipts_;
  std::optional<std::string> head_, base_, summary_, in_toto_;
  bool shadow_ = false, approved_ = false, require_signature_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeVerify() { return std::make_unique<VerifyCommand>(); }

}  // namespace assay
