#include "tools/assay/sandbox/execute.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "records/claim.h"
#include "records/startup.h"
#include "tools/assay/base/glob.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/runners/judge.h"
#include "tools/assay/sandbox/run_folders.h"
#include "tools/assay/sandbox/run_secrets.h"
#include "tools/assay/tree/users_root.h"

namespace assay {
namespace {

// What a run's folder holds beside its log.
constexpr const char* kReportsName = "reports";
constexpr const char* kHandedName = "records.jsonl";
constexpr const char* kSharedName = "shared";
constexpr const char* kJournalsName = "card";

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

// Gives a judge each part of a log once, as it is written.
class LogFeed {
 public:
  LogFeed(const fs::path& log, Judge& judge) : log_(Open(log, O_RDONLY | O_CREAT)), judge_(judge) {}

  // Returns whether there was more.
  bool Step() {
    const ssize_t size = read(log_.get(), buffer_.data(), buffer_.size());
    if (size < 0) {
      judge_.Gap("the log cannot be read");
    }
    judge_.Log({buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
    return size > 0;
  }

  void ReadRest() {
    while (!judge_.has_stopped() && Step()) {
    }
  }

 private:
  Fd log_;
  Judge& judge_;
  std::vector<char> buffer_ = std::vector<char>(256 * 1024);
};

// Shell patterns for every place where this run may have put a report.
Strings ReportPatterns(const Gate& gate, const Env& env, const fs::path& reports, const RunReader& reader) {
  Strings patterns = reader.reports_named;
  patterns.push_back(Literal(reports) + "/*.xml");
  patterns.push_back(Literal(reports) + "/*.jsonl");
  if (!gate.report.empty()) {
    patterns.push_back(ExpandVariables(gate.report, env));
  }
  if (const auto asked_for = FindRunner(gate.rules.runner).reports_asked_for) {
    std::ranges::copy(asked_for(gate.command, env), std::back_inserter(patterns));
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
  const bool shares_a_log = FindRunner(gate.rules.runner).uses_build_folder;
  for (const std::string& shared : {shares_a_log ? gate.rules.runner : "", gate.report}) {
    if (shared.empty()) {
      continue;
    }
    turns
        .emplace_back(fmt::format("{}/turn-{}.lock", place.stem.parent_path().native(),
                                  Sha256(place.root.native() + shared).substr(0, 12)))
        .Lock("gate " + gate.name, 1e7, [](const std::string&) {});  // The holder's timeout bounds the wait.
  }
  return turns;
}

Job JobOf(const RunRequest& request, const Place& place, const fs::path& folder) {
  const Gate& gate = *request.gate;
  const Runner& runner = FindRunner(gate.rules.runner);
  Command command = gate.command;
  Env env = GateEnv(gate, place);
  SelectTests(gate.rules, request.filter, command, env);
  env[records::kRecordsVariable] = folder / kHandedName;
  if (runner.steer != nullptr) {
    runner.steer(command, env, folder / kReportsName);
  }
  if (request.shared_file) {
    env[request.shared_file->variable] = folder / kSharedName;
    WriteAtomic(folder / kSharedName, request.shared_file->bytes);
  }
  return {command.Argv(), place.root, env, folder / kLogName, request.limits, place.locks, gate.observe};
}

std::vector<WrittenFile> WrittenFiles(const Observation& observation) {
  std::vector<WrittenFile> written;
  for (const SeenFile& file : observation.files) {
    const std::optional<FileStat> now = file.written() ? Lstat(file.path) : std::nullopt;
    if (!now || !now->regular() || now->size == 0 || *now == file.before) {
      continue;
    }
    const bool has_grown =
        (file.uses & Use::kAppended) != 0 && now->inode == file.before.inode && now->size >= file.before.size;
    written.push_back({file.path, has_grown ? file.before.size : 0});
  }
  return written;
}

// What one of the gate's programs prints when it is asked about its tests. It may look for a card as it starts.
std::string Ask(const Strings& argv, const fs::path& folder, const Job& gates_job, const CardHold& hold) {
  constexpr Limits kLimits{.seconds = 60, .output_bytes = 1024 * kMiB};
  Job job{argv, folder, gates_job.env, gates_job.log.native() + ".asked", kLimits, hold.locks()};
  hold.Export(job.env);
  fs::remove(job.log);
  Supervise(job);
  return ReadIfPresent(job.log);
}

// What the run has left beside its log. `starts` counts the GoogleTest programs that began.
void ReadFiles(const Gate& gate, const Job& job, std::int64_t start_ns, std::size_t starts, Judge& judge,
               RunResult& result) {
  const fs::path folder = job.log.parent_path();
  const fs::path reports = folder / kReportsName;
  const std::size_t read = ReadReports(gate, job, reports, start_ns, judge);
  if (Stat(reports / kPrematureExitFile) || (read > 0 && starts > read)) {
    judge.Gap("a test program exited before GoogleTest's end");
  }
  if (result.finished->observed != nullptr) {
    judge.ProgramsStarted(result.finished->observed->started);
    judge.FilesWritten(WrittenFiles(*result.finished->observed));
  }
  result.handed = ReadHanded(gate, folder / kHandedName, judge);
}

// The verdict rests on the lines alone. Our own signal fails nothing, and no test that it cuts short is blamed.
Judgement JudgeStopped(Judge& judge, Ending& ending) {
  const std::string why = "it was ended at its first failure";
  const Judgement judgement = judge.Finish({Ending::Kind::kInterrupted, -1, why});
  if (judgement.verdict == Verdict::kFail && !Interrupted()) {
    ending = {Ending::Kind::kSignalled, 128 + SIGTERM, why};
  }
  return judgement;
}

}  // namespace

bool MayBeHanded(std::string_view record) {
  const std::string kind = records::KindOfLine(record);
  return kind == records::Comparison::kKind.name ||
         std::ranges::none_of(records::HarnessKinds(),
                              [&](const records::Kind& ours) { return kind == ours.name.name; });
}

Env GateEnv(const Gate& gate, const Place& place) {
  Env inherited = place.env;
  ClearSelectors(inherited);
  inherited.erase(records::kRecordsVariable);
  inherited["PWD"] = place.root;
  const bool is_below_the_original = place.is_copy || UsersRoot(place.root) != place.root;
  if (is_below_the_original) {
    ConfineTools(FindRunner(gate.rules.runner), place.root, inherited);
  }
  Env env = inherited;
  for (const auto& [name, value] : gate.env) {
    env[name] = ExpandVariables(value, inherited);
  }
  return env;
}

CardJournal ExecuteGate(const RunRequest& request, const Place& place, const Watching& watching,
                        const CardSource& take_cards, const Supervision& supervise, RunResult& result) {
  const Gate& gate = *request.gate;
  const fs::path folder = request.logs / "run";
  const fs::path reports = folder / kReportsName;
  ResetRunFolder(folder, kReportsName);
  Job job = JobOf(request, place, folder);
  if (IsWatched(gate)) {
    StartWatching(gate, watching, folder / kJournalsName, job.env);
  }
  const std::vector<FileLock> turns = TakeTurns(gate, place);
  for (const FileLock& turn : turns) {
    job.locks.push_back(turn.fd());
  }

  const StartCounter counter(gate, job.env, reports);
  std::shared_ptr<const CardHold> hold = take_cards(gate);
  hold->Export(job.env);
  std::ranges::copy(hold->locks(), std::back_inserter(job.locks));
  result.key.cards = Describe(hold->cards());
  result.shared_card = hold->shared();

  Judge judge(gate.rules, result.key.cards.compute);
  judge.Executed(job.argv, job.env,
                 [&](const Strings& argv, const fs::path& cwd) { return Ask(argv, cwd, job, *take_cards(gate)); });
  LogFeed feed(job.log, judge);
  if (request.filter.end_at_failure && !FindRunner(gate.rules.runner).stops_itself) {
    judge.StopAtFailure();
    job.is_decided = [&] {
      feed.Step();
      return judge.has_stopped();
    };
  }
  if (!turns.empty()) {
    AwaitNextTick(folder);
  }
  const std::int64_t start_ns = FileTimeNow(folder);
  result.finished = supervise(job);
  hold.reset();
  CardJournal journal = IsWatched(gate) ? FinishWatching(folder / kJournalsName, job.env) : CardJournal();

  feed.ReadRest();
  result.log = job.log;
  result.log_bytes = Stat(job.log).value_or(FileStat()).size;
  result.shared_file = ReadIfPresent(folder / kSharedName);
  if (judge.has_stopped()) {
    result.judgement = JudgeStopped(judge, result.finished->ending);
  } else {
    judge.EndLog();
    ReadFiles(gate, job, start_ns, counter.Starts(), judge, result);
    for (const CardJournal::Defect& defect : journal.defects) {
      judge.Failure("a guard shows " + DescribeDefect(defect));
    }
    if (!journal.cannot_be_strict.empty()) {
      judge.Gap("it cannot be run strictly here: " + journal.cannot_be_strict);
    }
    result.judgement = judge.Finish(result.finished->ending);
  }
  result.stage = RunResult::Stage::kRan;
  RemoveSecrets(RedactorOfRun(job.env, result.finished->observed.get()), result, journal);
  return journal;
}

}  // namespace assay
