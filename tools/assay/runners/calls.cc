#include "tools/assay/runners/calls.h"

#include <algorithm>
#include <fstream>

#include "tools/assay/base/files.h"
#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr const char* kToken = R"re((?sx) \G (?:[ \t]|\\\n)*+ (?:
    \#[^\n]* |
    (?<stop> <<(?!<) ) |
    (?<redirection> \d*(?:<<<|&?>>?[&|]?|<&?)(?!\() ) |
    (?<separator> &&|\|\||\|&?|[;&()\n] ) |
    (?<word> (?: [$=<>](?<brackets>\((?:[^()]++|(?&brackets))*+\)) | `[^`]*+` | '[^']*+' | "(?:[^"\\]++|\\.)*+" | \\. |
                 [^\s;&|<>()'"`\\] )++ ) ))re";

const Strings kKeywords = {"!", "{", "do", "elif", "else", "if", "then", "until", "while"};
const Strings kWrappers = {"compute-sanitizer", "env",      "exec",    "mpiexec", "mpirun",  "nice",
                           "numactl",           "setarch",  "srun",    "stdbuf",  "taskset", "time",
                           "timeout",           "valgrind", "xvfb-run"};

std::string Unquoted(std::string_view word) {
  std::string text;
  char quote = 0;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const char c = word[at];
    const std::string_view next = word.substr(at + 1, 1);
    const bool escapes = c == '\\' && (quote == 0 || (quote == '"' && Contains("\"\\$`", next)));
    const bool is_quote = quote == 0 ? c == '"' || c == '\'' : c == quote;
    if (escapes) {
      text += next;
      ++at;
    } else if (is_quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      text += c;
    }
  }
  return text;
}

// A pipe into tee passes everything on.
void ForgiveTee(std::vector<ShellCall>& calls) {
  for (std::size_t place = calls.size(); place-- > 1;) {
    if (calls[place].words.front() == "tee" && !calls[place].is_piped) {
      calls[place - 1].is_piped = false;
    }
  }
}

void MarkThoseInsideIf(std::vector<ShellCall>& calls) {
  int depth = 0;
  for (ShellCall& call : calls) {
    const auto end = std::ranges::find_if_not(call.words, [](const std::string& word) { return Has(kKeywords, word); });
    call.is_conditional |= depth > 0;
    depth += static_cast<int>(std::count(call.words.begin(), end, "if")) - (call.words.front() == "fi" ? 1 : 0);
  }
}

bool RedirectsOutput(std::string_view redirection) {
  Consume(redirection, "1");
  return redirection != ">&" && (redirection.starts_with('>') || redirection.starts_with("&>"));
}

bool IsAssignment(std::string_view word) {
  const auto end = std::ranges::find_if_not(word, IsWordCharacter);
  return end != word.begin() && end != word.end() && *end == '=';
}

// Follows a script from call to call.
class ProgramFinder {
 public:
  ProgramFinder(const Env& env, std::function<bool(const fs::path&)> is_wanted)
      : env_(env), is_wanted_(std::move(is_wanted)), folders_{Lookup(env, "PWD")} {}

  // The words from the program on, or none. In a loop, it must be a wanted program every time round.
  Strings Follow(const ShellCall& call) {
    const Strings words = Enter(call.words);
    Strings found;
    bool always = true;
    EachTimeRound(words, [&] {
      found = FromProgramOn(words);
      always = always && !found.empty();
    });
    return always ? found : Strings();
  }

  void AddLaunches(const ShellCall& call, std::vector<Launch>& launches) {
    const Strings words = Enter(call.words);
    EachTimeRound(words, [&] {
      if (const Strings found = FromProgramOn(words); !found.empty()) {
        launches.push_back({Locate(found.front()).value_or(""), folders_.back(), ArgumentsOf(found),
                            !call.is_piped && !call.is_redirected, call.is_conditional});
      }
    });
  }

 private:
  // Takes in what a call does to the script's state, and returns its words from the command on.
  Strings Enter(Strings words) {
    const auto is_prefix = [](const std::string& word) { return Has(kKeywords, word) || IsAssignment(word); };
    const auto first = std::ranges::find_if_not(words, is_prefix);
    if (first == words.end()) {
      std::ranges::for_each(words, [this](const std::string& word) { Assign(word); });
      return {};
    }
    words.erase(words.begin(), first);
    Remember(words);
    return words;
  }

  void EachTimeRound(const Strings& words, const std::function<void()>& step) {
    const auto has_variable = [this](const std::string& word) {
      return Contains(word, "$" + loop_variable_) || Contains(word, "${" + loop_variable_);
    };
    if (loop_values_.empty() || std::ranges::none_of(words, has_variable)) {
      return step();
    }
    for (const std::string& value : loop_values_) {
      env_[loop_variable_] = value;
      step();
    }
  }

  Strings FromProgramOn(const Strings& words) const {
    if (words.empty()) {
      return {};
    }
    const bool is_wrapped = Has(kWrappers, fs::path(words.front()).filename().native());
    const auto last = is_wrapped ? words.end() : std::next(words.begin());
    const auto program = std::find_if(words.begin(), last, [this](const std::string& word) { return Runs(word); });
    const bool is_argument = program != last && std::any_of(words.begin(), program, [this](const std::string& word) {
                               return IsAnotherProgram(word);
                             });
    return program == last || is_argument ? Strings() : Strings(program, words.end());
  }

  // A word that starts with a variable may hold several arguments.
  Strings ArgumentsOf(const Strings& words) const {
    Strings arguments;
    for (auto word = std::next(words.begin()); word != words.end(); ++word) {
      const std::string value = ExpandVariables(*word, env_);
      for (const std::string_view part : Split(value, word->starts_with('$') ? ' ' : '\0')) {
        arguments.emplace_back(part);
      }
    }
    return arguments;
  }

