// The tests that `allow_skip` names. A large suite has thousands of allowances and as many skips, so a test is not
// tried against each allowance: a plain name is looked up, and a pattern is found by a piece of its literal text.
#pragma once

#include <map>

#include "tools/assay/runners/rules.h"

namespace assay {

class Allowances {
 public:
  explicit Allowances(const Rules& rules);

  // Whether NamesTest holds for any allowance.
  bool Cover(std::string_view test) const;

 private:
  bool CoverByPiece(std::string_view piece, std::string_view test) const;

  NameSet names_;
  std::map<std::string, Strings, std::less<>> patterns_by_piece_;
  std::set<std::size_t> piece_sizes_;
};

}  // namespace assay
