// The one layout of stored results: .assay/store/KIND/SUBJECT/ORDER-CONTENT-WRITER.jsonl.
//
// A shelf holds the results of one gate, mutant or probe. CONTENT is a hash of what the result is about. ORDER is the
// time of writing, raised where needed to follow every earlier item, so that a wrong clock cannot reorder them. Each
// file is written atomically and never changed, and WRITER keeps two processes from choosing the same name.
//
// A run first leaves an empty file that ends in .started, and removes it once its result is stored. That mark is made
// while the disk still has room, so it is what remains of a run that fills the disk or is killed.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

enum class ShelfKind { kGate, kMutant, kGenerated, kProof, kProbe, kCampaign, kTests };

// The subject of a kind that has only one, and the content of a shelf that keeps only its latest item.
inline constexpr const char* kOnly = "latest";

// The sign that a run has begun. It stays on disk until Remove is called, however the process ends.
class StartMark {
 public:
  explicit StartMark(fs::path file) : file_(std::move(file)) {}
  void Remove() const { fs::remove(file_); }

 private:
  fs::path file_;
};

class Shelf {
 public:
  struct Item {
    std::int64_t order = 0;
    std::string content;
    fs::path file;
    bool finished = true;  // False for a StartMark.

    Strings Records() const;
  };

  Shelf(const fs::path& state, ShelfKind kind, const std::string& subject);
  static Strings Subjects(const fs::path& state, ShelfKind kind);

  // Oldest first.
  std::vector<Item> Items() const;
  std::vector<Item> ItemsOf(const std::string& content) const;

  // After every item that is there. Returns its order.
  std::int64_t Add(const std::string& content, const Strings& records) const;
  // For a result from elsewhere, which belongs among the others.
  void Insert(std::int64_t order, const std::string& content, const Strings& records) const;
  StartMark MarkStart(const std::string& content) const;
  void KeepLatest(std::size_t count) const;

 private:
  std::int64_t NextOrder() const;
  fs::path NewFile(std::int64_t order, const std::string& content, std::string_view extension) const;

  fs::path folder_;
};

}  // namespace assay
