#include "tools/assay/runners/lines.h"

#include <algorithm>
#include <cctype>

namespace assay {
namespace {

constexpr std::size_t kOverlap = 1024;

// GitHub starts each line of a downloaded log with "2026-01-02T03:04:05.6789012Z ".
std::string_view WithoutTimeStamp(std::string_view line) {
  const bool stamped = line.size() >= 28 && line[4] == '-' && line[10] == 'T' && line[19] == '.' && line[27] == 'Z';
  return stamped ? line.substr(std::min<std::size_t>(29, line.size())) : line;
}

}  // namespace

void LineSplitter::Add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (state_ == State::kText) {
      const std::string_view room = bytes.substr(0, kMaxLine - line_.size());
      const auto text = std::ranges::find_if(room, [](unsigned char c) { return c < 0x20; }) - room.begin();
      line_.append(room.substr(0, text));
      bytes.remove_prefix(text);
      if (line_.size() == kMaxLine) {
        sink_(WithoutTimeStamp(line_));
        line_.replace(0, kMaxLine - kOverlap, "...");
        continue;
      }
      if (bytes.empty()) {
        break;
      }
    }
    const char c = bytes.front();
    bytes.remove_prefix(1);
    if (c == '\n' || c == '\r') {
      EndLine();
    } else if (c == '\x1b') {
      state_ = State::kEscape;
    } else if (state_ != State::kText) {
      Escaped(c);
    } else if (c == '\t') {
      line_ += c;
    }
  }
}

// ECMA-48. A string's terminator, ESC \, is itself a two-character escape.
void LineSplitter::Escaped(char c) {
  if (state_ == State::kString) {
    if (c == '\a') {
      state_ = State::kText;
    }
  } else if (state_ == State::kControlSequence) {
    if (c >= 0x40) {
      state_ = State::kText;
    }
  } else if (c == '[') {
    state_ = State::kControlSequence;
  } else if (Contains("]PX^_", {&c, 1})) {
    state_ = State::kString;
  } else if (c < 0x20 || c > 0x2F) {
    state_ = State::kText;
  }
}

void LineSplitter::EndLine() {
  state_ = State::kText;  // An escape left open must not swallow the rest of the log.
  while (!line_.empty() && (line_.back() == ' ' || line_.back() == '\t')) {
    line_.pop_back();
  }
  const std::string_view line = WithoutTimeStamp(WithoutBom(line_));
  if (!line.empty()) {
    sink_(line);
  }
  line_.clear();
}

bool EndsLocated(std::string_view line, std::string_view suffix) {
  if (!line.ends_with(suffix)) {
    return false;
  }
  line.remove_suffix(suffix.size());
  return line.ends_with("unknown file") ||
         (!line.empty() && std::isdigit(static_cast<unsigned char>(line.back())) != 0);
}

}  // namespace assay
