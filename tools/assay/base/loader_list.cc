#include "tools/assay/base/loader_list.h"

namespace assay {

// A library is "NAME => PATH (ADDRESS)" or "NAME => not found", and the loader is "PATH (ADDRESS)".
Libraries ParseLoaderList(std::string_view text) {
  constexpr std::string_view kArrow = " => ";
  Libraries libraries;
  for (const std::string_view line : Split(text, '\n')) {
    const std::size_t address = line.rfind(" (0x");
    if (address == std::string_view::npos) {
      continue;
    }
    const std::string_view entry = Trim(line.substr(0, address));
    const std::size_t arrow = entry.find(kArrow);
    const std::string_view name = entry.substr(0, arrow);
    const std::string_view path = arrow == std::string_view::npos ? entry : entry.substr(arrow + kArrow.size());
    if (name.starts_with('/')) {
      libraries.loader = path;
    } else if (arrow != std::string_view::npos) {
      libraries.by_name.emplace(name, path);
    }
  }
  return libraries;
}

}  // namespace assay
