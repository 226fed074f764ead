#include "tools/assay/base/redact.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/cli/subcommand.h"
#include "tools/assay/evidence/envelope.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/ssh.h"
#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

// "a, b" is two.
Strings Words(const Strings& values, const char* flag, const std::string& pattern, const char* what) {
  Strings words;
  for (const std::string& value : values) {
    const std::string list = value + (value.empty() ? "," : "");
    for (const std::string_view piece : Split(list, ',')) {
      const std::string& word = words.emplace_back(Trim(piece, " \t\r\n`"));
      if (!Regex(pattern).Search(word)) {
        throw Refused(fmt::format("{} takes {}, not '{}'", flag, what, Printable(Cut(word, 100))));
      }
    }
  }
  return words;
}

Strings Findings(Strings findings) {
  const Redactor redactor(CurrentEnv());
  for (std::string& finding : findings) {
    finding = redactor.All(finding);
    if (Trim(finding).empty() || finding.size() > kMaxFindingBytes) {
      throw Refused(fmt::format("a finding has from 1 to {} bytes", kMaxFindingBytes));
    }
  }
  return findings;
}

class AttestCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("--sign", "KEY", key_, "Your SSH key: a private one, or a public one in ssh-agent");
    options.Required("--verdict", "WORD", verdict_, "pass or fail");
    options.Optional("--head", "REV", head_, "The commit that you reviewed; HEAD by default");
    options.Repeated("--must-fix", "TEXT", receipt_.must_fix, "A finding that blocks until a receipt closes it");
    options.Repeated("--note", "TEXT", receipt_.notes, "A finding that blocks nothing");
    options.Repeated("--closes", "ID", receipt_.closes, "A must-fix that is settled");
    options.Repeated("--ticket", "T", receipt_.tickets, "A ticket that the review covers");
    options.Optional("--out", "FILE", out_, "Write to a file, not to standard output");
  }

  int Run(Console& console) override {
    if (verdict_ != "pass" && verdict_ != "fail") {
      throw Refused(Unknown("verdict", verdict_, {"pass", "fail"}));
    }
    if (verdict_ == "pass" && !receipt_.must_fix.empty()) {
      throw Refused("a pass has no --must-fix; use --verdict fail, or --note");
    }
    receipt_.must_fix = Findings(receipt_.must_fix);
    receipt_.notes = Findings(receipt_.notes);
    receipt_.closes = Words(receipt_.closes, "--closes", "^[0-9a-f]{8}$", "the eight hex digits of a must-fix");
    receipt_.tickets = Words(receipt_.tickets, "--ticket", R"(^\S{1,200}$)", "a name without blanks");

    const Git git = ProjectGit();
    receipt_.verdict = verdict_ == "pass" ? Verdict::kPass : Verdict::kFail;
    receipt_.commit = git.Commit(head_.value_or("HEAD"));
    receipt_.tree = TreeId(git.TreeOf(receipt_.commit));
    receipt_.made_us = NowMicroseconds();
    const std::string text = WriteReceipt(Sign(records::Write(receipt_) + "\n", records::Purpose::kReview, key_));
    if (text.size() >= kMaxBlockCharacters) {
      throw Refused(
          fmt::format("a receipt has under {} characters; split the findings over several", kMaxBlockCharacters));
    }
    out_ ? WriteAtomic(*out_, text) : console.Print(text);
    console.Emit(receipt_);
    if (!head_ && !git.Try({"status", "--porcelain", "--untracked-files=no", "."}).out.empty()) {
      console.Remark("note: the receipt is for HEAD, without your uncommitted edits");
    }
    return records::kExitPass;
  }

 private:
  std::string key_, verdict_;
  std::optional<std::string> head_, out_;
  records::ReviewReceipt receipt_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeAttest() { return std::make_unique<AttestCommand>(); }

}  // namespace assay
