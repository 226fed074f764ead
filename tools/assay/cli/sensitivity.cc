#include "tools/assay/cli/sensitivity.h"

#include "tools/assay/mutation/sensitivity/search.h"

namespace assay {

int ShowSensitivity(const std::vector<records::KernelSensitivity>& kernels, Console& console) {
  std::vector<Strings> rows;
  for (const records::KernelSensitivity& kernel : kernels) {
    rows.push_back({fmt::format("{}:{}", kernel.file, kernel.line), kernel.kernel,
                    kernel.summary + (kernel.reason.empty() ? "" : ": " + kernel.reason)});
  }
  const std::vector<std::size_t> widths = Widths(rows);
  Tally tally;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Verdict verdict = VerdictOfSensitivity(kernels[i].outcome);
    console.Emit(kernels[i]);
    console.Row(rows[i], widths, verdict == Verdict::kPass ? "" : rows[i].back(), verdict);
    tally.Add(Name(kernels[i].outcome), verdict);
  }
  console.Say(fmt::format("{}: {}", Count(std::ssize(kernels), "kernel"), tally.Text()));
  if (tally.verdict() == Verdict::kFail) {
    console.Say("next: add a test that launches each unchecked kernel, and compares its results with a reference");
  }
  return ExitCode(tally.verdict());
}

}  // namespace assay
