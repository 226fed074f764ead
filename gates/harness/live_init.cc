// The gates that `assay init` writes for Meson, cargo, nextest and pytest run the project's tests under the real tools.
#include "gates/harness/starter.h"

namespace assay::test {
namespace {

class LiveStarter : public WithInit {
 public:
  LiveStarter() { env["CARGO_NET_OFFLINE"] = "true"; }

  void Crate(const std::string& name, const std::string& manifest, const std::string& source) {
    Write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n");
    Write("crates/" + name + "/Cargo.toml",
          fmt::format("[package]\nname = '{}'\nversion = '0.1.0'\nedition = '2021'\n{}\n", name, manifest));
    Write("crates/" + name + "/src/lib.rs", source + "\n#[test]\nfn good() {}\n");
  }
};

TEST_F(LiveStarter, MesonRunsTheTestsThatAreOffByDefault) {
  REQUIRE_PROGRAM("meson");
  Write("meson.build", R"(project('p', default_options: ['build_tests=false'])
test('smoke', find_program('true'))
if get_option('tests').enabled() and get_option('build_tests')
  test('real', find_program(get_option('program')))
endif
)");
  Write("meson_options.txt", R"(option('tests', type: 'feature', description: 'all (#1)', value: 'disabled')
option('build_tests', type: 'boolean')
option('program', type: 'string', value: 'true')
option('cuda', type : 'boolean',  # value: true
       value : false)
)");
  EXPECT_EQ(InitAndRun(), "pass");
  Replace("meson_options.txt", "value: 'true'", "value: 'false'");
  EXPECT_THAT(Said(RunGate()), Is("fail", "real"));

  Write("k.cu", "");
  EXPECT_EQ(Gates(kInit), "meson:0");
  EXPECT_EQ(Gates(kTakeOffers), "meson:0 meson_cuda:1");
  EXPECT_THAT(Read("assay.toml"), HasSubstr("-Dcuda=true"));
}

TEST_F(LiveStarter, ACudaFeatureThatIsOffIsAGateOfItsOwn) {
  REQUIRE_PROGRAM("cargo");
  Write("k.cu", "");
  Crate("a", "", "");
  EXPECT_EQ(Gates(kInit), "cargo:1");
  Crate("a", "[features]\ndefault = ['fast']\nfast = ['cuda']\ncuda = []", "");
  EXPECT_EQ(Gates(kInit), "cargo:1");
  for (const char* features : {"cuda = []", "gpu = []",
                               "fast = ['dep:cudarc']\n[dependencies]\ncudarc = { version = '1', optional = true }"}) {
    Crate("a", fmt::format("[features]\n{}", features), "");
    EXPECT_EQ(Gates(kInit), "cargo:0") << features;
    EXPECT_EQ(Gates(kTakeOffers), "cargo:0 cargo_cuda:1") << features;
  }
  EXPECT_THAT(Read("assay.toml"), HasSubstr("--features a/fast --no-fail-fast"));
}

TEST_F(LiveStarter, TestsBehindFeaturesAreRun) {
  REQUIRE_PROGRAM("cargo");
  Crate(
      "a",
      "[lib]\ndoctest = false\n[features]\nwide = []\nfiles = []\nsimd = []\nunused = []\n[[test]]\nname = "
      "'t'\nrequired-features = ['files']",
      "#![cfg_attr(feature = \"simd\", feature(portable_simd))]\n#[cfg(all(test, feature = \"simd\"))]\nmod lanes {}\n"
      "#[cfg(feature = \"wide\")]\n#[test]\nfn wide() { panic!() }");
  Write("crates/a/tests/t.rs", "#[test]\nfn reads() {}\n");
  EXPECT_EQ(Gates(kInit), "cargo:0 cargo_features:0");
  EXPECT_THAT(Read("assay.toml"), HasSubstr("--features a/files,a/wide --no-run"));
  EXPECT_THAT(Said(RunGate("cargo_features")), Is("fail", "wide"));
}

TEST_F(LiveStarter, AnIgnoredExampleIsAllowedAndAnIgnoredTestIsNot) {
  REQUIRE_PROGRAM("cargo");
  const std::string example = "/// ```rust,ignore\n/// prose\n/// ```\npub fn f() {}\n";
  Crate("a", "", example);
  EXPECT_EQ(InitAndRun(), "pass");
  Crate("a", "", example + "#[test]\n#[ignore]\nfn on_card() {}");
  EXPECT_THAT(InitAndRun(), Is("not_measured", "on_card"));
}

TEST_F(LiveStarter, NextestIsUsedAndTheExamplesThatItLeavesOutAreRun) {
  REQUIRE_PROGRAM("cargo-nextest");
  Write(".config/nextest.toml", "");
  Crate("a", "", "/// ```text\n/// prose\n/// ```\npub fn f() {}");
  EXPECT_EQ(Gates(kInit), "nextest:0");
  Crate("a", "", "/// ```\n/// assert!(false);\n/// ```\npub fn f() {}");
  EXPECT_EQ(Gates(kInit), "nextest:0 doc_tests:0");
  EXPECT_EQ(Said(RunGate("nextest")), "pass");
  EXPECT_THAT(Said(RunGate("doc_tests")), Is("fail", "lib.rs"));
}

TEST_F(LiveStarter, APackageUnderPythonIsTestedAndVendoredTestsAreNot) {
  REQUIRE_PROGRAM("pytest");
  Write("python/ops/__init__.py", "TWO = 2\n");
  Write("tests/test_ops.py", "import ops\ndef test_two(): assert ops.TWO == 2\n");
  Write("third_party/lib/test_lib.py", "import absent\n");
  EXPECT_EQ(InitAndRun(), "pass");

  Must("mv tests python/tests");
  Write("python/pytest.ini", "[pytest]\npython_functions = check_*\n");
  Replace("python/tests/test_ops.py", "test_two", "check_two");
  Write("CMakeLists.txt", "enable_testing()");
  EXPECT_EQ(InitAndRun("pytest"), "pass");
}

}  // namespace
}  // namespace assay::test
