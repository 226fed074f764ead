// Names and sizes as people read and type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace engine {

// Text from a file, with control characters spelled \xNN so that it cannot steer a terminal or forge a line.
std::string Printable(std::string_view text);

// "512 B", "1.50 MiB", "24.00 GiB".
std::string FormatSize(std::uint64_t bytes);

}  // namespace engine
