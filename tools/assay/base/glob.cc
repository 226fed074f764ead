#include "tools/assay/base/glob.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>

namespace assay {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kSpecial = "*?[\\";

// The name at `at`, and the place of the next one, which is past the end after the last.
std::string_view NextName(std::string_view path, std::size_t& at) {
  const std::size_t end = std::min(path.find('/', at), path.size());
  const std::string_view name = path.substr(at, end - at);
  at = end + 1;
  return name;
}

// Only the latest `**` is ever retried, which is enough and keeps the time polynomial.
bool MatchSegments(const Strings& segments, std::string_view path) {
  std::size_t segment = 0, at = 0, retry_segment = kNone, retry_at = 0;
  while (at <= path.size()) {
    if (segment < segments.size() && segments[segment] == "**") {
      retry_segment = ++segment;
      retry_at = at;
    } else if (segment < segments.size() && MatchName(segments[segment], NextName(path, at))) {
      ++segment;
    } else if (retry_segment == kNone) {
      return false;
    } else {
      NextName(path, retry_at);
      segment = retry_segment;
      at = retry_at;
    }
  }
  return segment == segments.size();
}

}  // namespace

bool MatchName(std::string_view pattern, std::string_view name) {
  const std::size_t special = pattern.find_last_of("*?[]\\");
  if (special == kNone) {
    return pattern == name;
  }
  if (!name.ends_with(pattern.substr(special + 1))) {
    return false;
  }
  if (special == 0 && pattern[0] == '*') {
    return true;
  }
  return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

Strings Expand(const std::string& folder, const std::string& pattern) {
  glob_t found{};
  glob((pattern.starts_with('/') ? pattern : LiteralPattern(folder).substr(1) + "/" + pattern).c_str(), 0, nullptr,
       &found);
  Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string LiteralPattern(std::string_view path) {
  std::string pattern = "/";
  for (const char c : path) {
    if (kSpecial.find(c) != kNone || c == ' ') {
      pattern += '\\';
    }
    pattern += c;
  }
  return pattern;
}

Globs::Globs(const Strings& patterns) {
  for (std::string_view text : patterns) {
    while (text.ends_with(' ') && !text.ends_with("\\ ")) {
      text.remove_suffix(1);
    }
    Pattern pattern;
    pattern.negated = Consume(text, "!");
    pattern.folders_only = text.ends_with('/');
    if (pattern.folders_only) {
      text.remove_suffix(1);
    }
    pattern.anchored = Contains(text, "/");
    Consume(text, "/");
    if (text.empty()) {
      continue;
    }
    for (const std::string_view segment : Split(text, '/')) {
      pattern.segments.emplace_back(segment);
    }
    if (pattern.anchored && pattern.segments.back() == "**") {
      pattern.segments.emplace_back("*");
    }
    if (pattern.anchored) {
      pattern.literal_start = text.substr(0, text.find_first_of(kSpecial));
    }
    patterns_.push_back(std::move(pattern));
  }
}

bool Globs::LastMatchIsPositive(std::string_view path, bool is_folder) const {
  for (auto pattern = patterns_.rbegin(); pattern != patterns_.rend(); ++pattern) {
    if ((pattern->folders_only && !is_folder) || !path.starts_with(pattern->literal_start)) {
      continue;
    }
    if (pattern->anchored ? MatchSegments(pattern->segments, path)
                          : MatchName(pattern->segments.front(), path.substr(path.rfind('/') + 1))) {
      return !pattern->negated;
    }
  }
  return false;
}

bool Globs::TakesFolderAbove(std::string_view path) const {
  for (std::size_t end = path.find('/'); end != kNone; end = path.find('/', end + 1)) {
    if (LastMatchIsPositive(path.substr(0, end), true)) {
      return true;
    }
  }
  return false;
}

bool Globs::MatchesAfresh(std::string_view path, bool is_folder) const {
  return TakesFolderAbove(path) || LastMatchIsPositive(path, is_folder);
}

bool Globs::Matches(std::string_view path, bool is_folder) const {
  if (patterns_.empty()) {
    return false;
  }
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  if (folder != last_folder_) {
    last_folder_ = folder;
    last_folder_matched_ = TakesFolderAbove(path);
  }
  return last_folder_matched_ || LastMatchIsPositive(path, is_folder);
}

bool Globs::MayMatchInside(std::string_view folder) const {
  return std::ranges::any_of(patterns_, [folder](const Pattern& pattern) {
    if (pattern.negated || !pattern.anchored) {
      return !pattern.negated;
    }
    std::size_t at = 0;
    for (const std::string& segment : pattern.segments) {
      if (segment == "**" || at > folder.size()) {
        break;
      }
      if (!MatchName(segment, NextName(folder, at))) {
        return false;
      }
    }
    return true;
  });
}

bool Globs::MatchesAllInside(std::string_view folder) const {
  if (Matches(folder, true)) {
    return true;
  }
  const bool has_exceptions = std::ranges::any_of(patterns_, &Pattern::negated);
  return !has_exceptions && Matches(std::string(folder) + "/\1") && Matches(std::string(folder) + "/\1\2");
}

}  // namespace assay
