// Meson: `meson test`, judged by the JUnit report that it writes.
#include <algorithm>

#include "tools/assay/init/build_options.h"
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

struct MesonOptions {
  BuildOptions all;
  NameSet features;  // These take `enabled`, and the others `true`.
};

std::string FirstOr(const Strings& found, const std::string& otherwise) {
  return found.empty() ? otherwise : found.front();
}

std::string WithoutComments(const std::string& text) {
  return Join(FindAll(R"(('(?:[^'\\\n]++|\\.)*+'|[^#']++)|#[^\n]*+)", text), "");
}

BuildOption::Default Truth(const std::string& value) {
  if (value == "false" || value == "disabled") {
    return BuildOption::Default::kOff;
  }
  return value == "auto" ? BuildOption::Default::kComputed : BuildOption::Default::kOn;
}

MesonOptions ReadOptions(const ProjectFiles& files, const std::string& root_script) {
  const std::string text =
      WithoutComments(files.Text(files.Has("meson.options") ? "meson.options" : "meson_options.txt"));
  MesonOptions options;
  for (const std::string& call : FindAll(R"(\boption\s*\(((?:'(?:[^'\\]++|\\.)*+'|[^')]++)*+))", text)) {
    const std::string name = FirstOr(FindAll(R"(^\s*'([\w-]+)')", call), "");
    const std::string type = FirstOr(FindAll(R"(\btype\s*:\s*'(boolean|feature)')", call), "");
    if (name.empty() || type.empty()) {
      continue;
    }
    const std::string declared =
        FirstOr(FindAll(R"(\bvalue\s*:\s*'?(\w+))", call), type == "feature" ? "auto" : "true");
    const std::string in_default_options = fmt::format(R"('{}(?:=|'\s*:\s*'?)(\w+))", name);
    options.all.push_back({name, Truth(FirstOr(FindAll(in_default_options, root_script), declared))});
    if (type == "feature") {
      options.features.insert(name);
    }
  }
  return options;
}

Proposal MesonGate(const std::string& folder, const MesonOptions& options, const Strings& turned_on) {
  std::string flags;
  for (const std::string& name : turned_on) {
    flags += fmt::format(" -D{}={}", name, options.features.contains(name) ? "enabled" : "true");
  }
  Proposal gate{.name = "meson",
                .build = fmt::format("meson setup {0}{1} && meson compile -C {0}", folder, flags),
                .command = fmt::format("meson test -C {} --print-errorlogs", folder),
                .runner = "junit",
                .products = "/" + folder + "/",
                .compile_commands = folder + "/compile_commands.json"};
  gate.Set("report", folder + "/meson-logs/testlog*.junit.xml");  // A default test setup adds its name.
  return gate;
}

}  // namespace

Proposals MesonGates(const ProjectFiles& files) {
  if (!files.Has("meson.build")) {
    return {};
  }
  const std::string script = WithoutComments(files.Text("meson.build"));
  const std::string project = FirstOr(FindAll(R"(\bproject\s*\(\s*'([^']*))", script), "");
  const MesonOptions options = ReadOptions(files, script);
  const std::string cuda = files.HasCuda() ? CudaOptionThatIsOff(options.all) : "";
  const bool has_card = files.HasCuda() && cuda.empty();

  Proposal gate = MesonGate(files.BuildFolder(), options, TestOptionsToTurnOn(options.all, project, has_card));
  gate.card = has_card ? Proposal::Card::kYes : Proposal::Card::kNo;
  if (!files.Mention({"meson.build"}, R"((?m)^[^#\n]*?\btest\s*\()")) {
    gate.Demote(Proposal::Standing::kLastResort, "The Meson files seem to have no tests.");
  }
  if (cuda.empty()) {
    return {gate};
  }
  Strings with_cuda = TestOptionsToTurnOn(options.all, project, true);
  with_cuda.push_back(cuda);
  Proposal on_card = MesonGate(files.BuildFolder() + "-cuda", options, with_cuda);
  on_card.OfferForCuda("The option " + cuda);
  return {gate, on_card};
}

}  // namespace assay
