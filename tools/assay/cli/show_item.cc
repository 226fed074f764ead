#include "tools/assay/cli/show_item.h"

#include "tools/assay/cli/show_tests.h"

namespace assay {

std::string_view WordOf(const Result& result) {
  const auto* mutant = std::get_if<records::MutantResult>(&result);
  return mutant != nullptr ? Name(mutant->outcome) : Name(VerdictOf(result));
}

void ShowItem(const Result& result, Console& console) {
  const Verdict verdict = VerdictOf(result);
  const auto [seconds, reason] =
      std::visit([](const auto& record) { return std::pair(record.seconds, record.reason); }, result);
  console.Row({std::string(WordOf(result)), seconds > 0 ? fmt::format("{:.2f} s", seconds) : "", ItemOf(result)},
              {12, 9}, WordOf(result), verdict);
  if (verdict != Verdict::kPass) {
    console.Say("    " + Cut(reason, 600));
  }
  if (const auto* gate = std::get_if<records::GateResult>(&result)) {
    ShowAssertions(*gate, console);
  }
}

}  // namespace assay
