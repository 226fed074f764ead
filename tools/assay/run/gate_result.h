// Copies what a run showed into a gate_result record.
#pragma once

#include "tools/assay/sandbox/sandbox.h"

namespace assay {

void Describe(const Judgement& judgement, records::GateResult& result);
void Describe(const Gate& gate, const RunResult& run, records::GateResult& result);

}  // namespace assay
