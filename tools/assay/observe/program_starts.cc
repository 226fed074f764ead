#include "tools/assay/observe/program_starts.h"

#include <algorithm>

#include "tools/assay/observe/event.h"

namespace assay {
namespace {

constexpr std::size_t kMostStarts = 100'000, kMostTees = 8;

std::string Descriptor(pid_t process, int number) { return ReadLink(fmt::format("/proc/{}/fd/{}", process, number)); }

Strings WordsOf(pid_t thread, std::string_view file) {
  const std::string text = ReadStart(fmt::format("/proc/{}/{}", thread, file), 128 * 1024);
  const std::vector<std::string_view> words = Split(text, '\0');
  return {words.begin(), words.end()};
}

bool IsSystems(std::string_view program) {
  return std::ranges::any_of(std::array{"/bin/", "/usr/bin/", "/usr/lib/", "/usr/libexec/"},
                             [&](const char* folder) { return program.starts_with(folder); });
}

}  // namespace

bool CountsAsStarter(std::string_view program) {
  return !program.empty() && (!IsSystems(program) || BaseName(program) == "assay");
}

Strings ArgumentsOf(pid_t thread) {
  const Strings words = WordsOf(thread, "cmdline");
  return words.empty() ? Strings() : Strings(words.begin() + 1, words.end());
}

void ProgramStarts::NotePipe(const std::string& output, pid_t parent) {
  const bool is_pipe = output.starts_with("pipe:") || output.starts_with("socket:");
  if (!is_pipe || output == log_ || collectors_.contains(output)) {
    return;
  }
  const std::string name(Trim(ReadStart(fmt::format("/proc/{}/comm", parent), 64)));
  const auto outer = collectors_.find(Descriptor(parent, 1));
  const bool is_nested = outer != collectors_.end() && outer->second.ends_with(name);  // As a CTest inside a CTest is.
  collectors_[output] = is_nested ? "an inner " + name : name;
}

void ProgramStarts::Add(pid_t thread, pid_t parent, const std::string& program, const std::string& earlier,
                        const Strings& starters) {
  std::string output = Descriptor(thread, 1);
  if (!log_) {
    log_ = output;
  }
  NotePipe(output, parent);
  if (BaseName(program) == "tee") {
    tees_[Descriptor(thread, 0)] = output;
  }
  const bool is_own_helper = program == earlier;  // As the child of a death test is.
  if (IsSystems(program) || is_own_helper || output.empty() || started_.size() >= kMostStarts) {
    return;
  }
  Strings variables = WordsOf(thread, "environ");
  std::erase_if(variables, [](const std::string& variable) { return !variable.starts_with("GTEST_"); });
  StartedProgram started{
      .path = program, .arguments = ArgumentsOf(thread), .variables = std::move(variables), .starters = starters};
  started_.emplace_back(std::move(started), std::move(output));
}

std::vector<StartedProgram> ProgramStarts::Finish() {
  std::vector<StartedProgram> all;
  for (auto& [program, output] : started_) {
    for (std::size_t passed = 0; passed < kMostTees && tees_.contains(output); ++passed) {
      output = tees_.at(output);
    }
    program.is_logged = output == log_;
    program.collector = collectors_[output];
    all.push_back(std::move(program));
  }
  return all;
}

}  // namespace assay
