// Names and sizes as people read and type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace engine {

// Text from a file, with control characters spelled \xNN so that it cannot steer a terminal or forge a line.
std::string Printable(std::string_view text);

// "512 B", "1.50 MiB", "24.00 GiB".
std::string FormatSize(std::uint64_t bytes);

// "24GiB", "24G", "24 gb" and "0.5t". Units are powers of 1024 however they are spelled, as card makers mean them, and
// a bare number is bytes.
std::uint64_t ParseSize(std::string_view text);

// The contents of a text file without its UTF-8 byte order mark. Refuses UTF-16 by name.
std::string_view WithoutBom(std::string_view text);

// Token ids between white space or commas, with or without the brackets of a printed list.
std::vector<std::int32_t> ParseIds(std::string_view text);

}  // namespace engine
