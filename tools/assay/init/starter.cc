#include "tools/assay/init/starter.h"

#include <algorithm>

#include "tools/assay/init/documents.h"
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

using Card = Proposal::Card;
using Standing = Proposal::Standing;

struct Kind {
  const char* sign;
  Proposals (*gates)(const ProjectFiles& files);
  bool builds_c;  // A project that has several of these builds the same tests with each.
};

constexpr Kind kKinds[] = {
    {"CMakeLists.txt", CmakeGates, true},
    {"meson.build", MesonGates, true},
    {"Makefile with a test target", MakeGates, true},
    {"Cargo.toml", CargoGates, false},
    {"pytest tests", PytestGates, false},
};

bool InForce(const Proposal& gate) { return gate.standing == Standing::kInForce; }

[[noreturn]] void RefuseUnknownProject() {
  Strings signs;
  for (const Kind& kind : kKinds) {
    signs.emplace_back(kind.sign);
  }
  throw Refused(
      fmt::format("found no {} or {} here; for any other command, write a gate with `runner = \"plain\"` or \"junit\" "
                  "in assay.toml",
                  Join(First(signs, signs.size() - 1)), signs.back()));
}

Proposals Propose(const ProjectFiles& files) {
  Proposals all;
  bool c_is_tested = false;
  for (const Kind& kind : kKinds) {
    if (kind.builds_c && c_is_tested) {
      continue;
    }
    const Proposals gates = kind.gates(files);
    c_is_tested = c_is_tested || (kind.builds_c && std::ranges::any_of(gates, InForce));
    all.insert(all.end(), gates.begin(), gates.end());
  }
  if (all.empty()) {
    RefuseUnknownProject();
  }
  if (std::ranges::none_of(all, InForce)) {
    all.front().standing = Standing::kInForce;
  }
  Proposal& first = *std::ranges::find_if(all, InForce);
  if (first.card == Card::kIfFirst && files.HasCuda()) {
    first.card = Card::kYes;
  }
  return all;
}

Strings TableOf(const Proposal& gate, const ProjectFiles& files) {
  const bool needs_quotes = Occurs(R"([^\w-])", gate.name);
  Strings lines = {fmt::format("[gate.{}]", needs_quotes ? TomlString(gate.name) : gate.name)};
  if (!gate.build.empty()) {
    lines.push_back("build = " + TomlString(gate.build));
  }
  lines.push_back("command = " + TomlString(gate.command));
  lines.push_back("runner = " + TomlString(gate.runner));
  if (!gate.products.empty() && files.HasLeftovers(gate.products)) {
    lines.push_back(fmt::format("outputs = [{}]", TomlString(gate.products)));
  }
  lines.insert(lines.end(), gate.more_lines.begin(), gate.more_lines.end());
  if (gate.card == Card::kYes) {
    lines.emplace_back("gpus = 1");
    lines.emplace_back(
        "# With the whole tree as its inputs, every merge makes this gate's evidence stale. After a run,");
    lines.emplace_back("# `assay inputs --write` narrows them to what the gate reads.");
  }
  return lines;
}

std::string TextOf(const Proposal& gate, const ProjectFiles& files) {
  const Strings lines = TableOf(gate, files);
  if (InForce(gate)) {
    return fmt::format("\n{}\n", Join(lines, "\n"));
  }
  return fmt::format("\n# {} To add this gate, take the first # off each line.\n# {}\n",
                     Printable(gate.why_not_in_force), Join(lines, "\n# "));
}

std::string EvidenceTable(const ProjectFiles& files) {
  Strings ignored = UnreadDocuments(files);
  std::ranges::transform(ignored, ignored.begin(), TomlString);
  return fmt::format("\n[evidence]\n# Every other file is an input of every gate.\nignore = [{}]\n", Join(ignored));
}

std::string MutantsTable(const Proposal& first) {
  const bool is_default = Has({"", "build/compile_commands.json"}, first.compile_commands);
  return is_default ? "" : fmt::format("\n[mutants]\ncompile_commands = {}\n", TomlString(first.compile_commands));
}

}  // namespace

std::string StarterConfig(const Workspace& workspace) {
  const ProjectFiles files(workspace);
  const Proposals gates = Propose(files);
  std::string text = "version = 1\n" + EvidenceTable(files);
  text += MutantsTable(*std::ranges::find_if(gates, InForce));
  for (const Proposal& gate : gates) {
    text += TextOf(gate, files);
  }
  return text;
}

}  // namespace assay
