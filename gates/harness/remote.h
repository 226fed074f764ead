// For the gates of `--on`: hosts that are folders of this machine, reached through ASSAY_SSH.
#pragma once

#include "gates/harness/support.h"

namespace assay::test {

// A host has a home, cards and locks of its own, $HOST is its name, and it has neither assay nor git. The bytes that it
// was last sent are in $OUTSIDE/sent.
class WithHosts : public InProject {
 public:
  WithHosts() {
    Script(outside() / "bin/hop", R"sh(
home=$OUTSIDE/hosts/$1
[ -d "$home" ] || { echo "hop: no route to $1" >&2; exit 255; }
echo $$ >"$OUTSIDE/hop.pid"
cd "$home"
exec < <(tee "$OUTSIDE/sent" 2>/dev/null)
exec env -u XDG_CACHE_HOME HOST="$1" HOME="$home" ASSAY_LOCK_DIR="$home/locks" PATH="$home/bin:/usr/bin:/bin" sh -c "exec $2")sh");
    env["ASSAY_SSH"] = "hop";
    AddHost("a", kH100);
    AddHost("b", kA100);
  }

  fs::path Home(const std::string& host) const { return outside() / "hosts" / host; }

  void AddHost(const std::string& name, const std::string& cards) const {
    Write(Home(name) / "cards", cards);
    Script(Home(name) / "bin/nvidia-smi", "case $1 in --query-gpu=*) cat \"$HOME/cards\" ;; esac");
    Script(Home(name) / "bin/await", Must("declare -f await") + "await \"$@\"");  // sh drops exported functions.
    Script(Home(name) / "bin/git", "echo 'git: command not found' >&2; exit 127");
  }

  fs::path MirrorOn(const std::string& host) const {
    return Trim(Must("ls -d " + ShellQuote(Home(host).native()) + "/.cache/assay/remote/project-*/scratch/tree"));
  }
};

}  // namespace assay::test
