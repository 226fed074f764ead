// What `assay kernels` concludes from one or two binaries and a ratchet. A kernel that cannot be seen keeps the summary
// from being a pass, and keeps the ratchet from being rewritten.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/base/files.h"

namespace assay {

struct KernelRequest {
  std::optional<fs::path> base;
  fs::path binary;
  std::optional<std::string> ratchet;
  bool update_ratchet = false;
};

struct KernelReport {
  std::vector<records::KernelStatus> kernels;
  records::KernelSummary summary;
};

KernelReport ReportOnKernels(const KernelRequest& request, const Progress& remark);

// Whether a kernel changed, spills in a plain listing, or is over the ratchet.
bool IsNotable(const records::KernelStatus& kernel);

// The summary and the most notable kernels, one record on a line, and the name that they are stored under.
std::string EvidenceRecords(const KernelReport& report);
std::string EvidenceName(const KernelReport& report);

}  // namespace assay
