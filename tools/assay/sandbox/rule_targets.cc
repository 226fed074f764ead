#include "tools/assay/sandbox/rule_targets.h"

namespace assay {
namespace {

// Ninja escapes with a dollar, and make with a backslash.
bool IsEscape(std::string_view text) {
  return text.size() > 1 && (text[0] == '$' || text[0] == '\\') && Contains(" :$#", text.substr(1, 1));
}

// What follows the last variable in a path, as in $builddir/a.o.
std::string WithoutVariables(const std::string& word) {
  const std::size_t slash = word.find('/', word.rfind('$'));
  return slash == std::string::npos ? word : word.substr(slash + 1);
}

}  // namespace

void RuleTargets::AddTargets(std::string_view line) {
  Strings words(1);
  for (; !line.empty() && line.front() != ':'; line.remove_prefix(1)) {
    if (IsEscape(line)) {
      line.remove_prefix(1);
    } else if (line.front() == ' ') {
      words.emplace_back();
      continue;
    }
    words.back() += line.front();
  }
  const bool makes_nothing = line.empty() || line.starts_with(": phony");
  if (makes_nothing) {
    return;
  }
  for (const std::string& word : words) {
    targets_.insert(WithoutVariables(word));
  }
}

void RuleTargets::AddRulesIn(std::string_view manifest) {
  const std::string joined = ReplaceAll(std::string(manifest), "$\n", "");
  const std::vector<std::string_view> lines = Split(joined, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string_view line = lines[i];
    const bool has_recipe = i + 1 < lines.size() && lines[i + 1].starts_with('\t');
    if (!line.starts_with('\t') && (Consume(line, "build ") || has_recipe)) {
      AddTargets(line);
    }
  }
}

bool RuleTargets::Has(std::string_view path) const {
  while (!targets_.contains(path)) {
    const std::size_t slash = path.find('/');
    if (slash == std::string_view::npos) {
      return false;
    }
    path.remove_prefix(slash + 1);
  }
  return true;
}

}  // namespace assay
