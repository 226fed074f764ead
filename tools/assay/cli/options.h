// The flags of one subcommand. CLI11 is compiled behind this header alone.
#pragma once

#include <functional>

#include "tools/assay/base/text.h"

namespace CLI {
class App;
}

namespace assay {

// A name is "--flag", "-f,--flag", or a bare word for a positional argument.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void Flag(const std::string& name, bool& value, const std::string& help);
  void Required(const std::string& name, const char* placeholder, std::string& value, const std::string& help);
  void Optional(const std::string& name, const char* placeholder, std::optional<std::string>& value,
                const std::string& help);
  void Repeated(const std::string& name, const char* placeholder, Strings& values, const std::string& help);
  void Number(const std::string& name, const char* placeholder, std::optional<double>& value, double least, double most,
              const std::string& help);
  void Integer(const std::string& name, const char* placeholder, std::optional<int>& value, int least, int most,
               const std::string& help);

  // The words after `--`.
  void Trailing(Strings& words) { trailing = &words; }
  // The words that no flag takes. After a name, --help is one of them.
  void Others(Strings& words) { others = &words; }

  Strings *trailing = nullptr, *others = nullptr;

 private:
  CLI::App& app_;
};

}  // namespace assay
