// cargo: `cargo test` or nextest, and a further gate for the tests that are behind features.
#include "tools/assay/init/cargo_workspace.h"
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

constexpr const char* kCargo = "cargo";

Proposal CargoGate(bool by_nextest, const NameSet& features) {
  std::string run = by_nextest ? "cargo nextest run --workspace" : "cargo test --workspace";
  if (!features.empty()) {
    run += " --features " + ShellQuote(Join({features.begin(), features.end()}, ","));
  }
  const char* tool = by_nextest ? "nextest" : kCargo;
  return {.name = tool,
          .build = run + " --no-run",
          .command = run + " --no-fail-fast",
          .runner = tool,
          .products = "/target/",
          .card = Proposal::Card::kNo};
}

// nextest does not run the examples in documentation comments.
Proposal DocTestGate(Proposal gate) {
  gate.name = "doc_tests";
  gate.command = "cargo test --workspace --doc --no-fail-fast";
  gate.runner = kCargo;
  gate.card = Proposal::Card::kNo;
  return gate;
}

// A block marked `ignore` is an illustration, which rustdoc reports as an ignored test. Real tests are not excused.
void AllowIllustrations(const ProjectFiles& files, Proposals& gates) {
  if (!files.Mention({"*.rs", "README.md"}, R"((?m)^[ \t/!*]*```+[\w, ]*\bignore)")) {
    return;
  }
  for (Proposal& gate : gates) {
    if (gate.runner == kCargo) {
      gate.more_lines.emplace_back(
          R"toml(allow_skip = [{ test = "* - *(line *)", reason = "ignored", why = "These examples are marked `ignore`." }])toml");
    }
  }
}

bool PrefersNextest(const ProjectFiles& files) {
  return files.Has(".config/nextest.toml") ||
         files.Mention({"/.github/workflows/*", "/.gitlab-ci.yml", "/[Jj]ustfile", "/Makefile"},
                       R"((?m)^[^#\n]*?\bnextest run\b)");
}

bool HasNextest() { return Capture({.argv = {"cargo", "nextest", "--version"}, .timeout_s = 60}).code == 0; }

Proposal::Card CardOf(const CargoWorkspace& workspace) {
  if (workspace.uses_cuda) {
    return Proposal::Card::kYes;
  }
  const bool may_leave_cuda_out = !workspace.cuda_features.empty() || !workspace.problem.empty();
  return may_leave_cuda_out ? Proposal::Card::kNo : Proposal::Card::kIfFirst;
}

}  // namespace

Proposals CargoGates(const ProjectFiles& files) {
  if (!files.Has("Cargo.toml")) {
    return {};
  }
  const CargoWorkspace workspace = DescribeCargoWorkspace(files);
  const bool prefers_nextest = PrefersNextest(files);
  const bool by_nextest = prefers_nextest && HasNextest();

  Proposals gates = {CargoGate(by_nextest, {})};
  gates.back().card = CardOf(workspace);
  if (!workspace.problem.empty()) {
    gates.back().more_lines.push_back("# Add any `--features` and `gpus` yourself, since " +
                                      Printable(workspace.problem));
  }
  if (by_nextest && workspace.has_doc_tests) {
    gates.push_back(DocTestGate(gates.front()));
  }
  if (!workspace.test_features.empty()) {
    Proposal& gate = gates.emplace_back(CargoGate(by_nextest, workspace.test_features));
    gate.name += "_features";
    gate.card = CardOf(workspace);
  }
  if (!workspace.cuda_features.empty()) {
    gates.push_back(CargoGate(by_nextest, workspace.cuda_features));
    gates.back().OfferForCuda("The feature " + *workspace.cuda_features.begin());
  }
  if (prefers_nextest && !by_nextest) {
    gates.push_back(CargoGate(true, {}));
    gates.back().Demote(Proposal::Standing::kOffered, "The project uses cargo-nextest, which is not installed here.");
  }
  AllowIllustrations(files, gates);
  return gates;
}

}  // namespace assay
