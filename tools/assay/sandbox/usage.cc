#include "tools/assay/sandbox/usage.h"

#include <sys/stat.h>

#include <algorithm>

#include "tools/assay/sandbox/command_words.h"
#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/toolchain/toolchain.h"
#include "tools/assay/tree/hash_cache.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using Kind = Dependency::Kind;

bool IsOpenedDevice(const SeenFile& file) {
  const bool is_everyday = file.path.starts_with("/dev/pts/") ||
                           Has({"null", "zero", "full", "random", "urandom", "tty", "ptmx"}, BaseName(file.path));
  return S_ISCHR(file.before.mode) && (file.uses & (Use::kRead | Use::kWritten)) != 0 && !is_everyday;
}

// `inputs` say which files may matter, and an observed run has shown which do.
std::string DefinitionWithoutInputs(Gate gate) {
  gate.written.erase("inputs");
  return DefinitionHash(gate);
}

bool RanUnchanged(const SeenFile& file) { return file.executed && file.before.regular() && !file.written(); }

// Whether it is a product, or lies in the tree and is neither a source nor part of an interpreter's environment.
bool IsBuilt(const BuildMemory& memory, const std::string& path) {
  const Sources& sources = memory.versions().sources();
  const bool is_made = IsOutside(path) ? memory.products().contains(path) : !sources.Has(path);
  return is_made && !IsInEnvironment(sources.root(), path);
}

bool IsIgnoredSource(const BuildMemory& memory, const SeenFile& file) {
  if (memory.versions().place().is_copy || !file.before.regular() || (file.uses & Use::kContent) == 0) {
    return false;
  }
  const std::string path = memory.versions().sources().Shorten(file.path);
  if (memory.products().contains(path) || !IsBuilt(memory, path)) {
    return false;
  }
  const bool is_script = file.executed && !IsCompiledFile(file.path);
  return is_script || IsCompiledSource(path) || path.ends_with(".py") || path.ends_with(".sh");
}

Strings Absolute(const Sources& sources, Strings paths) {
  for (std::string& path : paths) {
    path = sources.Absolute(path);
  }
  return paths;
}

}  // namespace

// Triton loads every kernel, whoever wrote it, through a module that it compiles during the run.
bool IsOwnProgram(const BuildMemory& memory, const std::string& file) {
  return !file.empty() && !BaseName(file).starts_with("cuda_utils") &&
         IsBuilt(memory, memory.versions().sources().Shorten(file));
}

RunKey UsageCheck::KeyNow(RunKey key) const {
  const RunKey& earlier = request_.earlier_pass.value();
  key.reads_are_whole = earlier.reads_are_whole;
  if (key.reads_are_whole) {
    key.digest = DefinitionWithoutInputs(gate_);
  }
  key.reads = earlier.reads;
  for (Dependency& read : key.reads) {
    read.version = read.kind == Kind::kLayout ? provided_.version() : versions_.ByBytes(read.kind, read.path);
  }
  return key;
}

std::string UsageCheck::GapIn(const Observation& observation) const {
  for (const std::string& program : observation.ring_users) {
    if (!IsOutside(sources_.Shorten(program))) {
      return fmt::format("{} may open files through io_uring, which cannot be seen", BaseName(program));
    }
  }
  return observation.gap;
}

void UsageCheck::DescribePrograms(const Observation& observation, Used& used) const {
  for (const SeenFile& file : observation.files) {
    const std::string path = sources_.Shorten(file.path);
    if (!RanUnchanged(file) || !IsBuilt(memory_, path)) {
      continue;
    }
    const FileStat now = Lstat(file.path).value_or(FileStat());
    if (now.inode != file.before.inode || now.mtime_ns != file.before.mtime_ns) {
      throw NotMeasured(fmt::format("its program {} was replaced during the run; run again", path));
    }
    used.programs.push_back(CachedSha256(workspace_.state(), file.path) + " " + path);
  }
  if (!used.programs.empty()) {
    used.executable = used.programs.front().substr(0, used.programs.front().find(' '));
  } else if (const Observation named = ObservationOfWords(gate_, versions_.place(), ""); !named.files.empty()) {
    used.executable = CachedSha256(workspace_.state(), named.files.front().path);
  }
}

