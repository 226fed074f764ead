#include "tools/assay/policy/ssh.h"

#include <ctime>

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
  if (captured.code == 127) {
    throw NotMeasured("ssh-keygen is not installed; Debian has it in openssh-client");
  }
  return captured;
}

// Before OpenSSH 9.1, ssh-keygen takes no time in UTC.
std::string LocalTime(std::int64_t us) {
  const std::time_t seconds = us / 1'000'000;
  std::tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:04}{:02}{:02}{:02}{:02}{:02}", local.tm_year + 1900, local.tm_mon + 1, local.tm_mday,
                     local.tm_hour, local.tm_min, local.tm_sec);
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
  if (made.code == 0) {
    seal.key = MadeBy(seal, purpose);
  }
  if (seal.key.empty()) {
    throw Refused(fmt::format("ssh-keygen cannot sign with {}: {}{}", key_file, Printable(Cut(Trim(made.err), 500)),
                              Contains(made.err, "passphrase") ? "; add the key to ssh-agent with ssh-add first" : ""));
  }
  return seal;
}

bool IsGenuine(const Seal& seal, Purpose purpose) { return !seal.key.empty() && MadeBy(seal, purpose) == seal.key; }

std::optional<std::string> AllowedAs(const Seal& seal, Purpose purpose, const Signers& signers,
                                     std::optional<std::int64_t> at_us) {
  const TempFolder folder;
  WriteAtomic(folder.path() / "signature", seal.signature);
  const auto ask = [&](Strings arguments, const std::string& input) {
    arguments.insert(arguments.end(), {"-f", "allowed", "-s", "signature"});
    if (at_us) {
      arguments.push_back("-Overify-time=" + LocalTime(*at_us));
    }
    return Keygen(std::move(arguments), input, folder.path());
  };
  // A line at a time: ssh-keygen finds only the names of a key's first line, which may be for another namespace.
  for (const SignerLine& line : signers.lines()) {
    if (!line.authority && !line.certificate && line.key != seal.key) {
      continue;
    }
    WriteAtomic(folder.path() / "allowed", line.grant + "\n");
    const Captured found = ask({"find-principals"}, "");
    if (found.code != 0) {
      continue;
    }
    for (const std::string_view name : Split(found.out, '\n')) {  // Finding a name checks neither body nor namespace.
      if (ask({"verify", "-I", std::string(name), "-n", Namespace(purpose)}, seal.body).code == 0) {
        return std::string(name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace assay
