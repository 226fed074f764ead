// Generated mutants for people and for other programs.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/mutation/generated/choose.h"

namespace assay {

// "`a < b` becomes `a <= b`"
std::string InWords(const Plan& plan, const Site& site);

std::string WhyUnread(const Plan& plan, const Site& site);

// A few lines that start with - and +, without their common indentation.
std::string ShortDiff(const Plan& plan, const Site& site);

// As git applies it.
std::string GitDiff(const Plan& plan, const Site& site);

// A workflow command of GitHub Actions. `prefix` leads from the repository's root to the project's.
std::string Annotation(const records::MutantResult& result, const std::string& prefix);

// The JSON report of mutation-testing-elements, schema 2.
std::string ElementsReport(const Plan& plan, const std::vector<records::MutantResult>& results,
                           const std::vector<Excused>& excused);

}  // namespace assay
