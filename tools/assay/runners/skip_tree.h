// A result's skipped tests, in a form that a block has room for and that can be compared with another card's.
//
// Cards need not skip a test under one name: one skips a module, and the other a test in it, or each skips a case whose
// parameter is its own name. So names are taken as paths, as `tests.a.test[x]` lies in `tests.a.test` and `tests.a`,
// and the tree says in which of these groups nothing passed. Each node is a short hash of its whole name.
//
// A card may also lack a test that another skips. So the tree lists what passed too, without parameters, if that is few
// enough. Beyond that it has *rosters*: a group's roster is one hash of all the tests that the card reported in it. Two
// cards with the same roster have the same tests there.
#pragma once

#include <map>
#include <optional>

#include "tools/assay/runners/judgement.h"

namespace assay {

class SkipTree {
 public:
  static SkipTree Of(const Judgement& judgement);
  // For when only the names of the skipped tests are known.
  static SkipTree OfNames(const Strings& skipped);
  // Takes any hex digits.
  static SkipTree Parse(std::string_view ids);
  static std::string IdOf(std::string_view name);

  // Words of eight hex digits: the ids, and marks for the groups. Names in no group are just their ids, in order.
  std::string Text() const;

  // For each skip, the ids of its groups, from the outermost, and then its own.
  std::vector<Strings> Skips() const;
  // Whether nothing shows that the test of this path passed.
  bool MayNotHaveRun(const Strings& path) const;
  // Whether the other tree's card has the test that this tree skips at this path.
  enum class Presence { kThere, kAbsent, kNotShown };
  Presence PresenceIn(const SkipTree& other, const Strings& path) const;

  // A Text without its list of passes.
  static std::string WithoutPasses(std::string_view ids);

 private:
  struct Node {
    bool is_skipped = false;
    bool is_remark = false;  // It is a line or a count, and has no test's name.
    bool covers = false;     // Any test inside it may have been skipped.
    std::string roster;
    std::map<std::string, std::size_t, std::less<>> inside;
  };

  std::size_t Enter(std::size_t group, std::string_view id);
  std::size_t Add(std::string_view name, bool covers_groups);
  void AddSkip(std::string_view name, bool covers_groups);
  void AddUnnamed(const TestResult& skip);
  void Uncover(std::string_view passed);
  std::optional<std::size_t> Find(std::string_view name) const;
  void AddSkips(const Judgement& judgement);
  void AddReported(const Judgement& judgement);
  void Write(std::size_t group, std::string& text) const;
  void Collect(std::size_t group, Strings& path, std::vector<Strings>& skips) const;

  std::vector<Node> nodes_{1};  // The first is the whole gate.
  NameSet passes_;              // If they are too many or have no names, only their groups and the rosters, or nothing.
  bool lists_every_pass_ = false;
};

}  // namespace assay
