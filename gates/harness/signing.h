// A pull request in a repository that has signers, with real keys that are thrown away.
#pragma once

#include "gates/harness/support.h"
#include "records/trust_kinds.h"

namespace assay::test {

class WithSigners : public InProject {
 public:
  // The private key of each role is $KEYS/ROLE. The stranger is not in the file.
  void SetUp() override {
    REQUIRE_PROGRAM("ssh-keygen");
    for (const char* name : {"SSH_AUTH_SOCK", "SSH_ASKPASS"}) env.erase(name);
    env["KEYS"] = outside() / "keys";
    env["BODY"] = outside() / "body";
    Gate(Plain("test -z \"${FAIL-}\"; test -n \"${SKIP-}\" || echo ok") +
         "[evidence]\nignore = ['docs/**']\nsigners = 'signers'");
    Must(
        "mkdir $KEYS docs; : >$BODY; echo 1 >kernel.cu; echo 1 >docs/a.md\n"
        "for role in author lead peer stranger; do ssh-keygen -qt ed25519 -N '' -C $role -f $KEYS/$role; done\n"
        "for role in author lead peer; do " +
        Allow("$role", "$role") + "; done");
  }

  static std::string Allow(const std::string& name, const std::string& role, const std::string& options = "") {
    return fmt::format("echo {}@example.com {} $(cat $KEYS/{}.pub) >>signers", name, options, role);
  }

  // Commits the base with these settings, and a change to a kernel on a branch.
  void Fork(const std::string& settings) const {
    Write("assay.toml", Read("assay.toml") + settings + "\n");
    Commit();
    Must("git checkout -qb change");
    Edit("echo 2 >kernel.cu");
  }

  void Edit(const std::string& script, const std::string& message = "change") const {
    Must(script);
    Commit(message);
  }

  Ran Check(const std::string& flags = "") const { return Run("assay verify $BODY --base main " + flags); }
};

}  // namespace assay::test
