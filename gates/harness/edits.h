// Seeded edits of a project whose files are held in memory.
//
// Every number from 100 to 199 in a project's files is a value that some test may print. A test fails when it meets a
// value from 900 to 999. So each edit shows in what a test prints, whether or not it changes the verdict.
#pragma once

#include <random>

#include "tools/assay/base/regex.h"
#include "tools/assay/testing/project.h"

namespace assay::test {

using Files = std::map<std::string, std::string>;

// The standard's distributions differ between libraries, and a seed must mean the same everywhere.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t Below(std::size_t limit) { return engine_() % limit; }
  bool OneIn(std::size_t count) { return Below(count) == 0; }
  template <class Range>
  auto Among(const Range& range) {
    return *std::next(range.begin(), static_cast<std::ptrdiff_t>(Below(range.size())));
  }

 private:
  std::mt19937 engine_;
};

// Returns what it did, or nothing when it does not apply to these files.
using Edit = std::function<std::string(Files&, Dice&)>;

inline Edit SetAValue(std::size_t lowest) {
  return [=](Files& files, Dice& dice) -> std::string {
    std::vector<std::pair<std::string, std::size_t>> places;
    Regex value(R"(\b[19]\d\d\b)");
    for (const auto& [path, text] : files) {
      for (std::size_t at = 0; value.Search(text, at); at = value.End()) {
        places.emplace_back(path, value.End() - 3);
      }
    }
    const auto [path, at] = dice.Among(places);
    const std::string before = files.at(path).substr(at, 3);
    const std::string after = std::to_string(lowest + dice.Below(100));
    files.at(path).replace(at, 3, after);
    return fmt::format("change {} to {} in {}", before, after, path);
  };
}

// Adds the text to a file with that ending.
inline Edit AppendTo(const std::string& ending, const std::string& text) {
  return [=](Files& files, Dice& dice) -> std::string {
    Strings paths;
    for (const auto& file : files) {
      if (file.first.ends_with(ending)) {
        paths.push_back(file.first);
      }
    }
    if (paths.empty()) {
      return "";
    }
    const std::string path = dice.Among(paths);
    files.at(path) += text + "\n";
    return fmt::format("append '{}' to {}", text, path);
  };
}

inline Edit DeleteAFile() {
  return [](Files& files, Dice& dice) {
    const std::string path = dice.Among(files).first;
    files.erase(path);
    return "delete " + path;
  };
}

inline Edit AddOrDelete(const std::string& path, const std::string& text) {
  return [=](Files& files, Dice& /*dice*/) {
    if (files.erase(path) > 0) {
      return "delete " + path;
    }
    files[path] = text;
    return "add " + path;
  };
}

// Renames in whichever direction it can, and over the other file when both exist.
inline Edit Rename(const std::string& first, const std::string& second) {
  return [=](Files& files, Dice& /*dice*/) -> std::string {
    const std::string& from = files.contains(first) ? first : second;
    const std::string& to = files.contains(first) ? second : first;
    const auto file = files.extract(from);
    if (!file) {
      return "";
    }
    files[to] = file.mapped();
    return fmt::format("rename {} to {}", from, to);
  };
}

// Replaces the second text with the first, or else the first with the second.
inline Edit Flip(const std::string& path, const std::string& first, const std::string& second) {
  return [=](Files& files, Dice& /*dice*/) -> std::string {
    if (!files.contains(path)) {
      return "";
    }
    std::string& text = files.at(path);
    const bool is_flipped = Contains(text, second);
    const std::string& from = is_flipped ? second : first;
    const std::string& to = is_flipped ? first : second;
    if (!Contains(text, from)) {
      return "";
    }
    text = ReplaceAll(text, from, to);
    return fmt::format("replace '{}' with '{}' in {}", from, to, path);
  };
}

// For a line of a Makefile, a CMakeLists.txt or a Python file.
inline Edit CommentOut(const std::string& path, const std::string& line) { return Flip(path, line, "#" + line); }

}  // namespace assay::test
