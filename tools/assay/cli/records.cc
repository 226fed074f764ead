#include <algorithm>
#include <set>

#include "records/engine_kinds.h"
#include "records/gate_summary.h"
#include "tools/assay/cli/shared.h"

namespace assay {
namespace {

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
    std::vector<records::Kind> kinds = records::HarnessKinds();
    for (const auto& more : {records::EngineKinds(), records::ProbeKinds(), records::KindsOf<records::GateSummary>()}) {
      kinds.insert(kinds.end(), more.begin(), more.end());
    }

    const std::string text = ReadText(file_, 256 * kMiB);
    std::int64_t number = 0, valid = 0, unchecked = 0;
    std::set<std::string> unknown;
    for (const std::string_view line : Split(text, '\n')) {
      ++number;
      if (Trim(line).empty()) {
        continue;
      }
      try {
        const std::string name = records::KindOfLine(line);
        const auto kind = std::ranges::find_if(kinds, [&](const auto& ours) { return name == ours.name.name; });
        if (kind == kinds.end()) {
          unknown.insert(Cut(name, 80));
          ++unchecked;
        } else {
          kind->check(line);
          ++valid;
        }
      } catch (const Refused& error) {
        throw Refused(Printable(fmt::format("{}:{}: {}", file_, number, error.what())));
      }
    }
    if (valid + unchecked == 0) {
      throw NotMeasured(fmt::format("{} holds no record", file_));
    }
    if (valid > 0) {
      console.Say(fmt::format("{}: {} of assay's kinds, all valid", file_, Count(valid, "record")));
    }
    if (unchecked > 0) {
      console.Remark(fmt::format("{}: the fields of {} were not checked, since assay has no such kind: {}", file_,
                                 Count(unchecked, "record"), Some({unknown.begin(), unknown.end()}, 20)));
    }
    return valid > 0 ? records::kExitPass : records::kExitNotMeasured;
  }

 private:
  std::string action_, file_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeRecords() { return std::make_unique<RecordsCommand>(); }

}  // namespace assay
