// Budgets, which may not move, and ratchets, which may only fall. Both are numbers in text files of any format.
#include <algorithm>
#include <map>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/policy/pins.h"

namespace assay {
namespace {

struct Figure {
  std::string name;  // The last word before it.
  std::string text;
  double value = 0;
  Strings pins;  // On its line, or in the comment above.
};

struct FigureLine {
  std::string words;  // The line without its numbers.
  std::vector<Figure> figures;
};

// `name` is the last word so far, which may be on an earlier line.
FigureLine ReadFigureLine(std::string_view line, const Strings& pins, std::string& name) {
  thread_local Regex token(R"re(([A-Za-z_][\w./-]*)|(-?(?:\d[\d_']*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(\w*)|[*/<>])re");
  FigureLine read;
  for (std::size_t at = 0; token.Search(line, at); at = token.End()) {
    std::string digits(token.Group(2));
    std::erase_if(digits, [](char c) { return c == '_' || c == '\''; });
    if (!token.Group(1).empty()) {
      name = token.Group(1);
    }
    read.words += fmt::format("{} ", digits.empty() ? token.Group(0) : token.Group(3));
    if (digits.empty()) {
      continue;
    }
    if (token.Group(3).starts_with('x')) {
      digits += token.Group(3);
    }
    read.figures.push_back({name, std::string(token.Group(0)), std::strtod(digits.c_str(), nullptr), pins});
  }
  return read;
}

// Neither a quoted text nor a macro's definition starts a comment.
std::string_view WithoutComment(std::string_view line) {
  thread_local Regex comment(R"re((?:"[^"]*"|(?<!\w)'[^']*')(*SKIP)(*FAIL)|)re"
                             R"re((?:^|\s)(?://|#(?!define\b|\s+define\s+(?:[A-Z_]|\w+(?:\(|\s+[-+(.\d])))).*)re");
  return Trim(comment.Search(line) ? line.substr(0, line.size() - comment.Group(0).size()) : line);
}

// A figure is known by the section that it is in, the words of its line, and how many like it came before.
std::map<std::string, Figure> Figures(const std::string& text) {
  Regex section(R"(^\[.*\]$|[{:]$)");
  std::map<std::string, Figure> figures;
  std::map<std::string, int> seen;
  std::string context;
  std::string name;
  Strings pins;
  for (const std::string_view whole_line : Split(text, '\n')) {
    std::ranges::copy(FindPins(whole_line), std::back_inserter(pins));
    const std::string_view line = WithoutComment(whole_line);
    if (line.empty()) {
      continue;
    }
    FigureLine read = ReadFigureLine(line, std::exchange(pins, {}), name);
    const std::string key = context + "\n" + read.words;
    for (Figure& figure : read.figures) {
      figures[fmt::format("{}\n{}", key, seen[key]++)] = std::move(figure);
    }
    if (section.Search(line)) {
      context = line;
    }
  }
  return figures;
}

bool Loosens(const Figure& was, const Figure& now, bool ratchet) {
  return ratchet ? now.value > was.value : now.value != was.value;
}

// A file that is new with its pattern starts where it likes.
bool WasGuarded(const AuditedChange& change, const std::string& path, bool ratchet) {
  const AuditSettings& guarded = change.before.audit;
  return FindEntry(change.files.before, path) != nullptr ||
         Globs(ratchet ? guarded.ratchets : guarded.budgets).Matches(path);
}

// A new row may take the place of a stricter one that applied before, and only a person can tell whether it does.
void ReviewNewBudgets(const std::string& path, const std::map<std::string, Figure>& before,
                      const std::map<std::string, Figure>& after, Concerns& concerns) {
  const auto added = std::ranges::count_if(after, [&](const auto& figure) { return !before.contains(figure.first); });
  if (added != 0) {
    concerns.push_back({"budget_added",
                        path,
                        fmt::format("it has {} new {}", added, added == 1 ? "number" : "numbers"),
                        {fs::path(path).filename()},
                        false});
  }
}

void Compare(const AuditedChange& change, const std::string& path, bool ratchet, Concerns& concerns) {
  if (!WasGuarded(change, path, ratchet)) {
    return;
  }
  const auto before = Figures(change.Text(change.files.before, path)),
             after = Figures(change.Text(change.files.after, path));
  const auto add = [&](const Figure& figure, const std::string& what) {
    Strings names = figure.pins;
    names.insert(names.end(), {path, fs::path(path).filename()});
    concerns.push_back({ratchet ? "ratchet_raised" : "budget_moved", figure.name.empty() ? path : figure.name,
                        fmt::format("{} in {}", what, path), names});
  };
  for (const auto& [key, was] : before) {
    const auto now = after.find(key);
    if (now == after.end()) {
      add(was, fmt::format("{} is gone, or its line is reworded,", was.text));
      concerns.back().loosens = !ratchet;  // A count may have fallen to none.
    } else if (Loosens(was, now->second, ratchet)) {
      add(now->second, fmt::format("it goes from {} to {}", was.text, now->second.text));
    }
  }
  if (!ratchet) {
    return ReviewNewBudgets(path, before, after, concerns);
  }
  for (const auto& [key, now] : after) {
    if (!before.contains(key) && now.value > 0) {
      add(now, fmt::format("a new count of {}", now.text));
    }
  }
}

}  // namespace

void AuditFigures(const AuditedChange& change, Concerns& concerns) {
  const AuditSettings &before = change.before.audit, &after = change.after.audit;
  for (const std::string& path : change.Changed(before.budgets, after.budgets)) {
    Compare(change, path, false, concerns);
  }
  for (const std::string& path : change.Changed(before.ratchets, after.ratchets)) {
    Compare(change, path, true, concerns);
  }
}

}  // namespace assay
