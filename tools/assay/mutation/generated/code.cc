#include "tools/assay/mutation/generated/code.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

// The word or number that ends at `end`.
std::string_view WordBefore(std::string_view code, std::size_t end) {
  std::size_t begin = end;
  while (begin > 0 && IsWordCharacter(code[begin - 1])) {
    --begin;
  }
  return code.substr(begin, end - begin);
}

// Past the first `closer` that no backslash escapes, or at the end of the line.
std::size_t EndOf(std::string_view code, std::size_t at, char closer) {
  for (; at < code.size() && code[at] != '\n'; ++at) {
    if (code[at] == closer) {
      return at + 1;
    }
    if (code[at] == '\\') {
      at += code.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    }
  }
  return std::min(at, code.size());
}

std::size_t Past(std::string_view code, std::size_t from, const std::string& closer) {
  const std::size_t at = code.find(closer, from);
  return at == std::string_view::npos ? code.size() : at + closer.size();
}

std::size_t EndOfLiteral(std::string_view code, std::size_t at) {
  const std::string_view prefix = WordBefore(code, at);
  if (code[at] == '\'' && !prefix.empty() && !Has({"L", "u", "U", "u8"}, prefix)) {
    return at + 1;  // 1'000
  }
  if (code[at] != '"' || !Has({"R", "LR", "uR", "UR", "u8R"}, prefix)) {
    return EndOf(code, at + 1, code[at]);
  }
  return Past(code, at, fmt::format("){}\"", code.substr(at + 1, code.find('(', at) - at - 1)));
}

}  // namespace

std::string Blanked(std::string_view code) {
  std::string blanked(code);
  for (std::size_t at = 0, end = 0; (at = code.find_first_of("/\"'", end)) != std::string_view::npos;) {
    const std::string_view two = code.substr(at, 2);
    if (two == "//" || two == "/*") {
      end = two == "//" ? EndOf(code, at, '\n') : Past(code, at + 2, "*/");
      blanked.replace(at, end - at, end - at, ' ');
    } else {
      end = code[at] == '/' ? at + 1 : EndOfLiteral(code, at);
      if (end > at + 2) {
        blanked.replace(at + 1, end - at - 2, end - at - 2, '_');
      }
    }
  }
  return blanked;
}

std::optional<std::string> OnOneLine(std::string_view code) {
  const std::string blanked = Blanked(code);
  if (blanked.find_first_of("#\\") != std::string::npos) {
    return std::nullopt;
  }
  std::string line;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (std::isspace(static_cast<unsigned char>(blanked[i])) == 0) {
      if (code[i] == '\n') {
        return std::nullopt;
      }
      line += code[i];
    } else if (i == 0 || std::isspace(static_cast<unsigned char>(blanked[i - 1])) == 0) {
      line += ' ';
    }
  }
  return line;
}

Lines::Lines(std::string_view text) : text_(text) {
  for (std::size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1) {
    starts_.push_back(at);
  }
  starts_.push_back(text.size());
}

std::int64_t Lines::At(std::size_t offset) const {
  return std::min(std::ranges::upper_bound(starts_, offset) - starts_.begin(), count());
}

std::string SiteId(const std::string& path, std::int64_t line, std::string_view edit) {
  std::string stem = std::filesystem::path(path).stem();
  std::ranges::replace_if(stem, std::not_fn(IsWordCharacter), '_');
  return fmt::format("{}-{}-{}", stem, line, Sha256(fmt::format("{} {}", path, edit)).substr(0, 8));
}

std::string BytesAsText(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) {
      text += static_cast<char>(0xC0 | byte >> 6);
    }
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

std::string TextAsBytes(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto first = static_cast<unsigned char>(text[i]);
    bytes += static_cast<char>(first >= 0x80 && i + 1 < text.size() ? first << 6 | (text[++i] & 0x3F) : first);
  }
  return bytes;
}

}  // namespace assay
