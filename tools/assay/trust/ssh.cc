#include "tools/assay/trust/ssh.h"

#include "tools/assay/base/process.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

using records::Purpose;

std::string Namespace(Purpose purpose) { return fmt::format("assay-{}", Name(purpose)); }

Captured Keygen(Strings arguments, const std::string& input, const fs::path& cwd = ".") {
  Call call{std::move(arguments), cwd, CurrentEnv(), input};
  call.argv.insert(call.argv.begin(), {"ssh-keygen", "-Y"});
  // A helper is in a process group of its own, where a prompt on the terminal would stop it for good.
  call.env["SSH_ASKPASS_REQUIRE"] = "force";
  call.env.try_emplace("SSH_ASKPASS", "false");
  Captured captured = Capture(call);
  if (captured.code == 127) throw NotMeasured("ssh-keygen is not installed; Debian has it in openssh-client");
  return captured;
}

// The fingerprint of the key that made the signature; empty when it is not one over this body.
std::string MadeBy(const Seal& seal, Purpose purpose) {
  const TempFolder folder;
  WriteAtomic(folder.path() / "signature", seal.signature);
  const Captured checked =
      Keygen({"check-novalidate", "-n", Namespace(purpose), "-s", "signature"}, seal.body, folder.path());
  Regex fingerprint(R"(SHA256:\S+)");
  return checked.code == 0 && fingerprint.Search(checked.out) ? std::string(fingerprint.Group(0)) : "";
}

}  // namespace

Seal Sign(std::string body, Purpose purpose, const std::string& key_file) {
  const Captured made = Keygen({"sign", "-q", "-n", Namespace(purpose), "-f", key_file}, body);
  Seal seal{std::move(body), "", made.out};
  if (made.code == 0) seal.key = MadeBy(seal, purpose);
  if (seal.key.empty()) {
    throw Refused(fmt::format("ssh-keygen cannot sign with {}: {}{}", key_file, Printable(Cut(Trim(made.err), 500)),
                              Contains(made.err, "passphrase") ? "; add the key to ssh-agent with ssh-add first" : ""));
  }
  return seal;
}

bool IsGenuine(const Seal& seal, Purpose purpose) { return !seal.key.empty() && MadeBy(seal, purpose) == seal.key; }

std::optional<std::string> AllowedAs(const Seal& seal, Purpose purpose, const std::string& allowed) {
  const TempFolder folder;
  WriteAtomic(folder.path() / "signature", seal.signature);
  WriteAtomic(folder.path() / "allowed", allowed);
  const Captured found = Keygen({"find-principals", "-f", "allowed", "-s", "signature"}, "", folder.path());
  if (found.code != 0) return std::nullopt;
  for (const std::string_view line : Split(found.out, '\n')) {  // Finding a name checks neither body nor namespace.
    const std::string name(line);
    const Strings verify = {"verify", "-f", "allowed", "-I", name, "-n", Namespace(purpose), "-s", "signature"};
    if (Keygen(verify, seal.body, folder.path()).code == 0) return name;
  }
  return std::nullopt;
}

}  // namespace assay
