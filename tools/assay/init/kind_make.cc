// A Makefile with a test target. make's exit code does not show that anything ran, so the gate also needs a line that
// reports a pass or that starts a test program.
#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

// A line of a recipe, as make shows it, that starts a program or a script of the tree.
constexpr const char* kProgramLine = R"(^(\w+=\S* |cd \S+ && |(ba)?sh |python3? )*[\w.][\w.-]*/[\w./+-]+( |$))";

struct Makefile {
  std::string first_target;
  std::map<std::string, std::string> recipes;  // By target, with a line for each command.
  NameSet phony;
};

Makefile ReadMakefile(const std::string& text) {
  Regex rule(R"(^ *([^\s:=#][^:=#]*)::?(?![:=])([^;#]*);?(.*))");
  Makefile makefile;
  Strings targets;
  const std::string joined = ReplaceAll(text, "\\\n", " ");
  for (const std::string_view line : Split(joined, '\n')) {
    std::string_view command = line;
    if (!Consume(command, "\t")) {
      if (!rule.Search(line)) {
        continue;
      }
      targets = First(FindAll(R"((\S+))", rule.Group(1)), 32);
      command = rule.Group(3);
      if (Has(targets, ".PHONY")) {
        const Strings names = FindAll(R"((\S+))", rule.Group(2));
        makefile.phony.insert(names.begin(), names.end());
      } else if (makefile.first_target.empty() && Occurs("^[^.%]", targets.at(0))) {
        makefile.first_target = targets.at(0);
      }
    }
    for (const std::string& target : targets) {
      makefile.recipes[target] += fmt::format("{}\n", Trim(command));
    }
  }
  return makefile;
}

// --trace shows the commands that `@` would hide.
std::string TestCommand(const Makefile& makefile, const std::string& target, const ProjectFiles& files) {
  std::string command = "make --trace " + target;
  const bool seems_up_to_date = !makefile.phony.contains(target) && files.HasAny({"/" + target});
  if (seems_up_to_date) {
    command += fmt::format(" --eval='.PHONY: {}'", target);
  }
  const std::string& recipe = makefile.recipes.at(target);
  const bool loop_loses_failures = Occurs(R"(\bfor\b.*\bdo\b|\$\(foreach\b)", recipe) && !Occurs(R"(\bexit\b)", recipe);
  return loop_loses_failures ? command + " .SHELLFLAGS=-ec" : command;
}

Proposal MakeGate(const Makefile& makefile, const std::string& target, const ProjectFiles& files) {
  Proposal gate{.name = "make", .command = TestCommand(makefile, target, files), .runner = "plain"};
  const bool compiles = files.HasAny({"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu"});
  const bool default_goal_builds =
      !Occurs("test|check|help|install|clean|lint|format|run|deploy|publish|release", makefile.first_target);
  if (compiles && default_goal_builds) {
    gate.build = "make";
  }
  gate.more_lines.emplace_back(
      "# A line that reports a pass, or that starts a test program. Narrow it to what your tests print.");
  gate.Set("pass_line", fmt::format("{}|{}", kUsualPassLine, kProgramLine));

  const std::string& recipe = makefile.recipes.at(target);
  if (Occurs(R"((?m)^[@+]*-[@+\s]*+(?!rm\b|mkdir\b|\$[({]RM\b))", recipe)) {
    gate.more_lines.push_back(fmt::format(R"(fail_lines = ['{}\] Error \d+ \(ignored\)'])", target));
  }
  if (!compiles || Occurs(R"((?i)\b(pytest|tox|cargo|ctest|meson)\b)", recipe)) {
    gate.Demote(Proposal::Standing::kLastResort,
                fmt::format("`make {}` seems to run the tests of another gate.", target));
  }
  return gate;
}

}  // namespace

Proposals MakeGates(const ProjectFiles& files) {
  std::string text;
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    text = text.empty() ? files.Text(name) : text;
  }
  if (text.starts_with("# CMAKE generated file")) {
    return {};
  }
  for (const std::string& included : FindAll(R"((?m)^-?include[ \t]+(\S+))", text)) {
    text += text.size() < 4 * kMiB ? "\n" + files.Text(included) : "";
  }
  const Makefile makefile = ReadMakefile(text);
  for (const char* target : {"test", "check", "tests"}) {
    if (makefile.recipes.contains(target)) {
      return {MakeGate(makefile, target, files)};
    }
  }
  return {};
}

}  // namespace assay
