// Asks Python about Python files, through runners/scripts/python_mutgen.py: where their sites are, and how they read
// with probes that tell which test reaches which site.
#pragma once

#include "tools/assay/mutation/generated/plan.h"

namespace assay {

// The records of these files and their sites, as a plan has them. Throws NotMeasured when there is no Python to ask.
std::string ListPythonSites(const fs::path& root, const Strings& files);

using ProbeNumber = std::int64_t;

struct ProbedFile {
  std::string text;
  std::map<std::pair<std::int64_t, std::int64_t>, ProbeNumber> probes;  // By a site's offsets. A kernel has one.

  // Nothing for a site that cannot have one, as in a function that Numba compiles.
  std::optional<ProbeNumber> ProbeOf(const Site& site) const;
};

// By path. A process that is not told where to write its marks appends them to `stray`.
std::map<std::string, ProbedFile> WithProbes(const Plan& plan, const NameSet& files, const fs::path& stray);

// What a disturbed kernel writes among the marks once it has stored a float.
inline constexpr std::string_view kDisturbedMark = "disturbed\n";

// The file, with this relative error in the floats that the kernel on that line stores.
std::string WithDisturbedKernel(const Plan& plan, const std::string& file, std::int64_t line, double error);

}  // namespace assay
