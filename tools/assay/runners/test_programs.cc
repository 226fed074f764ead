#include "tools/assay/runners/test_programs.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "tools/assay/runners/output.h"
#include "tools/assay/runners/xml_tags.h"

namespace assay {
namespace {

constexpr std::string_view kUnnamedDoctests = "doctest tests that the log does not name";

// A line of Catch2's help. It is kept in halves, or every program that holds this file would pass for Catch2's.
Strings Catch2Marks() { return {Join({"list all/matching", "test cases"}, " ")}; }

// Version 3 may be in a library, which leaves only its names in the program.
Strings AnyCatch2Marks() { return {Catch2Marks().front(), Join({"_ZN5", "AutoReg"}, "Catch7")}; }

bool IsCatch2Query(const Strings& arguments) {
  const auto has = [&](char letter, std::string_view name) { return HasCatch2Option(arguments, letter, name); };
  const auto is_query = [](const std::string& word) { return word.starts_with("--list-") || word == "--libidentify"; };
  return has('h', "help") || has('?', "help") || has('l', "list-tests") || has('t', "list-tags") ||
         std::ranges::any_of(arguments, is_query);
}

bool GivesNoCatch2Summary(const Strings& arguments) {
  const auto has = [&](char letter, std::string_view name) { return HasCatch2Option(arguments, letter, name); };
  const bool is_console = Has(arguments, "console") || Has(arguments, "--reporter=console");
  return (has('r', "reporter") && !is_console) || has('o', "out") || IsCatch2Query(arguments);
}

// Likewise, a line of GoogleTest's help, or its name for a function if it is in a library.
Strings GtestMarks() {
  return {Join({"tests written", "using"}, " "), Join({"_ZN7testing", "MakeAndRegisterTestInfo"}, "8internal23")};
}

bool HasGtestSwitch(const Strings& words, const std::string& flag, const std::string& variable) {
  return Has(words, flag) || Has(words, flag + "=1") || Has(words, flag + "=true") || Has(words, variable + "=1");
}

bool IsGtestQuery(const Strings& words) {
  return HasGtestSwitch(words, "--gtest_list_tests", "GTEST_LIST_TESTS") || Has(words, "--help");
}

bool IsBriefGtestRun(const Strings& words) {
  return HasGtestSwitch(words, "--gtest_brief", "GTEST_BRIEF") && !IsGtestQuery(words);
}

Strings ArgumentsAndVariables(const StartedProgram& program) {
  Strings words = program.arguments;
  words.insert(words.end(), program.variables.begin(), program.variables.end());
  return words;
}

std::int64_t OwedByGtest(const Command& command) {
  const auto must_sum_up = [](const ShellCall& call) {
    const bool is_seen = !call.is_piped && !call.is_redirected && !call.is_conditional;
    return is_seen && IsBriefGtestRun(call.words);
  };
  const std::string text = command.Text();
  return Contains(text, "--gtest_brief") ? std::ranges::count_if(SplitCalls(text), must_sum_up) : 0;
}

void GtestStopped(Findings& findings) { findings.Gap("GoogleTest stopped before its summary"); }

void Catch2Stopped(Findings& findings) {
  findings.SkipUnnamed("Catch2 tests that the log does not name", "a Catch2 program stopped before its summary");
}

bool IsDoctestQuery(const Strings& arguments) {
  const auto has = [&](const char* name, const char* brief) { return HasDoctestSwitch(arguments, name, brief); };
  return has("list-test-cases", "ltc") || has("list-test-suites", "lts") || has("list-reporters", "lr") ||
         has("count", "c") || has("help", "h") || has("version", "v") || has("no-run", "nr");
}

// The last that is given counts.
std::string_view DoctestReporters(const Strings& arguments) {
  std::string_view reporters = "console";
  for (const std::string& argument : arguments) {
    reporters = DoctestOption(argument, "reporters", "r").value_or(reporters);
  }
  return reporters;
}

bool GivesNoDoctestSummary(const Strings& arguments) {
  const auto names_file = [](const std::string& word) { return DoctestOption(word, "out", "o").has_value(); };
  return !Contains(DoctestReporters(arguments), "console") || std::ranges::any_of(arguments, names_file) ||
         HasDoctestSwitch(arguments, "quiet", "q") || HasDoctestSwitch(arguments, "minimal", "m");
}

bool IsCollectedByATestTool(const StartedProgram& program) { return Has({"ctest", "meson"}, program.collector); }

bool HidesSkips(const Launch& launch) { return HasDoctestSwitch(launch.arguments, "no-skipped-summary", "nss"); }
bool IsFiltered(const Launch& launch) { return !DoctestFilter(launch.arguments).empty(); }

std::vector<Strings> WordsOfCalls(const Command& command) {
  if (!command.argv.empty()) {
    return {command.argv};
  }
  std::vector<Strings> calls;
  std::ranges::transform(SplitCalls(command.script), std::back_inserter(calls), &ShellCall::words);
  return calls;
}

// This needs no list, and so holds for a stored log too.
bool RanAllThatItNames(const Command& command, const DoctestLog& doctest) {
  const std::vector<Strings> calls = WordsOfCalls(command);
  if (calls.size() != 1 || doctest.run.summaries() != 1) {
    return false;
  }
  const auto names = static_cast<std::int64_t>(DoctestFilter(calls.front()).ExactNames());
  return names > 0 && (doctest.ran == names || doctest.ran == 0);  // A run of zero tests is reported as that.
}

std::vector<DoctestCase> ReadDoctestList(std::string_view xml) {
  std::vector<DoctestCase> cases;
  bool is_whole = false;
  const auto read = [&](const XmlTag& tag) {
    if (tag.name != "TestCase") {
      is_whole = true;
    } else if (tag.opens) {
      cases.push_back({tag.Text("filename"), tag.Text("testsuite"), tag.Text("name"), tag.Text("skipped") == "true"});
    }
  };
  XmlTags({"TestCase", "OverallResultsTestCases"}).Split(xml, read, [](std::string_view) {});
  return is_whole ? cases : std::vector<DoctestCase>();
}

}  // namespace

void TestPrograms::SetRun(Command command, Env env, AskProgram ask) {
  command_ = std::move(command);
  env_ = std::move(env);
  ask_ = std::move(ask);
}

void TestPrograms::CheckLog(Output& log) {
  const std::string& shown = log.findings.command;
  Check(shown.empty() ? command_ : Command{.script = command_.Text() + "\n" + shown}, "", log);
}

void TestPrograms::CheckTest(Output& output) {
  reads_each_test_ = reads_each_test_ || !output.findings.command.empty();
  Check({.script = output.findings.command}, output.folder, output);
}

void TestPrograms::Check(const Command& command, const fs::path& folder, Output& output) {
  CheckDoctest(command, folder, output);
  const std::int64_t of_gtest = output.gtest.brief_summaries;
  const std::int64_t of_catch2 = output.catch2.run.summaries() + output.catch2.run.abandoned();
  const std::int64_t of_any = of_catch2 + output.gtest.summaries + output.doctest.run.summaries();
  summaries_ += of_any;
  if (command.empty() || output.gave_up) {
    gtest_runs_ += of_gtest;
    catch2_runs_ += of_catch2;
    excused_runs_ += output.gave_up && of_any == 0 ? 1 : 0;
    return;
  }
  const bool is_in_doubt = of_any == 0 || WordsOfCalls(command).size() > 1;  // Otherwise the program need not be read.
  const std::int64_t owed_by_catch2 = is_in_doubt ? OwedByCatch2(Find(command, folder, Catch2Marks())) : 0;
  const std::int64_t owed_by_gtest = OwedByGtest(command);
  if (of_gtest < owed_by_gtest) {
    GtestStopped(output.findings);
  }
  if (of_catch2 < owed_by_catch2) {
    Catch2Stopped(output.findings);
  }
  gtest_runs_ += std::max(of_gtest, owed_by_gtest);
  catch2_runs_ += std::max(of_catch2, owed_by_catch2);
}

void TestPrograms::CheckStarts(std::vector<StartedProgram> started, Findings& findings) {
  std::erase_if(started, [this](const StartedProgram& program) { return !IsRead(program); });
  if (std::ssize(started) == summaries_) {
    return;  // So the programs need not be read.
  }
  std::int64_t of_gtest = 0, of_catch2 = 0;
  for (const StartedProgram& program : started) {
    if (IsBriefGtestRun(ArgumentsAndVariables(program)) && Holds(program.path, GtestMarks())) {
      ++of_gtest;
    } else if (!GivesNoCatch2Summary(program.arguments) && Holds(program.path, Catch2Marks())) {
      ++of_catch2;
    }
  }
  if (gtest_runs_ + excused_runs_ < of_gtest) {
    GtestStopped(findings);
  }
  if (catch2_runs_ + excused_runs_ < of_catch2) {
    Catch2Stopped(findings);
  }
}

bool TestPrograms::IsRead(const StartedProgram& program) const {
  return program.is_logged || (reads_each_test_ && IsCollectedByATestTool(program));
}

// What a test program or another assay starts is theirs to check.
bool TestPrograms::RunsTestsOfTheGate(const StartedProgram& program) {
  const auto checks_it = [this](const fs::path& starter) {
    return starter.filename() == "assay" || Holds(starter, GtestMarks()) || Holds(starter, AnyCatch2Marks()) ||
           Holds(starter, DoctestMarks());
  };
  if (std::ranges::any_of(program.starters, checks_it)) {
    return false;
  }
  return (Holds(program.path, GtestMarks()) && !IsGtestQuery(ArgumentsAndVariables(program))) ||
         (Holds(program.path, AnyCatch2Marks()) && !IsCatch2Query(program.arguments)) ||
         (Holds(program.path, DoctestMarks()) && !IsDoctestQuery(program.arguments));
}

void TestPrograms::CheckHiddenOutput(std::vector<StartedProgram> started, std::int64_t reports, Findings& findings) {
  std::int64_t results = summaries_ + xml_summaries_ + excused_runs_;
  if (reports > 0 && !reads_each_test_) {
    std::erase_if(started, IsCollectedByATestTool);  // The tool's one report holds what they printed.
    results = std::max(results, reports);
  }
  const auto is_hidden = [this](const StartedProgram& program) {
    return !IsRead(program) || GivesNoCatch2Summary(program.arguments) || GivesNoDoctestSummary(program.arguments);
  };
  if (std::ssize(started) <= results || std::ranges::none_of(started, is_hidden)) {
    return;  // So the programs need not be read.
  }
  std::erase_if(started, [this](const StartedProgram& program) { return !RunsTestsOfTheGate(program); });

  // A hidden run owes nothing if it repeats another, as a warm-up does, or a further rank of MPI.
  std::set<std::tuple<std::string, Strings>> runs;
  std::ranges::stable_partition(started, std::not_fn(is_hidden));
  std::int64_t owed = 0;
  NameSet hidden;
  for (const StartedProgram& program : started) {
    const bool is_new = runs.emplace(program.path, ArgumentsAndVariables(program)).second;
    owed += is_new || !is_hidden(program) ? 1 : 0;
    if (is_new && is_hidden(program)) {
      hidden.insert(fs::path(program.path).filename());
    }
  }
  if (owed > results && !hidden.empty()) {
    findings.SkipUnnamed(fmt::format("tests of {} that the log does not name", Some({hidden.begin(), hidden.end()})),
                         "output hidden: assay saw no summary");
  }
}

bool TestPrograms::Holds(const fs::path& program, const Strings& marks) {
  const auto [known, is_new] = holds_.try_emplace({program, marks});
  if (is_new) {
    const bool is_systems = Has({"/bin", "/usr/bin"}, program.parent_path().native());
    known->second = !is_systems && HoldsAny(program, marks);
  }
  return known->second;
}

TestPrograms::Launches TestPrograms::Find(const Command& command, const fs::path& folder, const Strings& marks) {
  if (!ask_) {
    return {};
  }
  Env env = env_;
  if (!folder.empty()) {
    env["PWD"] = folder;
  }
  return LaunchesOf(command, env, [&](const fs::path& program) { return Holds(program, marks); });
}

std::int64_t TestPrograms::OwedByCatch2(Launches launches) const {
  std::erase_if(launches, [this](const Launch& launch) {
    const bool may_be_unseen = !launch.is_logged && !is_frameworks_runner;
    return launch.is_conditional || may_be_unseen || GivesNoCatch2Summary(launch.arguments);
  });
  return std::ssize(launches);
}

void TestPrograms::CheckDoctest(const Command& command, const fs::path& folder, Output& output) {
  const DoctestLog& doctest = output.doctest;
  const bool has_summary = doctest.run.summaries() > 0;
  const auto has_options = [](const Strings& words) {
    return GivesNoDoctestSummary(words) || !DoctestFilter(words).empty();
  };
  if (!has_summary && (command.empty() || std::ranges::none_of(WordsOfCalls(command), has_options))) {
    return;
  }
  Launches summed;
  for (const Launch& launch : Find(command, folder, DoctestMarks())) {
    if (IsDoctestQuery(launch.arguments) || (is_frameworks_runner && DoctestReporters(launch.arguments) == "xml")) {
      continue;
    }
    if (GivesNoDoctestSummary(launch.arguments) || (!has_summary && IsFiltered(launch))) {
      SkipMarked(launch, output.findings);
    } else {
      summed.push_back(launch);
    }
  }
  const bool hides_skips = std::ranges::any_of(summed, HidesSkips);
  const bool is_in_doubt = hides_skips || (doctest.left_out > 0 && std::ranges::any_of(summed, IsFiltered));
  if ((is_in_doubt && AccountFor(summed, output)) || RanAllThatItNames(command, doctest)) {
    return;
  }
  if (doctest.left_out > 0 || hides_skips) {
    output.findings.SkipUnnamed(kUnnamedDoctests, "skipped", std::max<std::int64_t>(doctest.left_out, 1));
  }
}

std::optional<std::vector<DoctestCase>> TestPrograms::Selected(const Launches& launches) {
  std::vector<DoctestCase> selected;
  for (const Launch& launch : launches) {
    const std::vector<DoctestCase>* cases = DoctestCases(launch.program, launch.folder);
    if (cases == nullptr) {
      return std::nullopt;
    }
    const DoctestFilter filter(launch.arguments);
    std::ranges::copy_if(*cases, std::back_inserter(selected),
                         [&](const DoctestCase& test) { return filter.Selects(test); });
  }
  return selected;
}

// Returns whether the lists fit the summaries. A mark may depend on variables that only the test had, so the counts
// decide, and the marks only give names.
bool TestPrograms::AccountFor(const Launches& launches, Output& output) {
  if (std::ssize(launches) != output.doctest.run.summaries()) {
    return false;
  }
  const std::optional<std::vector<DoctestCase>> selected = Selected(launches);
  if (!selected || std::ssize(*selected) < output.doctest.ran) {
    return false;
  }
  const std::int64_t missing = std::ssize(*selected) - output.doctest.ran;
  if (missing == std::ranges::count(*selected, true, &DoctestCase::is_marked)) {
    std::ranges::for_each(launches, [&](const Launch& launch) { SkipMarked(launch, output.findings); });
  } else if (missing > 0) {
    output.findings.SkipUnnamed(kUnnamedDoctests, "skipped", missing);
  }
  return true;
}

void TestPrograms::SkipMarked(const Launch& launch, Findings& findings) {
  if (HasDoctestSwitch(launch.arguments, "no-skip", "ns")) {
    return;
  }
  const std::optional<std::vector<DoctestCase>> selected = Selected({launch});
  if (!selected) {
    return findings.SkipUnnamed(kUnnamedDoctests, "the program did not list its tests");
  }
  for (const DoctestCase& test : *selected) {
    if (test.is_marked) {
      findings.Skip(Trim(test.name), "skipped");
    }
  }
}

const std::vector<DoctestCase>* TestPrograms::DoctestCases(const fs::path& program, const fs::path& folder) {
  const auto [known, is_new] = cases_.try_emplace((folder / program).lexically_normal());
  if (is_new && ask_ && HoldsAny(known->first, DoctestMarks())) {
    known->second =
        ReadDoctestList(ask_({folder / program, "--dt-list-test-cases", "--dt-no-skip", "--dt-reporters=xml"}, folder));
  }
  return known->second.empty() ? nullptr : &known->second;
}

}  // namespace assay
