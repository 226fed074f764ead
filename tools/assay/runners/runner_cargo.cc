// cargo test. This follows the log from one test program to the next and names each; LibtestLog reads its tests.
#include "tools/assay/runners/cargo_tools.h"
#include "tools/assay/runners/libtest_log.h"

namespace assay {
namespace {

class CargoReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    if (!tests_.in_section() && StartsSomething(line)) {
      return;
    }
    if (tests_.Line(line)) {
      ++summaries_;
      program_.summed_up = true;
      call_.ran_a_test |= !Contains(line, " 0 passed; 0 failed; 0 ignored; 0 measured");
      call_.filtered |= !Contains(line, "; 0 filtered out");
    }
  }

  void Finish() override {
    EndProgram();
    EndCall();
    if (calls_ > 1 && has_empty_call_) {
      findings.Gap("zero tests ran in one of the calls of cargo test, since its filter matches none");
    }
    strays_.Finish(findings);
    log_.CloseInto(findings);
    if (summaries_ == 0) {
      findings.Gap("the log has no cargo test summary");
    }
    if (log_.findings.compile_error && summaries_ == 0) {
      findings.Failure("cargo could not compile the tests");
    }
  }

 private:
  struct Program {
    std::string package;  // Or, if the log does not say, the program's name without its hash.
    std::string target;   // "src/lib.rs", "tests/api.rs" or "doc".
    bool in_turn = true;
    bool summed_up = false;
  };

  // One `cargo test`. Some of its programs may well have no tests.
  struct CargoCall {
    bool ran_a_test = false, filtered = false;
  };

  void EndCall() {
    has_empty_call_ |= call_.filtered && !call_.ran_a_test;
    call_ = {};
  }

  bool StartsSomething(std::string_view line) {
    if (line == "assay: cargo test starts") {
      EndCall();
      ++calls_;
    } else if (program_line_.Search(line)) {
      EndProgram();
      program_ = {std::string(program_line_.Group(2)), std::string(program_line_.Group(1))};
    } else if (doc_line_.Search(line)) {
      EndProgram();
      program_ = {std::string(doc_line_.Group(1)), "doc", false};
    } else if (our_line_.Search(line)) {
      OurLine();
    } else if (running_.Search(line)) {
      StartTests();
    } else {
      return strays_.ReadFolder(line);
    }
    return true;
  }

  // Under --quiet, cargo's own line for the program is missing.
  void OurLine() {
    if (tests_.running() || program_.summed_up) {
      EndProgram();
    }
    program_.package = our_line_.Group(1);
    program_.in_turn = our_line_.Group(3) == "in turn";
    if (program_.target.empty()) {
      program_.target = our_line_.Group(2);
    }
  }

  void StartTests() {
    if (tests_.running()) {
      EndProgram();
    }
    std::string_view number = running_.Group(1);
    const std::int64_t announced = ConsumeNumber(number).value_or(0);
    findings.started = findings.started || announced > 0;
    if (!program_.summed_up) {
      parent_ = NewParent();
    }
    tests_.Start(parent_, announced, program_.in_turn);
  }

  // A gate may run one program twice, as with other features.
  std::string NewParent() {
    if (program_.target.empty()) {
      return "";
    }
    const std::string name = program_.package + "/" + program_.target;
    const int times = ++times_run_[name];
    return times == 1 ? name : fmt::format("{} #{}", name, times);
  }

  void EndProgram() {
    if (tests_.running()) {
      tests_.Abandon();
      findings.Gap(fmt::format("a test binary gave no summary ({})", parent_));
    } else if (!program_.summed_up && !program_.target.empty()) {
      findings.Skip(program_.target, "it gave no summary; a target with harness = false needs allow_skip");
    }
    program_ = {};
  }

  Regex program_line_{R"(^     Running (?:unittests )?([^`].*) \((?:.*/)?(.*?)(?:-[0-9a-f]{16})?\)$)"};
  Regex doc_line_{R"(^   Doc-tests (\S+)$)"};
  Regex our_line_{R"(^assay: tests of (\S+) in (.*?)(?:-[0-9a-f]{16})? run (together|in turn)$)"};
  Regex running_{R"(^running (\d+) tests?$)"};
  StrayPanics strays_;
  LibtestLog tests_{line_rules_, log_, findings, strays_};
  Program program_;
  std::string parent_;
  std::map<std::string, int> times_run_;
  CargoCall call_;
  std::int64_t summaries_ = 0, calls_ = 0;
  bool has_empty_call_ = false;
};

// Where the scripts do not get to start the tests, those at least print straight into the log.
void Steer(Command& /*command*/, Env& env, const fs::path& reports) {
  SteerCargo(env, reports);
  env["RUST_TEST_NOCAPTURE"] = "1";
}

}  // namespace

Runner CargoRunner() {
  return {
      .name = "cargo",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<CargoReader>(rules); },
      .steer = Steer,
      .select = SelectCargoTests,
      .confine = ConfineCargo,
      .builds_ahead = CargoBuildsAhead,
      .has_report = false,
      .builds = true,
      .tests_check_their_programs = true};
}

}  // namespace assay
