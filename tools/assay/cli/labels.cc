#include "tools/assay/policy/labels.h"

#include <algorithm>

#include "tools/assay/cli/shared.h"
#include "tools/assay/policy/trusted_verify.h"

namespace assay {
namespace {

class LabelsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("files", "FILE", files_, "Texts that hold evidence blocks; - is standard input");
    options.Required("--base", "REV", base_, "The commit that the change is to be merged into");
    options.Optional("--head", "REV", head_, "The change's last commit; HEAD by default");
    options.Repeated("--label", "NAME", state_.labels, "A label that the pull request has now");
    options.Flag("--merged", state_.merged, "The pull request is merged");
    options.Flag("--incomplete", incomplete_, "Its diff could not be had whole");
  }

  int Run(Console& console) override {
    Verification verification;
    if (!state_.merged && !incomplete_) {
      verification = VerifyWithTrust(ProjectGit(), Readable(console), head_.value_or("HEAD"), base_).gates;
    }
    state_.diff_complete = verification.diff_known;
    const records::LabelDecision decision = DecideLabels(verification.statuses, state_);
    console.Emit(decision);
    for (const std::string& label : decision.add) {
      console.Say("add " + label);
    }
    for (const std::string& label : decision.remove) {
      console.Say("remove " + label);
    }
    console.Say(decision.reason);
    return decision.decided ? records::kExitPass : records::kExitNotMeasured;
  }

 private:
  // Evidence that is refused is no evidence, and must not keep a label that says there is some.
  Evidence Readable(Console& console) const {
    try {
      return ReadEvidence(files_);
    } catch (const Refused& error) {
      if (files_.empty() ||
          std::ranges::any_of(files_, [](const std::string& file) { return file != "-" && !Stat(file); })) {
        throw;
      }
      console.Remark(error.what());
      return {};
    }
  }

  Strings files_;
  std::string base_;
  std::optional<std::string> head_;
  PullRequestState state_;
  bool incomplete_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeLabels() { return std::make_unique<LabelsCommand>(); }

}  // namespace assay
