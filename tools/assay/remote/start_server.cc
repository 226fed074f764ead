#include "tools/assay/remote/start_server.h"

#include <sys/utsname.h>

#include "tools/assay/base/hash.h"
#include "tools/assay/remote/libraries.h"

namespace assay {
namespace {

// Raise it with any change to calls.h, or to what a call means.
constexpr int kProtocol = 3;
constexpr const char* kOwnProgram = "/proc/self/exe";

// The shell reads ahead, so each step is one compound command, and nothing follows it before its answer has come.
constexpr const char* kGreeting = R"sh({{
  new=
  trap 'rm -rf "$new"; echo; echo assay:ended' EXIT
  home=${{XDG_CACHE_HOME:-$HOME/.cache}}/assay/remote
  sent=$home/programs/{}
  mkdir -p "$home/programs" && chmod 700 "$home" || exit
  echo
  echo "assay:$(uname -sm)"
  if [ -d "$sent" ]; then echo assay:sent; else echo "assay:$(assay serve --identify 2>/dev/null </dev/null)"; fi
}}
)sh";

// If it failed and the shell went on, the rest of the bytes would be read as commands.
constexpr const char* kTakeFile = R"sh({{
  [ -n "$new" ] || new=$(mktemp -d "$home/programs/new.XXXXXX") || exit
  echo assay:ready
  head -c {1} >"$new"/{0} && chmod +x "$new"/{0} || exit
  echo assay:taken
}}
)sh";

// Another connection may have sent the same meanwhile. Programs that have not been started for a month go.
constexpr const char* kKeepFiles = R"sh({
  [ -d "$sent" ] || mv "$new" "$sent" || exit
  rm -rf "$new"
  find "$home/programs/." ! -name . -prune -mtime +30 -exec rm -rf {} + 2>/dev/null
  echo assay:kept
}
)sh";

// The loader is given the folder in a form that has no colon or dollar in it, whatever the home folder is called.
constexpr const char* kStartSent = R"sh({
  touch "$sent" && cd "$sent" || exit
  if [ -e loader ]; then exec ./loader --library-path . ./assay serve "$home"; else exec ./assay serve "$home"; fi
}
)sh";

constexpr const char* kStartInstalled = "exec assay serve \"$home\"\n";

std::string Version() { return fmt::format("assay {} (protocol {})", ASSAY_VERSION, kProtocol); }

const std::string& OwnHash() {
  static const std::string kHash = Hasher().AddFile(kOwnProgram).Hex().substr(0, 32);
  return kHash;
}

std::string OwnSystem() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {}", names.sysname, names.machine);
}

std::string Answer(RemoteShell& shell, double most_seconds = kLongestSilence.count()) {
  std::string answer = shell.NextAnswer(most_seconds);
  if (answer == "ended") {
    throw NotMeasured(shell.LastWords());
  }
  if (answer.ends_with('\r')) {
    throw NotMeasured("the command was given a terminal, which would spoil the bytes; take `-t` out of ASSAY_SSH");
  }
  return answer;
}

void SendFile(RemoteShell& shell, const std::string& name, const fs::path& file) {
  const std::string bytes = ReadFile(file);
  shell.Write(fmt::format(fmt::runtime(kTakeFile), ShellQuote(name), bytes.size()));
  Answer(shell);
  shell.Write(bytes);
  Answer(shell);
}

void SendOwnProgram(RemoteShell& shell) {
  const Libraries libraries = LibrariesOf(fs::read_symlink(kOwnProgram));
  try {
    SendFile(shell, "assay", kOwnProgram);
    if (!libraries.loader.empty()) {
      SendFile(shell, "loader", libraries.loader);
    }
    for (const auto& [name, file] : libraries.by_name) {
      SendFile(shell, name, file);
    }
    shell.Write(kKeepFiles);
    Answer(shell);
  } catch (const NotMeasured& error) {
    throw NotMeasured(fmt::format("cannot put assay there: {}", error.what()));
  }
}

void Start(RemoteShell& shell, const char* script) {
  try {
    shell.Write(script);
    while (Answer(shell) != kServing) {
    }
  } catch (const NotMeasured& error) {
    throw NotMeasured(fmt::format("assay does not start there: {}", error.what()));
  }
}

}  // namespace

std::string OwnIdentity() { return Version() + " " + OwnHash(); }

void StartServer(RemoteShell& shell, double seconds_to_connect, const Progress& activity) {
  std::string system, installed;
  try {
    shell.Write(fmt::format(fmt::runtime(kGreeting), OwnHash()));
    system = Answer(shell, seconds_to_connect);
    installed = Answer(shell);
  } catch (const NotMeasured& error) {
    throw NotMeasured(fmt::format("cannot connect: {}", error.what()));
  }
  const bool can_run_ours = system == OwnSystem();
  if (can_run_ours ? installed == OwnIdentity() : installed.starts_with(Version())) {
    return Start(shell, kStartInstalled);
  }
  if (!can_run_ours) {
    throw NotMeasured(fmt::format("it is {}, where this assay for {} cannot run; install {} on its PATH",
                                  Printable(system), OwnSystem(), Version()));
  }
  if (installed != "sent") {
    activity("sending assay");
    SendOwnProgram(shell);
  }
  Start(shell, kStartSent);
}

}  // namespace assay
