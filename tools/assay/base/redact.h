// Removes from text what must not be published: credentials, the values of secret-looking variables, and home folders.
// A secret's value is known only in the environment of the run, so a result loses its secrets when it is made. Home
// folders are useful on the user's own machine, so they go only from what is made to be shared. Redacting twice gives
// the same text as redacting once.
#pragma once

#include "tools/assay/base/process.h"

namespace assay {

class Redactor {
 public:
  // `credentials` are the texts of files such as .env, .netrc or a lone token.
  explicit Redactor(const Env& env, const Strings& credentials = {});

  // Credentials in URLs or behind a label, and the secrets of the variables and files, become "***", also in base64, in
  // hex or escaped. So does the part of one that is left beside the "..." of a text that was cut.
  std::string Secrets(std::string_view text) const;

  // Home folders become "~" as well: $HOME, /root, and any absolute path up to home/NAME or Users/NAME.
  std::string All(std::string_view text) const;

  // The same for each string in a JSON text, such as a record. Numbers and layout stay as they are.
  std::string SecretsInJson(std::string_view json) const;
  std::string AllInJson(std::string_view json) const;

 private:
  Strings values_;  // The longest first, since one may hold another.
  Strings homes_;
};

}  // namespace assay
