#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>

#include "engine/run/session.h"
#include "fixtures/opened.h"
#include "fixtures/refusal.h"

namespace engine {
namespace {

namespace fs = std::filesystem;

class MappedModel : public testing::Test {
 protected:
  Outputs Run() const { return Session(opened_.model, *CpuBackend(2)).Run(opened_.Tokens(2)); }

  const fixtures::Opened opened_{BuildModel(fixtures::FindModel("llama-moe"))};
  const std::string path_ = opened_.file.path();
};

TEST_F(MappedModel, ALostPageEndsTheProcessWithTheFilesName) {
  const fixtures::Opened other(BuildModel(fixtures::FindModel("llama-dense")));
  fs::resize_file(path_, fs::file_size(path_) / 2);
  EXPECT_EXIT(Run(), testing::ExitedWithCode(2), path_ + " was truncated");
}

// A sanitizer's own handler may be the one that ends it.
TEST_F(MappedModel, AnotherBusErrorIsStillACrash) {
  const auto crashed = [](int status) { return !WIFEXITED(status) || WEXITSTATUS(status) != 2; };
  EXPECT_EXIT(std::raise(SIGBUS), crashed, "");
}

TEST_F(MappedModel, ACutWithinAPageIsRefused) {
  ASSERT_GT(fs::file_size(path_) % 4096, 8U);
  fs::resize_file(path_, fs::file_size(path_) - 8);
  EXPECT_REFUSED(kTruncated, path_ + " was truncated", Run());
}

TEST_F(MappedModel, AFileThatShrankAndGrewAgainIsRefused) {
  const auto size = fs::file_size(path_);
  const auto written = fs::last_write_time(path_);
  fs::resize_file(path_, 0);
  fs::resize_file(path_, size);
  fs::last_write_time(path_, written + std::chrono::seconds(1));  // The file system's clock may not have ticked.
  EXPECT_REFUSED(kIo, path_ + " was written to", Run());
}

TEST_F(MappedModel, AFileThatWasReplacedOrDeletedIsStillWhole) {
  const Outputs before = Run();
  WriteFile(path_, "another");
  EXPECT_TRUE(Run().logits == before.logits);
  fs::remove(path_);
  EXPECT_TRUE(Run().logits == before.logits);
}

}  // namespace
}  // namespace engine
