#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/config/write_inputs.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/run/observed_inputs.h"

namespace assay {
namespace {

class InputsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to observe; all of them when no gate or lane is named");
    options.Repeated("--lane", "LANE", lanes_, "The gates of a lane");
    hosts_.Declare(options);
    options.Flag("--write", write_, "Put the patterns in assay.toml");
  }

  int Run(Console& console) override {
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    const Gates gates = workspace.config().Select(gates_, lanes_);
    const HostedProject project(workspace, hosts_, lanes_, console);
    const std::vector<records::GateInputs> all = ObserveInputs(project.context(), gates);
    Tally tally;
    for (const records::GateInputs& found : all) {
      console.Emit(found);
      tally.Add(Name(found.verdict), found.verdict);
      if (found.verdict == Verdict::kPass) {
        console.Print(fmt::format("[gate.{}]\n{}\n\n", found.gate, InputsLine(found.inputs)));
      } else {
        console.Remark(fmt::format("{}: no inputs, because {}", found.gate, found.reason));
      }
    }
    if (write_) {
      Write(fs::canonical(workspace.root() / kConfigName), all, console);
    }
    return ExitCode(tally.verdict());
  }

 private:
  static void Write(const fs::path& file, const std::vector<records::GateInputs>& all, Console& console) {
    const std::string before = ReadFile(file, kMaxConfigBytes);
    std::string text = before;
    for (const records::GateInputs& found : all) {
      if (found.verdict == Verdict::kPass) {
        text = WithInputs(text, found.gate, found.inputs);
      }
    }
    if (text != before) {
      const fs::perms permissions = fs::status(file).permissions();
      WriteAtomic(file, text);
      fs::permissions(file, permissions);
      console.Remark(fmt::format("wrote {}; next: assay run --changed", kConfigName));
    }
  }

  Strings gates_, lanes_;
  HostFlags hosts_;
  bool write_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeInputs() { return std::make_unique<InputsCommand>(); }

}  // namespace assay
