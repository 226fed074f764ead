#include "tools/assay/sandbox/checkout.h"

namespace assay {

void RequireNoneEdited(const Strings& edited) {
  if (edited.empty()) {
    return;
  }
  throw NotMeasured(fmt::format(
      "{} changed during the run; run again, or declare it in `outputs` if the gate writes it", Some(edited)));
}

}  // namespace assay
