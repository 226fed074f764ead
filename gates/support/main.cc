#include <gtest/gtest.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "gates/support/gate.h"
#include "records/gate_summary.h"
#include "records/verdict.h"

namespace gates {

std::vector<records::Kind>& EmittedKinds() {
  static std::vector<records::Kind> kinds = records::KindsOf<records::GateSummary>();
  return kinds;
}

std::filesystem::path BinaryFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::filesystem::path SourceFolder() { return ASSAY_SOURCE_DIR; }

std::filesystem::path DataFolder() {
  const char* folder = std::getenv("ASSAY_DATA");
  return folder != nullptr && std::filesystem::is_directory(folder) ? folder : "";
}

namespace {

// assay's card library reads the variable, to say which test launched a kernel.
class TestNamer : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    setenv("ASSAY_TEST", (std::string(test.test_suite_name()) + "." + test.name()).c_str(), 1);
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { unsetenv("ASSAY_TEST"); }
};

int RunTests(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1 && std::string_view(argv[1]) != "--help") {
    throw records::Refused(std::string("unknown argument ") + argv[1]);
  }
  testing::UnitTest::GetInstance()->listeners().Append(new TestNamer);
  const bool listing = argc > 1 || GTEST_FLAG_GET(list_tests);
  const bool failed = RUN_ALL_TESTS() != 0;
  if (argc > 1) std::printf("\nExample:\n  %s --gtest_list_tests\n", program_invocation_short_name);
  if (listing) return records::kExitPass;
  const testing::UnitTest& run = *testing::UnitTest::GetInstance();
  const records::GateSummary summary{std::filesystem::path(argv[0]).filename(), run.successful_test_count(),
                                     run.failed_test_count(),
                                     run.skipped_test_count() + run.reportable_disabled_test_count()};
  records::Hand(summary);
  if (failed) return records::kExitFail;
  const bool measured = summary.passed > 0 && summary.skipped == 0 && !run.ad_hoc_test_result().Skipped();
  return measured ? records::kExitPass : records::kExitNotMeasured;
}

}  // namespace
}  // namespace gates

int main(int argc, char** argv) {
  return records::Main(argc, argv, gates::EmittedKinds(), [&] { return gates::RunTests(argc, argv); });
}
