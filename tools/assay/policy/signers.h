// An allowed-signers file, as ssh-keygen(1) defines it. ssh-keygen decides what it accepts; this says who is who.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct SignerLine {
  Strings names;
  std::string key;    // Its fingerprint, as ssh-keygen prints it; for a certificate, the whole of it.
  std::string grant;  // The line without its comment, and with single blanks.
  bool authority = false, certificate = false;
};

class Signers {
 public:
  Signers() = default;

  // Takes a BOM and any line ends. Refuses a line that is not `NAMES [OPTIONS] TYPE KEY`, a bad option and a key that
  // is cut short: ssh-keygen would pass such a line by, and its signer's dissent would go unheard.
  Signers(std::string_view text, const std::string& file);

  // The file that a commit's config names. Nobody is in one that is absent.
  static Signers At(const Git& git, const std::string& commit, const Config& config);

  const std::vector<SignerLine>& lines() const { return lines_; }
  std::string Text() const;  // The grants, one to a line.

  // One name for all the names that share a key or a line, in any case of letters: the first of them in the file.
  std::string Holder(const std::string& name) const;

 private:
  std::vector<SignerLine> lines_;
};

}  // namespace assay
