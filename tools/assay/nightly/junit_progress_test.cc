#include "tools/assay/nightly/junit_progress.h"

#include <gmock/gmock.h>
#include <pugixml.hpp>

namespace assay {
namespace {

using records::GateResult;

// The counts at the top, and then those of the cases that are really there.
std::string Counts(const fs::path& file) {
  pugi::xml_document document;
  if (!document.load_file(file.c_str())) {
    return "not XML";
  }
  const pugi::xml_node root = document.child("testsuites");
  const auto count = [&](const char* path) { return document.select_nodes(path).size(); };
  return fmt::format("{}/{}/{} {}/{}/{}", root.attribute("tests").value(), root.attribute("failures").value(),
                     root.attribute("errors").value(), count("//testcase"), count("//failure"), count("//error"));
}

TEST(JunitProgress, TheFileIsTrueAfterEachResultWithoutBeingWrittenAnew) {
  constexpr int kGates = 12;
  const TempFolder folder;
  const fs::path file = folder.path() / "junit.xml";
  Strings items;
  for (int i = 0; i < kGates; ++i) {
    items.push_back(GateItem(std::to_string(i)));
  }
  JunitProgress progress(file, items);
  const std::uint64_t inode = Stat(file).value().inode;
  for (int left = kGates - 1; left > 0; --left) {
    progress.Add(GateResult{.gate = std::to_string(left), .verdict = Verdict::kFail, .reason = "a <cause>"});
    EXPECT_EQ(Counts(file), fmt::format("{0}/{1}/{2} {0}/{1}/{2}", kGates, kGates - left, left));
    EXPECT_EQ(Stat(file).value().inode, inode);
  }
  fs::remove(file);  // As a build that cleans its folder does.
  progress.Add(GateResult{.gate = "0", .verdict = Verdict::kPass});
  EXPECT_EQ(Counts(file), "12/11/0 12/11/0");
}

TEST(JunitProgress, ACredentialAndAHomeFolderAreNotPublished) {
  const GateResult result{.gate = "g", .reason = "cannot reach https://me:hunter22@host/", .log = "/home/ann/p/log"};
  const std::string xml = CaseXml(CaseOf(result));
  EXPECT_THAT(xml, testing::HasSubstr("log: ~/p/log"));
  EXPECT_THAT(xml, testing::Not(testing::HasSubstr("hunter22")));
}

}  // namespace
}  // namespace assay
