// An allowed-signers file, as ssh-keygen(1) defines it. ssh-keygen decides what it accepts; this says who is who.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct SignerLine {
  Strings names;
  std::string key;    // In base64.
  std::string grant;  // The line without its comment, and with single blanks.
  bool authority = false;
};

class Signers {
 public:
  Signers() = default;

  // Takes a BOM and any line ends. Refuses a line that is not `NAMES [OPTIONS] TYPE KEY`, which ssh-keygen would pass
  // by.
  Signers(std::string_view text, const std::string& file);

  // The file that a commit's config names. Nobody is in one that is absent.
  static Signers At(const Git& git, const std::string& commit, const Config& config);

  const std::vector<SignerLine>& lines() const { return lines_; }
  std::string Text() const;  // For ssh-keygen.

  // One name for all the names that share a key or a line, in any case of letters: the first of them in the file.
  std::string Holder(const std::string& name) const;

 private:
  std::vector<SignerLine> lines_;
};

}  // namespace assay
