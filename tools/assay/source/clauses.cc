#include "tools/assay/source/clauses.h"

#include <algorithm>

#include "tools/assay/source/tolerances.h"

namespace assay {
namespace {

class AssertionReader {
 public:
  AssertionReader(const TestCode& code, TestFile& file) : code_(code), file_(file) {}

  void Read() {
    FindCheckingHelpers();
    std::size_t end = 0;
    for (const std::size_t at : code_.places()) {
      const Span span = at < end ? Span() : AssertionAt(at);
      if (span.size() > 0) {
        file_.assertions.push_back({{code_.TestAt(at), tokens_.Shown(span), tokens_.Words(span)}, FormOf(span), span});
        end = span.end;
      }
    }
  }

 private:
  void FindCheckingHelpers() {
    std::string_view function;
    for (const std::size_t at : code_.places()) {
      if (!code_.TestAt(at).empty()) {
        function = "";
      } else if (code_.IsDefinition(at)) {
        function = tokens_[at].text;
      } else if (!function.empty() && AssertionAt(at).size() > 0) {
        checking_helpers_.emplace(function);
      }
    }
  }

  Span AssertionAt(std::size_t at) const {
    if (code_.IsPython() && tokens_.Is(at, "assert")) {
      std::size_t end = at + 1;
      while (end < tokens_.size() && !tokens_[end].starts_line && !tokens_.IsAny(end, {",", ";", "assert"})) {
        end = tokens_.Next(end);
      }
      return {at, end};
    }
    const std::size_t call = code_.CallAt(at);
    if (call == kNoToken || code_.IsDefinition(at)) {
      return {};
    }
    const bool checks = IsAssertionName(tokens_[at].text) || checking_helpers_.contains(tokens_[at].text);
    return checks ? Span{at, tokens_.Next(call)} : Span();
  }

  // It holds whatever the code does: it has only literals, or compares a thing with itself.
  bool IsVacuous(Span operands) const {
    const std::size_t middle = tokens_.Find(operands, {",", "=="});
    if (middle < operands.end && tokens_.Words({operands.first, middle}) == tokens_.Words({middle + 1, operands.end})) {
      return true;
    }
    for (std::size_t at = operands.first; at < operands.end; ++at) {
      if (tokens_[at].word() && !tokens_.IsAny(at, {"true", "True", "false", "False"})) {
        return false;
      }
    }
    return true;
  }

  void AddOperators(Span operands, Strings& form) const {
    for (std::size_t at = operands.first; at < operands.end; at = tokens_.Next(at)) {
      if (tokens_.IsAny(at, {"<", "<=", ">", ">="})) {
        form.emplace_back(tokens_[at].text.substr(0, 1));
      } else if (tokens_.IsAny(at, {"==", "!=", "&&", "||", "!", "and", "or", "not", "is", "in"})) {
        form.emplace_back(tokens_[at].text);
      }
    }
    for (std::size_t at = operands.first; at < operands.end; ++at) {
      if (tokens_[at].word() && tokens_.Is(at + 1, "(") && IsApproximate(tokens_[at].text)) {
        form.emplace_back(tokens_[at].text);
      }
    }
  }

  std::string FormOf(Span assertion) const {
    Strings form;
    for (const std::string& part : NameParts(tokens_[assertion.first].text)) {
      if (!IsAmong(part, {"assert", "expect", "check", "require", "true", "message", "msg"})) {
        form.push_back(IsAmong(part, {"eq", "equal"}) ? "==" : part);
      }
    }
    const std::size_t call = code_.CallAt(assertion.first);
    const bool bracketed = call != kNoToken && tokens_.Next(call) == assertion.end;
    const Span operands = bracketed ? tokens_.Inside(call) : Span{assertion.first + 1, assertion.end};
    AddOperators(operands, form);
    return Join(form, " ") + (IsVacuous(operands) ? " of constants" : "");
  }

  const TestCode& code_;
  const Tokens& tokens_ = code_.tokens();
  TestFile& file_;
  std::set<std::string_view> checking_helpers_;  // A call of one is an assertion.
};

class SkipReader {
 public:
  SkipReader(const TestCode& code, TestFile& file) : code_(code), file_(file) {}

