#include "tools/assay/nightly/junit_progress.h"

#include <fcntl.h>
#include <unistd.h>

namespace assay {

JunitProgress::JunitProgress(fs::path file, const Strings& items)
    : file_(std::move(file)), awaited_(items.begin(), items.end()) {
  if (items.empty()) {
    WriteAtomic(file_, JunitXml({}));
    return;
  }
  for (const std::string& item : items) {
    index_of_item_[item] = cases_.size();
    totals_.Add(cases_.emplace_back(CaseOf(Unmeasured(item, "assay ended before it did", 0))));
  }
  if (const std::optional<FileStat> old = Stat(file_); old && !old->regular()) {
    return;
  }
  std::string text = PaddedHead();
  for (const JunitCase& one : cases_) {
    const std::string xml = CaseXml(one);
    spans_.push_back({text.size(), xml.size()});
    text += xml;
  }
  tail_at_ = text.size();
  WriteAtomic(file_, text.append(kJunitTail));
  fd_ = Open(file_, O_WRONLY);
}

void JunitProgress::Add(const Result& result) {
  const std::string item = ItemOf(result);
  const std::size_t index = index_of_item_.at(item);
  totals_.Remove(cases_[index]);
  cases_[index] = CaseOf(result);
  totals_.Add(cases_[index]);
  awaited_.erase(item);
  if (awaited_.empty()) {
    WriteAtomic(file_, JunitXml(cases_));
  } else if (fd_) {
    ReplaceInFile(index);
  }
}

void JunitProgress::ReplaceInFile(std::size_t index) {
  const std::string xml = CaseXml(cases_[index]);
  const Span old = std::exchange(spans_[index], {tail_at_, xml.size()});
  WriteAt(tail_at_, xml + kJunitTail);
  tail_at_ += xml.size();
  WriteAt(0, PaddedHead());
  WriteAt(old.at, std::string(old.size - 1, ' ') + "\n");
}

std::string JunitProgress::PaddedHead() const {
  constexpr std::size_t kRoomForAnyCounts = 400;
  return fmt::format("{:<{}}\n", JunitHead(totals_), kRoomForAnyCounts);
}

void JunitProgress::WriteAt(std::size_t at, std::string_view bytes) const {
  if (lseek(fd_.get(), static_cast<off_t>(at), SEEK_SET) < 0 || !WriteAll(fd_.get(), bytes)) {
    ThrowErrno("write", file_);
  }
}

}  // namespace assay
