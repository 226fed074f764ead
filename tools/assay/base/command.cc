#include "tools/assay/base/command.h"

#include <algorithm>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

Strings SplitScript(std::string_view script, const Env& env) {
  Strings words;
  std::string word;
  char quote = 0;
  for (std::size_t i = 0; i <= script.size(); ++i) {
    const char c = i < script.size() ? script[i] : '\n';
    if (c == '\\' && quote != '\'' && i + 1 < script.size()) {
      if (script[++i] != '\n') {
        word += script[i];
      }
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || !Contains(" \t\n;&|()<>", {&c, 1})) {
      word += c;
    } else if (!word.empty()) {
      words.push_back(ExpandVariables(std::exchange(word, ""), env));
    }
  }
  return words;
}

}  // namespace

Strings Command::Argv() const {
  if (!argv.empty()) {
    return argv;
  }
  return {"bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-O", "inherit_errexit", "-c", script};
}

std::string Command::Text() const {
  Strings words;
  for (const std::string& word : argv) {
    words.push_back(ShellQuote(word));
  }
  return argv.empty() ? std::string(Trim(script)) : Join(words, " ");
}

Strings Command::Words(const Env& env) const {
  Strings words;
  for (const std::string& word : argv.empty() ? SplitScript(script, env) : argv) {
    words.push_back(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      words.push_back(word.substr(equals + 1));
    } else if (word.size() > 2 && word[0] == '-' && word[1] != '-') {
      words.push_back(word.substr(2));
    }
  }
  std::erase(words, "");
  return words;
}

bool Command::IsOneCallOf(std::string_view program) const {
  return Regex(fmt::format(R"(^(?:cd \S+ && )?(?:\S*/)?{}(?: [^;&|<>#\n]*)?$)", program)).Search(Text());
}

void Command::Append(const Strings& words) {
  for (const std::string& word : words) {
    if (argv.empty()) {
      script = Text() + " " + ShellQuote(word);
    } else {
      argv.push_back(word);
    }
  }
}

std::string ExpandVariables(std::string_view text, const Env& env, Strings* unset) {
  std::string out = Consume(text, "~/") ? Lookup(env, "HOME") + "/" : "";
  while (!text.empty()) {
    std::string_view rest = text;
    const bool braced = Consume(rest, "${");
    const auto length =
        braced || Consume(rest, "$") ? std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin() : 0;
    const std::string_view name = rest.substr(0, length);
    rest.remove_prefix(length);
    if (name.empty() || (braced && !Consume(rest, "}"))) {
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    const std::string value = Lookup(env, name);
    if (value.empty() && unset != nullptr) {
      unset->emplace_back(name);
    }
    out += value;
    text = rest;
  }
  return out;
}

}  // namespace assay
