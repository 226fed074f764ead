#include "tools/assay/observe/processes.h"

#include <algorithm>

#include "tools/assay/observe/event.h"
#include "tools/assay/observe/git_inquiry.h"
#include "tools/assay/toolchain/toolchain.h"

namespace assay {
namespace {

// No id comes round again in this time.
constexpr std::chrono::milliseconds kFreshFor{500};

struct ProcStat {
  pid_t parent = 0;
  std::string started;
  bool leads = true;
};

ProcStat ReadProcStat(pid_t thread) {
  const std::string text = ReadStart(fmt::format("/proc/{}/stat", thread), 1024);
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) {
    return {};
  }
  const std::vector<std::string_view> fields = Split(std::string_view(text).substr(name_end + 2), ' ');
  constexpr std::size_t kParent = 1, kStarted = 19, kExitSignal = 35;  // A thread sends no signal when it ends.
  if (fields.size() <= kExitSignal) {
    return {};
  }
  std::string_view parent = fields[kParent];
  return {static_cast<pid_t>(ConsumeNumber(parent).value_or(0)), std::string(fields[kStarted]),
          fields[kExitSignal] != "-1"};
}

// Empty when CMake is being used for anything but configuring.
std::string ConfigureArguments(pid_t thread) {
  Strings words = {"cmake"};
  for (const std::string& word : ArgumentsOf(thread)) {
    if (Has({"--build", "--install", "--workflow", "--version", "-E", "-P"}, word)) {
      return "";
    }
    words.push_back(word);
  }
  return Join(words, "\n");
}

std::optional<Role> SchedulerNamed(std::string_view name) {
  if (name == "make" || name == "gmake") {
    return Role::kMake;
  }
  if (name == "ninja" || name == "ninja-build" || name == "samu") {
    return Role::kNinja;
  }
  return name == "cargo" ? std::optional(Role::kCargo) : std::nullopt;
}

}  // namespace

pid_t LeaderOf(pid_t thread) {
  const std::string status = ReadStart(fmt::format("/proc/{}/status", thread), 512);
  constexpr std::string_view kLabel = "\nTgid:\t";
  const std::size_t at = status.find(kLabel);
  if (at == std::string::npos) {
    return thread;
  }
  std::string_view rest = std::string_view(status).substr(at + kLabel.size());
  return static_cast<pid_t>(ConsumeNumber(rest).value_or(thread));
}

Processes::Process& Processes::Of(pid_t thread) {
  Process& process = Find(thread);
  process.program_is_new = false;
  if (std::exchange(process.executing, false)) {
    NoteProgram(thread, process);
  }
  return process;
}

Processes::Process& Processes::Find(pid_t thread) {
  const Clock::time_point now = Clock::now();
  Known& known = known_[thread];
  if (known.leader == 0 || now - known.seen > kFreshFor) {
    const ProcStat stat = ReadProcStat(thread);
    if (known.leader == 0 || stat.started != known.started) {
      known = {stat.leads ? thread : LeaderOf(thread), stat.started, now};
      if (known.leader == thread) {
        known.process = ChildOf(stat.parent);
      }
    }
  }
  known.seen = now;
  return known.leader == thread ? known.process : Find(known.leader);
}

Processes::Process Processes::ChildOf(pid_t parent) {
  if (parent <= 1 || parent == top_) {
    return {};
  }
  const Process& above = Find(parent);
  Process child{.parent = parent, .step = above.step, .program = above.program, .starters = above.starters};
  if (CountsAsStarter(above.program) && !Has(child.starters, above.program)) {
    child.starters.push_back(above.program);
  }
  if (above.heads_step && IsScheduler(steps_[above.step].role)) {
    StartStep(child, Role::kRecipe);
  }
  return child;
}

void Processes::NoteProgram(pid_t thread, Process& process) {
  std::string program = ReadLink(fmt::format("/proc/{}/exe", thread));
  if (program.empty()) {
    return;
  }
  if (BaseName(program) == "git" && BaseName(process.program) != "assay") {  // An assay in a gate knows of copies.
    NoteGit(thread);
  }
  starts_.Add(thread, process.parent, program, process.program, process.starters);
  process.program = std::move(program);
  process.program_is_new = true;
  const std::string_view name = BaseName(process.program);
  const bool is_scripts_compiler = steps_[process.step].role == Role::kScript && IsCompiler(name);
  const bool replaces_scheduler = process.heads_step && IsScheduler(steps_[process.step].role);  // As `cargo run` does.
  if (const std::optional<Role> role = SchedulerNamed(name)) {
    StartStep(process, *role);
  } else if (std::string arguments = name == "cmake" ? ConfigureArguments(thread) : ""; !arguments.empty()) {
    StartStep(process, Role::kConfigure);
    steps_.back().arguments = std::move(arguments);
  } else if (is_scripts_compiler || replaces_scheduler) {
    StartStep(process, Role::kRecipe);
  }
}

void Processes::NoteGit(pid_t thread) {
  if (const std::optional<fs::path> asked = FolderAskedAbout(ArgumentsOf(thread))) {
    std::error_code absent;
    const fs::path folder = fs::canonical(fmt::format("/proc/{}/cwd", thread) / *asked, absent);
    git_inquiries_[folder] = RepositoryAbove(folder);
  }
}

void Processes::StartStep(Process& process, Role role) {
  steps_.push_back({role, process.step});
  process.step = static_cast<int>(steps_.size()) - 1;
  process.heads_step = true;
}

}  // namespace assay
