#include "tools/assay/runners/ggml_log.h"

namespace assay {

bool GgmlLog::Line(std::string_view line) {
  const bool is_heading = line.starts_with("Backend ") && Contains(line, "/");
  if (std::exchange(follows_heading_, is_heading) && line.starts_with("  Skipping")) {
    remark_ = Trim(line);
    return true;
  }
  if (line.starts_with("  Backend ") && line.ends_with(": OK")) {
    tested_a_backend_ = true;
  }
  if (line.ends_with(" backends passed")) {
    Finish();
  }
  return false;
}

void GgmlLog::Finish() {
  if (!remark_.empty() && !tested_a_backend_) {
    findings_.SkipUnnamed(remark_, remark_);
  }
  remark_.clear();
  tested_a_backend_ = false;
}

}  // namespace assay
