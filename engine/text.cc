#include "engine/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/checked.h"

namespace engine {

std::string Printable(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text) {
    if (c < 0x20 || c == 0x7F) {
      shown += fmt::format("\\x{:02X}", c);
    } else {
      shown += static_cast<char>(c);
    }
  }
  return shown;
}

std::string FormatSize(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (bytes >= kGiB) return fmt::format("{:.2f} GiB", size / kGiB);
  if (bytes >= kMiB) return fmt::format("{:.2f} MiB", size / kMiB);
  if (bytes >= kKiB) return fmt::format("{:.2f} KiB", size / kKiB);
  return fmt::format("{} B", bytes);
}

std::uint64_t ParseSize(std::string_view text) {
  const std::string_view number = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  double amount = 0;
  const auto [end, error] =
      std::from_chars(number.data(), number.data() + number.size(), amount, std::chars_format::fixed);
  std::string unit;
  for (const unsigned char c : number.substr(end - number.data())) {
    if (std::isspace(c) == 0) unit += static_cast<char>(std::tolower(c));
  }
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || (!prefix.empty() && unit == prefix + "ib");
    if (matches && error == std::errc() && amount >= 0) {
      // Past this a double no longer counts single bytes.
      if (amount * scale >= 0x1p53) Refuse(Fault::kOverLimit, "the size \"{}\" is 8192 TiB or more", Printable(text));
      return static_cast<std::uint64_t>(amount * scale);
    }
    scale *= kKiB;
  }
  Refuse(Fault::kMalformed, "\"{}\" is not a size such as 24GiB, 24G, 1.5T or 512MiB", Printable(text));
}

std::string_view WithoutBom(std::string_view text) {
  if ((text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) && text.find('\0') != std::string_view::npos) {
    Refuse(Fault::kUnsupported, "this is UTF-16 text; save it as UTF-8");
  }
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::vector<std::int32_t> ParseIds(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n,[]";
  text = WithoutBom(text);
  std::vector<std::int32_t> ids;
  for (std::size_t at = text.find_first_not_of(kSeparators); at != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), ids.emplace_back());
    if (error != std::errc() || end != word.data() + word.size()) {
      const bool too_large = error == std::errc::result_out_of_range;
      Refuse(too_large ? Fault::kOutOfRange : Fault::kMalformed, "line {}: token id \"{}\" is {}",
             1 + std::ranges::count(text.substr(0, at), '\n'), Printable(word.substr(0, 40)),
             too_large ? "out of range" : "not a whole number");
    }
    at = text.find_first_not_of(kSeparators, at + word.size());
  }
  return ids;
}

}  // namespace engine
