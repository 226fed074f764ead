#include "tools/assay/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <numeric>

namespace assay {
namespace {

char Lower(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t swapped = diagonal + (Lower(c) == Lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({swapped, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view Trim(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string_view WithoutBom(std::string_view text) {
  Consume(text, "\xEF\xBB\xBF");
  return text;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string Join(const Strings& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string ReplaceAll(std::string text, std::string_view from, std::string_view to) {
  std::string out;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    out.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return out.append(text, done);
}

bool Has(const Strings& items, std::string_view item) { return std::ranges::find(items, item) != items.end(); }

bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::int64_t> ConsumeNumber(std::string_view& text) {
  std::uint32_t value = 0;  // Counts in logs. Narrow, so that sums of them cannot overflow.
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::string Cut(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) {
    return std::string(text);
  }
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0) == 0x80) {
    --bytes;
  }
  return std::string(text.substr(0, bytes)) + "...";
}

std::string Printable(std::string_view text) {
  std::string out(text);
  std::ranges::replace_if(out, [](unsigned char c) { return c < 0x20 || c == 0x7F; }, ' ');
  return out;
}

std::string Count(std::int64_t n, std::string_view noun) { return fmt::format("{} {}{}", n, noun, n == 1 ? "" : "s"); }

Strings First(Strings items, std::size_t most) {
  items.resize(std::min(items.size(), most));
  return items;
}

std::string Some(const Strings& items, std::size_t most) {
  const std::string shown = Join(First(items, most));
  return items.size() <= most ? shown : fmt::format("{} and {} more", shown, items.size() - most);
}

std::string Unknown(std::string_view what, std::string_view name, const Strings& valid) {
  const std::string shown = Printable(Cut(name, 100));
  if (valid.empty()) {
    return fmt::format("unknown {} '{}'; there are none", what, shown);
  }
  const auto nearest = std::ranges::min_element(valid, {}, [&](const auto& v) { return EditDistance(shown, v); });
  return fmt::format("unknown {} '{}'; did you mean '{}'?", what, shown, *nearest);
}

std::optional<std::int64_t> ParseSize(std::string_view text) {
  text = Trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  if (error != std::errc()) {
    return std::nullopt;
  }
  std::string unit(Trim(text.substr(static_cast<std::size_t>(end - text.data()))));
  std::ranges::transform(unit, unit.begin(), Lower);
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    value *= 1024;
    if (unit != prefix && unit != prefix + "b" && unit != prefix + "ib") {
      continue;
    }
    if (value > 0 && value < 1e18) {
      return static_cast<std::int64_t>(value);
    }
  }
  return std::nullopt;
}

std::int64_t NowMicroseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string ShellQuote(std::string_view word) {
  const auto plain = [](char c) { return IsWordCharacter(c) || Contains("-./=:,+@%", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, plain)) {
    return std::string(word);
  }
  return "'" + ReplaceAll(std::string(word), "'", "'\\''") + "'";
}

}  // namespace assay
