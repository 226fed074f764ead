#include "tools/assay/sandbox/outputs.h"

#include "tools/assay/base/glob.h"

namespace assay {

Strings HandedOver(const Gate& gate) {
  Strings patterns = gate.outputs;
  if (!gate.report.empty() && !gate.report.starts_with('/')) {
    patterns.push_back("/" + gate.report);
  }
  return patterns;
}

void HandOverOutputs(const Gate& gate, const Observation& observation, const BuildMemory& memory,
                     const Leftovers& leftovers, const fs::path& to) {
  const Strings patterns = HandedOver(gate);
  if (patterns.empty()) {
    return;
  }
  const Sources& sources = memory.versions().sources();
  Strings written = observation.complete() ? Strings() : leftovers.Added();
  for (const SeenFile& file : observation.files) {
    if (file.written()) {
      written.push_back(sources.Shorten(file.path));
    }
  }
  const Globs declared(patterns);
  for (const std::string& path : written) {
    const bool is_output = !IsOutside(path) && declared.Matches(path) && !sources.Has(path) && !memory.IsBuilt(path);
    if (is_output && Lstat(sources.Absolute(path)).value_or(FileStat()).regular()) {
      fs::create_directories((to / path).parent_path());
      fs::copy_file(sources.Absolute(path), to / path, fs::copy_options::overwrite_existing);
    }
  }
}

}  // namespace assay