  void Read() {
    for (const std::size_t at : code_.places()) {
      ReadSkip(at);
    }
  }

 private:
  // Python's decorators and marks, and doctest's.
  bool IsSkipMark(std::size_t at) const {
    const bool qualified = tokens_.Is(at - 1, "@") || tokens_.IsAny(at - 2, {"mark", "unittest", "doctest"}) ||
                           (tokens_.Is(at - 1, "*") && tokens_[at - 2].string());
    const bool named = tokens_[at].text.starts_with("skip") || tokens_[at].text.starts_with("xfail") ||
                       tokens_.IsAny(at, {"expectedFailure", "may_fail", "should_fail", "expected_failures", "flaky"});
    return qualified && named && tokens_[at].word();
  }

  bool IsSkipStatement(std::size_t at) const {
    if (tokens_.Is(at, "return")) {
      const bool bare = tokens_.IsAny(at + 1, {";", "}", "Ok"}) || (code_.IsPython() && tokens_[at + 1].starts_line);
      return bare && !code_.TestAt(at).empty();
    }
    if (code_.IsPython() && tokens_.IsAny(at, {"skip", "xfail"})) {
      return tokens_.Is(at + 1, "(") && (tokens_.Is(at - 2, "pytest") || !tokens_.Is(at - 1, "."));
    }
    return tokens_.IsAny(at, {"GTEST_SKIP", "SKIP", "CATCH_SKIP", "skipTest", "SkipTest", "importorskip"});
  }

  bool SwitchesCodeOff(std::size_t at) const {
    const std::size_t condition = tokens_.Is(at + 1, "(") ? at + 2 : at + 1;
    const bool never = tokens_.Is(at, "if") && tokens_.IsAny(condition, {"false", "False", "0"}) &&
                       tokens_.IsAny(condition + 1, {")", ":", "{", "&&", "and"});
    const bool swallows = tokens_.IsAny(at, {"except", "suppress"}) && tokens_.Is(condition, "AssertionError");
    const bool uncollected = tokens_.Is(at, "__test__") && tokens_.Is(at + 2, "False");
    return never || swallows || uncollected;
  }

  // Its words, less its reason, which may be reworded freely.
  Strings ConditionIn(Span span) const {
    Strings words;
    for (const Span item : tokens_.Items(span)) {
      const bool is_reason = tokens_.Is(item.first, "reason") || (item.size() == 1 && tokens_[item.first].string());
      std::ranges::copy(is_reason ? Strings() : tokens_.Words(item), std::back_inserter(words));
    }
    return words;
  }

  // `@needs_gpu` after `needs_gpu = pytest.mark.skipif(…)`, or a mark of the project's own, which `-m` may leave out.
  bool MayDeselect(std::size_t at) const {
    if (tokens_.Is(at - 1, "@")) {
      return IsSkipMark(code_.Resolved({at, at + 1}).first + 4);
    }
    const bool is_mark = tokens_.Is(at - 2, "mark") && tokens_.Is(at - 1, ".") && !code_.TestAt(at).empty();
    return is_mark && !tokens_.IsAny(at, {"parametrize", "usefixtures", "filterwarnings", "timeout", "asyncio"});
  }

  Span WithArguments(std::size_t at) const { return {at, tokens_.Is(at + 1, "(") ? tokens_.Next(at + 1) : at + 1}; }

  void AddMark(std::size_t at) {
    Strings words = ConditionIn(tokens_.Inside(at + 1));
    const bool conditional = !words.empty() && !tokens_.Is(at, "xfail");
    words.emplace_back(tokens_[at].text);
    file_.skips.push_back({{code_.TestAt(at), tokens_.Shown(WithArguments(at)), words}, conditional});
  }

  // With the condition that it stands under, so that a wider condition is a new skip.
  void AddStatement(std::size_t at) {
    const bool guarded = guard_.size() > 0 && at >= guard_.end && at < guard_.end + 5;
    const std::size_t first = guarded ? guard_.first : at;
    const bool routine = guarded || tokens_.IsAny(at, {"return", "importorskip"});
    file_.skips.push_back(
        {{code_.TestAt(at), tokens_.Shown({first, WithArguments(at).end}), tokens_.Words({first, at + 1})}, routine});
  }

