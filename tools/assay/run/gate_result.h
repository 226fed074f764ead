// Copies what a run showed into records.
#pragma once

#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/store/test_records.h"

namespace assay {

void Describe(const Judgement& judgement, records::GateResult& result);
void Describe(const Gate& gate, const RunResult& run, records::GateResult& result);

// Makes the paths in its assertions relative, so that they name the user's files and not those of a copy.
void ShortenAssertions(RunResult& run);

// None for a run that was withdrawn, since it shows nothing of the content.
TestRecords TestsOf(const Gate& gate, const RunResult& run);

}  // namespace assay
