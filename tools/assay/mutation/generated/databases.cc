#include "tools/assay/mutation/generated/databases.h"

#include "tools/assay/mutation/generated/plan.h"

namespace assay {
namespace {

void AddIfPresent(const fs::path& root, const fs::path& path, Databases& databases) {
  if (Stat(root / path).value_or(FileStat()).regular()) {
    databases[path.lexically_normal()] = ReadFile(root / path);
  }
}

// One that came with the sources describes the original tree, or somebody else's.
void AddWritten(const Context& context, const fs::path& root, const fs::path& copy, Databases& databases) {
  Walk(copy, [&](const std::string& path, const FileStat& stat) {
    if (stat.regular() && ("/" + path).ends_with(std::string("/") + kDatabaseName)) {
      const std::string text = ReadFile(copy / path);
      if (!context.snapshot.files.contains(path) || text != ReadIfPresent(root / path)) {
        databases[path] = text;
      }
    }
    return !path.ends_with("CMakeFiles") && !path.ends_with(".git");
  });
}

}  // namespace

Databases DatabasesInTree(const Context& context, const fs::path& root, const Gates& gates) {
  const fs::path setting = context.config.mutants.compile_commands;
  if (!setting.empty() && setting.filename() != kDatabaseName) {
    throw Refused(fmt::format("`[mutants] compile_commands` must name a file called {}", kDatabaseName));
  }
  Databases databases;
  AddIfPresent(root, setting.empty() ? fs::path("build") / kDatabaseName : setting, databases);
  if (!setting.empty() || databases.empty()) {
    return databases;
  }
  for (const Gate* gate : gates) {
    for (const std::string& word : gate->build.Words({})) {
      if (!word.empty() && word != ".") {
        AddIfPresent(root, fs::path(word) / kDatabaseName, databases);
      }
    }
  }
  return databases;
}

BuiltCopy BuildForDatabases(const Context& context, const fs::path& root, const Gates& gates) {
  const std::string& setting = context.config.mutants.compile_commands;
  BuiltCopy copy{context.this_machine.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = kGeneratedCopy})};
  for (const Gates& same_build : GroupByBuild(gates)) {
    const RunResult built =
        copy.sandbox->Build({.gate = same_build.front(), .logs = copy.sandbox->LogFolder() / same_build.front()->name});
    if (built.stage != RunResult::Stage::kBuilt) {  // This machine may lack one gate's compiler, and have another's.
      const std::string log = built.log.empty() ? "" : "; see " + built.log.native();
      const std::string failure = fmt::format("without a mutant, {}{}", built.judgement.reason, log);
      copy.failure = copy.failure.empty() ? failure : copy.failure;
      continue;
    }
    copy.root = built.root;
    if (setting.empty()) {
      AddWritten(context, root, copy.root, copy.databases);
      continue;
    }
    AddIfPresent(copy.root, setting, copy.databases);
    if (!copy.databases.empty()) {
      break;
    }
  }
  if (copy.databases.empty() && !copy.failure.empty()) {
    throw NotMeasured(copy.failure);
  }
  if (copy.databases.empty()) {
    throw Refused(fmt::format("there is no {}, and the build makes none; write it, or set `[mutants] compile_commands`",
                              setting.empty() ? kDatabaseName : setting));
  }
  return copy;
}

std::string JoinDatabases(const Databases& databases) {
  Strings lists;
  for (const auto& [path, text] : databases) {
    std::string_view list = Trim(WithoutBom(text));
    if (!Consume(list, "[") || !list.ends_with(']')) {
      throw Refused(Printable(path + " is no compilation database"));
    }
    list.remove_suffix(1);
    if (!Trim(list).empty()) {
      lists.emplace_back(list);
    }
  }
  return "[" + Join(lists, ",") + "]";
}

}  // namespace assay
