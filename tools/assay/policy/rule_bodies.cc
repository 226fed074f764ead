// Changes inside tests that may make them easier to pass. Honest work makes such changes too, so each needs review.
#include <fmt/ranges.h>

#include <cmath>

#include "tools/assay/policy/changed_tests.h"
#include "tools/assay/policy/pairing.h"

namespace assay {
namespace {

template <class Kind>
struct Placed {
  TestPlace place;  // After the change.
  const Kind* clause;

  const Kind* operator->() const { return clause; }
  bool in_helper() const { return place.second.empty(); }
};

// Keys for pairing.
constexpr auto kPlace = [](const auto& it) { return fmt::format("{}\n{}\n", it.place.first, it.place.second); };
constexpr auto kWords = [](const auto& it) { return Join(it->words, " "); };
constexpr auto kPlaceAndWords = [](const auto& it) { return kPlace(it) + kWords(it); };

// Code may move into a helper or out of one. The same line in another test checks something else.
constexpr auto kThroughHelper = [](const auto& was, const auto& is) {
  return was.in_helper() || is.in_helper() ? 1 : 0;
};

// An assertion that has lost words may check less. Its strings do not count, since one may be its message.
double EditLikeness(const Placed<Assertion>& was, const Placed<Assertion>& is) {
  const auto code_size = [](const Strings& words) {
    return std::ranges::count_if(words, [](const std::string& word) { return !word.starts_with('"'); });
  };
  const double likeness = Likeness(was->words, is->words, 0.5);
  return likeness > 0 && code_size(is->words) >= code_size(was->words) ? likeness : 0;
}

// It has become an equality, or has gained a condition.
double StricterLikeness(const Placed<Assertion>& was, const Placed<Assertion>& is) {
  const bool had_several = Contains(was->form, "and") || Contains(was->form, "&&");
  const bool exact = is->form == "==" && was->form != "==" && !had_several && Likeness(was->words, is->words, 0.3) > 0;
  const bool has_several = Contains(is->form, "and") || Contains(is->form, "&&");
  const bool has_way_out = Contains(is->form, "or") || Contains(is->form, "||");
  return exact || (has_several && !has_way_out && Extends(is->words, was->words)) ? 1 : 0;
}

bool MayBeWider(const Tolerance& was, const Tolerance& is) {
  if (was.words == is.words) {
    return !std::ranges::equal(is.numbers, was.numbers, std::less_equal());
  }
  const bool is_one_number = is.words == Strings{"#"} && !was.numbers.empty();
  return !is_one_number || Has(was.words, "*") || is.numbers.front() > std::ranges::min(was.numbers);
}

// Of a list, which is too long to show, it gives the first number that is wider.
std::string Widening(const Tolerance& was, const Tolerance& is) {
  if (was.words != is.words || is.numbers.size() < 2) {
    return fmt::format("{} goes from `{}` to `{}`", is.label, was.shown, is.shown);
  }
  const auto [before, after] = std::ranges::mismatch(was.numbers, is.numbers, std::greater_equal());
  return fmt::format("a number in {} goes from {} to {}", is.label, std::abs(*before), std::abs(*after));
}

class BodyAudit {
 public:
  explicit BodyAudit(const ChangedTests& tests) : tests_(tests) {
    for (const auto& item : tests.successors) {
      old_places_.insert(item.second);
    }
    for (const auto& item : tests.before) {
      old_places_.emplace(tests.PathAfter(item.first), "");
    }
  }

  void CompareAssertions() {
    using Item = Placed<Assertion>;
    Unpaired<Item> left = Clauses(&TestFile::assertions);
    const auto compare_tolerances = [&](const Item& was, const Item& is) {
      if (was->tolerances != is->tolerances) {
        Note("tolerance_widened", is, fmt::format("`{}` is now `{}`", was->shown, is->shown));
      }
    };
    left.Pair(kPlaceAndWords);
    left.Pair(kWords, kThroughHelper);
    left.Pair([](const Item& it) { return kPlace(it) + it->form; }, EditLikeness, compare_tolerances);
    left.Pair(kPlace, StricterLikeness);
    for (const Item& gone : left.before) {
      Note("assertion_removed", gone, fmt::format("`{}` is gone or rewritten", gone->shown));
    }
  }

