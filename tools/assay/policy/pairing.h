// Finds what each thing before a change has become. A rule pairs by the strictest key first and by looser ones after
// it, and what is left was removed or added. Only a few candidates are scored for each item, so the time stays linear.
#pragma once

#include <algorithm>
#include <list>
#include <unordered_map>

#include "tools/assay/base/text.h"

namespace assay {

template <class Item>
struct Unpaired {
  std::vector<Item> before, after;

  using Key = std::function<std::string(const Item&)>;
  using Score = std::function<double(const Item& was, const Item& is)>;  // From 0, for no pair, to 1.
  using Paired = std::function<void(const Item& was, const Item& is)>;

  // Takes out pairs that have the same key: each item of `before` with the first that scores best.
  void Pair(const Key& key, const Score& score = {}, const Paired& paired = {}) {
    if (before.empty() || after.empty()) {
      return;
    }
    std::unordered_map<std::string, Places> candidates;
    for (std::size_t place = 0; place < after.size(); ++place) {
      candidates[key(after[place])].push_back(place);
    }
    std::vector<bool> taken(after.size());
    std::vector<Item> left_before, left_after;
    for (const Item& was : before) {
      Places& places = candidates[key(was)];
      const auto best = score ? Best(was, places, score) : places.begin();
      if (best == places.end()) {
        left_before.push_back(was);
        continue;
      }
      if (paired) {
        paired(was, after[*best]);
      }
      taken[*best] = true;
      places.erase(best);
    }
    for (std::size_t place = 0; place < after.size(); ++place) {
      if (!taken[place]) {
        left_after.push_back(after[place]);
      }
    }
    before = std::move(left_before);
    after = std::move(left_after);
  }

 private:
  using Places = std::list<std::size_t>;
  static constexpr int kMostCandidates = 64;

  Places::iterator Best(const Item& was, Places& places, const Score& score) const {
    auto best = places.end();
    double highest = 0;
    auto place = places.begin();
    for (int tried = 0; tried < kMostCandidates && place != places.end() && highest < 1; ++tried, ++place) {
      if (const double value = score(was, after[*place]); value > highest) {
        highest = value;
        best = place;
      }
    }
    return best;
  }
};

// The share of their words that two texts have in common, or 0 unless it is above `least`.
double Likeness(const Strings& a, const Strings& b, double least);

// Whether `whole` has all the words of `part` in their order, and not many times as many.
bool Extends(const Strings& whole, const Strings& part);

}  // namespace assay
