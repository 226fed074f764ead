// The code of a file's tests, and the shapes in it that C++, Python and Rust share: calls, definitions and names with
// values. The readers of assertions, skips, rows and tolerances all ask it.
#pragma once

#include <map>

#include "tools/assay/source/test_file.h"

namespace assay {

// How many tokens are looked at on either side of one, so that the time stays linear.
inline constexpr std::size_t kReach = 32;

class TestCode {
 public:
  // `parts` are those that serve tests. The file's tests must outlive this.
  TestCode(const Tokens& tokens, const std::vector<Span>& parts, const TestFile& file);

  const Tokens& tokens() const { return tokens_; }
  bool IsPython() const { return tokens_.syntax() == Syntax::kPython; }

  // Those of the parts' tokens, less the tests that are shadowed.
  const std::vector<std::size_t>& places() const { return places_; }
  // An id, or empty outside any test.
  const std::string& TestAt(std::size_t at) const;

  bool InParentheses(std::size_t at) const { return tokens_.IsAny(tokens_[at].parent, {"(", "["}); }

  // The bracket of a call of the name at this place, past `!` and template arguments. kNoToken where there is no call.
  std::size_t CallAt(std::size_t at) const;
  // Whether a function or a macro of this name is defined here.
  bool IsDefinition(std::size_t at) const;

  // The value that the name at this place is given: after `=`, past any type or extent, in a `#define`, in braces, or
  // as a key of a dictionary. Empty when it is given none.
  Span ValueOf(std::size_t at) const;
  // For a lone name, the value that it was last given. Any other span stands for itself.
  Span Resolved(Span span) const;

 private:
  Span ExpressionAt(std::size_t first, bool to_line_end) const;

  const Tokens& tokens_;
  std::vector<const std::string*> tests_;  // For each token. Null outside any test.
  std::vector<std::size_t> places_;
  std::map<std::pair<std::string_view, std::size_t>, Span> values_;  // By name and place.
};

// Whether a call of this name checks something, as EXPECT_EQ, assertEqual and check_tensor do.
bool IsAssertionName(std::string_view name);
// Whether it compares within a tolerance, as EXPECT_NEAR and allclose do.
bool IsApproximate(std::string_view name);

}  // namespace assay
