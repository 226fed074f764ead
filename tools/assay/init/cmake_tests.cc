#include "tools/assay/init/cmake_tests.h"

#include <algorithm>

namespace assay {
namespace {

struct Framework {
  const char* runner;
  const char* header;  // Regular expressions for what its users include, and for its name in an option.
  const char* word;
};

constexpr Framework kFrameworks[] = {
    {"gtest", R"(gtest/gtest\.h|gmock/gmock\.h)", "GTEST|GOOGLE_?TEST"},
    {"doctest", R"((?:[\w./]*/)?doctest\.h)", "DOCTEST"},
    {"catch2", R"(catch2/[\w/]+\.hpp|(?:[\w./]*/)?catch(?:_amalgamated)?\.hpp)", "CATCH2?"},
};

const Strings kSources = {"*.cc", "*.cpp", "*.cxx", "*.cu", "*.h", "*.hpp"};

// The first of the framework's headers that one of the files includes, or nothing.
std::string IncludedHeader(const Framework& framework, const ProjectFiles& files, const Strings& paths) {
  const std::string include = fmt::format(R"((?m)^[ \t]*#[ \t]*include[ \t]*[<"]({})[>"])", framework.header);
  for (const std::string& path : paths) {
    if (const Strings headers = FindAll(include, files.Text(path)); !headers.empty()) {
      return headers.front();
    }
  }
  return "";
}

std::string RunnerOf(const ProjectFiles& files, const Strings& paths) {
  for (const Framework& framework : kFrameworks) {
    if (!IncludedHeader(framework, files, paths).empty()) {
      return framework.runner;
    }
  }
  return "";
}

// Those that it names outright, or else all that lie beside and below its script.
Strings SourcesOf(const CmakeCall& executable, const ProjectFiles& files) {
  Strings sources;
  for (const std::string& argument : executable.arguments) {
    for (std::string_view item : Split(argument, ';')) {
      Consume(item, "${CMAKE_CURRENT_SOURCE_DIR}/");
      if (const std::string path = (executable.folder / item).lexically_normal(); files.Has(path)) {
        sources.push_back(path);
      }
    }
  }
  if (sources.empty()) {
    sources = files.Matching(kSources);
    std::erase_if(sources,
                  [&](const std::string& path) { return !path.starts_with((executable.folder / "").native()); });
  }
  return sources;
}

fs::path OutputFolder(const CmakeScripts& scripts, const CmakeCall& executable) {
  for (const char* name : {"CMAKE_RUNTIME_OUTPUT_DIRECTORY", "EXECUTABLE_OUTPUT_PATH"}) {
    const std::string value = Lookup(scripts.variables, name);
    if (std::string_view rest = value; Consume(rest, CmakeScripts::kBinaryFolder)) {
      return Trim(rest, "/");
    }
  }
  return executable.folder;
}

bool EnablesTesting(const CmakeCall& call) {
  return call.name == "enable_testing" || (call.name == "include" && call.Argument(0) == "CTest");
}

bool AddsTestFolder(const CmakeCall& call) {
  return call.name == "add_subdirectory" && call.folder.empty() &&
         Occurs(R"((?i)^(\$\{\w+\}/)?(unit_?)?test(s|ing)?/?$)", call.Argument(0));
}

// Of the calls that `is_wanted` takes, the guards of the one that has fewest.
Strings FewestGuards(const CmakeScripts& scripts, bool (*is_wanted)(const CmakeCall&)) {
  std::optional<Strings> fewest;
  for (const CmakeCall& call : scripts.calls) {
    if (is_wanted(call) && (!fewest || call.guards.size() < fewest->size())) {
      fewest = call.guards;
    }
  }
  return fewest.value_or(Strings());
}

}  // namespace

bool RegistersTests(const ProjectFiles& files) {
  return files.Mention({"CMakeLists.txt", "*.cmake"},
                       R"((?mi)^[^#\n]*?(add_?(g|catch|unit_?)?tests?|_discover_tests)[ \t]*\()");
}

fs::path CtestFolder(const CmakeScripts& scripts) {
  std::set<fs::path> folders;
  for (const CmakeCall& call : scripts.calls) {
    if (EnablesTesting(call)) {
      folders.insert(call.folder);
    }
  }
  const auto is_under_first = [&](const fs::path& folder) {
    return (folder / "").native().starts_with((*folders.begin() / "").native());
  };
  return !folders.empty() && std::ranges::all_of(folders, is_under_first) ? *folders.begin() : "";
}

Strings OptionsThatGuardTests(const CmakeScripts& scripts) {
  Strings names;
  for (const auto is_wanted : {EnablesTesting, AddsTestFolder}) {
    for (const std::string& guard : FewestGuards(scripts, is_wanted)) {
      const auto option = std::ranges::find(scripts.options, guard, &BuildOption::name);
      const bool is_declared = option != scripts.options.end();
      const bool is_off = is_declared ? option->off() : SwitchesTests(guard, scripts.project);
      if (is_off && !SwitchesCuda(guard)) {
        names.push_back(guard);
      }
    }
  }
  return names;
}

Strings OptionsForInstalledFrameworks(const CmakeScripts& scripts, const ProjectFiles& files) {
  Strings names;
  for (const Framework& framework : kFrameworks) {
    const std::string pattern = fmt::format("(?i)(SYSTEM|EXTERNAL|INSTALLED)_({})$", framework.word);
    for (const BuildOption& option : scripts.options) {
      if (!option.off() || !Occurs(pattern, option.name)) {
        continue;
      }
      const std::string header = IncludedHeader(framework, files, files.Matching(kSources));
      if (!header.empty() && (Stat("/usr/include/" + header) || Stat("/usr/local/include/" + header))) {
        names.push_back(option.name);
      }
    }
  }
  return names;
}

std::vector<TestProgram> TestPrograms(const CmakeScripts& scripts, const ProjectFiles& files, const Strings& off) {
  std::vector<TestProgram> programs;
  for (const CmakeCall& call : scripts.calls) {
    if (call.name != "add_executable" || Has({"ALIAS", "IMPORTED"}, call.Argument(1))) {
      continue;
    }
    const std::string name = call.Argument(0);
    const bool is_built = std::ranges::find_first_of(call.guards, off) == call.guards.end();
    const bool is_new = std::ranges::count(programs, name, &TestProgram::name) == 0;
    if (!is_built || !is_new || !Occurs(R"(^\w[\w.+-]{0,90}\z)", name)) {
      continue;
    }
    const std::string runner = RunnerOf(files, SourcesOf(call, files));
    const bool is_named_a_test = Occurs("(^|[^a-z]|unit)test|Test|TEST", (call.folder / name).native());
    const bool has_own_source = files.Has((call.folder / call.Argument(1)).native());
    if (is_named_a_test || (!runner.empty() && has_own_source)) {
      programs.push_back({name, OutputFolder(scripts, call) / name, runner});
    }
  }
  return programs;
}

}  // namespace assay
