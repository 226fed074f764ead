// The kind that `assay run --build-only` emits.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct BuildResult {
  static constexpr KindName kKind{"build_result", 1, "Whether one gate builds. It says nothing of the gate's tests."};
  std::string gate;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  double seconds = 0;
  std::string log;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"verdict", &verdict, "A pass when its build succeeded."},
            {"reason", &reason, "Why it is not a pass."},
            {"seconds", &seconds, "The build's time; 0 when another gate's build served."},
            {"log", &log, "Where the log of a failed build is."}};
  }
};

}  // namespace records
