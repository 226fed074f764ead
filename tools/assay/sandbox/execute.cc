#include "tools/assay/sandbox/execute.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>

#include "records/claim.h"
#include "records/startup.h"
#include "tools/assay/base/glob.h"
#include "tools/assay/sandbox/scratch.h"

namespace assay {
namespace {

std::string Literal(const fs::path& path) { return LiteralPattern(path.native()).substr(1); }

// Under --gtest_brief, a binary that exits early prints nothing, and the next one removes its mark. Each still writes
// it.
class StartCounter {
 public:
  StartCounter(const Gate& gate, const Env& env, const fs::path& reports) {
    if (!Contains(gate.command.Text(), "brief") && !Contains(gate.command.Text(), "BRIEF") &&
        !env.contains("GTEST_BRIEF")) {
      return;
    }
    events_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    inotify_add_watch(events_.get(), reports.c_str(), IN_OPEN | IN_CLOSE_WRITE);  // Alternating events are not merged.
  }

  std::size_t Starts() const {
    std::size_t starts = 0;
    alignas(inotify_event) std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
      for (const char* at = buffer.data(); at < buffer.data() + size;) {
        const auto* event = reinterpret_cast<const inotify_event*>(at);
        if ((event->mask & IN_CLOSE_WRITE) != 0 && std::string_view(event->name) == kPrematureExitFile) {
          ++starts;
        }
        at += sizeof(inotify_event) + event->len;
      }
    }
    return starts;
  }

 private:
  Fd events_;
};

// Shell patterns for every place where this run may have put a report.
Strings ReportPatterns(const Gate& gate, const Env& env, const fs::path& reports, const RunReader& reader) {
  Strings patterns = reader.reports_named;
  patterns.push_back(Literal(reports) + "/*.xml");
  if (!gate.report.empty()) {
    patterns.push_back(ExpandVariables(gate.report, env));
  }
  if (gate.rules.runner != "gtest") {
    return patterns;
  }
  Strings words = gate.command.Words(env);
  words.push_back(Lookup(env, "GTEST_OUTPUT"));
  for (std::string_view word : words) {
    if (Consume(word, "xml:")) {
      patterns.push_back(Literal(word) + (word.ends_with('/') ? "*.xml" : ""));
    }
  }
  return patterns;
}

// Returns how many it read.
std::size_t ReadReports(const Gate& gate, const Job& job, const fs::path& reports, std::int64_t start_ns,
                        Judge& judge) {
  if (!FindRunner(gate.rules.runner).has_report) {
    return 0;
  }
  std::set<std::string> fresh;
  std::string stale;
  for (const std::string& pattern : ReportPatterns(gate, job.env, reports, judge.reader())) {
    for (const std::string& path : Expand(job.cwd, pattern)) {
      const std::optional<FileStat> stat = Stat(path);
      if (!stat || !stat->regular()) {
        continue;
      }
      if (std::min(stat->mtime_ns, stat->ctime_ns) >= start_ns) {
        fresh.insert(fs::canonical(path));
      } else {
        stale = Within(job.cwd, path).value_or(path);
      }
    }
  }
  if (fresh.empty() && !stale.empty()) {
    judge.Gap(fmt::format("the report {} is left from an earlier run", stale));
  }
  for (const std::string& path : fresh) {
    judge.Report(path);
  }
  return fresh.size();
}

Strings ReadHanded(const Gate& gate, const fs::path& file, Judge& judge) {
  Strings handed;
  if (!Stat(file)) {
    return handed;
  }
  try {
    const std::string text = ReadText(file, kMaxHandedBytes);
    for (const std::string_view line : Split(text, '\n')) {
      if (Trim(line).empty()) {
        continue;
      }
      if (!MayBeHanded(line)) {
        continue;
      }
      handed.push_back(records::WithField(line, "gate", gate.name));
      const records::Claim claim = records::ClaimOf(line);
      if (claim.verdict == Verdict::kPass) {
        continue;
      }
      const std::string why = fmt::format("its {} record says {}{}{}", records::KindOfLine(line), Name(claim.verdict),
                                          claim.reason.empty() ? "" : ": ", claim.reason);
      claim.verdict == Verdict::kFail ? judge.Failure(why) : judge.Gap(why);
    }
  } catch (const Refused& error) {
    judge.Gap(fmt::format("the gate handed in a bad record: {}", error.what()));
  }
  return handed;
}

// CTest keeps one LastTest.log for a build folder, and a declared report has one path.
std::vector<FileLock> TakeTurns(const Gate& gate, const Place& place) {
  std::vector<FileLock> turns;
  for (const std::string& shared : {gate.rules.runner == "ctest" ? gate.rules.runner : "", gate.report}) {
    if (shared.empty()) {
      continue;
    }
    turns.emplace_back(fmt::format("{}-{}.lock", place.turns.native(), Sha256(shared).substr(0, 12)))
        .Lock("gate " + gate.name, 1e7, [](const std::string&) {});  // The holder's timeout bounds the wait.
  }
  return turns;
}

}  // namespace

