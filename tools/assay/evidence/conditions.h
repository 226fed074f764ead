// What the table says of how results were made: when, with which tools, and with which of assay's checks turned off.
// Most gates of a project have these in common, so each fact is given once, with the gates that it holds for.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// Cells of a result's row, empty for one that did not run.
std::string DateCell(const GateResult& result);
std::string DurationCell(const GateResult& result);

// Markdown for list items. `rows` are the results that have a row.
Strings ConditionNotes(const Results& rows);
Strings FileItems(const Results& rows);
Strings ToolchainItems(const Results& rows);

}  // namespace assay
