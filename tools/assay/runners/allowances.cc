#include "tools/assay/runners/allowances.h"

#include <algorithm>

#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

// The texts between the stars. A test that the pattern names holds each of them.
Strings PiecesOf(const std::string& pattern) {
  const std::string dotted = DottedName(pattern);
  const std::vector<std::string_view> pieces = Split(dotted, '*');
  return {pieces.begin(), pieces.end()};
}

}  // namespace

Allowances::Allowances(const Rules& rules) {
  Strings patterns;
  std::map<std::string, int> uses;
  for (const auto& [written, reason] : rules.allow_skip) {
    if (!Contains(written, "*")) {
      names_.insert(DottedName(written));
      continue;
    }
    patterns.push_back(written);
    for (const std::string& piece : PiecesOf(written)) {
      ++uses[piece];
    }
  }
  const auto how_common = [&](const std::string& piece) { return std::pair(piece.empty(), uses.at(piece)); };
  for (const std::string& pattern : patterns) {
    const std::string rarest = std::ranges::min(PiecesOf(pattern), {}, how_common);
    patterns_by_piece_[rarest].push_back(pattern);
    piece_sizes_.insert(rarest.size());
  }
}

bool Allowances::CoverByPiece(std::string_view piece, std::string_view test) const {
  const auto found = patterns_by_piece_.find(piece);
  const auto names_it = [test](const std::string& pattern) { return NamesTest(pattern, test); };
  return found != patterns_by_piece_.end() && std::ranges::any_of(found->second, names_it);
}

bool Allowances::Cover(std::string_view test) const {
  if (test.empty()) {
    return false;
  }
  if (names_.contains(test)) {
    return true;
  }
  for (const std::size_t size : piece_sizes_) {
    for (std::size_t start = 0; start + size <= test.size(); ++start) {
      if (CoverByPiece(test.substr(start, size), test)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace assay
