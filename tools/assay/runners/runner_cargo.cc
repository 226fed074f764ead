// cargo test. Tests print while others report, so lines may be torn: summaries give the counts, and lines the names.
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

class CargoReader : public RunReader {
 public:
  using RunReader::RunReader;

  void Line(std::string_view line) override {
    if (binary_.Search(line)) {
      EndBinary();
      started_ = line;
    } else if (running_.Search(line)) {
      if (announced_) {
        EndBinary();
      }
      announced_ = Number(running_, 1);
      findings.started = findings.started || announced_ > 0;
    } else if (summary_.Search(line)) {
      Summary();
    } else if (line == "failures:" || (listing_failures_ && line.starts_with("    "))) {
      if (std::exchange(listing_failures_, true) && line != "failures:") {
        findings.Fail(Trim(line));
      }
    } else {
      listing_failures_ = false;
      TestLine(line);
    }
  }

  void Finish() override {
    EndBinary();
    log_.CloseInto(findings);
    if (summaries_ == 0) {
      findings.Gap("the log has no cargo test summary");
    }
    if (log_.findings.compile_error && summaries_ == 0) {
      findings.Failure("cargo could not compile the tests");
    }
  }

 private:
  static std::int64_t Number(const Regex& regex, std::size_t group) {
    std::string_view text = regex.Group(group);
    return ConsumeNumber(text).value_or(0);
  }

  void TestLine(std::string_view line) {
    std::string_view bare = line;
    if (test_.Search(line)) {
      current_ = test_.Group(1);
      bare = line.substr(test_.End());
    } else if (announced_ && terse_.Search(line)) {
      bare = line.substr(terse_.End());
    }
    const std::string test = current_;
    if (!test.empty()) {
      if (Consume(bare, "ok")) {
        named_passes_ += findings.Pass(std::exchange(current_, "")) ? 1 : 0;
      } else if (bare == "FAILED") {
        findings.Fail(std::exchange(current_, ""));
      } else if (bare == "ignored" || bare.starts_with("ignored, ")) {
        ++named_ignored_;
        findings.Skip({std::exchange(current_, ""), "", std::string(bare)});
      }
    }
    log_.Line(line, bare, current_);
  }

  void Summary() {
    const std::int64_t passed = Number(summary_, 2), failed = Number(summary_, 3), ignored = Number(summary_, 4);
    ++summaries_;
    findings.unnamed_passes += std::max<std::int64_t>(0, passed - named_passes_);
    if ((failed > 0 || summary_.Group(1) != "ok") && findings.failed.empty()) {
      findings.Failure(fmt::format("cargo reports {}", Count(failed, "failed test")));
    }
    if (ignored > named_ignored_) {
      findings.Skip({"ignored tests that the log does not name"});
    }
    if (const std::int64_t results = passed + failed + ignored + Number(summary_, 5); announced_ != results) {
      findings.Gap(fmt::format("cargo announced {} and gave {}", Count(announced_.value_or(0), "test"),
                               Count(results, "result")));
    }
    announced_.reset();
    started_.clear();
    current_.clear();
    EndBinary();
  }

  void EndBinary() {
    if (!current_.empty()) {
      findings.Unfinished(std::exchange(current_, ""));
    }
    if (announced_) {
      findings.Gap(fmt::format("a test binary gave no summary ({})", Trim(started_)));
    }
    if (!announced_ && !started_.empty()) {
      const std::string_view target = Split(std::string_view(started_).substr(0, started_.rfind(" (")), ' ').back();
      findings.Skip({std::string(target), "", "it gave no summary; a target with harness = false needs allow_skip"});
    }
    announced_.reset();
    started_.clear();
    named_passes_ = named_ignored_ = 0;
    listing_failures_ = false;
  }

  Regex binary_{R"(^(?:     Running [^`].* \(.*\)|   Doc-tests \S+)$)"};
  Regex running_{R"(^running (\d+) tests?$)"};
  Regex summary_{R"(test result: (\w+)\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured)"};
  Regex test_{R"(^test (.+?)(?: - should panic| - compile(?: fail)?)? +\.\.\.(?: |$))"};
  Regex terse_{R"(^[.iF]+)"};
  std::string started_, current_;
  std::optional<std::int64_t> announced_;
  std::int64_t summaries_ = 0, named_passes_ = 0, named_ignored_ = 0;
  bool listing_failures_ = false;
};

// The name of a test in a documentation comment has blanks, and rustdoc cannot be asked for it exactly.
bool Select(const TestFilter& filter, Command& command, Env& /*env*/) {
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

bool BuildsAhead(const Command& build) {
  const Strings words = build.Words({});
  return Has(words, "--no-run") || Has(words, "--tests") || Has(words, "--all-targets");
}

void Confine(const fs::path& root, bool in_use, Env& env) {
  env.erase("CARGO_TARGET_DIR");
  env.erase("CARGO_BUILD_TARGET_DIR");
  if (in_use || Stat(root / "Cargo.toml")) {
    env["CARGO_TARGET_DIR"] = root / "target";
  }
}

}  // namespace

Runner CargoRunner() {
  return {
      .name = "cargo",
      .reader = [](const Rules& rules) -> std::unique_ptr<RunReader> { return std::make_unique<CargoReader>(rules); },
      .steer = [](Env& env, const fs::path&) { env["RUST_TEST_NOCAPTURE"] = "1"; },
      .select = Select,
      .confine = Confine,
      .builds_ahead = BuildsAhead,
      .has_report = false,
      .builds = true};
}

}  // namespace assay
