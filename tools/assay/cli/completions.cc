#include "tools/assay/cli/complete.h"
#include "tools/assay/cli/subcommand.h"
#include "tools/assay/runners/scripts.h"

namespace assay {
namespace {

class CompletionsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("shell", "bash|zsh|fish", shell_, "The shell whose script is printed");
    options.Trailing(words_);
  }

  int Run(Console& console) override {
    const Strings shells = {"bash", "zsh", "fish"};
    if (!Has(shells, shell_)) {
      throw Refused(Unknown("shell", shell_, shells));
    }
    if (words_.empty()) {
      console.Print(Script("assay." + shell_));
    } else {
      Answer(console);
    }
    return records::kExitPass;
  }

 private:
  // The scripts read the line "files" or "words", and then each word with its help after a tab.
  void Answer(Console& console) const {
    const Completion completion = CompleteWords(words_);
    console.Say(completion.files ? "files" : "words");
    for (const auto& [word, help] : completion.suggestions) {
      console.Print(fmt::format("{}\t{}\n", Printable(word), Printable(help)));
    }
  }

  std::string shell_;
  Strings words_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeCompletions() { return std::make_unique<CompletionsCommand>(); }

}  // namespace assay
