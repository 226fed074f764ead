#include "tools/assay/sandbox/variables.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/sandbox/caches.h"

namespace assay {
namespace {

bool MatchesAny(const Strings& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return MatchName(pattern, name); });
}

// These tell one login, window or job from the next.
bool IsOfSession(std::string_view name) {
  static const Strings kOfSession = {
      // Logins and desktops
      "XDG_SESSION_*", "DBUS_SESSION_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "MOTD_SHOWN", "INVOCATION_ID",
      "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "GPG_TTY", "KRB5CCNAME",
      // Terminals, prompts and editors
      "TMUX*", "STY", "WINDOW", "WINDOWID", "COLORTERM", "LS_COLORS", "GNOME_TERMINAL_*", "KONSOLE_*", "KITTY_*",
      "ALACRITTY_*", "WEZTERM_*", "ZELLIJ*", "WT_SESSION", "WSL_INTEROP", "VSCODE_*", "STARSHIP_*", "ATUIN_*",
      "DIRENV_*",
      // Jobs of CI and of Slurm
      "GITHUB_RUN_*", "GITHUB_SHA", "GITHUB_WORKFLOW_SHA", "GITHUB_ACTION*", "GITHUB_ENV", "GITHUB_OUTPUT",
      "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "GITHUB_TOKEN", "GH_TOKEN", "RUNNER_TRACKING_ID",
      "ACTIONS_*", "CI_JOB_*", "CI_PIPELINE_*", "CI_COMMIT_*", "BUILDKITE_*", "BUILD_ID", "BUILD_NUMBER", "BUILD_TAG",
      "BUILD_URL", "SLURM_JOB*", "SLURM_ARRAY_*", "SLURM_STEP*", "SLURM_TASK_PID", "SLURM_SRUN_*"};
  return MatchesAny(kOfSession, name);
}

}  // namespace

Strings DecidingVariables(const Gate& gate, const Env& env) {
  NameSet names = {"PATH"};
  for (const auto& variable : gate.env) {
    names.insert(variable.first);
  }
  const std::string text = gate.command.Text() + "\n" + gate.build.Text();
  if (Contains(text, "$")) {
    Regex named(R"(\$\{?([A-Za-z_]\w*))");
    for (std::size_t at = 0; named.Search(text, at); at = named.End()) {
      names.emplace(named.Group(1));
    }
  }
  Place place{.env = env};
  UsePrivateCaches(place);  // What it overrides cannot matter.
  Env deciding = HashedVariables(place.env);
  std::erase_if(deciding, [](const auto& variable) { return IsOfSession(variable.first); });
  for (const std::string& name : names) {
    if (env.contains(name)) {
      deciding[name] = Sha256(env.at(name));
    }
  }
  Strings hashed;
  for (const auto& [name, hash] : deciding) {
    hashed.push_back(fmt::format("{} {}", hash, name));
  }
  return hashed;
}

Env HashedVariables(const Env& env) {
  // What the PATH gives is observed for each program.
  static const Strings kPassing = {"PATH",
                                   "PWD",
                                   "OLDPWD",
                                   "SHLVL",
                                   "_",
                                   "TMPDIR",
                                   "TERM*",
                                   "COLUMNS",
                                   "LINES",
                                   "SSH_*",
                                   "CUDA_VISIBLE_DEVICES",
                                   "ASSAY_HELD_LOCKS",
                                   "ASSAY_LEASE",
                                   "BASH_FUNC_*",
                                   "MAKEFLAGS",
                                   "MFLAGS",
                                   "MAKELEVEL",
                                   "CARGO_TERM_*",
                                   "CMAKE_BUILD_PARALLEL_LEVEL"};
  Env hashed;
  for (const auto& [name, value] : env) {
    if (!MatchesAny(kPassing, name)) {
      hashed[name] = Sha256(value).substr(0, 16);
    }
  }
  return hashed;
}

Strings DifferingVariables(const Env& a, const Env& b) {
  NameSet names;
  for (const auto& [these, others] : {std::tie(a, b), std::tie(b, a)}) {
    for (const auto& [name, value] : these) {
      if (Lookup(others, name) != value) {
        names.insert(name);
      }
    }
  }
  return {names.begin(), names.end()};
}

bool SteersBuildTools(std::string_view name) {
  static const Strings kSteering = {"CC",
                                    "CXX",
                                    "CPP",
                                    "FC",
                                    "AR",
                                    "AS",
                                    "LD",
                                    "*FLAGS",
                                    "LDLIBS",
                                    "CPATH",
                                    "*_INCLUDE_PATH",
                                    "*LIBRARY_PATH",
                                    "LD_RUN_PATH",
                                    "PKG_CONFIG*",
                                    "CMAKE_*",
                                    "CUDACXX",
                                    "CUDAARCHS",
                                    "CUDAHOSTCXX",
                                    "CUDA_HOME",
                                    "CUDA_PATH",
                                    "CUDAToolkit_ROOT",
                                    "NVCC*",
                                    "TORCH_CUDA_ARCH_LIST",
                                    "RUSTC*",
                                    "RUSTUP_TOOLCHAIN",
                                    "CONDA_PREFIX",
                                    "VIRTUAL_ENV",
                                    "PYTHONPATH"};
  return MatchesAny(kSteering, name);
}

bool Mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !IsWordCharacter(text[at - 1])) && (end == text.size() || !IsWordCharacter(text[end]))) {
      return true;
    }
  }
  return false;
}

}  // namespace assay
