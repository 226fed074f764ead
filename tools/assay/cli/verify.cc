#include "tools/assay/cli/shared.h"
#include "tools/assay/evidence/markdown.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/in_toto.h"
#include "tools/assay/policy/trusted_verify.h"

namespace assay {
namespace {

using records::Trust;

std::string Remarks(const EvidenceStatus& status) {
  Strings remarks;
  if (status.narrowed) {
    remarks.emplace_back("narrowed");
  }
  if (status.earlier_failures > 0) {
    remarks.push_back(Count(status.earlier_failures, "earlier failure"));
  }
  if (!status.card.empty()) {
    remarks.push_back(status.card);
  }
  return status.reason + (remarks.empty() ? "" : " (" + Join(remarks, "; ") + ")");
}

// The same lines for the terminal and for the summary, and what they come to.
struct Report {
  struct Line {
    std::string word, subject, why;
    Verdict verdict;
  };
  std::vector<Line> lines;
  Verdict verdict = Verdict::kNotMeasured;
  std::string total;
  Strings next;
};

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
    if (in_toto_ && fs::is_regular_file(*in_toto_)) {
      if (const std::string start = ReadStart(*in_toto_, 200); !start.empty() && !Contains(start, "in-toto.io")) {
        throw Refused(*in_toto_ + " holds something other than an in-toto statement; name another file");
      }
      WriteAtomic(*in_toto_, "");  // After a refusal, no older statement may go on saying PASSED.
    }
    const Git git = ProjectGit();
    const std::string head = git.Commit(head_.value_or("HEAD"));
    if (base_) {
      git.Commit(*base_);
    }
    if (files_.empty()) {
      throw Refused("name a file that holds evidence, or - for standard input");
    }
    for (const Strings* files : {&files_, &receipts_}) {
      for (const std::string& file : *files) {
        if (file != "-" && !Stat(file)) {
          ThrowErrno("read", file);
        }
      }
    }

    Report report;
    int exit_code = records::kExitRefused;
    try {
      report = Check(git, head, console);
      exit_code = ExitCode(report.verdict);
    } catch (const Refused& error) {
      if (!shadow_) {
        throw;
      }
      report = {.lines = {{"refused", "(input)", error.what(), Verdict::kNotMeasured}}, .total = "refused"};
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
  Report Check(const Git& git, const std::string& head, Console& console) const {
    Evidence evidence = ReadEvidence(files_);
    evidence.receipts = ReadReceipts(receipts_, std::move(evidence.receipts));
    const TrustedVerification found = VerifyWithTrust(git, evidence, head, base_, require_signature_);
    if (base_ && !found.gates.diff_known) {
      console.Remark(
          "note: the base and the head have no common commit here, so no gate is unaffected; fetch more history");
    }
    if (!base_ && !found.signatures.empty()) {
      console.Remark("note: without --base the head names its own signers, and may have added any key");
    }
    if (in_toto_) {
      WriteAtomic(*in_toto_, InTotoStatement(git, found.gates));
    }

    Report report = OfGates(found, console);
    for (const records::SignatureStatus& status : found.signatures) {
      console.Emit(status);
      const Verdict verdict = status.status == Trust::kTrusted   ? Verdict::kPass
                              : status.status == Trust::kInvalid ? Verdict::kFail
                                                                 : Verdict::kNotMeasured;
      report.lines.push_back({std::string(Name(status.status)), fmt::format("({} key)", Name(status.purpose)),
                              fmt::format("{}{}{}", status.signer.empty() ? "" : status.signer + ", ", status.key,
                                          status.reason.empty() ? "" : ": " + status.reason),
                              verdict});
      if (verdict != Verdict::kFail) {
        continue;
      }
      report.verdict = Verdict::kFail;
      report.total += "; an invalid signature";
    }
    if (const auto& review = found.review) {
      console.Emit(*review);
      report.lines.push_back({std::string(Name(review->verdict)), "(review)", review->reason, review->verdict});
      report.verdict = Worst(report.verdict, review->verdict);
      report.total += fmt::format("; review: {}", Name(review->verdict));
      if (review->verdict != Verdict::kPass) {
        report.next.push_back(fmt::format("a reviewer runs assay attest --sign KEY --verdict pass --head {}{}",
                                          head.substr(0, 12), review->open.empty() ? "" : " --closes ID"));
      }
    }
    return report;
  }

  Report OfGates(const TrustedVerification& found, Console& console) const {
    Report report;
    Tally tally;
    Strings again;
    std::string mutate;
    for (const EvidenceStatus& status : found.gates.statuses) {
      const Verdict verdict =
          approved_ && status.status == Status::kRetired ? Verdict::kPass : VerdictOf(status.status);
      console.Emit(status);
      report.lines.push_back({std::string(Name(status.status)), status.gate, Remarks(status), verdict});
      tally.Add(Name(status.status), verdict);
      if (verdict != Verdict::kPass && status.status != Status::kRetired) {
        again.push_back(status.gate);
      }
      if (verdict != Verdict::kPass && Contains(status.reason, " mutant")) {
        mutate += " --gate " + status.gate;
      }
    }
    report.verdict = tally.verdict();
    report.total = report.lines.empty() ? "no gate is required" : tally.Text();
    if (!again.empty()) {
      report.next.push_back(fmt::format("assay run {}{} && assay evidence{}", Join(again, " "),
                                        mutate.empty() ? "" : " && assay mutate" + mutate,
                                        found.signature_required ? " --sign KEY" : ""));
    }
    return report;
  }

  void Show(const std::string& head, const Report& report, int exit_code, Console& console) const {
    std::size_t width = 0;
    std::vector<Strings> rows = {{"Gate", "Status", "Why"}};
    for (const Report::Line& line : report.lines) {
      width = std::max(width, line.subject.size());
    }
    for (const auto& [word, subject, why, verdict] : report.lines) {
      console.Row({word, subject, why}, {12, width}, word, verdict);
      rows.push_back({Code(subject), verdict == Verdict::kPass ? word : "**" + word + "**", Code(why, 600)});
    }
    const std::string total =
        fmt::format("{}: {}{}", head.substr(0, 12), report.total,
                    shadow_ ? fmt::format(" (shadow: not enforced; it would exit {})", exit_code) : "");
    console.Say(total);
    for (const std::string& step : report.next) {
      console.Say("next: " + step);
    }
    if (summary_) {
      Append(*summary_, fmt::format("### assay verify {}\n\n{}", total, MarkdownTable(rows)));
    }
  }

  Strings files_, receipts_;
  std::optional<std::string> head_, base_, summary_, in_toto_;
  bool shadow_ = false, approved_ = false, require_signature_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeVerify() { return std::make_unique<VerifyCommand>(); }

}  // namespace assay
