// A kernel lock on a file that is never deleted. It lasts while any process holds the descriptor.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

class FileLock {
 public:
  // Opens the file, and makes it so that every user can lock it.
  explicit FileLock(fs::path path);

  // On success the file says who holds it, starting with `token`.
  bool TryLock(const std::string& token, std::string_view purpose);

  // Waits, telling `progress` who holds it. Throws NotMeasured after `seconds`, or on an interrupt.
  void Lock(std::string_view purpose, double seconds, const Progress& progress);

  // Of the latest holder.
  std::string Token() const;
  std::string Holder() const;

  int fd() const { return fd_.get(); }

 private:
  std::string Content() const;

  fs::path path_;
  Fd fd_;
};

// Tries `attempt` until it returns an empty text, which otherwise says what stands in the way.
void WaitUntil(const std::function<std::string()>& attempt, double seconds, const Progress& progress);

}  // namespace assay
