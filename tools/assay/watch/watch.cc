#include "tools/assay/watch/watch.h"

#include <algorithm>
#include <random>

#include "tools/assay/base/redact.h"
#include "tools/assay/kernels/symbols.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/watch/card_library.h"

namespace assay {
namespace {

// With this back end PyTorch asks the driver for each tensor, and can still capture graphs. It reads the newer variable
// only when the older is not set. Only the gate can choose another: the shell's choice would show in no evidence.
void ReplaceTorchAllocator(const Gate& gate, Env& env) {
  const bool has_newer = env.contains("PYTORCH_ALLOC_CONF") && !env.contains("PYTORCH_CUDA_ALLOC_CONF");
  const char* variable = has_newer ? "PYTORCH_ALLOC_CONF" : "PYTORCH_CUDA_ALLOC_CONF";
  if (Contains(Lookup(gate.env, variable), "backend")) {
    return;
  }
  Strings options = {"backend:cudaMallocAsync"};
  for (const std::string_view option : Split(env[variable], ',')) {
    if (!option.empty() && !Contains(option, "backend")) {
      options.emplace_back(option);
    }
  }
  env[variable] = Join(options, ",");
  env[card::kTorchVariable] = "1";
}

void MakeStrict(const Gate& gate, const Strictness& strict, Env& env) {
  env[card::kSeedVariable] = std::to_string(strict.seed);
  if (strict.sites) {
    env[card::kSitesVariable] = fmt::format("{} {}", strict.sites->first, strict.sites->last);
  }
  if (strict.replaces_allocator) {
    ReplaceTorchAllocator(gate, env);
  }
}

}  // namespace

Strictness StrictnessWith(std::optional<int> seed) {
  constexpr unsigned kSeeds = 1'000'000;  // Short enough to type.
  return {seed ? *seed : static_cast<int>(std::random_device()() % kSeeds)};
}

void StartWatching(const Gate& gate, const Watching& watching, const fs::path& journals, Env& env) {
  env.erase(card::kSeedVariable);
  env.erase(card::kSitesVariable);
  env.erase(card::kTorchVariable);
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
  const Redactor redactor(env);
  for (auto& [kernel, launches] : journal.launches) {
    for (const std::string& test : std::exchange(launches.tests, {})) {
      launches.tests.insert(redactor.Secrets(test));
    }
  }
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
