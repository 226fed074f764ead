#include <csignal>

#include "records/harness_kinds.h"
#include "records/startup.h"
#include "tools/assay/cli/subcommand.h"

int main(int argc, char** argv) {
  std::signal(SIGCHLD, SIG_DFL);  // A caller that ignores it would hide every exit code from us.
  return records::Main(argc, argv, records::HarnessKinds(),
                       [&] { return assay::RunCommandLine({argv + 1, argv + argc}); });
}