  void ReadSkip(std::size_t at) {
    if (IsSkipMark(at)) {
      AddMark(at);
    } else if (IsSkipStatement(at)) {
      AddStatement(at);
    } else if (SwitchesCodeOff(at)) {
      file_.skips.push_back({{code_.TestAt(at), tokens_.Shown({at, at + 3}), tokens_.Words({at, at + 3})}});
    } else if (MayDeselect(at)) {
      file_.skips.push_back({{code_.TestAt(at), "@" + tokens_.Shown({at, at + 1}), tokens_.Words({at, at + 1})}, true});
    } else if (tokens_.IsAny(at, {"if", "elif", "except"})) {
      guard_ =
          tokens_.syntax() == Syntax::kC ? WithArguments(at) : Span{at, tokens_.Find({at, at + kReach}, {":", "{"})};
    }
  }

  const TestCode& code_;
  const Tokens& tokens_ = code_.tokens();
  TestFile& file_;
  Span guard_;  // The latest `if` with its condition.
};

class RowReader {
 public:
  RowReader(const TestCode& code, TestFile& file) : code_(code), file_(file) {}

  void Read() {
    for (const std::size_t at : code_.places()) {
      ReadRows(at);
    }
  }

 private:
  // The bracket of a list that is written out: `[…]`, `{…}`, `vec![…]`, `std::vector<int>{…}`, `values({…})`.
  std::size_t ListIn(Span span) const {
    const std::size_t bracket = tokens_.Find({span.first, std::min(span.end, span.first + kReach)}, {"[", "{", "("});
    if (!tokens_[bracket].opens() || bracket >= span.end) {
      return kNoToken;
    }
    const bool is_literal = bracket == span.first || tokens_.Is(bracket, "{") || tokens_.IsAny(bracket - 1, {"!", "&"});
    if (is_literal) {
      return bracket;
    }
    return tokens_.IsAny(bracket - 1, {"values", "table", "enumerate", "as"}) ? ListIn(tokens_.Inside(bracket))
                                                                              : kNoToken;
  }

