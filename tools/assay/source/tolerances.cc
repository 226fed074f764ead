#include "tools/assay/source/tolerances.h"

#include <algorithm>

namespace assay {
namespace {

struct Parameter {
  std::size_t place = kNoToken;  // The first that is a tolerance.
  int direction = 1;
};

// Of the frameworks' functions that take a tolerance by its position.
Parameter ToleranceParameter(std::string_view name) {
  if (IsAmong(name, {"epsilon", "margin", "scale"})) {
    return {0};
  }
  if (IsAmong(name, {"approx", "WithinAbs", "WithinRel", "WithinULP"}) || name.ends_with("DoubleNear") ||
      name.ends_with("FloatNear")) {
    return {1};
  }
  if (HasPart(name, {"almost"})) {
    return {2, -1};
  }
  if (IsAssertionName(name) && HasPart(name, {"lt", "le", "less", "gt", "ge", "greater"})) {
    return {1, HasPart(name, {"lt", "le", "less"}) ? 1 : -1};
  }
  return IsApproximate(name) ? Parameter{2} : Parameter();
}

class ToleranceReader {
 public:
  ToleranceReader(const TestCode& code, TestFile& file) : code_(code), file_(file) {}

  void Read() {
    for (const std::size_t at : code_.places()) {
      if (code_.IsDefinition(at)) {
        LearnParameters(at);
      }
    }
    for (const std::size_t at : code_.places()) {
      ReadTolerance(at);
    }
  }

 private:
  Assertion* AssertionAround(std::size_t at) const {
    const auto later =
        std::ranges::upper_bound(file_.assertions, at, {}, [](const Assertion& it) { return it.span.first; });
    return later != file_.assertions.begin() && at < std::prev(later)->span.end ? &*std::prev(later) : nullptr;
  }

  Tolerance& AddTolerance(std::string_view label, Span span, int direction) {
    if (Assertion* assertion = AssertionAround(span.first)) {
      ++assertion->tolerances;
    }
    return file_.tolerances.emplace_back(ToleranceIn(code_, span, label, direction));
  }

  // A helper's own parameters say which of its arguments are tolerances.
  void LearnParameters(std::size_t at) {
    std::size_t place = 0;
    for (const Span parameter : tokens_.Arguments(at + 1)) {
      const std::string_view name = tokens_[tokens_.Find(parameter, {"=", ":"}) - 1].text;
      if (const int direction = DirectionOfName(name); direction != 0) {
        parameters_[{tokens_[at].text, place}] = direction;
      }
      place += name == "self" ? 0 : 1;
    }
  }

  bool IsFraction(Span span) const {
    const Span value = code_.Resolved(span);
    return value.size() == 1 && tokens_[value.first].number() &&
           tokens_[value.first].text.find_first_of(".-") != std::string_view::npos;
  }

  int DirectionOfArgument(std::string_view function, Parameter known, std::size_t place, Span argument) const {
    if (tokens_.Is(argument.first + 1, "=")) {
      const bool is_bound = IsApproximate(function) && tokens_.IsAny(argument.first, {"abs", "rel", "delta"});
      return is_bound ? 1 : 0;
    }
    if (tokens_[argument.first].string()) {
      return 0;
    }
    if (const auto found = parameters_.find({function, place}); found != parameters_.end()) {
      return found->second;
    }
    if (place >= known.place) {
      return known.direction;
    }
    return place >= 2 && IsFraction(argument) && IsAssertionName(function) ? 1 : 0;
  }

  void ReadArguments(std::size_t at, std::size_t call) {
    const std::string_view function = tokens_[at].text.substr(0, 80);
    const Parameter known = ToleranceParameter(function);
    const std::vector<Span> arguments = tokens_.Arguments(call);
    for (std::size_t place = 0; place < arguments.size(); ++place) {
      if (const int direction = DirectionOfArgument(function, known, place, arguments[place]); direction != 0) {
        AddTolerance(function, arguments[place], direction);
      }
    }
  }

  bool FollowsAnError(std::size_t at) const {
    for (std::size_t before = at - 1; at - before < kReach && !tokens_.IsAny(before, {";", "{", "if", ""}); --before) {
      if (tokens_[before].word() &&
          HasPart(tokens_[before].text.substr(0, 80), {"abs", "fabs", "fabsf", "diff", "err", "error", "nmse"})) {
        return true;
      }
    }
    return false;
  }

