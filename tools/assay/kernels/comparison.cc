#include "tools/assay/kernels/comparison.h"

#include "tools/assay/kernels/symbols.h"

namespace assay {

using records::KernelChange;
using records::KernelStatus;

std::vector<KernelStatus> CompareKernels(const std::optional<DeviceCode>& base, const DeviceCode& code) {
  std::map<std::pair<std::string, std::string>, KernelStatus> rows;
  for (const auto& [key, kernel] : code.kernels) {
    rows[key] = {.status = base ? KernelChange::kAdded : KernelChange::kListed,
                 .code_sha256 = kernel.sha256,
                 .registers = kernel.registers,
                 .spills = kernel.spills,
                 .stack_bytes = kernel.stack_bytes};
  }
  const DeviceCode before = base.value_or(DeviceCode());
  for (const auto& [key, kernel] : before.kernels) {
    KernelStatus& row = rows[key];
    row.status = row.code_sha256.empty()            ? KernelChange::kMissing
                 : row.code_sha256 == kernel.sha256 ? KernelChange::kIdentical
                                                    : KernelChange::kChanged;
    row.base_registers = kernel.registers;
    row.base_spills = kernel.spills;
    row.base_stack_bytes = kernel.stack_bytes;
  }
  std::vector<KernelStatus> all;
  for (auto& [key, row] : rows) {
    std::tie(row.symbol, row.arch) = key;
    row.kernel = Demangle(row.symbol);
    all.push_back(std::move(row));
  }
  return all;
}

std::string FromTo(std::int64_t base, std::int64_t now) {
  if (base < 0 || now < 0 || base == now) {
    return std::to_string(std::max(base, now));
  }
  return fmt::format("{} -> {}", base, now);
}

}  // namespace assay
