#include "tools/assay/kernels/ratchet.h"

#include "tools/assay/config/toml_table.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {

using records::KernelChange;
using records::KernelStatus;

namespace {

constexpr std::string_view kHeading = "# What each kernel may spill; any other may not.";

std::string NameComment(const std::string& symbol) { return "# " + Printable(Cut(Demangle(symbol), 200)); }

}  // namespace

SpillRatchet::SpillRatchet(std::string_view text, const std::string& file) {
  std::map<std::int64_t, Place> places;  // By line.
  for (const TomlValue& arch : TomlValue::Parse(text, file).Members()) {
    if (!arch.key().starts_with("sm_")) {
      arch.Refuse("a table of a spill ratchet is an architecture, such as [sm_90]");
    }
    by_arch_.try_emplace(arch.key());
    places[arch.line()] = {arch.key(), ""};
    for (const TomlValue& kernel : arch.Members()) {
      places[kernel.line()] = {arch.key(), kernel.key()};
      Allowance& allowance = by_arch_[arch.key()][kernel.key()];
      kernel.Dispatch({{"spills", [&](const TomlValue& v) { allowance.spills = v.Integer(0, INT32_MAX); }},
                       {"stack_bytes", [&](const TomlValue& v) { allowance.stack_bytes = v.Integer(0, INT32_MAX); }}});
    }
  }
  ReadComments(text, places);
}

// No symbol has a `#` in it.
void SpillRatchet::ReadComments(std::string_view text, const std::map<std::int64_t, Place>& places) {
  std::int64_t number = 0;
  for (const std::string_view line : Split(text, '\n')) {
    const auto next = places.lower_bound(++number);
    const Place place = next == places.end() ? Place() : next->second;
    const std::string_view comment = Trim(line.substr(std::min(line.find('#'), line.size())));
    if (!comment.empty() && !comment.starts_with(kHeading) && comment != NameComment(place.second)) {
      comments_[place].append(comment).push_back('\n');
    }
  }
}

std::string SpillRatchet::CommentsAt(const Place& place) const {
  const auto found = comments_.find(place);
  return found == comments_.end() ? "" : found->second;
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
  std::string text = fmt::format("{} `assay kernels --update` writes this file whole.\n", kHeading);
  for (const auto& [arch, kernels] : by_arch_) {
    const std::string comments = CommentsAt({arch, ""});
    if (!kernels.empty() || !comments.empty()) {
      text += fmt::format("\n{}[{}]\n", comments, arch);
    }
    for (const auto& [symbol, allowed] : kernels) {
      text += fmt::format("{}\n{}'{}' = {{ spills = {}, stack_bytes = {} }}\n", NameComment(symbol),
                          CommentsAt({arch, symbol}), symbol, allowed.spills, allowed.stack_bytes);
    }
  }
  return text + CommentsAt({});
}

}  // namespace assay
