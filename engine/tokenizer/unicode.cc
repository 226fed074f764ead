#include "engine/tokenizer/unicode.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <uninorm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <optional>

#include "engine/error.h"
#include "engine/text.h"

namespace engine {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr char32_t kLastCharacter = 0x10FFFF;

// The character that a text starts with, if its lead and continuation bytes fit together.
std::optional<char32_t> DecodeFirst(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead;
  if (length == 1 || length > 4 || length > text.size()) return std::nullopt;
  char32_t code = lead & 0x7FU >> length;
  for (const std::uint8_t byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0U) != 0x80U) return std::nullopt;
    code = code << 6 | (byte & 0x3FU);
  }
  return code <= kLastCharacter ? std::optional(code) : std::nullopt;
}

void AppendCharacter(std::string& text, char32_t code) {
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(tail == 0 ? code : 0xFF80U >> tail | code >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80U | (code >> 6 * i & 0x3FU));
}

// Printable Latin-1 bytes stand for themselves. The others take U+0100 and up, in order.
constexpr std::array<char32_t, 256> kByteSpellings = [] {
  std::array<char32_t, 256> spellings{};
  char32_t next = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte) {
    spellings[byte] = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD) ? byte : next++;
  }
  return spellings;
}();

bool IsSpace(std::string_view character, bool unicode) {
  const char32_t code = DecodeFirst(character).value_or(kReplacement);
  if (code == ' ' || (code >= '\t' && code <= '\r')) return true;
  constexpr std::u32string_view kOthers = U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000";
  return unicode && ((code >= 0x2000 && code <= 0x200A) || kOthers.find(code) != std::u32string_view::npos);
}

// PCRE2's own \s takes in U+180E, which Unicode and other tokenizers no longer count as white space.
std::string WithUnicodeSpaces(std::string_view source) {
  std::string pattern;
  while (!source.empty()) {
    const std::string_view item = source.substr(0, source.front() == '\\' ? 2 : 1);
    pattern += item == R"(\s)" ? R"(\p{White_Space})" : item == R"(\S)" ? R"(\P{White_Space})" : item;
    source.remove_prefix(item.size());
  }
  return pattern;
}

std::string PcreMessage(int code) {
  std::array<PCRE2_UCHAR, 160> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

}  // namespace

std::string DecodeLeniently(std::string_view text) {
  std::string decoded;
  decoded.reserve(text.size());
  while (!text.empty()) {
    const std::optional<char32_t> code = DecodeFirst(text);
    AppendCharacter(decoded, code.value_or(kReplacement));
    text.remove_prefix(code ? FirstCharacter(text).size() : 1);
  }
  return decoded;
}

std::string RespellBytes(std::string_view bytes) {
  std::string spelled;
  for (const std::uint8_t byte : bytes) AppendCharacter(spelled, kByteSpellings[byte]);
  return spelled;
}

std::string UnspellBytes(std::string_view spelled) {
  std::string bytes;
  while (!spelled.empty()) {
    const std::string_view character = FirstCharacter(spelled);
    const auto found = std::ranges::find(kByteSpellings, DecodeFirst(character).value_or(kReplacement));
    bytes += found == kByteSpellings.end() ? std::string(character)
                                           : std::string(1, static_cast<char>(found - kByteSpellings.begin()));
    spelled.remove_prefix(character.size());
  }
  return bytes;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::size_t LeadingSpace(std::string_view text, bool unicode) {
  std::size_t length = 0;
  while (length < text.size() && IsSpace(text.substr(length), unicode)) {
    length += FirstCharacter(text.substr(length)).size();
  }
  return length;
}

std::size_t TrailingSpace(std::string_view text, bool unicode) {
  std::size_t kept = 0;
  for (std::size_t at = LeadingSpace(text, unicode); at < text.size(); at += LeadingSpace(text.substr(at), unicode)) {
    kept = at += DecodeFirst(text.substr(at)) ? FirstCharacter(text.substr(at)).size() : 1;
  }
  return text.size() - kept;
}

Pattern::Pattern(const std::string& source) {
  const std::string pattern = WithUnicodeSpaces(source);
  int error = 0;
  PCRE2_SIZE offset = 0;
  // \C matches one byte, and could cut a character in two.
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                                   PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &error, &offset, nullptr);
  if (code == nullptr) Refuse(Fault::kMalformed, "pattern {}: {}", Printable(source), PcreMessage(error));
  code_.reset(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where this fails, matching is slower and no different.
}

void Pattern::Split(std::string_view text, const std::function<void(std::string_view, bool)>& visit) const {
  // One for each thread is enough for nested splits too: a match is copied out before it is visited.
  thread_local const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                             pcre2_match_data_free);
  std::size_t done = 0;
  while (done < text.size()) {
    const int status =
        pcre2_match(static_cast<const pcre2_code*>(code_.get()), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                    done, PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0) Refuse(Fault::kOverLimit, "cannot split the text into words: {}", PcreMessage(status));
    const std::size_t start = pcre2_get_ovector_pointer(match.get())[0];
    const std::size_t end = pcre2_get_ovector_pointer(match.get())[1];
    if (start > done) visit(text.substr(done, start - done), false);
    visit(text.substr(start, end - start), true);
    done = end;
  }
  if (done < text.size()) visit(text.substr(done), false);
}

std::string ToNfc(std::string_view text) {
  std::size_t length = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> composed(
      u8_normalize(UNINORM_NFC, reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), nullptr, &length),
      std::free);
  if (!composed) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(composed.get()), length};
}

}  // namespace engine