  // `assert error < 1e-5`, `assert(0.99 < cosine)`, and `if (fabs(a - b) > 1e-2)`.
  void ReadBound(std::size_t at) {
    const int upper = tokens_.IsAny(at, {"<", "<="}) ? 1 : -1;
    const Span reach{at + 1, std::min(at + kReach, ExpressionEndNear(at + 1))};
    const Span right{at + 1, tokens_.Find(reach, {"&&", "||", "and", "or", "<", "<=", ">", ">=", "?", "{", "=="})};
    const bool has_number = tokens_[code_.Resolved({at + 1, at + 2}).first].number() || tokens_[right.end - 1].number();
    const bool is_bound = right.size() > 0 && (has_number || DirectionOfName(tokens_[at + 1].text) != 0);
    if (AssertionAround(at) == nullptr) {
      if (is_bound && FollowsAnError(at)) {
        AddTolerance("a bound", right, 1);
      }
    } else if (is_bound) {
      AddTolerance("a bound", right, upper);
    } else if (IsFraction({at - 1, at})) {
      AddTolerance("a bound", {at - 1, at}, -upper);
    }
  }

  std::size_t ExpressionEndNear(std::size_t first) const {
    std::size_t at = first;
    while (at < first + kReach && !tokens_.IsAny(at, {";", ",", ")", "]", "}", ":", ""}) &&
           !(tokens_[at].starts_line && tokens_[at].parent == kNoToken)) {
      at = tokens_.Next(at);
    }
    return at;
  }

  void ReadTolerance(std::size_t at) {
    const Token& token = tokens_[at];
    if (tokens_.IsAny(at, {"<", "<=", ">", ">="}) && at > call_) {
      ReadBound(at);
    } else if (const std::size_t call = code_.CallAt(at); call != kNoToken && !code_.IsDefinition(at)) {
      call_ = call;
      ReadArguments(at, call);
    } else if (const Span value = token.word() || token.string() ? code_.ValueOf(at) : Span(); value.size() > 0) {
      if (const int direction = DirectionOfName(token.Unquoted()); direction != 0) {
        AddTolerance(token.Unquoted(), value, direction).assigned = token.word() && !code_.InParentheses(at);
      }
    }
  }

  const TestCode& code_;
  const Tokens& tokens_ = code_.tokens();
  TestFile& file_;
  std::map<std::pair<std::string_view, std::size_t>, int> parameters_;  // The direction of a helper's argument.
  std::size_t call_ = 0;  // The bracket of the latest call. An angle before it is that of a template.
};

}  // namespace

int DirectionOfName(std::string_view name) {
  if (IsAmong(name, {"places", "decimal", "significant"})) {
    return -1;
  }
  const bool named = HasPart(name, {"tol", "tols", "atol", "rtol", "tolerance", "tolerances", "eps", "epsilon",
                                    "thresh", "threshold", "thresholds", "margin", "ulp", "ulps"});
  const bool bounds_error = HasPart(name, {"max", "allowed", "limit", "bound"}) &&
                            HasPart(name, {"err", "error", "diff", "relative", "nmse", "mismatch", "mismatches"});
  if (!named && !bounds_error) {
    return 0;
  }
  return HasPart(name, {"min", "cos", "cosine", "similarity", "accuracy", "psnr", "snr"}) ? -1 : 1;
}

Tolerance ToleranceIn(const TestCode& code, Span span, std::string_view label, int direction) {
  const Tokens& tokens = code.tokens();
  Tolerance tolerance{{code.TestAt(span.first), tokens.Shown(span)}, Cut(label, 80)};
  for (std::size_t at = span.first; at < span.end; ++at) {
    const Span value = code.Resolved({at, at + 1});
    if (value.size() == 1 && tokens[value.first].number()) {
      const int sign = tokens.IsAny(at - 1, {"/", "-"}) ? -direction : direction;
      tolerance.numbers.push_back(sign * tokens[value.first].Value());
      tolerance.words.emplace_back("#");
    } else {
      std::ranges::copy(tokens.Words({at, at + 1}), std::back_inserter(tolerance.words));
    }
  }
  if (span.size() == 1 && tokens[span.first].word() && !tolerance.numbers.empty()) {
    tolerance.shown = tokens.Shown(code.Resolved(span));
  }
  for (std::size_t at = span.first - std::min(span.first, kReach / 2); at < span.first; ++at) {
    tolerance.context += tokens[at].number() ? "#" : tokens[at].Unquoted().substr(0, 40);
  }
  return tolerance;
}

void ReadTolerances(const TestCode& code, TestFile& file) { ToleranceReader(code, file).Read(); }

}  // namespace assay
