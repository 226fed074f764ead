#include <algorithm>
#include <set>

#include "records/engine_kinds.h"
#include "records/gate_summary.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/nightly/record_lines.h"

namespace assay {
namespace {

std::vector<records::Kind> AllKinds() {
  std::vector<records::Kind> kinds = records::HarnessKinds();
  for (const auto& more : {records::EngineKinds(), records::ProbeKinds(), records::KindsOf<records::GateSummary>()}) {
    kinds.insert(kinds.end(), more.begin(), more.end());
  }
  return kinds;
}

class RecordsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("action", "validate", action_, "Check each line against its kind");
    options.Required("file", "FILE", file_, "One JSON object a line; - is standard input");
  }

  int Run(Console& console) override {
    if (action_ != "validate") {
      throw Refused(Unknown("action", action_, {"validate"}));
    }
    RecordLines lines(file_, 256 * kMiB, [this](const RecordLines::Line& line) { Check(line); });
    ReadPieces(file_, [&](std::string_view piece) { lines.Feed(piece); });
    lines.Finish();
    if (valid_ + unchecked_ == 0) {
      throw NotMeasured(fmt::format("{} holds no record", file_));
    }
    if (valid_ > 0) {
      console.Say(fmt::format("{}: {} of assay's kinds, all valid", file_, Count(valid_, "record")));
    }
    if (unchecked_ > 0) {
      console.Remark(fmt::format("{}: the fields of {} were not checked, since assay has no such kind: {}", file_,
                                 Count(unchecked_, "record"), Some({unknown_.begin(), unknown_.end()}, 20)));
    }
    return valid_ > 0 ? records::kExitPass : records::kExitNotMeasured;
  }

 private:
  void Check(const RecordLines::Line& line) {
    try {
      const std::string name = records::KindOfLine(line.text);
      const auto kind = std::ranges::find_if(kinds_, [&](const auto& ours) { return name == ours.name.name; });
      if (kind == kinds_.end()) {
        unknown_.insert(Cut(name, 80));
        ++unchecked_;
      } else {
        kind->check(line.text);
        ++valid_;
      }
    } catch (const Refused& error) {
      throw Refused(Printable(fmt::format("{}:{}: {}", file_, line.number, error.what())));
    }
  }

  std::string action_, file_;
  const std::vector<records::Kind> kinds_ = AllKinds();
  std::int64_t valid_ = 0, unchecked_ = 0;
  std::set<std::string> unknown_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeRecords() { return std::make_unique<RecordsCommand>(); }

}  // namespace assay
