#include "tools/assay/sandbox/card_use.h"

#include <algorithm>

#include "records/kernel_launches.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

struct Tally {
  std::int64_t launches = 0;
  NameSet tests, symbols;
  std::string library;
};

// By name, and then by whether they are the tree's.
using Tallies = std::map<std::pair<std::string, bool>, Tally>;

struct Origin {
  bool is_own = false;
  std::string library;  // Set if it has the name of one of the tree's kernels, and may be this file's.
};

Origin OriginOf(const CardJournal::Kernel& kernel, const std::string& name, const TreeKernels& tree) {
  const auto declared = std::ranges::find_if(tree.declared, [&](const DeclaredKernel& candidate) {
    return candidate.triton ? candidate.name == kernel.symbol : IsKernelNamed(candidate.name, name);
  });
  if (!IsOfToolkit(name) && tree.is_own_program(kernel.home)) {
    return {true};
  }
  if (declared == tree.declared.end()) {
    return {false};
  }
  const std::string library = tree.library_with ? tree.library_with(kernel, *declared) : "";
  return {library.empty(), library};
}

Tallies TallyLaunches(const CardJournal& journal, const TreeKernels& tree) {
  Tallies tallies;
  for (const auto& [kernel, launches] : journal.launches) {
    const std::string name = KernelName(kernel.symbol);
    const Origin origin = OriginOf(kernel, name, tree);
    Tally& tally = tallies[{name, origin.is_own}];
    tally.launches += launches.count;
    if (origin.is_own) {
      tally.symbols.insert(kernel.symbol);
      tally.tests.insert(launches.tests.begin(), launches.tests.end());
    } else if (tally.library.empty()) {
      tally.library = origin.library;
    }
  }
  return tallies;
}

std::string WhyNotCredited(const Gate& gate, const CardJournal& journal, const TreeKernels& tree, const CardUse& use) {
  if (!journal.used_card()) {
    return "it never used its card: none of its processes launched a kernel or made a copy through CUDA";
  }
  if (!gate.own_kernels || use.own_kernels > 0) {
    return "";
  }
  for (const auto& [kernel, tally] : TallyLaunches(journal, tree)) {
    if (!tally.library.empty()) {
      return fmt::format(
          "it launched no kernel that is known to be the tree's: {} is also in {}; give the gate a `build` if that "
          "file is made from this tree, or else rename your kernel",
          kernel.first, tally.library);
    }
  }
  const auto example = std::ranges::find(tree.declared, false, &DeclaredKernel::helper);
  if (example == tree.declared.end()) {
    return "";
  }
  return fmt::format(
      "it launched none of the tree's own kernels, such as {} in {}; if it is not meant to, give it "
      "`own_kernels = false`",
      example->name, example->file);
}

}  // namespace

void DescribeCardUse(const Gate& gate, const CardJournal& journal, const TreeKernels& tree, RunResult& result) {
  CardUse& use = result.card_use;
  use.launches = use.own_kernels = 0;
  use.peak_bytes = journal.peak_bytes;
  use.not_strict = Join({journal.not_strict.begin(), journal.not_strict.end()}, "; ");
  for (const auto& [kernel, tally] : TallyLaunches(journal, tree)) {
    const auto& [name, is_own] = kernel;
    use.launches += tally.launches;
    use.own_kernels += is_own ? 1 : 0;
    result.handed.push_back(records::Write(
        records::KernelLaunches{.gate = gate.name,
                                .kernel = name,
                                .launches = tally.launches,
                                .own = is_own,
                                .tests = First({tally.tests.begin(), tally.tests.end()}, kMostTestsOfAKernel),
                                .symbols = {tally.symbols.begin(), tally.symbols.end()},
                                .library = tally.library}));
  }
}

void RequireCardUse(const Gate& gate, const CardJournal& journal, const TreeKernels& tree, RunResult& result) {
  const std::string why = result.passed() ? WhyNotCredited(gate, journal, tree, result.card_use) : "";
  if (!why.empty()) {
    result.judgement.verdict = Verdict::kNotMeasured;
    result.judgement.reason = Printable(why);
  }
}

}  // namespace assay
