#include "tools/assay/tree/manifest.h"

#include "tools/assay/cli/shared.h"

namespace assay {
namespace {

class ManifestCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Optional("--out", "FILE", out_,
                     "Where to write it; the copy needs it as assay.manifest beside its assay.toml");
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    if (!workspace.history()) {
      throw Refused("this is a copy with no history; run `assay manifest` in the repository");
    }
    const fs::path file = out_.value_or(workspace.root() / kManifestName);
    workspace.NoteWritten(file);
    const Snapshot snapshot = workspace.Snap();
    if (!snapshot.problems.empty()) {
      throw NotMeasured(snapshot.problems.front().second);
    }
    WriteAtomic(file, WriteManifest(snapshot));
    RemarkOnUntracked(snapshot.untracked, console);
    console.Say(
        fmt::format("wrote {}, of {}; copy it with the tree", Near(file), Count(std::ssize(snapshot.files), "file")));
    return records::kExitPass;
  }

 private:
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeManifest() { return std::make_unique<ManifestCommand>(); }

}  // namespace assay
