#include "tools/assay/cli/shared.h"
#include "tools/assay/init/starter.h"

namespace assay {
namespace {

class InitCommand : public Subcommand {
 public:
  void Declare(Options&) override {}

  int Run(Console& console) override {
    if (Lstat(kConfigName)) {
      throw Refused(fmt::format("{} exists here; `assay list` shows its gates", kConfigName));
    }
    const std::string text = StarterConfig(Workspace(fs::current_path(), Config()));
    WriteAtomic(kConfigName, text);
    console.Print(fmt::format("wrote {}:\n\n{}\nnext: assay run\n", kConfigName, text));
    return records::kExitPass;
  }
};

}  // namespace

std::unique_ptr<Subcommand> MakeInit() { return std::make_unique<InitCommand>(); }

}  // namespace assay
