#include <algorithm>

#include "tools/assay/cli/shared.h"
#include "tools/assay/kernels/comparison.h"
#include "tools/assay/kernels/ratchet.h"
#include "tools/assay/kernels/symbols.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

using records::KernelChange;
using records::KernelStatus;
using records::KernelSummary;

constexpr std::size_t kMostInEvidence = 40;

bool Notable(const KernelStatus& kernel) {
  return kernel.over_ratchet ||
         (kernel.status == KernelChange::kListed ? kernel.spills > 0 : kernel.status != KernelChange::kIdentical);
}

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

class KernelsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("binaries", "[BASE] NEW", binaries_,
                     "Programs, libraries, objects or cubins. One alone is listed");
    options.Optional("--ratchet", "FILE", ratchet_, "Fail when a kernel spills more than this file allows");
    options.Flag("--update", update_, "Write the present spills to the ratchet");
    options.Flag("--all", all_, "Show identical kernels too");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    if (binaries_.empty() || binaries_.size() > 2) {
      throw Refused("name two binaries to compare, or one to list");
    }
    if (update_ && !ratchet_) {
      throw Refused("--update needs --ratchet FILE");
    }
    if (ratchet_ && !update_ && !Stat(*ratchet_)) {
      throw Refused(*ratchet_ + " does not exist; --update writes it");
    }
    SpillRatchet ratchet;
    if (ratchet_ && Stat(*ratchet_)) {
      ratchet = {ReadText(*ratchet_, 16 * kMiB), *ratchet_};
    }
    const std::optional<DeviceCode> base =
        binaries_.size() == 2 ? std::optional(ReadDeviceCode(binaries_.front())) : std::nullopt;
    const DeviceCode code = ReadDeviceCode(binaries_.back());
    const std::string unseen = Unseen(base, code);

    std::vector<KernelStatus> kernels = CompareKernels(base, code);
    if (update_ && unseen.empty()) {
      ratchet.Update(kernels);
      WriteAtomic(*ratchet_, ratchet.Text());
    }
    if (update_ && !unseen.empty()) {
      console.Remark("note: the ratchet is not updated, since some kernels are not seen");
    }
    if (ratchet_ && ratchet.Mark(kernels)) {
      console.Remark("note: some kernels spill less than they may; --update lowers the ratchet");
    }
    KernelSummary summary = Summarise(kernels, base.has_value(), unseen);
    if (ratchet_ && summary.verdict == Verdict::kPass) {
      summary.reason += ", within the ratchet";
    }
    summary.binary = fs::path(binaries_.back()).filename();
    summary.sha256 = Hasher().AddFile(binaries_.back()).Hex();
    if (base) {
      summary.base_sha256 = Hasher().AddFile(binaries_.front()).Hex();
    }

    const std::optional<Workspace> workspace = FindRoot() ? std::optional(Workspace::Open()) : std::nullopt;
    if (out_ && workspace) {
      workspace->NoteWritten(*out_);
    }
    std::string all;
    for (const KernelStatus& kernel : kernels) {
      all += records::Write(kernel) + "\n";
    }
    all += records::Write(summary) + "\n";
    if (out_) {
      WriteAtomic(*out_, all);
    }
    for (const std::string_view line : Split(all, '\n')) {
      console.EmitLine(std::string(line));
    }
    Show(kernels, summary, console);
    if (workspace) {
      Keep(*workspace, std::move(kernels), summary);
    }
    return ExitCode(summary.verdict);
  }

 private:
  void Show(const std::vector<KernelStatus>& kernels, const KernelSummary& summary, Console& console) const {
    std::vector<Strings> rows = {{"status", "arch", "registers", "spills", "stack", "kernel"}};
    for (const KernelStatus& kernel : kernels) {
      if (!all_ && !Notable(kernel) && (kernel.status == KernelChange::kIdentical || ratchet_)) {
        continue;
      }
      rows.push_back({std::string(Name(kernel.status)) + (kernel.over_ratchet ? ", over" : ""), kernel.arch,
                      FromTo(kernel.base_registers, kernel.registers), FromTo(kernel.base_spills, kernel.spills),
                      FromTo(kernel.base_stack_bytes, kernel.stack_bytes), Cut(kernel.kernel, 200)});
    }
    const std::vector<std::size_t> widths = Widths(rows);
    if (rows.size() == 1) {
      rows.clear();
    }
    for (const Strings& row : rows) {
      console.Row(row, widths);
    }
    console.Say(fmt::format("{}: {}", Name(summary.verdict), summary.reason));
    if (summary.verdict == Verdict::kFail) {
      console.Say("next: remove the spills, or run again with --update and commit that under a PIN");
    }
  }

  // For `assay evidence` on this tree.
  static void Keep(const Workspace& workspace, std::vector<KernelStatus> kernels, const KernelSummary& summary) {
    std::erase_if(kernels, std::not_fn(Notable));
    std::ranges::stable_partition(kernels, &KernelStatus::over_ratchet);
    kernels.resize(std::min(kernels.size(), kMostInEvidence));
    std::string text = records::Write(summary) + "\n";
    for (const KernelStatus& kernel : kernels) {
      text += records::Write(kernel) + "\n";
    }
    const std::string name = fmt::format("kernels-{}-{}", summary.base_sha256.empty() ? "listed" : "compared",
                                         Sha256(summary.binary).substr(0, 12));
    Store(workspace.state()).AddProbe(TreeId(workspace.Snap().tree), name, text);
  }

  Strings binaries_;
  std::optional<std::string> ratchet_, out_;
  bool update_ = false, all_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeKernels() { return std::make_unique<KernelsCommand>(); }

}  // namespace assay
