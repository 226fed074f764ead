#include "tools/assay/remote/shell.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace assay {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The destination is a script.
class Shells : public testing::Test {
 public:
  Shells() { setenv("ASSAY_SSH", "sh -c", 1); }
  ~Shells() override { unsetenv("ASSAY_SSH"); }
  const Progress quiet = [](const std::string&) {};
};

TEST_F(Shells, OneThatNeverAnswersIsGivenUp) {
  RemoteShell shell("exec sleep 200", quiet);
  EXPECT_THAT([&] { shell.NextAnswer(1); }, ThrowsMessage<NotMeasured>(HasSubstr("no answer in 1 s")));
}

TEST_F(Shells, AnswersAreToldFromChatterAndAnEndHasItsLastWords) {
  RemoteShell shell("echo Welcome; echo assay:one; echo out of order >&2", quiet);
  EXPECT_EQ(shell.NextAnswer(), "one");
  EXPECT_THAT([&] { shell.NextAnswer(); }, ThrowsMessage<NotMeasured>(HasSubstr("out of order")));
}

}  // namespace
}  // namespace assay
