#include "tools/assay/watch/watch.h"

#include <algorithm>
#include <random>

#include "tools/assay/kernels/symbols.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/watch/card_library.h"

namespace assay {
namespace {

// Sets the option that names PyTorch's back end, or removes it if `choice` is empty. Returns false if the gate has made
// its own choice. The shell's does not count, since it would show in no evidence.
bool ChooseTorchAllocator(const Gate& gate, Strings choice, Env& env) {
  // PyTorch reads the newer variable only when the older is not set.
  const bool has_newer = env.contains("PYTORCH_ALLOC_CONF") && !env.contains("PYTORCH_CUDA_ALLOC_CONF");
  const char* variable = has_newer ? "PYTORCH_ALLOC_CONF" : "PYTORCH_CUDA_ALLOC_CONF";
  if (Contains(Lookup(gate.env, variable), "backend")) {
    return false;
  }
  Strings options = std::move(choice);
  for (const std::string_view option : Split(env[variable], ',')) {
    if (!option.empty() && !Contains(option, "backend")) {
      options.emplace_back(option);
    }
  }
  env[variable] = Join(options, ",");
  if (options.empty()) {
    env.erase(variable);
  }
  return true;
}

// The assay that started this one may be making a strict run.
void UndoOuterStrictness(const Gate& gate, Env& env) {
  env.erase(card::kSeedVariable);
  env.erase(card::kSitesVariable);
  if (env.erase(card::kTorchVariable) > 0) {
    ChooseTorchAllocator(gate, {}, env);
  }
}

void MakeStrict(const Gate& gate, const Strictness& strict, Env& env) {
  env[card::kSeedVariable] = std::to_string(strict.seed);
  if (strict.sites) {
    env[card::kSitesVariable] = fmt::format("{} {}", strict.sites->first, strict.sites->last);
  }
  // With this back end PyTorch asks the driver for each tensor, and can still capture graphs.
  if (strict.replaces_allocator && ChooseTorchAllocator(gate, {"backend:cudaMallocAsync"}, env)) {
    env[card::kTorchVariable] = "1";
  }
}

}  // namespace

Strictness StrictnessWith(std::optional<int> seed) {
  constexpr unsigned kSeeds = 1'000'000;  // Short enough to type.
  return {seed ? *seed : static_cast<int>(std::random_device()() % kSeeds)};
}

void StartWatching(const Gate& gate, const Watching& watching, const fs::path& journals, Env& env) {
  UndoOuterStrictness(gate, env);
  fs::create_directories(journals);
  env[card::kFolderVariable] = journals;
  const char* test_variable = FindRunner(gate.rules.runner).test_variable;
  env[card::kTestVariable] = test_variable;
  env.erase(test_variable);  // It would name a test that started this assay.
  if (watching.strict) {
    MakeStrict(gate, *watching.strict, env);
  }
  if (const std::optional<fs::path> driver = FindDriver(env)) {
    std::string& search = env["LD_LIBRARY_PATH"];
    search = InstallCardLibrary(watching.libraries, *driver).native() + (search.empty() ? "" : ":" + search);
  }
}

CardJournal FinishWatching(const fs::path& journals, const Env& env) {
  CardJournal journal = ReadCardJournal(journals);
  fs::remove_all(journals);
  if (const std::string outer = Lookup(CurrentEnv(), card::kFolderVariable); !outer.empty()) {
    const bool has_lost_strictness = CurrentEnv().contains(card::kSeedVariable) && !env.contains(card::kSeedVariable);
    PassOnUse(journal, has_lost_strictness, outer);
  }
  return journal;
}

// A framework's kernels, which make and compare the data, come after the others.
std::string NearKernels(const Strings& symbols) {
  Strings names;
  for (const std::string& symbol : symbols) {
    if (const std::string name = KernelName(symbol); !Has(names, name)) {
      names.push_back(name);
    }
  }
  std::ranges::stable_partition(names, [](const std::string& name) { return !name.starts_with("at::"); });
  return names.empty() ? "" : fmt::format(", near the kernel{} {}", names.size() > 1 ? "s" : "", Some(names, 2));
}

std::string DescribeDefect(const CardJournal::Defect& defect) {
  return defect.what + NearKernels(defect.symbols) + (defect.test.empty() ? "" : ", in the test " + defect.test);
}

}  // namespace assay
