// UTF-8 and patterns, as the tokenizers need them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace engine {

inline constexpr std::string_view kMetaspace = "\u2581";

// The first character of a text that is not empty, judged by its lead byte alone.
inline std::string_view FirstCharacter(std::string_view text) {
  return text.substr(0, std::clamp(std::countl_one(static_cast<std::uint8_t>(text.front())), 1, 4));
}

// Decodes and encodes again. Overlong forms and surrogates pass; each byte that starts no character becomes U+FFFD.
std::string DecodeLeniently(std::string_view text);

// Byte-level BPE's spelling of each byte as one printable character, and its inverse, which keeps other characters.
std::string RespellBytes(std::string_view bytes);
std::string UnspellBytes(std::string_view spelled);

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

// The length of the white space at the start or the end of a text.
std::size_t LeadingSpace(std::string_view text, bool unicode);
std::size_t TrailingSpace(std::string_view text, bool unicode);

// A PCRE2 pattern with Unicode classes. Texts must have been through DecodeLeniently. Safe to share between threads.
class Pattern {
 public:
  explicit Pattern(const std::string& source);

  // Visits, in order, each match that is not empty and each gap between them.
  void Split(std::string_view text, const std::function<void(std::string_view part, bool matched)>& visit) const;

 private:
  std::shared_ptr<void> code_;
};

// The text in Unicode's composed form. Bytes that are not strict UTF-8 become U+FFFD.
std::string ToNfc(std::string_view text);

}  // namespace engine
