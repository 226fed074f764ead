// A subcommand is one file and one row in the table in command_line.cc.
#pragma once

#include <memory>

#include "tools/assay/cli/console.h"
#include "tools/assay/cli/options.h"

namespace assay {

class Subcommand {
 public:
  virtual ~Subcommand() = default;
  virtual void Declare(Options& options) = 0;
  virtual int Run(Console& console) = 0;  // Returns the exit code.
};

std::unique_ptr<Subcommand> MakeInit();
std::unique_ptr<Subcommand> MakeList();
std::unique_ptr<Subcommand> MakeRun();
std::unique_ptr<Subcommand> MakeInputs();
std::unique_ptr<Subcommand> MakeJudge();
std::unique_ptr<Subcommand> MakeMutate();
std::unique_ptr<Subcommand> MakeProve();
std::unique_ptr<Subcommand> MakeBisect();
std::unique_ptr<Subcommand> MakeEvidence();
std::unique_ptr<Subcommand> MakeManifest();
std::unique_ptr<Subcommand> MakeVerify();
std::unique_ptr<Subcommand> MakeStatus();
std::unique_ptr<Subcommand> MakePr();
std::unique_ptr<Subcommand> MakeAttest();
std::unique_ptr<Subcommand> MakeAudit();
std::unique_ptr<Subcommand> MakeKernels();
std::unique_ptr<Subcommand> MakeLabels();
std::unique_ptr<Subcommand> MakeProbe();
std::unique_ptr<Subcommand> MakeCompare();
std::unique_ptr<Subcommand> MakeNightly();
std::unique_ptr<Subcommand> MakeMerge();
std::unique_ptr<Subcommand> MakeHistory();
std::unique_ptr<Subcommand> MakeRecords();
std::unique_ptr<Subcommand> MakeServe();
std::unique_ptr<Subcommand> MakeDoctor();
std::unique_ptr<Subcommand> MakeCompletions();

int RunCommandLine(Strings arguments);

}  // namespace assay
