// Keeps a run's secrets out of its result. Only right after the run is it known which texts are secrets: the values of
// its variables, and what the files of credentials that it read hold.
#pragma once

#include "tools/assay/base/redact.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/watch/card_journal.h"

namespace assay {

// `observed` may be null.
Redactor RedactorOfRun(const Env& env, const Observation* observed);

// Rewrites the part of a log that assay-report may publish.
void RedactEndOfLog(const Redactor& redactor, const fs::path& log);

// From the result's texts, its records and the end of its log, and from the names of tests in the journal.
void RemoveSecrets(const Redactor& redactor, RunResult& result, CardJournal& journal);

}  // namespace assay
