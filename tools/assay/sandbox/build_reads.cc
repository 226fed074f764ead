#include "tools/assay/sandbox/build_reads.h"

#include <algorithm>

namespace assay {

void BuildReads::Start(const std::string& build, bool clean, const Overlay& overlay, const Strings& written) {
  build_ = build;
  clean_ = clean;
  overlaid_.clear();
  for (const auto& item : overlay) {
    overlaid_.push_back(item.first);
  }
  if (clean) {
    watched_ = files_to_change_;
    watched_.insert(watched_.end(), overlaid_.begin(), overlaid_.end());
  } else {
    watched_ = written;
    const NameSet is_written(written.begin(), written.end());
    std::erase_if(overlaid_, [&](const std::string& path) { return !is_written.contains(path); });
  }
  watch_.Start(watched_);
}

void BuildReads::EndBuild() {
  opened_by_build_ = watch_.Opened();
  if (!clean_) {
    return;
  }
  for (const std::string& path : watched_) {
    read_when_clean_[build_][path] = opened_by_build_.contains(path);
  }
}

bool BuildReads::MissedAChange() const {
  const auto known = read_when_clean_.find(build_);
  if (clean_ || known == read_when_clean_.end()) {
    return false;
  }
  return std::ranges::any_of(watched_, [&](const std::string& path) {
    const auto read = known->second.find(path);
    return read != known->second.end() && read->second && !opened_by_build_.contains(path);
  });
}

bool BuildReads::MayHaveMissedAChange() {
  const NameSet& opened = watch_.Opened();
  const std::map<std::string, bool>& known = read_when_clean_[build_];
  return !clean_ && std::ranges::any_of(overlaid_, [&](const std::string& path) {
    return !opened.contains(path) && !known.contains(path);
  });
}

}  // namespace assay
