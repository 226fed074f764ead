// What the commands print about single tests, and about flakiness.
#pragma once

#include "records/harness_kinds.h"
#include "records/nightly_kinds.h"
#include "tools/assay/cli/console.h"
#include "tools/assay/store/test_records.h"

namespace assay {

void EmitTests(const TestRecords& tests, Console& console);

// Those of the first few failed tests.
void ShowAssertions(const records::GateResult& result, Console& console);
// Whether they leave the end of the log nothing to add.
bool AssertionsExplain(const records::GateResult& result);

// Its record, and a line of text.
void ShowFlaky(const records::FlakyGate& flaky, Console& console);
void ShowFlaky(const records::FlakyTest& flaky, Console& console);

}  // namespace assay
