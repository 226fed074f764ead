#include "tools/assay/runners/discovered_cases.h"

#include <algorithm>

namespace assay {
namespace {

constexpr std::string_view kReason = "doctest tests that no CTest test runs";
constexpr std::string_view kListOfTests = "CTestTestfile.cmake";

// The last value that the words give to an option, if it is a pattern that can be read.
std::optional<Regex> PatternOf(const Strings& words, std::string_view brief, const std::string& name) {
  std::string_view pattern;
  for (std::size_t place = 1; place < words.size(); ++place) {
    std::string_view word = words[place];
    if (words[place - 1] == brief || words[place - 1] == name || Consume(word, name + "=")) {
      pattern = word;
    }
  }
  try {
    return pattern.empty() ? std::nullopt : std::optional(Regex(std::string(pattern)));
  } catch (const Refused&) {
    return std::nullopt;
  }
}

std::vector<ShellCall> CtestCalls(std::string_view command) {
  std::vector<ShellCall> calls = SplitCalls(command);
  std::erase_if(calls, [](const ShellCall& call) { return fs::path(call.words.front()).filename() != "ctest"; });
  return calls;
}

// CTest does not count the tests that these options leave out, so it seems to run them all.
bool ShortensTheList(const ShellCall& call) {
  return std::ranges::any_of(call.words, [](const std::string& word) {
    return Has({"-E", "-L", "-LE"}, word) || word.starts_with("--exclude-") || word.starts_with("--label-");
  });
}

// Whether one of the calls would run a test of this name. A ctest that cannot be seen may run any.
bool WouldRun(const std::vector<ShellCall>& calls, const std::string& test) {
  return calls.empty() || std::ranges::any_of(calls, [&](const ShellCall& call) {
           std::optional<Regex> included = PatternOf(call.words, "-R", "--tests-regex");
           std::optional<Regex> excluded = PatternOf(call.words, "-E", "--exclude-regex");
           return (!included || included->Search(test)) && !(excluded && excluded->Search(test));
         });
}

bool SelectsByLabel(const ShellCall& call) {
  return std::ranges::any_of(call.words,
                             [](const std::string& word) { return word == "-L" || word.starts_with("--label-regex"); });
}

// Each framework's discovery writes a file that ends with the list of the program's tests.
void FindEmptyLists(const fs::path& file, std::set<fs::path>& seen, Strings& programs) {
  std::error_code absent;
  if (!seen.insert(fs::canonical(file, absent)).second || absent) {
    return;
  }
  const std::string text = ReadIfPresent(file);
  Regex line(R"re((?m)^ *(?:include\("(.+)"\)|subdirs\("?([^")]+)"?\)|set\( *(\S+)_TESTS *\)))re");
  for (std::size_t at = 0; line.Search(text, at); at = line.End()) {
    if (!line.Group(1).empty()) {
      FindEmptyLists(file.parent_path() / line.Group(1), seen, programs);
    } else if (!line.Group(2).empty()) {
      FindEmptyLists(file.parent_path() / line.Group(2) / kListOfTests, seen, programs);
    } else if (!Contains(text, "add_test(")) {
      programs.emplace_back(line.Group(3));
    }
  }
}

}  // namespace

void SkipProgramsWithoutTests(const fs::path& folder, Findings& findings) {
  std::set<fs::path> seen;
  Strings programs;
  FindEmptyLists(folder / kListOfTests, seen, programs);
  const std::vector<ShellCall> calls = CtestCalls(findings.command);
  for (const std::string& program : programs) {
    if (WouldRun(calls, program) && std::ranges::none_of(calls, SelectsByLabel)) {
      findings.Skip(program, "no test of this program was discovered");
    }
  }
}

void DiscoveredCases::Add(const std::string& test, const Strings& command, const Output& output) {
  constexpr std::string_view kOption = "--test-case=";
  const auto option = std::ranges::find_if(command, [&](const std::string& word) { return word.starts_with(kOption); });
  if (option == command.end() || option == command.begin()) {
    return;
  }
  const std::string name = ReplaceAll(option->substr(kOption.size()), "\\,", ",");
  const std::size_t at = test.rfind(name);
  if (at == std::string::npos) {
    return;
  }
  Program& program = programs_[*std::prev(option)];
  program.folder = output.folder;
  program.prefix = test.substr(0, at);
  program.suffix = test.substr(at + name.size());
  program.cases.emplace(Trim(name));
  program.ran += output.doctest.ran;
  program.all = std::max(program.all, output.doctest.ran + output.doctest.left_out);
}

void DiscoveredCases::SkipTheRest(bool ctest_ran_all, TestPrograms& programs, Findings& findings) const {
  if (programs_.empty()) {
    return;
  }
  const std::vector<ShellCall> calls = CtestCalls(findings.command);
  const bool is_whole = ctest_ran_all && std::ranges::none_of(calls, ShortensTheList);
  for (const auto& [path, program] : programs_) {
    std::int64_t named = 0;
    if (const std::vector<DoctestCase>* cases = programs.DoctestCases(path, program.folder)) {
      for (const DoctestCase& test : *cases) {
        const std::string name = program.prefix + test.name + program.suffix;
        if (test.is_marked && !program.cases.contains(Trim(test.name)) && WouldRun(calls, name)) {
          findings.Skip({Trim(name), path.filename().native()}, kReason);
          ++named;
        }
      }
    }
    // A mark may have been there only when the tests were discovered.
    const std::int64_t unnamed = program.all - program.ran - named;
    if (is_whole && unnamed > 0) {
      findings.SkipUnnamed(path.filename().native(), kReason, unnamed);
    }
  }
}

}  // namespace assay
