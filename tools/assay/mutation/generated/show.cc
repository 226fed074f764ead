#include "tools/assay/mutation/generated/show.h"

#include <algorithm>

#include "tools/assay/mutation/generated/language.h"

namespace assay {
namespace {

constexpr std::size_t kShortLines = 3, kShortLineBytes = 160;
constexpr std::int64_t kContextLines = 3;

// The lines that differ. `before` starts at line `first`, and both keep their line ends.
struct Hunk {
  std::int64_t first;
  Strings before, after;
};

Strings LinesOf(const std::string& text) {
  const Lines lines(text);
  Strings all;
  for (std::int64_t line = 1; line <= lines.count(); ++line) {
    all.emplace_back(lines.Text(line));
  }
  return all;
}

Hunk HunkOf(const Plan& plan, const Site& site) {
  const PlannedFile& file = plan.FileOf(site);
  const std::int64_t first = file.lines.At(site.begin);
  const std::size_t start = file.lines.Start(first);
  std::string text = file.text.substr(start, file.lines.Start(file.lines.At(site.end - 1) + 1) - start);
  Hunk hunk{first, LinesOf(text)};
  hunk.after = LinesOf(text.replace(site.begin - start, site.end - site.begin, TextAsBytes(site.replacement)));
  const auto both = [&] { return !hunk.before.empty() && !hunk.after.empty(); };
  for (; both() && hunk.before.front() == hunk.after.front(); ++hunk.first) {
    hunk.before.erase(hunk.before.begin());
    hunk.after.erase(hunk.after.begin());
  }
  while (both() && hunk.before.back() == hunk.after.back()) {
    hunk.before.pop_back();
    hunk.after.pop_back();
  }
  return hunk;
}

std::string QuotedForGit(const std::string& path) {
  if (std::ranges::all_of(path, [](char c) { return c > ' ' && c != '"' && c != '\\'; })) {
    return path;
  }
  std::string quoted = "\"";
  for (const unsigned char c : path) {
    quoted += IsWordCharacter(static_cast<char>(c)) || c == '/' || c == '.' ? std::string(1, static_cast<char>(c))
                                                                            : fmt::format("\\{:03o}", c);
  }
  return quoted + "\"";
}

std::string ForGitHub(std::string text, std::string_view special) {
  for (const char c : special) {
    text = ReplaceAll(text, {&c, 1}, fmt::format("%{:02X}", c));
  }
  return text;
}

}  // namespace

std::string InWords(const Plan& plan, const Site& site) {
  const auto brief = [&](const std::string& code) {
    return Printable(Cut(LanguageOf(site.file).on_one_line(code).value_or(code), 80));
  };
  if (site.mutator == kUnread) {
    return fmt::format("`{}` was not read", Trim(brief(plan.Original(site))));
  }
  const bool drops_a_part = Has({"drop_mask", "drop_epsilon"}, site.mutator);
  if (site.mutator.starts_with("drop_") && !drops_a_part) {
    return fmt::format("`{}` is left out", brief(plan.Original(site)));
  }
  return fmt::format("`{}` becomes `{}`", brief(plan.Original(site)), brief(TextAsBytes(site.replacement)));
}

std::string WhyUnread(const Plan& plan, const Site& site) {
  const Language& language = LanguageOf(site.file);
  return Printable(fmt::format("changed code in {} {}; `{} assay-equivalent({}): why` accepts a line", site.file,
                               language.why_unread(plan.FileOf(site).record), language.comment_starts.front(),
                               kUnread));
}

std::string ShortDiff(const Plan& plan, const Site& site) {
  const Hunk hunk = HunkOf(plan, site);
  const std::size_t indent = hunk.before.empty() ? 0 : hunk.before.front().find_first_not_of(" \t");
  std::string diff;
  for (const auto& [sign, lines] : {std::pair('-', &hunk.before), {'+', &hunk.after}}) {
    for (const std::string& line : First(*lines, kShortLines)) {
      const std::size_t from = std::min({indent, line.find_first_not_of(" \t"), line.size()});
      diff += fmt::format("{} {}\n", sign, Printable(Cut(Trim(line.substr(from), "\r\n"), kShortLineBytes)));
    }
    if (lines->size() > kShortLines) {
      diff += fmt::format("{} ...\n", sign);
    }
  }
  return diff;
}

std::string GitDiff(const Plan& plan, const Site& site) {
  const Hunk hunk = HunkOf(plan, site);
  const Lines& lines = plan.FileOf(site).lines;
  const std::int64_t past = hunk.first + std::ssize(hunk.before);
  const std::int64_t from = std::max<std::int64_t>(1, hunk.first - kContextLines);
  const std::int64_t to = std::min(lines.count() + 1, past + kContextLines);
  std::string diff = fmt::format("diff --git {0} {1}\n--- {0}\n+++ {1}\n@@ -{2},{3} +{2},{4} @@\n",
                                 QuotedForGit("a/" + site.file), QuotedForGit("b/" + site.file), from, to - from,
                                 to - from - std::ssize(hunk.before) + std::ssize(hunk.after));
  const auto add = [&](char sign, std::string_view line) {
    diff += fmt::format("{}{}{}", sign, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  };
  for (std::int64_t line = from; line < hunk.first; ++line) {
    add(' ', lines.Text(line));
  }
  for (const std::string& line : hunk.before) {
    add('-', line);
  }
  for (const std::string& line : hunk.after) {
    add('+', line);
  }
  for (std::int64_t line = past; line < to; ++line) {
    add(' ', lines.Text(line));
  }
  return diff;
}

std::string Annotation(const records::MutantResult& result, const std::string& prefix) {
  const std::string title =
      fmt::format("Mutant {}: {}", ReplaceAll(std::string(Name(result.outcome)), "_", " "), result.mutator);
  const std::string text = fmt::format("{}{} ({})", result.change, result.reason, result.mutant);
  return fmt::format("::warning file={},line={},title={}::{}\n", ForGitHub(prefix + result.file, "%\r\n:,"),
                     result.line, ForGitHub(title, "%\r\n:,"), ForGitHub(text, "%\r\n"));
}

}  // namespace assay
