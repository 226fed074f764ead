// Matching many path patterns against many paths without trying every pair.
//
// Nearly every pattern holds some literal text that a matching path must hold too: "reports" in `reports/*.xml`. That
// text is the pattern's key. One walk over a path finds all the keys in it, and only their patterns need to be tried.
// Both classes are constant once they are made, so threads may share them.
#pragma once

#include <map>
#include <memory>

#include "tools/assay/base/glob.h"

namespace assay {

class PatternKeys {
 public:
  using Key = std::size_t;

  explicit PatternKeys(const std::vector<Strings>& lists);

  // A path that the list matches has one of these keys. Nothing when it has a pattern that the constructor did not get.
  std::optional<std::vector<Key>> Of(const Strings& list) const;

  // The keys in a path, each once.
  std::vector<Key> In(std::string_view path) const;

 private:
  // A node of the trie of the keys' texts. A key is the number of the node at which its text ends.
  struct Node {
    std::string letters;
    std::vector<Key> children;  // One for each letter.
    bool ends_key = false;
  };
  Key Add(std::string_view text);

  std::vector<Node> nodes_;
  std::map<std::string, Key> by_pattern_;
};

// Several lists of patterns. They are kept apart because a `!` speaks only of its own list. Copies share their data.
class GlobLists {
 public:
  explicit GlobLists(const std::vector<Strings>& lists = {});

  bool AnyMatches(std::string_view path, bool is_folder = false) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace assay
