// Small functions over text that the whole harness shares.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "records/record.h"
#include "records/verdict.h"

namespace assay {

using records::Name;
using records::NotMeasured;
using records::Refused;
using records::Verdict;
using Strings = std::vector<std::string>;
using NameSet = std::set<std::string, std::less<>>;
using Progress = std::function<void(const std::string&)>;  // Takes a line for the user.

std::string_view Trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string_view WithoutBom(std::string_view text);

// The pieces between separators. A separator at the very end closes the last piece and opens no other.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const Strings& items, std::string_view separator = ", ");
std::string ReplaceAll(std::string text, std::string_view from, std::string_view to);

inline bool Contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool Has(const Strings& items, std::string_view item);
bool IsWordCharacter(char c);

// These move `text` past what they matched, and leave it alone otherwise.
bool Consume(std::string_view& text, std::string_view prefix);
std::optional<std::int64_t> ConsumeNumber(std::string_view& text);

// At most `bytes` of the text, cut between characters, with "..." when something was left out.
std::string Cut(std::string_view text, std::size_t bytes);

// The text with control characters made spaces, so that it cannot steer a terminal or break a line.
std::string Printable(std::string_view text);

// "1 test", "2 tests".
std::string Count(std::int64_t n, std::string_view noun);

// "a, b, c and 4 more".
std::string Some(const Strings& items, std::size_t most = 3);
Strings First(Strings items, std::size_t most);

// "unknown WHAT 'name'; did you mean 'nearest'?"
std::string Unknown(std::string_view what, std::string_view name, const Strings& valid);

// A size as people type it: 20GiB, 20G, "20 gb". All of these are powers of 1,024, as card makers count.
std::optional<std::int64_t> ParseSize(std::string_view text);

// Microseconds since 1970 UTC.
std::int64_t NowMicroseconds();

// The word as a shell would need it typed.
std::string ShellQuote(std::string_view word);

}  // namespace assay
