#include "tools/assay/runners/cargo_tools.h"

#include "tools/assay/runners/scripts.h"

namespace assay {

void SteerCargo(Env& env, const fs::path& reports) {
  const fs::path folder = reports / "bin";
  for (const auto& [name, script] :
       {std::pair("cargo", "cargo.sh"), {"cargo_test_runner.sh", "cargo_test_runner.sh"}}) {
    WriteAtomic(folder / name, Script(script));
    fs::permissions(folder / name, fs::perms::owner_exec, fs::perm_options::add);
  }
  if (!Contains(folder.native(), ":") && env.contains("PATH")) {
    env["PATH"] = folder.native() + ":" + env["PATH"];
  }
}

// The name of a test in a documentation comment has blanks, and rustdoc cannot be asked for it exactly.
bool SelectCargoTests(const Rules& /*rules*/, const TestFilter& filter, Command& command, Env& /*env*/) {
  const bool nameable = !filter.tests.empty() && !Contains(Join(filter.tests, ""), " ");
  if (!nameable || !command.IsOneCallOf("cargo")) {
    return false;
  }
  const Strings words = command.Words({});
  if (!Has(words, "--")) {
    command.Append({"--"});
  }
  if (!Has(words, "--exact")) {
    command.Append({"--exact"});
  }
  command.Append(filter.tests);
  return true;
}

bool CargoBuildsAhead(const Command& build) {
  const Strings words = build.Words({});
  return Has(words, "--no-run") || Has(words, "--tests") || Has(words, "--all-targets");
}

void ConfineCargo(const fs::path& root, bool in_use, Env& env) {
  env.erase("CARGO_TARGET_DIR");
  env.erase("CARGO_BUILD_TARGET_DIR");
  if (in_use || Stat(root / "Cargo.toml")) {
    env["CARGO_TARGET_DIR"] = root / "target";
  }
}

}  // namespace assay
