#include "tools/assay/policy/pins.h"

#include <algorithm>
#include <cctype>
#include <chrono>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::size_t kReasonStart = std::string_view("PIN(YYYY-MM-DD):").size();

// So that "gpu" is not named by "gpu-large", "src/gpu" or "gpu.cc", and is by "gpu." at the end of a sentence.
bool Joins(std::string_view text, std::size_t at, int direction) {
  if (at >= text.size()) {
    return false;
  }
  const std::size_t next = at + direction;
  return IsWordCharacter(text[at]) || (Contains("-./", text.substr(at, 1)) && next < text.size() &&
                                       (IsWordCharacter(text[next]) || text[next] == '*'));
}

// A name of letters alone may be in any sentence by chance, as "a", "test" and "slow" are. It counts where it is
// quoted, or is the sentence's subject.
bool IsMeantAsName(std::string_view reason, std::size_t at, std::string_view name) {
  const bool is_plain_word = std::ranges::all_of(name, [](unsigned char c) { return std::isalpha(c) != 0; });
  const bool has_inner_capital =
      std::ranges::any_of(name.substr(1), [](unsigned char c) { return std::isupper(c) != 0; });
  if (!is_plain_word || has_inner_capital) {
    return true;
  }
  const std::string_view before = reason.substr(0, at), after = reason.substr(at + name.size());
  const bool is_quoted = !after.empty() && Contains("`'\"", after.substr(0, 1)) && before.ends_with(after.front());
  Regex opens_any_sentence("(?i)^(?:an?|the|this|that|these|all|no|some|one|it|we|i|tests?|gates?)$");
  return is_quoted || (Trim(before).empty() && !opens_any_sentence.Search(name));
}

bool NamesWord(std::string_view reason, std::string_view name) {
  for (std::size_t at = reason.find(name); !name.empty() && at != std::string_view::npos;
       at = reason.find(name, at + 1)) {
    if (!Joins(reason, at - 1, -1) && !Joins(reason, at + name.size(), 1) && IsMeantAsName(reason, at, name)) {
      return true;
    }
  }
  return false;
}

}  // namespace

Strings FindPins(std::string_view text) {
  Regex pin(R"(\bPIN\((\d{4})-(\d\d)-(\d\d)\):[ \t]*\S[^\r\n]{0,1000})");
  const auto number = [&](std::size_t group) { return std::stoi(std::string(pin.Group(group))); };
  Strings pins;
  for (std::size_t at = 0; pin.Search(text, at); at = pin.End()) {
    if ((std::chrono::year(number(1)) / number(2) / number(3)).ok()) {
      pins.emplace_back(Trim(pin.Group(0)));
    }
  }
  return pins;
}

Pins::Pins(const Git& git, const std::string& base, const std::string& head, const Git::Change& change) {
  Strings ids;
  for (const Entry& entry : change.after) {
    if (!entry.submodule()) {
      ids.push_back(entry.id);
    }
  }
  constexpr std::size_t kBatch = 256;
  for (std::size_t at = 0; at < ids.size(); at += kBatch) {
    for (const auto& text : git.Blobs({&ids[at], &ids[at] + std::min(kBatch, ids.size() - at)}, kMiB)) {
      std::ranges::copy(FindPins(text.value_or("")), std::back_inserter(added_));
    }
  }
  std::ranges::copy(FindPins(git.Run({"rev-list", "--format=%B", base + ".." + head})), std::back_inserter(added_));
  if (added_.empty()) {
    return;
  }
  const Strings in_base = FindPins(git.Try({"grep", "--no-color", "-h", "-I", "-F", "PIN(", base}).out);
  const NameSet old(in_base.begin(), in_base.end());
  std::erase_if(added_, [&](const std::string& pin) { return old.contains(pin); });
}

std::optional<std::string> Pins::Naming(const Strings& names) const {
  for (const std::string& pin : added_) {
    const std::string_view reason = std::string_view(pin).substr(kReasonStart);
    for (const std::string& name : names) {
      if (name == pin || (NamesWord(reason, name) && Trim(reason, " \t.`'\"") != name)) {
        return pin;
      }
    }
  }
  return std::nullopt;
}

}  // namespace assay
