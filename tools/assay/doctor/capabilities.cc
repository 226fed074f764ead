#include "tools/assay/doctor/capabilities.h"

#include "tools/assay/base/companions.h"
#include "tools/assay/base/last_line.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/process/cards.h"
#include "tools/assay/process/supervisor.h"
#include "tools/assay/watch/card_library.h"

namespace assay {
namespace {

constexpr int kSecondsForATrial = 120;

// Returns the first line that the program printed.
std::string MustRun(const Strings& argv) {
  const Captured ran = Capture({.argv = argv, .timeout_s = kSecondsForATrial});
  if (ran.code != 0) {
    const std::string said = LastLineOf(ran.err);
    throw NotMeasured(said.empty() ? fmt::format("{} exits with code {}", argv.front(), ran.code) : said);
  }
  const std::string_view said = Trim(ran.out.empty() ? ran.err : ran.out);
  return std::string(said.substr(0, said.find('\n')));
}

// The bare name of one that is not installed, so that running it says so.
std::string CompanionProgram(const char* name) { return FindCompanion(name).value_or(name); }

std::string TryGit() { return MustRun({"git", "--version"}); }
std::string TryBash() { return MustRun({"bash", "--version"}); }
std::string TryLibclang() { return MustRun({CompanionProgram("assay-mutgen"), "--libclang"}); }
std::string TrySsh() { return MustRun({"ssh", "-V"}); }
std::string TryGh() { return MustRun({"gh", "--version"}); }

std::string TryCuobjdump() {
  MustRun({"cuobjdump", "--version"});
  MustRun({"nvdisasm", "--version"});
  return FindProgram("cuobjdump", CurrentEnv(), ".").value_or("");
}

std::string TryCards() {
  const CardList& machine = MachineCards();
  if (machine.cards.empty()) {
    throw NotMeasured(machine.why_none);
  }
  Strings visible;
  for (const Card& card : machine.cards) {
    if (card.visible) {
      visible.push_back(
          fmt::format("{} (compute {}, {} MiB, driver {})", card.name, card.compute, card.memory / kMiB, card.driver));
    }
  }
  if (visible.empty()) {
    throw NotMeasured("CUDA_VISIBLE_DEVICES hides every card of this machine");
  }
  return Join(visible);
}

std::string TryWatching() {
  const std::optional<fs::path> driver = FindDriver(CurrentEnv());
  if (!driver) {
    throw NotMeasured("the loader finds no libcuda.so.1");
  }
  InstallCardLibrary(TempFolder().path(), *driver);
  return "assay's card library loads in front of " + driver->native();
}

std::string TryObservation() {
  const TempFolder folder;
  const Finished finished = Supervise({.argv = {"/bin/sh", "-c", ":"},
                                       .cwd = folder.path(),
                                       .log = folder.path() / "log",
                                       .limits = {.seconds = kSecondsForATrial},
                                       .observe = true});
  if (!finished.observed) {
    throw NotMeasured("a shell could not be started");
  }
  if (!finished.observed->complete()) {
    throw NotMeasured(finished.observed->gap);
  }
  return "assay sees which files a command uses";
}

// --help would not load the libraries that a page needs.
std::string TryReport() {
  const TempFolder folder;
  const fs::path records = folder.path() / "trial.jsonl";
  WriteAtomic(records, R"({"kind":"trial","version":1})");
  const std::string program = CompanionProgram("assay-report");
  MustRun({program, records, "--out", folder.path() / "trial.html"});
  return FindProgram(program, CurrentEnv(), ".").value_or("");
}

struct CapabilityTrial {
  const char* name;
  std::string (*attempt)();  // Returns what it found, or throws the reason.
  const char* needed_for;
  const char* remedy;
  bool required = false;
};

constexpr CapabilityTrial kCapabilityTrials[] = {
    {"git", TryGit, "every command that works on a project", "Install the package git.", true},
    {"bash", TryBash, "the commands and builds of gates", "Install the package bash.", true},
    {"observation", TryObservation, "incremental builds, `run --changed`, and the check of a gate's inputs",
     "Use Linux 5.5 or later, outside any sandbox that forbids seccomp listeners."},
    {"cards", TryCards, "gates that set `gpus`, and probes",
     "Install NVIDIA's driver, or run those gates on another machine with `--on HOST`."},
    {"watching", TryWatching, "showing that a gate with `gpus` used its card, kernel coverage, and strict runs",
     "Install NVIDIA's driver with its CUDA library. A container needs the driver capability `compute`."},
    {"libclang", TryLibclang, "`mutate --generate` on C, C++ and CUDA",
     "Install libclang-19-dev, or conda-forge's libclang13=19 and clang-19. If they are not found, set ASSAY_LLVM to "
     "their prefix. An assay that was built without libclang's headers must be built again."},
    {"cuobjdump", TryCuobjdump, "`assay kernels`",
     "Put the CUDA toolkit's bin/ on the PATH, or install conda-forge's cuda-cuobjdump and cuda-nvdisasm."},
    {"report", TryReport, "`assay-report`",
     "Install assay's wheel with Python 3.11 or later, or run `pip install ./tools/report` in a checkout."},
    {"ssh", TrySsh, "`--on HOST`, and signatures", "Install the package openssh-client."},
    {"gh", TryGh, "`assay pr`", "Install the GitHub CLI, and run `gh auth login`."},
};

records::Capability TryCapability(const CapabilityTrial& trial) {
  records::Capability capability{.name = trial.name, .required = trial.required, .needed_for = trial.needed_for};
  try {
    capability.detail = trial.attempt();
    capability.works = true;
  } catch (const std::runtime_error& error) {
    capability.detail = error.what();
    capability.remedy = trial.remedy;
  }
  capability.detail = Printable(Cut(capability.detail, 1000));
  return capability;
}

}  // namespace

std::vector<records::Capability> TryCapabilities() {
  std::vector<records::Capability> capabilities;
  for (const CapabilityTrial& trial : kCapabilityTrials) {
    capabilities.push_back(TryCapability(trial));
  }
  return capabilities;
}

}  // namespace assay
