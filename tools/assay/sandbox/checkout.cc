#include "tools/assay/sandbox/checkout.h"

#include <algorithm>

namespace assay {

void RequireNoneEdited(const Strings& edited) {
  if (edited.empty()) {
    return;
  }
  throw NotMeasured(fmt::format(
      "{} changed during the run; run again, or declare it in `outputs` if the gate writes it", Some(edited)));
}

bool Compiles(const Observation& observation, const Sources& sources) {
  return std::ranges::any_of(observation.steps, [&](const Step& step) {
    return step.role != Role::kScript && std::ranges::any_of(step.uses, [&](const auto& used) {
             return (used.second & Use::kRead) != 0 && sources.Has(sources.Shorten(observation.files[used.first].path));
           });
  });
}

}  // namespace assay
