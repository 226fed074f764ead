#include "tools/assay/mutation/generated/list_sites.h"

#include "tools/assay/mutation/generated/plan.h"

namespace assay {
namespace {

constexpr const char* kDatabaseName = "compile_commands.json";

fs::path FindMutgen() {
  Env env = CurrentEnv();
  env["PATH"] = fs::read_symlink("/proc/self/exe").parent_path().native() + ":" + Lookup(env, "PATH");
  if (const std::optional<fs::path> found = FindProgram("assay-mutgen", env, ".")) {
    return *found;
  }
  throw NotMeasured(
      "assay-mutgen is not installed; build assay with libclang 19, or bring a --plan file from a host that has it");
}

std::string RunMutgen(const fs::path& mutgen, const fs::path& root, const fs::path& database, const Strings& files) {
  const Captured listed = Capture({.argv = {mutgen, (root / database).parent_path(), "-"},
                                   .cwd = root,
                                   .input = Join(files, std::string_view("\0", 1))});
  if (listed.code == 0) {
    return listed.out;
  }
  const std::string why =
      fmt::format("listing the sites failed with exit code {}: {}", listed.code, Printable(Cut(Trim(listed.err), 600)));
  if (listed.code == records::kExitRefused) {
    throw Refused(why);
  }
  throw NotMeasured(why);
}

std::string ListInCopy(const Context& context, const fs::path& database, const Gates& gates,
                       const std::function<std::string(const fs::path&)>& list) {
  const std::unique_ptr<Sandbox> copy =
      context.this_machine.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = kGeneratedCopy});
  for (const Gates& same_build : GroupByBuild(gates)) {
    const RunResult built = copy->Build({.gate = same_build.front(), .logs = copy->LogFolder()});
    if (built.stage != RunResult::Stage::kBuilt) {
      const std::string log = built.log.empty() ? "" : "; see " + built.log.native();
      throw NotMeasured(fmt::format("without a mutant, {}{}", built.judgement.reason, log));
    }
    if (Stat(built.root / database)) {
      return list(built.root);
    }
  }
  throw Refused(fmt::format("there is no {}, and the build makes none; write it, or set `[mutants] compile_commands`",
                            database.string()));
}

}  // namespace

std::string ListSites(const Context& context, const fs::path& root, const Strings& files, const Gates& gates,
                      bool fresh) {
  if (files.empty()) {
    return "";
  }
  const std::string& setting = context.config.mutants.compile_commands;
  const fs::path database = setting.empty() ? fs::path("build") / kDatabaseName : fs::path(setting);
  if (database.filename() != kDatabaseName) {
    throw Refused(fmt::format("`[mutants] compile_commands` must name a file called {}", kDatabaseName));
  }
  const fs::path mutgen = FindMutgen();

  Hasher inputs;
  inputs.Add(Stat(mutgen).value().Text()).Add(ReadIfPresent(root / database)).Add(Join(files));
  for (const auto& [path, file] : context.snapshot.files) {
    inputs.Add(path + file.raw_id);
  }
  const std::string key = inputs.Hex();
  const fs::path kept = GeneratedFolder(context.store.state()) / "listing";
  if (const std::string last = ReadIfPresent(kept); !fresh && last.starts_with(key)) {
    return last.substr(key.size());
  }

  const auto list = [&](const fs::path& folder) {
    context.activity("listing the sites of " + Count(std::ssize(files), "file"));
    return RunMutgen(mutgen, folder, database, files);
  };
  const std::string listing = Stat(root / database) ? list(root) : ListInCopy(context, database, gates, list);
  WriteAtomic(kept, key + listing);
  return listing;
}

}  // namespace assay
