// CMake: CTest, through a preset if the project has one, or else the test programs themselves.
#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/init/cmake_presets.h"
#include "tools/assay/init/cmake_tests.h"
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

constexpr std::size_t kMostPresets = 32;

// A preset with no test preset is used only if it seems meant for developers.
bool SuitsAGate(const CmakePreset& preset, std::string_view project) {
  const bool turns_tests_on = std::ranges::any_of(preset.variables, [&](const auto& variable) {
    return SwitchesTests(variable.first, project) && CmakeTruth(variable.second) == BuildOption::Default::kOn;
  });
  return !preset.test.empty() || turns_tests_on || Has({"default", "dev"}, preset.configure);
}

bool RequiresCuda(const CmakeCall& call) {
  const bool as_language = Has({"project", "enable_language"}, call.name) && Has(call.arguments, "CUDA");
  const bool as_package =
      call.name == "find_package" && call.Argument(0).starts_with("CUDA") && Has(call.arguments, "REQUIRED");
  return as_language || as_package;
}

// One way to configure the project: with a preset or, if that is empty, without.
class Configuration {
 public:
  Configuration(const ProjectFiles& files, CmakeScripts scripts, CmakePreset preset)
      : files_(files), scripts_(std::move(scripts)), preset_(std::move(preset)) {
    for (const auto& [name, value] : preset_.variables) {
      std::erase_if(scripts_.options, [&key = name](const BuildOption& option) { return option.name == key; });
      scripts_.options.push_back({name, CmakeTruth(value)});
    }
    const bool presets_find_the_folder = preset_.builds_in_tree && !preset_.build.empty() && !preset_.test.empty();
    if (preset_.folder.empty() && !(presets_find_the_folder && RegistersTests(files))) {
      MoveTo(files.BuildFolder());
    }
  }

  std::string CudaOption() const { return CudaOptionThatIsOff(scripts_.options); }

  void TurnCudaOn() {
    if (const std::string option = CudaOption(); !option.empty()) {
      turned_on_.insert(option);
      MoveTo(files_.BuildFolder() + "-cuda");
    }
  }

  Proposals Gates(bool has_card) {
    TurnTestsOn(has_card);
    Proposal gate{.name = "ctest", .build = BuildCommand(), .command = CtestCommand(), .runner = "ctest"};
    gate.card = has_card ? Proposal::Card::kYes : Proposal::Card::kNo;
    if (!preset_.folder.empty()) {
      gate.products = LiteralPattern(preset_.folder) + "/";
      gate.compile_commands = preset_.folder + "/compile_commands.json";
    }
    if (RegistersTests(files_)) {
      return {gate};
    }
    if (Proposals direct = GatesOfPrograms(gate); !direct.empty()) {
      return direct;
    }
    if (!files_.Mention({"CMakeLists.txt", "*.cmake"}, R"((?i)enable_testing|include\s*\(\s*CTest)")) {
      gate.Demote(Proposal::Standing::kLastResort, "The CMake files seem to have no tests.");
    }
    return {gate};
  }

 private:
  // The build and test presets would still look in the preset's own folder.
  void MoveTo(const std::string& folder) {
    preset_.folder = folder;
    preset_.build = preset_.test = "";
    is_moved_ = true;
  }

  void TurnTestsOn(bool has_card) {
    for (const Strings& names : {TestOptionsToTurnOn(scripts_.options, scripts_.project, has_card),
                                 OptionsThatGuardTests(scripts_), OptionsForInstalledFrameworks(scripts_, files_)}) {
      turned_on_.insert(names.begin(), names.end());
    }
  }

  std::string BuildCommand() const {
    const std::string folder = ShellQuote(preset_.folder);
    std::string text = preset_.configure.empty() ? "cmake -S ." : "cmake --preset " + ShellQuote(preset_.configure);
    if (is_moved_) {
      text += " -B " + folder;
    }
    if (preset_.configure.empty() && IsInstalled("ninja")) {
      text += " -G Ninja";
    }
    for (const std::string& option : turned_on_) {
      text += " " + ShellQuote("-D" + option + "=ON");
    }
    text += " && cmake --build " + (preset_.build.empty() ? folder : "--preset " + ShellQuote(preset_.build));
    return preset_.configuration.empty() ? text : text + " --config " + ShellQuote(preset_.configuration);
  }

  std::string CtestCommand() const {
    const fs::path below = CtestFolder(scripts_);
    const std::string folder = below.empty() ? preset_.folder : (preset_.folder / below).native();
    std::string text =
        preset_.test.empty() ? "ctest --test-dir " + ShellQuote(folder) : "ctest --preset " + ShellQuote(preset_.test);
    if (!preset_.configuration.empty()) {
      text += " -C " + ShellQuote(preset_.configuration);
    }
    return text + " --output-on-failure";
  }

  Proposals GatesOfPrograms(const Proposal& model) const {
    Strings off;
    for (const BuildOption& option : scripts_.options) {
      if (option.off() && !turned_on_.contains(option.name)) {
        off.push_back(option.name);
      }
    }
    Proposals gates;
    for (const TestProgram& program : TestPrograms(scripts_, files_, off)) {
      Proposal& gate = gates.emplace_back(model);
      gate.name = program.name;
      gate.command =
          ShellQuote((preset_.folder / program.path.parent_path() / preset_.configuration / program.name).native());
      gate.runner = program.runner.empty() ? "plain" : program.runner;
      if (program.runner.empty()) {
        gate.Set("pass_line", kUsualPassLine);
      }
    }
    return gates;
  }

  const ProjectFiles& files_;
  CmakeScripts scripts_;
  CmakePreset preset_;
  NameSet turned_on_;
  bool is_moved_ = false;
};

// By a preset that has CUDA on, or else by the first with the option added.
Proposals CudaGates(const std::vector<Configuration>& configurations) {
  const auto with_cuda = std::ranges::find(configurations, "", &Configuration::CudaOption);
  Configuration chosen = with_cuda == configurations.end() ? configurations.front() : *with_cuda;
  chosen.TurnCudaOn();
  Proposals gates = chosen.Gates(true);
  for (Proposal& gate : gates) {
    gate.OfferForCuda(configurations.front().CudaOption());
  }
  return gates;
}

}  // namespace

Proposals CmakeGates(const ProjectFiles& files) {
  if (!files.Has("CMakeLists.txt")) {
    return {};
  }
  const CmakeScripts scripts = ReadCmakeScripts(files);
  std::vector<Configuration> configurations;
  for (const CmakePreset& preset : UsablePresets(files)) {
    if (configurations.size() < kMostPresets && SuitsAGate(preset, scripts.project)) {
      configurations.emplace_back(files, scripts, preset);
    }
  }
  configurations.emplace_back(files, scripts, CmakePreset());

  Configuration first = configurations.front();
  if (first.CudaOption().empty()) {
    const auto always_requires_cuda = [](const CmakeCall& call) { return call.guards.empty() && RequiresCuda(call); };
    return first.Gates(files.HasCuda() || std::ranges::any_of(scripts.calls, always_requires_cuda));
  }
  Proposals gates = first.Gates(false);
  if (files.HasCuda() || std::ranges::any_of(scripts.calls, RequiresCuda)) {
    std::ranges::move(CudaGates(configurations), std::back_inserter(gates));
  }
  return gates;
}

}  // namespace assay
