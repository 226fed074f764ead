#include "tools/assay/nightly/junit_progress.h"

#include <fcntl.h>
#include <unistd.h>

namespace assay {
namespace {

JunitCase Awaited(const std::string& item) { return CaseOf(Unmeasured(item, "assay ended before it did", 0)); }

}  // namespace

JunitProgress::JunitProgress(fs::path file, const Strings& items)
    : file_(std::move(file)), awaited_(items.begin(), items.end()) {
  if (items.empty()) {
    WriteAtomic(file_, JunitXml({}));
    return;
  }
  for (const std::string& item : items) {
    index_of_item_[item] = texts_.size();
    totals_.Add(Awaited(item));
    texts_.push_back(CaseXml(Awaited(item)));
  }
  if (const std::optional<FileStat> old = Stat(file_); old && !old->regular()) {
    return;
  }
  std::string text = PaddedHead();
  for (const std::string& xml : texts_) {
    spans_.push_back({text.size(), xml.size()});
    text += xml;
  }
  tail_at_ = text.size();
  WriteAtomic(file_, text.append(kJunitTail));
  fd_ = Open(file_, O_WRONLY);
}

void JunitProgress::Add(const Result& result, const TestRecords& tests) {
  const std::string item = ItemOf(result);
  const std::size_t index = index_of_item_.at(item);
  const JunitCase one = CaseOf(result, tests);
  totals_.Add(Awaited(item), -1);
  totals_.Add(one);
  texts_[index] = CaseXml(one);
  awaited_.erase(item);
  if (awaited_.empty()) {
    WriteTidy();
  } else if (fd_) {
    ReplaceInFile(index);
  }
}

void JunitProgress::WriteTidy() const { WriteAtomic(file_, JunitHead(totals_) + Join(texts_, "") + kJunitTail); }

void JunitProgress::ReplaceInFile(std::size_t index) {
  const std::string& xml = texts_[index];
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
