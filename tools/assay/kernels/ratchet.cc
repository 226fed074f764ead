#include "tools/assay/kernels/ratchet.h"

#include "tools/assay/config/toml_table.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {

using records::KernelChange;
using records::KernelStatus;

SpillRatchet::SpillRatchet(std::string_view text, const std::string& file) {
  for (const TomlValue& arch : TomlValue::Parse(text, file).Members()) {
    if (!arch.key().starts_with("sm_")) {
      arch.Refuse("a table of a spill ratchet is an architecture, such as [sm_90]");
    }
    for (const TomlValue& kernel : arch.Members()) {
      Allowance& allowance = by_arch_[arch.key()][kernel.key()];
      kernel.Dispatch({{"spills", [&](const TomlValue& v) { allowance.spills = v.Integer(0, INT32_MAX); }},
                       {"stack_bytes", [&](const TomlValue& v) { allowance.stack_bytes = v.Integer(0, INT32_MAX); }}});
    }
  }
}

bool SpillRatchet::Mark(std::vector<KernelStatus>& kernels) const {
  bool slack = false;
  for (KernelStatus& kernel : kernels) {
    if (kernel.status == KernelChange::kMissing) {
      continue;
    }
    const bool listed = by_arch_.contains(kernel.arch) && by_arch_.at(kernel.arch).contains(kernel.symbol);
    const Allowance allowed = listed ? by_arch_.at(kernel.arch).at(kernel.symbol) : Allowance();
    kernel.over_ratchet = kernel.spills > allowed.spills || kernel.stack_bytes > allowed.stack_bytes;
    slack = slack || kernel.spills < allowed.spills || kernel.stack_bytes < allowed.stack_bytes;
  }
  return slack;
}

void SpillRatchet::Update(const std::vector<KernelStatus>& kernels) {
  for (const KernelStatus& kernel : kernels) {
    if (kernel.status != KernelChange::kMissing) {
      by_arch_[kernel.arch].clear();
    }
  }
  for (const KernelStatus& kernel : kernels) {
    if (kernel.spills > 0 || kernel.stack_bytes > 0) {
      by_arch_[kernel.arch][kernel.symbol] = {kernel.spills, kernel.stack_bytes};
    }
  }
}

std::string SpillRatchet::Text() const {
  std::string text =
      "# What each kernel may spill; any other may not. `assay kernels --update` writes this file whole.\n";
  for (const auto& [arch, kernels] : by_arch_) {
    if (!kernels.empty()) {
      text += fmt::format("\n[{}]\n", arch);
    }
    for (const auto& [symbol, allowed] : kernels) {
      text += fmt::format("# {}\n'{}' = {{ spills = {}, stack_bytes = {} }}\n", Printable(Cut(Demangle(symbol), 200)),
                          symbol, allowed.spills, allowed.stack_bytes);
    }
  }
  return text;
}

}  // namespace assay