  void CompareRows() {
    using Item = Placed<Clause>;
    Unpaired<Item> left = Clauses(&TestFile::rows);
    left.Pair(kPlaceAndWords);
    left.Pair(kWords, kThroughHelper);
    left.Pair(kPlace, [](const Item& was, const Item& is) { return Extends(is->words, was->words) ? 1 : 0; });
    for (const Item& gone : left.before) {
      Note("parameter_removed", gone, fmt::format("`{}` is gone", gone->shown));
    }
  }

  void CompareSkips() {
    Unpaired<Placed<Skip>> left = Clauses(&TestFile::skips);
    left.Pair(kPlaceAndWords);
    for (const Placed<Skip>& added : left.after) {
      const bool reaches_old_tests = old_places_.contains(added.place) || added.place.first.ends_with("conftest.py");
      if ((reaches_old_tests || !added->routine) && !tests_.removed.contains(added.place)) {
        Note("skip_added", added, fmt::format("`{}` is new", added->shown));
      }
    }
  }

  void CompareTolerances() {
    using Item = Placed<Tolerance>;
    Unpaired<Item> left = Clauses(&TestFile::tolerances);
    const auto label = [](const Item& it) { return kPlace(it) + it->label + '\n'; };
    const auto value = [](const Item& it) { return fmt::format("{} {}", kWords(it), fmt::join(it->numbers, " ")); };
    const auto compare = [&](const Item& was, const Item& is) {
      if (MayBeWider(*was.clause, *is.clause)) {
        Note("tolerance_widened", is, Widening(*was.clause, *is.clause));
      }
    };
    std::map<std::string, Item> first_assigned;
    for (const Item& was : left.before) {
      if (was->assigned && !was.in_helper()) {
        first_assigned.emplace(label(was), was);
      }
    }
    left.Pair([&](const Item& it) { return label(it) + it->context + value(it); });
    left.Pair([&](const Item& it) { return label(it) + it->context; }, {}, compare);
    left.Pair([&](const Item& it) { return label(it) + value(it); });
    left.Pair(label, {}, compare);
    left.Pair([&](const Item& it) { return kPlace(it) + value(it); });
    left.Pair(kPlace, {}, compare);
    for (const Item& added : left.after) {
      if (const auto overridden = first_assigned.find(label(added));
          added->assigned && overridden != first_assigned.end()) {
        compare(overridden->second, added);
      }
    }
  }

  // One for each rule and file.
  void Report(Concerns& concerns) const {
    for (const auto& [key, notes] : notes_) {
      concerns.push_back({key.first, key.second, Some(notes), {}, false});
    }
  }

 private:
  // Without those of the tests and the files that are gone, which have a concern already. What a removed test leaves in
  // its file, as when it only loses its attribute, is not new either.
  template <class Kind>
  Unpaired<Placed<Kind>> Clauses(std::vector<Kind> TestFile::* list) const {
    Unpaired<Placed<Kind>> all;
    std::vector<Placed<Kind>> kept;
    for (const auto& [path, file] : tests_.before) {
      for (const Kind& clause : file.*list) {
        const TestPlace place = tests_.PlaceAfter({path, clause.test});
        if (tests_.removed.contains({path, clause.test})) {
          all.before.push_back({{place.first, ""}, &clause});
        } else if (tests_.after.contains(place.first)) {
          kept.push_back({place, &clause});
        }
      }
    }
    for (const auto& [path, file] : tests_.after) {
      for (const Kind& clause : file.*list) {
        all.after.push_back({{path, clause.test}, &clause});
      }
    }
    all.Pair(kPlaceAndWords);
    all.before = std::move(kept);
    return all;
  }

  template <class Kind>
  void Note(const char* rule, const Placed<Kind>& where, const std::string& what) {
    const std::string note = where.in_helper() ? what : fmt::format("{} in {}", what, where.place.second);
    Strings& notes = notes_[{rule, where.place.first}];
    if (notes.empty() || notes.back() != note) {
      notes.push_back(note);
    }
  }

  const ChangedTests& tests_;
  std::set<TestPlace> old_places_;
  std::map<std::pair<std::string, std::string>, Strings> notes_;
};

}  // namespace

void AuditBodies(const ChangedTests& tests, Concerns& concerns) {
  BodyAudit audit(tests);
  audit.CompareAssertions();
  audit.CompareRows();
  audit.CompareSkips();
  audit.CompareTolerances();
  audit.Report(concerns);
}

}  // namespace assay