  void Assign(const std::string& word) {
    if (IsAssignment(word)) {
      const std::size_t equals = word.find('=');
      env_[word.substr(0, equals)] = ExpandVariables(word.substr(equals + 1), env_);
    }
  }

  // A `cd` may be undone, so each folder stays a candidate.
  void Remember(const Strings& words) {
    if (words.size() == 2 && words[0] == "cd") {
      const fs::path target = ExpandVariables(words[1], env_);
      const fs::path from_last = folders_.back() / target;
      folders_.push_back(Stat(from_last) ? from_last : folders_.front() / target);
    } else if (words.size() > 3 && words[0] == "for" && words[2] == "in") {
      loop_variable_ = words[1];
      loop_values_.clear();
      std::for_each(words.begin() + 3, words.end(), [this](const std::string& word) { AddLoopValues(word); });
    }
  }

  void AddLoopValues(const std::string& word) {
    const std::string pattern = ExpandVariables(word, env_);
    const Strings paths =
        pattern.find_first_of("*?[") == std::string::npos ? Strings() : Expand(folders_.back(), pattern);
    if (paths.empty()) {
      return loop_values_.push_back(pattern);
    }
    for (const std::string& path : paths) {
      loop_values_.push_back(pattern.starts_with('/') ? path
                                                      : fs::path(path).lexically_relative(folders_.back()).native());
    }
  }

  std::optional<fs::path> Locate(const std::string& word) const {
    for (auto folder = folders_.rbegin(); folder != folders_.rend(); ++folder) {
      if (const std::optional<fs::path> program = FindProgram(ExpandVariables(word, env_), env_, *folder)) {
        return *folder / *program;
      }
    }
    return std::nullopt;
  }

  bool IsAnotherProgram(const std::string& word) const {
    return !Has(kWrappers, fs::path(word).filename().native()) && Locate(word).has_value();
  }

  bool Runs(const std::string& word) const {
    const std::optional<fs::path> program = Locate(word);
    return program && is_wanted_(*program);
  }

  Env env_;
  std::function<bool(const fs::path&)> is_wanted_;
  std::vector<fs::path> folders_;
  std::string loop_variable_;
  Strings loop_values_;
};

std::vector<ShellCall> CallsOf(const Command& command, const Env& env) {
  if (Lookup(env, "PWD").empty()) {
    return {};
  }
  return command.argv.empty() ? SplitCalls(command.script) : std::vector{ShellCall{command.argv}};
}

}  // namespace

bool HoldsAny(const fs::path& program, const Strings& marks) {
  constexpr std::size_t kOverlap = 64;
  std::error_code unknown;
  const bool is_assay = fs::equivalent(program, "/proc/self/exe", unknown);  // It holds every mark that it looks for.
  if (is_assay || ReadStart(program, 4) != "\177ELF") {
    return false;
  }
  std::ifstream file(program, std::ios::binary);
  std::string window(kOverlap + kMiB, '\0');
  while (file.read(window.data() + kOverlap, kMiB).gcount() > 0) {
    if (std::ranges::any_of(marks, [&](const std::string& mark) { return Contains(window, mark); })) {
      return true;
    }
    std::copy(window.end() - kOverlap, window.end(), window.begin());
  }
  return false;
}

std::vector<ShellCall> SplitCalls(std::string_view script) {
  Regex token(kToken);
  std::vector<ShellCall> calls(1);
  bool wants_target = false;
  for (std::size_t at = 0; token.Search(script, at) && token.Named("stop").empty(); at = token.End()) {
    const std::string_view word = token.Named("word"), separator = token.Named("separator");
    const bool is_target = std::exchange(wants_target, !token.Named("redirection").empty());
    if (word == "case" && calls.back().words.size() < 2) {
      calls.pop_back();
      break;
    }
    if (!separator.empty()) {
      calls.back().is_piped = separator == "|" || separator == "|&";
      calls.push_back({.is_conditional = separator == "||"});
    } else if (wants_target) {
      calls.back().is_redirected |= RedirectsOutput(token.Named("redirection"));
    } else if (!word.empty() && !is_target) {
      calls.back().words.push_back(Unquoted(word));
      calls.back().end = token.End();
    }
  }
  std::erase_if(calls, [](const ShellCall& call) { return call.words.empty(); });
  ForgiveTee(calls);
  MarkThoseInsideIf(calls);
  return calls;
}

std::vector<ShellCall> CallsOfPrograms(const Command& command, const Env& env, const Strings& marks) {
  std::vector<ShellCall> calls = CallsOf(command, env);
  ProgramFinder finder(env, [&](const fs::path& program) { return HoldsAny(program, marks); });
  for (ShellCall& call : calls) {
    call.words = finder.Follow(call);
  }
  std::erase_if(calls, [](const ShellCall& call) { return call.words.empty(); });
  return calls;
}

std::vector<Launch> LaunchesOf(const Command& command, const Env& env,
                               const std::function<bool(const fs::path&)>& is_wanted) {
  std::vector<Launch> launches;
  ProgramFinder finder(env, is_wanted);
  for (const ShellCall& call : CallsOf(command, env)) {
    finder.AddLaunches(call, launches);
  }
  return launches;
}

bool IsOneCall(const Command& command) { return !command.argv.empty() || command.IsOneCallOf(R"([^\s;&|<>#()]+)"); }

void AddArguments(Command& command, const ShellCall& call, const Strings& arguments) {
  if (!command.argv.empty()) {
    command.Append(arguments);
  } else if (!arguments.empty()) {
    command.script.insert(call.end, " " + Command{.argv = arguments}.Text());
  }
}

}  // namespace assay