void UsageCheck::Describe(const Observation& observation, RunResult& result) const {
  Strings twins = RequireTheTreesCode(observation, provided_, memory_, DeclaredFiles(workspace_, gate_));
  if (versions_.place().is_copy) {
    std::ranges::copy(SourcesReadInOriginal(workspace_, sources_, observation), std::back_inserter(twins));
  }
  Used& used = result.used;
  DescribePrograms(observation, used);
  for (const SeenFile& file : observation.files) {
    if (IsOpenedDevice(file)) {
      used.devices.push_back(file.path);
    } else if (IsIgnoredSource(memory_, file)) {
      used.ignored.push_back(sources_.Shorten(file.path));
    }
  }
  const std::string gap = GapIn(observation);
  if (used.unobserved.empty()) {
    used.unobserved = gap;
  }

  RunKey& key = result.key;
  key.reads = versions_.ReadsOf(observation);
  for (const std::string& path : twins) {
    key.reads.push_back({Kind::kContent, path, versions_.ByBytes(Kind::kContent, path)});
  }
  key.reads.push_back({Kind::kLayout, ".", provided_.version()});
  key.reads_are_whole = gap.empty() && !observation.reached_network;
  if (key.reads_are_whole) {
    key.digest = DefinitionWithoutInputs(gate_);
  }
}

void UsageCheck::TraceSources(RunResult& result) const {
  const Strings read = FilesRead(result.key.reads);
  const Strings built_from = memory_.Trace(gate_, read).files;
  Strings all = read;
  all.insert(all.end(), built_from.begin(), built_from.end());
  NameSet sources;
  Strings compilers;
  for (const std::string& path : all) {
    if (IsOutside(path) && IsCompiler(BaseName(path))) {
      compilers.push_back(path);
    }
    const std::string name = IsOutside(path) ? Within(workspace_.root(), path).value_or(path) : path;
    if (sources_.snapshot().files.contains(name)) {
      sources.insert(name);
    }
  }
  Used& used = result.used;
  used.sources.assign(sources.begin(), sources.end());
  if (result.finished) {
    used.toolchain = DescribeToolchain(workspace_.state(), compilers, Absolute(sources_, read));
    used.fetched = FetchedRevisions(Absolute(sources_, built_from));
  }
  RequireBelowRoot(workspace_, gate_, built_from);
  RequireAmongInputs(result);
}

void UsageCheck::RequireAmongInputs(RunResult& result) const {
  const std::string problem = WhyNotAmongInputs(result.used.sources);
  if (problem.empty()) {
    return;
  }
  if (!request_.any_inputs) {
    throw Refused(problem);
  }
  result.used.is_beyond_inputs = result.passed() || result.stage == RunResult::Stage::kReused;
  throw NotMeasured(problem);
}

std::string UsageCheck::WhyNotAmongInputs(const Strings& sources) const {
  const Config& config = workspace_.config();
  const Inputs inputs(config, gate_);
  NameSet outside;
  for (const std::string& path : sources) {
    const Entry* entry = sources_.snapshot().Holder(path);
    if (entry != nullptr && !inputs.Has(*entry)) {
      outside.insert(entry->path);
    }
  }
  if (outside.empty()) {
    return "";
  }
  const std::string files = Printable(Some({outside.begin(), outside.end()}, 10));
  const std::string start = fmt::format("gate '{}' reads or is built from {}", gate_.name, files);
  if (gate_.inputs) {
    return fmt::format("{}:{}: {}, which its `inputs` leave out; `assay inputs --write {}` mends them", config.name,
                       gate_.inputs_line, start, gate_.name);
  }
  return fmt::format("{}: {}, which `ignore` or `outputs` leaves out of its inputs; add \"!{}\" to that list",
                     config.name, start, Printable(LiteralPattern(*outside.begin())));
}

}  // namespace assay
