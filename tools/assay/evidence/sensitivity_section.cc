#include "tools/assay/evidence/sensitivity_section.h"

#include <algorithm>

#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

using records::KernelSensitivity;
using records::Sensitivity;
using records::SensitivitySummary;

constexpr std::size_t kMostKernels = 10;

// The worst comes first.
std::pair<int, double> Rank(const KernelSensitivity& kernel) {
  constexpr std::array kOrder = {Sensitivity::kPassesWithZeros, Sensitivity::kMeasured, Sensitivity::kNotMeasured};
  return {std::ranges::find(kOrder, kernel.outcome) - kOrder.begin(), -kernel.missed};
}

std::string Counts(const SensitivitySummary& sum) {
  Strings parts;
  for (const auto& [count, words] : {std::pair(sum.pass_with_zeros, "passing with zeros"),
                                     {sum.measured, "measured"},
                                     {sum.not_launched, "not launched"},
                                     {sum.not_measured, "not measured"}}) {
    if (count != 0) {
      parts.push_back(fmt::format("{} {}", count, words));
    }
  }
  return Join(parts);
}

}  // namespace

Strings SensitivityForBlock(std::vector<KernelSensitivity> kernels) {
  const auto count = [&](Sensitivity outcome) {
    return std::ranges::count(kernels, outcome, &KernelSensitivity::outcome);
  };
  Strings lines = {records::Write(SensitivitySummary{
      kernels.front().gates, kernels.front().scope, count(Sensitivity::kPassesWithZeros), count(Sensitivity::kMeasured),
      count(Sensitivity::kNotLaunched), count(Sensitivity::kNotMeasured)})};
  std::ranges::stable_sort(kernels, {}, Rank);
  kernels.resize(std::min(kernels.size(), kMostKernels));
  std::ranges::transform(kernels, std::back_inserter(lines), records::Write<KernelSensitivity>);
  return lines;
}

std::optional<std::string> ShownSensitivity(const std::string& record,
                                            const std::function<std::string(std::string_view)>& shown) {
  const std::string kind = records::KindOfLine(record);
  if (kind == SensitivitySummary::kKind.name) {
    auto sum = records::Read<SensitivitySummary>(record);
    sum.gates = {shown(Join(sum.gates))};
    sum.scope = shown(sum.scope);
    return records::Write(sum);
  }
  if (kind != KernelSensitivity::kKind.name) {
    return std::nullopt;
  }
  const auto kernel = records::Read<KernelSensitivity>(record);
  return records::Write(KernelSensitivity{shown(kernel.kernel), shown(kernel.file), kernel.line, kernel.outcome,
                                          kernel.missed, kernel.caught, shown(kernel.summary)});
}

std::string TakeSensitivitySection(Strings& measurements) {
  Strings counts;
  std::string text;
  std::vector<Strings> rows = {{"Kernel", "Source", "Error in its results"}};
  std::erase_if(measurements, [&](const std::string& line) {
    const std::string kind = records::KindOfLine(line);
    if (kind == SensitivitySummary::kKind.name) {
      const auto sum = records::Read<SensitivitySummary>(line);
      counts.push_back(Counts(sum));
      text += fmt::format("Against {}{}. These kernels are checked least.\n\n", Whole(Join(sum.gates)),
                          sum.scope.empty() ? "" : ", in " + Whole(sum.scope));
    } else if (kind == KernelSensitivity::kKind.name) {
      const auto kernel = records::Read<KernelSensitivity>(line);
      rows.push_back(
          {Whole(kernel.kernel), Whole(fmt::format("{}:{}", kernel.file, kernel.line)), Whole(kernel.summary)});
    }
    return kind == SensitivitySummary::kKind.name || kind == KernelSensitivity::kKind.name;
  });
  return Folded("Sensitivity of kernels: " + Join(counts, "; "), text + (rows.size() > 1 ? MarkdownTable(rows) : ""));
}

}  // namespace assay
