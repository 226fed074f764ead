#include "tools/assay/author/branches.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(IsUrlOf, TakesEachFormOfUrlAndNoOtherRepository) {
  for (const char* url :
       {"https://hub.invalid/team/engine", "https://hub.invalid/Team/Engine.git/", "git@hub.invalid:team/engine.git",
        "ssh://git@hub.invalid:22/team/engine", "work:team/engine"}) {
    EXPECT_TRUE(IsUrlOf(url, "team/Engine")) << url;
  }
  for (const char* url : {"https://hub.invalid/steam/engine", "git@hub.invalid:team/engine2.git", ""}) {
    EXPECT_FALSE(IsUrlOf(url, "team/engine")) << url;
  }
  EXPECT_FALSE(IsUrlOf("work:", ""));
}

}  // namespace
}  // namespace assay
