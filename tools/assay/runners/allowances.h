// The skips that `allow_skip` excuses in one run.
#pragma once

#include "tools/assay/runners/rules.h"
#include "tools/assay/runners/test_patterns.h"

namespace assay {

class Allowances {
 public:
  // `compute` is that of the run's cards, as "9.0" or "8.6+9.0".
  Allowances(const Rules& rules, std::string_view compute);

  // Whether a test may skip for this reason. An allowance may use any of its names.
  bool Cover(std::initializer_list<std::string_view> names, std::string_view reason) const;

 private:
  std::vector<Allowance> in_force_;
  TestPatterns tests_;
};

// "TEST", or "any test that skips with 'REASON' on compute 8.6".
std::string Describe(const Allowance& allowance);

}  // namespace assay
