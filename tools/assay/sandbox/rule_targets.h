// The files that a Ninja file or one of CMake's Makefiles has a rule to make.
//
// A build tool looks at its sources as it does at its targets, so observation alone cannot tell that a product has lost
// its rule and lives on as another rule's input.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

class RuleTargets {
 public:
  void AddRulesIn(std::string_view manifest);
  // The path is absolute. A rule names its targets from some folder above them.
  bool Has(std::string_view path) const;

 private:
  void AddTargets(std::string_view line);

  NameSet targets_;
};

}  // namespace assay
