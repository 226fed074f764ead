#include "tools/assay/sandbox/usage.h"

#include <sys/stat.h>

#include <algorithm>

#include "tools/assay/sandbox/known_files.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/toolchain/toolchain.h"
#include "tools/assay/tree/hash_cache.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using Kind = Dependency::Kind;

bool IsEverydayDevice(std::string_view path) {
  return path.starts_with("/dev/pts/") ||
         Has({"null", "zero", "full", "random", "urandom", "tty", "ptmx"}, BaseName(path));
}

// `inputs` say which files may matter, and an observed run has shown which do.
std::string DefinitionWithoutInputs(Gate gate) {
  gate.written.erase("inputs");
  return DefinitionHash(gate);
}

bool IsSourceCode(const fs::path& path) {
  return Has({".py", ".sh", ".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".rs"}, path.extension().native());
}

}  // namespace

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
      return fmt::format("{} uses io_uring, whose opening of files cannot be seen", BaseName(program));
    }
  }
  return observation.gap;
}

void UsageCheck::DescribePrograms(const Observation& observation, Used& used) const {
  for (const SeenFile& file : observation.files) {
    const std::string path = sources_.Shorten(file.path);
    const bool is_built = memory_.products().contains(path) || (!IsOutside(path) && !sources_.Has(path));
    if (!file.executed || !is_built || !file.before.regular() || file.written() ||
        IsInEnvironment(sources_.root(), path)) {
      continue;
    }
    if (Lstat(file.path).value_or(FileStat()).inode != file.before.inode ||
        Lstat(file.path)->mtime_ns != file.before.mtime_ns) {
      throw NotMeasured(fmt::format("its program {} was replaced during the run; run again", path));
    }
    used.programs.push_back(CachedSha256(workspace_.state(), file.path) + " " + path);
  }
  if (!used.programs.empty()) {
    used.executable = used.programs.front().substr(0, used.programs.front().find(' '));
    return;
  }
  const Env env = GateEnv(gate_, versions_.place());
  for (const std::string& word : gate_.command.Words(env)) {
    if (const std::optional<fs::path> program = FindProgram(word, env, sources_.root())) {
      used.executable = CachedSha256(workspace_.state(), fs::canonical(*program));
      return;
    }
  }
}

void UsageCheck::Describe(const Observation& observation, RunResult& result) const {
  Strings twins = RequireTheTreesCode(observation, provided_, memory_, DeclaredFiles(workspace_, gate_));
  if (versions_.place().is_copy) {
    std::ranges::copy(SourcesReadInOriginal(workspace_, sources_, observation), std::back_inserter(twins));
  }
  Used& used = result.used;
  DescribePrograms(observation, used);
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

  for (const SeenFile& file : observation.files) {
    const std::string path = sources_.Shorten(file.path);
    if ((file.uses & (Use::kRead | Use::kWritten)) != 0 && S_ISCHR(file.before.mode) && !IsEverydayDevice(path)) {
      used.devices.push_back(path);
    }
    const bool is_ignored = !versions_.place().is_copy && !IsOutside(path) && !sources_.Has(path);
    if (is_ignored && file.before.regular() && (file.uses & Use::kContent) != 0 &&
        (IsSourceCode(path) || (file.executed && !IsCompiledFile(file.path))) &&
        !IsInEnvironment(sources_.root(), path) && !memory_.products().contains(path)) {
      used.ignored.push_back(path);
    }
  }
}

void UsageCheck::TraceSources(RunResult& result) const {
  Strings read;
  for (const Dependency& dependency : result.key.reads) {
    if ((dependency.kind == Kind::kContent || dependency.kind == Kind::kLink) && dependency.version != kAbsent) {
      read.push_back(dependency.path);
    }
  }
  const Strings built_from = memory_.Trace(gate_, read).files;
  NameSet sources;
  Strings compilers, loaded, build_files;
  for (const auto& [paths, absolute] : {std::tie(std::as_const(read), loaded), std::tie(built_from, build_files)}) {
    for (const std::string& path : paths) {
      absolute.push_back(sources_.Absolute(path));
      if (IsOutside(path) && IsCompiler(BaseName(path))) {
        compilers.push_back(path);
      }
      const std::string name = IsOutside(path) ? Within(workspace_.root(), path).value_or(path) : path;
      if (sources_.snapshot().files.contains(name)) {
        sources.insert(name);
      }
    }
  }
  Used& used = result.used;
  used.sources.assign(sources.begin(), sources.end());
  if (result.finished) {
    used.toolchain = DescribeToolchain(workspace_.state(), compilers, loaded);
    used.fetched = FetchedRevisions(build_files);
  }
  RequireBelowRoot(workspace_, gate_, built_from);
  const std::string problem = WhyNotAmongInputs(used.sources);
  if (!problem.empty() && !request_.any_inputs) {
    throw Refused(problem);
  }
  if (!problem.empty()) {
    result.used.is_beyond_inputs = result.passed() || result.stage == RunResult::Stage::kReused;
    throw NotMeasured(problem);
  }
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
