#include "tools/assay/store/logs.h"

#include <unistd.h>

namespace assay {

fs::path NextLogFolder(const fs::path& state, const std::string& gate) {
  constexpr std::size_t kKeptLogs = 10;
  const fs::path folder = state / "logs" / gate;
  const Strings old = ListFolder(folder);
  for (std::size_t i = 0; i + kKeptLogs <= old.size(); ++i) {
    const std::string pid = old[i].substr(old[i].find('-') + 1);
    const bool in_use = Stat(fs::path("/proc") / pid).has_value();
    std::error_code ignored;
    if (!in_use) {
      fs::remove_all(folder / old[i], ignored);
    }
  }
  return folder / fmt::format("{}-{}", NowMicroseconds(), getpid());
}

}  // namespace assay
