#include "tools/assay/policy/listing.h"

#include <gmock/gmock.h>

#include <random>

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST(Lister, NamesEveryChangeOrAFolderAboveIt) {
  const Config config = ParseConfig("[gate.g]\ncommand = 'x'\nrunner = 'gtest'");
  std::mt19937 random(11);
  for (int round = 0; round < 200; ++round) {
    Tree before, after;
    for (int i = 0; i < 40; ++i) {
      std::string path;
      while (random() % 3 != 0) {
        path += Strings{"a/", "a.b/", "é %/"}[random() % 3];
      }
      before.push_back({fmt::format("{}f{}", path, i), kModeFile, "1"});
      after.push_back({before.back().path, random() % 30 == 0 ? kModeExecutable : kModeFile, "1"});
      if (random() % 15 == 0) {
        (random() % 2 == 0 ? before : after).pop_back();
      }
    }
    SortTree(before);
    SortTree(after);
    const std::size_t most = 1 + random() % 50;
    const records::EvidenceTree listing = Lister(before).List(most, [](const std::string&) { return true; });
    const Strings named = Lister(after).ChangedSince(listing, Inputs(config, config.gates[0]));
    ASSERT_LE(listing.paths.size(), most);
    ASSERT_LE(named.size(), Differences(before, after).size());
    for (const Entry& entry : Differences(before, after)) {
      ASSERT_TRUE(std::ranges::any_of(named, [&](const std::string& name) {
        return name == "/" || name == entry.path || (name.ends_with('/') && entry.path.starts_with(name));
      })) << entry.path;
    }
  }
}

TEST(Lister, KnowsAPrivateNameAgainWithoutSpellingIt) {
  const Config config = ParseConfig("[gate.g]\ncommand = 'x'\nrunner = 'gtest'\ninputs = ['*.cu', 'plans/', 'run.sh']");
  const Inputs inputs(config, config.gates[0]);
  const Tree before = {{"k/a.cu", kModeFile, "1"},
                       {"k/merger.cu", kModeFile, "2"},
                       {"plans/merger", kModeFile, "3"},
                       {"run.sh", kModeFile, "4"}};
  const records::EvidenceTree listing =
      Lister(before).List(100, [](const std::string& path) { return path == "k/" || path == "k/a.cu"; });
  for (const char* name : {"merger", "plans", "run"}) {
    EXPECT_THAT(Join(listing.paths), Not(HasSubstr(name)));
  }

  EXPECT_THAT(Lister(before).ChangedSince(listing, inputs), IsEmpty());
  Tree edited = before;
  edited[1].id = edited[2].id = "9";
  EXPECT_THAT(Lister(edited).ChangedSince(listing, inputs), ElementsAre("k/merger.cu", "plans/"));
  const Tree without = {before[0], before[2]};
  EXPECT_THAT(Lister(without).ChangedSince(listing, inputs, {before[3]}),
              ElementsAre(testing::MatchesRegex(R"(k/\(untracked [0-9a-f]+\)\.cu)"), "run.sh"));
}

}  // namespace
}  // namespace assay
