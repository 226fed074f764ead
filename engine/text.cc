#include "engine/text.h"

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

}  // namespace engine
