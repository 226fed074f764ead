// Everything that a release stored keeps opening. Each folder of fixtures/released was written by the commit that
// names it, and is never written again.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

using Released = InProject;

TEST_F(Released, EverythingThatAReleaseStoredOpens) {
  for (const char* program : {"ssh-keygen", "tar", "gzip", "cmake", "ninja", "c++"}) {
    REQUIRE_PROGRAM(program);
  }
  env["ASSAY"] = gates::BinaryFolder() / "assay";
  const fs::path check = gates::SourceFolder() / "fixtures/released/check";
  EXPECT_THAT(Run("bash " + ShellQuote(check.native())), Exits(0, " hold\n"));
}

}  // namespace
}  // namespace assay::test