  // A column whose name is a tolerance's is no part of the row, so that it may tighten.
  void AddRow(Span row, const Strings& columns = {}) {
    const std::size_t bracket = tokens_.Find(row, {"(", "["});
    const std::vector<Span> cells =
        columns.size() > 1 && bracket < row.end ? tokens_.Arguments(bracket) : std::vector{row};
    const auto is_tolerance = [&](std::size_t i) { return i < columns.size() && DirectionOfName(columns[i]) != 0; };
    Strings words;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!is_tolerance(i) && !tokens_.IsAny(cells[i].first, {"marks", "id"})) {
        std::ranges::copy(tokens_.Words(cells[i]), std::back_inserter(words));
      }
    }
    const std::string context = Cut(Join(words, " "), 400);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (is_tolerance(i)) {
        Tolerance& tolerance =
            file_.tolerances.emplace_back(ToleranceIn(code_, cells[i], columns[i], DirectionOfName(columns[i])));
        tolerance.test = code_.TestAt(use_);
        tolerance.context = context;
      }
    }
    file_.rows.push_back({code_.TestAt(use_), tokens_.Shown(row), words});
  }

  // Returns whether the rows are written out, here or in a constant. A constant is read again for each use, until that
  // has cost as much as reading the file many times.
  bool AddTable(Span table, const Strings& columns = {}) {
    const bool affordable = resolved_bytes_ < 16 * tokens_.Source(tokens_.All()).size();
    const std::size_t list = ListIn(affordable ? code_.Resolved(table) : table);
    resolved_bytes_ += table.size() == 1 ? tokens_.Source(tokens_.Inside(list)).size() : 0;
    for (const Span row : tokens_.Arguments(list)) {
      AddRow(row, columns);
    }
    return list != kNoToken;
  }

  void AddTableOrRow(Span table, const Strings& columns = {}) {
    if (!AddTable(table, columns)) {
      AddRow(table);
    }
  }

  void ReadParametrize(const std::vector<Span>& arguments) {
    if (arguments.size() < 2) {
      return;
    }
    Strings columns;
    for (const std::string& word : tokens_.Words(arguments[0])) {
      for (const std::string_view name : Split(word, ',')) {
        columns.emplace_back(Trim(name, "\" ").substr(0, 80));
      }
    }
    const std::size_t keyword = tokens_.Is(arguments[1].first + 1, "=") ? 2 : 0;
    AddTableOrRow({arguments[1].first + keyword, arguments[1].end}, columns);
  }

  void ReadLoop(std::size_t at) {
    const bool is_c = tokens_.syntax() == Syntax::kC;
    const std::size_t reach = std::min(at + kReach, tokens_.size());
    const Span header = is_c ? tokens_.Inside(at + 1) : Span{at, reach};
    std::size_t first = tokens_.Find(header, {is_c ? ":" : "in"}) + 1;
    if (first >= header.end) {
      return;
    }
    first += tokens_.Is(first, "&") ? 1 : 0;
    const bool named = tokens_[first].word() && !tokens_.IsAny(first + 1, {"!", "::", "(", "["});
    AddTable({first, named ? first + 1 : std::max(header.end, tokens_.Next(first))});
  }

  // The name of the Rust attribute that the token stands in.
  std::string_view AttributeAround(std::size_t at) const {
    const std::size_t bracket = tokens_[at].parent;
    return tokens_.Is(bracket - 1, "#") ? tokens_[bracket + 1].text : "";
  }

  void AddEachArgument(std::size_t call) {
    for (const Span row : tokens_.Arguments(call)) {
      if (!tokens_.IsAny(row.first, {"values", "table"}) || !AddTable(row)) {
        AddRow(row);
      }
    }
  }

  void ReadRowsOfCall(std::size_t at) {
    const std::string_view name = tokens_[at].text;
    if (name == "parametrize") {
      ReadParametrize(tokens_.Arguments(at + 1));
    } else if (IsAmong(name, {"Values", "GENERATE", "GENERATE_COPY", "GENERATE_REF"}) ||
               AttributeAround(at) == "values") {
      AddEachArgument(at + 1);
    } else if (name == "ValuesIn" || (name == "expand" && tokens_.Is(at - 2, "parameterized"))) {
      AddTableOrRow(tokens_.Inside(at + 1));
    } else if (name == "Range" || IsAmong(AttributeAround(at), {"case", "test_case"})) {
      AddRow(tokens_.Inside(at + 1));
    } else if (Contains(name, "TEMPLATE") && Contains(name, "TEST_CASE")) {
      AddTypes(tokens_.Inside(at + 1));
    }
  }

  void AddTypes(Span list) {
    for (const Span type : tokens_.Items(list)) {
      if (!tokens_[type.first].string()) {
        AddRow(type);
      }
    }
  }

  void ReadRows(std::size_t at) {
    use_ = at;
    if (tokens_.Is(at, "for")) {
      ReadLoop(at);
    } else if (tokens_.Is(at, "params") && tokens_.Is(tokens_[at].parent - 1, "fixture")) {
      AddTableOrRow(code_.ValueOf(at));
    } else if (tokens_.Is(at, "Types") && tokens_.Is(at + 1, "<")) {
      AddTypes({at + 2, tokens_.Find({at + 2, tokens_.size()}, {";", ")", "Types"})});
    } else if (tokens_[at].word() && tokens_.Is(at + 1, "(")) {
      ReadRowsOfCall(at);
    }
  }

  const TestCode& code_;
  const Tokens& tokens_ = code_.tokens();
  TestFile& file_;
  std::size_t use_ = 0;  // Where the rows are used, which a table may stand far from.
  std::size_t resolved_bytes_ = 0;
};

}  // namespace

void ReadClauses(const Tokens& tokens, const std::vector<Span>& parts, TestFile& file) {
  const TestCode code(tokens, parts, file);
  AssertionReader(code, file).Read();
  SkipReader(code, file).Read();
  RowReader(code, file).Read();
  ReadTolerances(code, file);
}

}  // namespace assay
