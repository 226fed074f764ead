#include "tools/assay/kernels/summary.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/kernels/comparison.h"
#include "tools/assay/kernels/ratchet.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

using records::KernelChange;
using records::KernelStatus;
using records::KernelSummary;

constexpr std::size_t kMostInEvidence = 40;

// Why these are not all the kernels; empty when they are.
std::string Unseen(const std::optional<DeviceCode>& base, const DeviceCode& code) {
  for (const DeviceCode* side : {&code, base ? &*base : &code}) {
    const char* holder = side == &code ? "there is" : "the base has";
    if (!side->lto_only.empty()) {
      return fmt::format("{} only LTO IR in {}, so name the linked program", holder, Some(side->lto_only));
    }
    Strings names;
    std::ranges::transform(side->ptx_only, std::back_inserter(names), Demangle);
    if (!names.empty()) {
      return fmt::format("{} only PTX for {}, so build with code=sm_NN", holder, Some(names));
    }
  }
  return code.kernels.empty() ? "the binary has no device code" : "";
}

KernelSummary Summarise(const std::vector<KernelStatus>& kernels, bool compared, const std::string& unseen) {
  const auto count = [&](KernelChange status) { return std::ranges::count(kernels, status, &KernelStatus::status); };
  KernelSummary sum{.verdict = Verdict::kPass,
                    .kernels = std::ssize(kernels) - count(KernelChange::kMissing),
                    .identical = count(KernelChange::kIdentical),
                    .changed = count(KernelChange::kChanged),
                    .added = count(KernelChange::kAdded),
                    .missing = count(KernelChange::kMissing)};
  for (const KernelStatus& kernel : kernels) {
    sum.spills += std::max<std::int64_t>(0, kernel.spills);
  }
  sum.reason = compared ? fmt::format("{} identical, {} changed, {} added, {} missing", sum.identical, sum.changed,
                                      sum.added, sum.missing)
                        : Count(sum.kernels, "kernel");
  sum.reason += "; " + Count(sum.spills, "spill");
  if (compared && sum.added > 0 && sum.added == std::ssize(kernels)) {
    sum.reason += "; the base has no device code";
  }
  if (!unseen.empty()) {
    sum.verdict = Verdict::kNotMeasured;
    sum.reason += "; " + unseen;
  }
  if (const auto over = std::ranges::count(kernels, true, &KernelStatus::over_ratchet); over > 0) {
    sum.verdict = Verdict::kFail;
    sum.reason += fmt::format("; {} over the ratchet", over);
  }
  return sum;
}

SpillRatchet ReadRatchet(const KernelRequest& request) {
  if (!request.ratchet) {
    return {};
  }
  const std::string& file = *request.ratchet;
  if (Stat(file)) {
    return {ReadText(file, 16 * kMiB), file};
  }
  if (!request.update_ratchet) {
    throw Refused(file + " does not exist; --update writes it");
  }
  return {};
}

void UpdateRatchet(SpillRatchet& ratchet, const fs::path& file, const std::vector<KernelStatus>& kernels, bool all_seen,
                   const Progress& remark) {
  if (!all_seen) {
    remark("note: the ratchet is not updated, since some kernels are not seen");
    return;
  }
  ratchet.Update(kernels);
  WriteAtomic(file, ratchet.Text());
}

}  // namespace

KernelReport ReportOnKernels(const KernelRequest& request, const Progress& remark) {
  SpillRatchet ratchet = ReadRatchet(request);
  std::optional<DeviceCode> base;
  if (request.base) {
    base = ReadDeviceCode(*request.base);
  }
  const DeviceCode code = ReadDeviceCode(request.binary);
  const std::string unseen = Unseen(base, code);

  std::vector<KernelStatus> kernels = CompareKernels(base, code);
  if (request.ratchet && request.update_ratchet) {
    UpdateRatchet(ratchet, *request.ratchet, kernels, unseen.empty(), remark);
  }
  if (request.ratchet && ratchet.Mark(kernels)) {
    remark("note: some kernels spill less than they may; --update lowers the ratchet");
  }

  KernelSummary summary = Summarise(kernels, base.has_value(), unseen);
  if (request.ratchet && summary.verdict == Verdict::kPass) {
    summary.reason += ", within the ratchet";
  }
  summary.binary = request.binary.filename();
  summary.sha256 = Hasher().AddFile(request.binary).Hex();
  if (request.base) {
    summary.base_sha256 = Hasher().AddFile(*request.base).Hex();
  }
  return {std::move(kernels), std::move(summary)};
}

bool IsNotable(const KernelStatus& kernel) {
  if (kernel.over_ratchet) {
    return true;
  }
  return kernel.status == KernelChange::kListed ? kernel.spills > 0 : kernel.status != KernelChange::kIdentical;
}

std::string EvidenceRecords(const KernelReport& report) {
  std::vector<KernelStatus> kernels = report.kernels;
  std::erase_if(kernels, std::not_fn(IsNotable));
  std::ranges::stable_partition(kernels, &KernelStatus::over_ratchet);
  kernels.resize(std::min(kernels.size(), kMostInEvidence));
  std::string text = records::Write(report.summary) + "\n";
  for (const KernelStatus& kernel : kernels) {
    text += records::Write(kernel) + "\n";
  }
  return text;
}

std::string EvidenceName(const KernelReport& report) {
  const char* how = report.summary.base_sha256.empty() ? "listed" : "compared";
  return fmt::format("kernels-{}-{}", how, Sha256(report.summary.binary).substr(0, 12));
}

}  // namespace assay
