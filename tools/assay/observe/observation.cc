#include "tools/assay/observe/observation.h"

#include "tools/assay/base/fields.h"
#include "tools/assay/base/hash.h"

namespace assay {

std::string Serialize(const Observation& observation) {
  FieldWriter out;
  out.Add(observation.gap, observation.reached_network);
  out.AddList(observation.ring_users);
  out.Add(observation.git_inquiries.size());
  for (const auto& [folder, top] : observation.git_inquiries) {
    out.Add(folder, top);
  }
  out.Add(observation.files.size());
  for (const SeenFile& file : observation.files) {
    const FileStat& stat = file.before;
    out.Add(file.path, stat.inode, stat.size, stat.mtime_ns, stat.ctime_ns, stat.mode);
    out.Add(file.uses, file.executed, file.writer, file.names);
    out.AddList(file.loaders);
  }
  out.Add(observation.steps.size());
  for (const Step& step : observation.steps) {
    out.Add(step.role, step.parent, step.arguments, step.uses.size());
    for (const auto& [file, uses] : step.uses) {
      out.Add(file, uses);
    }
  }
  out.Add(observation.started.size());
  for (const StartedProgram& program : observation.started) {
    out.Add(program.path, program.is_logged, program.collector);
    out.AddList(program.arguments);
    out.AddList(program.variables);
    out.AddList(program.starters);
  }
  return out.text();
}

Observation ParseObservation(std::string_view text) {
  FieldReader in(text);
  Observation observation;
  in.Read(observation.gap, observation.reached_network);
  observation.ring_users = in.NextList<NameSet>();
  for (std::size_t left = in.Length(); left > 0; --left) {
    in.Read(observation.git_inquiries[in.Next<std::string>()]);
  }
  observation.files.resize(in.Length());
  for (SeenFile& file : observation.files) {
    FileStat& stat = file.before;
    in.Read(file.path, stat.inode, stat.size, stat.mtime_ns, stat.ctime_ns, stat.mode);
    in.Read(file.uses, file.executed, file.writer, file.names);
    file.loaders = in.NextList<NameSet>();
  }
  observation.steps.resize(in.Length());
  for (Step& step : observation.steps) {
    in.Read(step.role, step.parent, step.arguments);
    for (std::size_t left = in.Length(); left > 0; --left) {
      const auto file = static_cast<int>(in.Below(observation.files.size()));
      in.Read(step.uses[file]);
    }
  }
  observation.started.resize(in.Length());
  for (StartedProgram& program : observation.started) {
    in.Read(program.path, program.is_logged, program.collector);
    program.arguments = in.NextList<Strings>();
    program.variables = in.NextList<Strings>();
    program.starters = in.NextList<Strings>();
  }
  return observation;
}

std::string NamesVersion(const fs::path& folder) {
  Hasher hasher;
  for (const std::string& name : ListFolder(folder)) {
    if (!Has({"__pycache__", ".pytest_cache", ".assay"}, name)) {
      hasher.Add(name + '\0');
    }
  }
  return hasher.Hex().substr(0, 32);
}

}  // namespace assay
