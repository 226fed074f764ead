#include "engine/file.h"

#include <filesystem>

#include "fixtures/refusal.h"
#include "fixtures/scratch.h"

namespace engine {
namespace {

TEST(ReadFile, TakesAFileOfJustItsLimit) {
  const fixtures::Scratch scratch;
  const std::string path = scratch.Write("five", "12345");
  EXPECT_EQ(ReadFile(path, 5), "12345");
  EXPECT_REFUSED(kOverLimit, "over the limit of 4 bytes", ReadFile(path, 4));
}

TEST(ReadFile, StopsAtItsLimitInAFileWithoutASize) {
  EXPECT_REFUSED(kOverLimit, "/dev/zero", ReadFile("/dev/zero", 4));
}

TEST(OutputFile, LeavesNothingUnlessItIsCommitted) {
  const fixtures::Scratch scratch;
  OutputFile(scratch.Path("dropped")).WriteAt(0, "abc");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.Path("")));
}

}  // namespace
}  // namespace engine
