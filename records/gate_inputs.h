// The kind that `assay inputs` emits.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct GateInputs {
  static constexpr KindName kKind{"gate_inputs", 1, "The `inputs` that observation supports for one gate."};
  std::string gate;
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::vector<std::string> inputs;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"verdict", &verdict, "A pass when the gate passed and was observed whole."},
            {"reason", &reason, "Why it is not a pass."},
            {"inputs", &inputs, "The patterns; none unless it is a pass."}};
  }
};

}  // namespace records
