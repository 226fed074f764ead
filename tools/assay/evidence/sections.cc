// FROZEN. Released blocks are compared with what this file renders, byte for byte.
#include "tools/assay/evidence/sections.h"

#include "records/generated_kinds.h"
#include "records/trust_kinds.h"
#include "tools/assay/evidence/markdown.h"

namespace assay {
namespace {

template <class R>
std::vector<R> Take(Strings& lines) {
  std::vector<R> taken;
  std::erase_if(lines, [&](const std::string& line) {
    const bool wanted = records::KindOfLine(line) == R::kKind.name;
    if (wanted) {
      taken.push_back(records::Read<R>(line));
    }
    return wanted;
  });
  return taken;
}

std::string Section(const std::string& heading, const std::string& text) {
  return Folded(heading, text.empty() ? "" : std::string(Trim(text)) + "\n\n");
}

// "0 survived" only when something was caught and nothing is open.
std::string Headline(const records::GeneratedSummary& sum) {
  Strings open;
  if (sum.survived != 0) {
    open.push_back(fmt::format("{} survived", sum.survived));
  }
  if (sum.not_reached != 0) {
    open.push_back(fmt::format("{} not reached", sum.not_reached));
  }
  if (sum.not_measured != 0) {
    open.push_back(fmt::format("{} not measured", sum.not_measured));
  }
  if (!open.empty()) {
    return Join(open);
  }
  if (sum.killed > 0 || sum.timeout > 0) {
    return "0 survived";
  }
  return sum.not_built > 0 ? "none compiled" : "none tried";
}

// "32", or "32 -> 40" where both sides have the figure and it differs.
std::string FigureCell(std::int64_t base, std::int64_t now) {
  const bool moved = base >= 0 && now >= 0 && base != now;
  return moved ? fmt::format("{} -> {}", base, now) : std::to_string(std::max(base, now));
}

}  // namespace

// Each line of a diff is a code span, where no source text can pass for a block's marker.
std::string TakeGeneratedSection(Strings& measurements, int version) {
  const auto survivors = Take<records::GeneratedSurvivor>(measurements);
  std::string text, heading;
  double unshown = -static_cast<double>(survivors.size());  // A block's counts may be of any size.
  for (const auto& sum : Take<records::GeneratedSummary>(measurements)) {
    if (version == 2) {
      heading = fmt::format(": {} survived", sum.survived);
    }
    if (version > 2) {
      heading += (heading.empty() ? ": " : "; ") + Headline(sum);
    }
    text += fmt::format(
        "Against {}{}: {} killed, {} timed out, {} survived, {} not reached, {} equivalent, {} not built, {} not "
        "measured.\n\n",
        Code(Join(sum.gates)), sum.scope.empty() ? "" : ", with " + Code(sum.scope), sum.killed, sum.timeout,
        sum.survived, sum.not_reached, sum.equivalent, sum.not_built, sum.not_measured);
    unshown += static_cast<double>(sum.survived) + static_cast<double>(sum.not_reached);
  }
  for (const auto& mutant : survivors) {
    text += fmt::format("- {} ({})\n", Code(fmt::format("{}:{}", mutant.file, mutant.line)),
                        Code(mutant.mutator + ", " + mutant.outcome));
    for (const std::string_view line : Split(mutant.change, '\n')) {
      if (line.starts_with('-') || line.starts_with('+')) {
        text += fmt::format("  - {}\n", Code(line));
      }
    }
  }
  if (unshown > 0) {
    text += fmt::format("- and {:.0f} more\n", unshown);
  }
  return Section("Generated mutants" + heading, text);
}

std::string TakeKernelSection(Strings& measurements) {
  std::string text;
  for (const auto& summary : Take<records::KernelSummary>(measurements)) {
    text += fmt::format("- {}, SHA-256 {}: {}, {}\n", Code(summary.binary), Code(summary.sha256.substr(0, 12)),
                        Name(summary.verdict), Code(summary.reason));
  }
  std::vector<Strings> rows = {{"Status", "Arch", "Registers", "Spills", "Stack", "Kernel"}};
  for (const auto& kernel : Take<records::KernelStatus>(measurements)) {
    rows.push_back({std::string(Name(kernel.status)) + (kernel.over_ratchet ? ", **over the ratchet**" : ""),
                    Code(kernel.arch), FigureCell(kernel.base_registers, kernel.registers),
                    FigureCell(kernel.base_spills, kernel.spills),
                    FigureCell(kernel.base_stack_bytes, kernel.stack_bytes), Code(kernel.kernel, kKernelNameBytes)});
  }
  if (rows.size() > 1) {
    text += "\n" + MarkdownTable(rows);
  }
  return Section("Kernels", text);
}

}  // namespace assay