bool MayBeHanded(std::string_view record) {
  const std::string kind = records::KindOfLine(record);
  return kind == records::Comparison::kKind.name ||
         std::ranges::none_of(records::HarnessKinds(),
                              [&](const records::Kind& ours) { return kind == ours.name.name; });
}

Place PlaceOf(const Scratch& scratch) {
  Place place{scratch.root(), scratch.root().native() + ".turn", CurrentEnv(), {scratch.lock()}, true};
  ClearGitLocation(place.env);
  for (const char* name : {"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "OLDPWD"}) {
    place.env.erase(name);
  }
  place.env["PYTHONDONTWRITEBYTECODE"] = "1";  // Bytecode is trusted by the second, and mutants come faster.
  return place;
}

Env GateEnv(const Gate& gate, const Place& place) {
  Env inherited = place.env;
  ClearSelectors(inherited);
  inherited.erase(records::kRecordsVariable);
  inherited["PWD"] = place.root;
  if (place.scratch) {  // Both tools look in the folders above, and above a copy is the original.
    if (gate.rules.runner == "cargo" || Stat(place.root / "Cargo.toml")) {
      inherited["CARGO_TARGET_DIR"] = place.root / "target";
    }
    if (Stat(place.root / "conftest.py")) {
      inherited["PYTEST_ADDOPTS"] = ShellQuote("--confcutdir=" + place.root.native());
    }
  }
  Env env = inherited;
  for (const auto& [name, value] : gate.env) {
    env[name] = ExpandVariables(value, inherited);
  }
  return env;
}

Finished ExecuteBuild(const Gate& gate, const Place& place, const fs::path& log) {
  if (gate.build.empty()) {
    return {};
  }
  WriteAtomic(log, "");
  return Supervise({gate.build.Argv(), place.root, GateEnv(gate, place), log, {gate.build_timeout_s}, place.locks});
}

Execution ExecuteGate(const Gate& gate, const Place& place, const fs::path& folder, const Limits& limits,
                      const Progress& progress) {
  const fs::path reports = folder / "reports";
  fs::remove_all(folder);
  fs::create_directories(reports);
  Job job{gate.command.Argv(), place.root, GateEnv(gate, place), folder / kLogName, limits, place.locks};
  job.env[records::kRecordsVariable] = folder / "records.jsonl";
  if (const auto steer = FindRunner(gate.rules.runner).steer) {
    steer(job.env, reports);
  }
  const std::vector<FileLock> turns = TakeTurns(gate, place);
  for (const FileLock& turn : turns) {
    job.locks.push_back(turn.fd());
  }

  const StartCounter counter(gate, job.env, reports);
  Execution execution;
  std::int64_t start_ns = 0;
  {
    const CardHold hold(gate.needs, "gate " + gate.name, gate.wait_timeout_s, progress);
    hold.Export(job.env);
    std::ranges::copy(hold.locks(), std::back_inserter(job.locks));
    execution.cards = Describe(hold.cards());
    if (!turns.empty()) {
      AwaitNextTick(folder);
    }
    start_ns = FileTimeNow(folder);
    execution.finished = Supervise(job);
  }

  Judge judge(gate.rules);
  if (Stat(job.log)) {
    judge.LogFile(job.log);
  }
  const std::size_t starts = counter.Starts(), read = ReadReports(gate, job, reports, start_ns, judge);
  if (Stat(reports / kPrematureExitFile) || (read > 0 && starts > read)) {
    judge.Gap("a test program exited before GoogleTest's end");
  }
  execution.handed = ReadHanded(gate, folder / "records.jsonl", judge);
  execution.judgement = judge.Finish(execution.finished.ending);
  execution.programs.assign(judge.reader().programs.begin(), judge.reader().programs.end());
  return execution;
}

void Describe(const Judgement& judgement, records::GateResult& result) {
  result.verdict = judgement.verdict;
  result.reason = judgement.reason;
  result.passed = judgement.passed;
  result.failed = judgement.failed;
  result.skipped = judgement.skipped;
  result.failed_tests = First(judgement.failed_tests, 100);
  result.skipped_tests = First(judgement.skipped_tests, 100);
  result.started = !judgement.never_ran && !(judgement.compile_error && judgement.passed == 0);
}

void Describe(const Gate& gate, const Execution& execution, records::GateResult& result) {
  Describe(execution.judgement, result);
  result.exit_code = execution.finished.ending.code;
  result.seconds = execution.finished.seconds;
  result.card = execution.cards.card;
  result.compute = execution.cards.compute;
  result.driver = execution.cards.driver;
  result.lease = gate.needs.exclusive;
}

}  // namespace assay
