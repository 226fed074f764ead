#include <algorithm>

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
    if (action_ != "validate") throw Refused(Unknown("action", action_, {"validate"}));
    std::vector<records::Kind> kinds = records::HarnessKinds();
    for (const auto& more : {records::EngineKinds(), records::ProbeKinds(), records::KindsOf<records::GateSummary>()})
      kinds.insert(kinds.end(), more.begin(), more.end());
    Strings names;
    for (const records::Kind& kind : kinds) names.emplace_back(kind.name.name);

    const std::string text = ReadText(file_, 256 * kMiB);
    std::int64_t number = 0, valid = 0;
    for (const std::string_view line : Split(text, '\n')) {
      ++number;
      if (Trim(line).empty()) continue;
      try {
        const std::string name = records::KindOfLine(line);
        if (!Has(names, name)) throw Refused(Unknown("kind", name, names));
        kinds[std::ranges::find(names, name) - names.begin()].check(line);
      } catch (const Refused& error) {
        throw Refused(Printable(fmt::format("{}:{}: {}", file_, number, error.what())));
      }
      ++valid;
    }
    if (valid == 0) throw NotMeasured(fmt::format("{} holds no record", file_));
    console.Say(fmt::format("{}: {}, all valid", file_, Count(valid, "record")));
    return records::kExitPass;
  }

 private:
  std::string action_, file_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeRecords() { return std::make_unique<RecordsCommand>(); }

}  // namespace assay
