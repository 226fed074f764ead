#include "tools/assay/cli/subcommand.h"
#include "tools/assay/remote/server.h"
#include "tools/assay/remote/start_server.h"

namespace assay {
namespace {

class ServeCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Optional("folder", "FOLDER", home_, "Where other machines' trees and builds are kept");
    options.Flag("--identify", identify_, "Print which assay this is, and exit");
  }

  int Run(Console& console) override {
    if (identify_) {
      console.Say(OwnIdentity());
      return records::kExitPass;
    }
    if (!home_) {
      throw Refused("`--on DEST` starts this command on DEST; there is no need to run it yourself");
    }
    Serve(fs::absolute(*home_));
    return records::kExitPass;
  }

 private:
  std::optional<std::string> home_;
  bool identify_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeServe() { return std::make_unique<ServeCommand>(); }

}  // namespace assay
