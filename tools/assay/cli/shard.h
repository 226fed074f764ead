// --shard K/N: one part of the work. Its records open with a shard_plan and close with a shard_end, for `assay merge`.
#pragma once

#include "tools/assay/cli/shared.h"

namespace assay {

class Shard {
 public:
  enum class Of { kGates, kMutants };

  void Declare(Options& options);
  bool given() const { return text_ || times_ || run_; }

  // The lane that the results speak for. Two lanes may run the same gates on different cards.
  void set_lane(const std::string& lane) { lane_ = lane; }

  // Call it on the final selection, once the console keeps its records. Each kept item must then get one result.
  template <class T, class NameOf>
  void Keep(Of of, std::vector<T>& items, NameOf name_of, const Workspace& workspace, const Snapshot& snapshot,
            Console& console) const {
    Strings names;
    for (const T& item : items) {
      names.push_back(std::invoke(name_of, item));
    }
    const NameSet mine = Choose(of, names, workspace, snapshot, console);
    std::erase_if(items, [&](const T& item) { return !mine.contains(std::invoke(name_of, item)); });
  }

  // The same for items of any kind, named as in a plan. Without --shard, this is shard 1 of 1.
  NameSet Open(const Strings& items, const Snapshot& snapshot, Console& console) const;

 private:
  NameSet Choose(Of of, const Strings& names, const Workspace& workspace, const Snapshot& snapshot,
                 Console& console) const;
  std::optional<std::string> text_, times_, run_;
  std::string lane_;
};

}  // namespace assay
