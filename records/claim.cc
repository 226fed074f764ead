#include "records/claim.h"

#include <fmt/format.h>

#include "records/record.h"

namespace records {

Claim ClaimOf(std::string_view line) {
  std::string word(Name(Verdict::kPass)), reason;
  for (const std::string& field : ScalarFields(line)) {
    if (field.starts_with("verdict=")) word = field.substr(field.find('=') + 1);
    if (field.starts_with("reason=")) reason = field.substr(field.find('=') + 1);
  }
  for (const Verdict verdict : {Verdict::kPass, Verdict::kFail, Verdict::kNotMeasured}) {
    if (word == Name(verdict)) return {verdict, reason};
  }
  return {Verdict::kNotMeasured, fmt::format("the verdict '{}' is not pass, fail or not_measured", word)};
}

}  // namespace records
