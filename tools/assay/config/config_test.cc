#include "tools/assay/config/config.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/refusal.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using test::Refusal;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kGate = "version = 1\n[gate.readback]\ncommand = 'x'\nrunner = 'gtest'\n";

std::string Definition(const std::string& text) { return DefinitionHash(ParseConfig(text).gates.at(0)); }

TEST(Config, ASlipIsRefusedWithItsLineAndTheNearestName) {
  EXPECT_EQ(Refusal(kGate + "min_test = 3"), "assay.toml:5: unknown key 'min_test'; did you mean 'min_tests'?");
  EXPECT_EQ(Refusal(ReplaceAll(kGate, "gtest", "gtets")),
            "assay.toml:4: unknown runner 'gtets'; did you mean 'gtest'?");
  EXPECT_EQ(Refusal(kGate + "[lane.gpu]\ngates = [\n'redback']"),
            "assay.toml:7: unknown gate 'redback'; did you mean 'readback'?");
  EXPECT_THAT(Refusal(kGate + "[evidence]\nrequire = ['readbak']"),
              HasSubstr(":6: unknown gate or lane 'readbak'; did you mean 'readback'?"));
  EXPECT_THAT(Refusal("[gates.a]"), HasSubstr(":1: unknown key 'gates'; did you mean 'gate'?"));
}

TEST(Config, ValuesThatWouldMisleadAreRefused) {
  for (const char* line :
       {"timeout = 0", "timeout = nan", "timeout = '5m'", "gpus = -1", "min_compute = '9.0'", "inputs = []",
        "inputs = ['../x']", "allow_skip = ['A.B']", "allow_skip = { 'A.B' = ' ' }", "fail_lines = ['(']",
        "not_measured_exits = [0]", "pass_line = 'ok'", "env = { CUDA_VISIBLE_DEVICES = '0' }",
        "files = [{ path = 'm', sha256 = 'abc' }]", "command = 'twice'"}) {
    EXPECT_THAT(Refusal(kGate + line), testing::ContainsRegex("^assay.toml:[25]: ")) << line;
  }
  EXPECT_THAT(Refusal("version = 2\nnew_key = 1"), HasSubstr("upgrade assay"));
  EXPECT_THAT(Refusal("[gate.'../x']"), HasSubstr("must be up to 100 letters"));
  EXPECT_THAT(Refusal("a = " + std::string(100000, '[')), HasSubstr("assay.toml:1: "));
}

TEST(Config, LayoutDoesNotChangeADefinition) {
  const std::string script = kGate + "build = '''a\nb'''\nenv = { A = '1', B = '2' }\n";
  EXPECT_EQ(Definition("\xEF\xBB\xBF" + ReplaceAll(script, "\n", "\r\n")), Definition(script));
  EXPECT_EQ(Definition("[build]\ncommand = \"a\\nb\"\n[gate.readback] # "
                       "note\nrunner=\"gtest\"\ncommand=\"x\"\nenv.B='2'\nenv.A='1'"),
            Definition(script));
}

TEST(Config, EveryKeyAndTheSharedBuildChangeADefinition) {
  for (const char* line : {"timeout = 5", "gpus = 1", "min_tests = 2", "env = { A = '1' }", "files = ['m']",
                           "skip_lines = []", "allow_skip = { a = 'b' }", "[build]\ncommand = 'make'"}) {
    EXPECT_NE(Definition(kGate + line), Definition(kGate)) << line;
  }
}

// Stored evidence depends on this value.
TEST(Config, TheDigestOfAKnownTreeIsFixed) {
  const Config config =
      ParseConfig(kGate + "timeout = 1.5\nenv = { A = 'b' }\ninputs = ['*.c']\nexclusive = true\nmin_tests = 2");
  const Tree tree = {{"a.c", kModeFile, std::string(40, '1')}, {"b.txt", kModeFile, std::string(40, '2')}};
  EXPECT_EQ(Digests(config, tree).Of(config.gates[0]),
            "d7ee3107f1a5c248aefaccd0a237b82427636f0869c38608dac59b85b5be654f");
}

TEST(Config, SizesAndCapabilitiesAreReadAsTyped) {
  for (const char* size : {"20GiB", "20G", "20 gb", "20480 MiB"}) {
    EXPECT_EQ(ParseSize(size), std::int64_t{20} << 30) << size;
  }
  const Gate gate =
      ParseConfig(kGate + "gpus = 1\nmin_compute = 12.1\nrequire_on = [9, '10.0']\nallow_skip.A.B = 'why'").gates[0];
  EXPECT_EQ(gate.needs.min_compute, 121);
  EXPECT_THAT(gate.require_on, ElementsAre("9.0", "10.0"));
  EXPECT_EQ(gate.rules.allow_skip.at(0).test, "A.B");
}

TEST(Config, ALanesAgeIsInHoursOrDays) {
  const std::string lane = kGate + "[lane.gpu]\ngates = ['readback']\n";
  EXPECT_EQ(ParseConfig(lane).lanes[0].max_age_s, std::nullopt);
  for (const char* age : {"'72h'", "'3d'", "'3 days'", "' 72 hours '"}) {
    EXPECT_EQ(ParseConfig(lane + "max_age = " + age).lanes[0].max_age_s, 259200) << age;
  }
  for (const char* age : {"3", "'3'", "'0h'", "'-1d'", "'1.5d'", "'3m'", "'1d12h'", "'99999999999999999999d'"}) {
    EXPECT_THAT(Refusal(lane + "max_age = " + age), HasSubstr(":7: `max_age` takes whole hours or days")) << age;
  }
}

TEST(Config, SignaturesAndAQuorumNeedSigners) {
  const std::string section = kGate + "[evidence]\n";
  const TrustSettings trust =
      ParseConfig(section + "signers = './ci/keys'\nrequire_signature = true\nquorum = 2").trust;
  EXPECT_EQ(std::tuple(trust.signers, trust.require_signature, trust.quorum), std::tuple("ci/keys", true, 2));
  for (const char* line : {"quorum = 1", "require_signature = true"}) {
    EXPECT_THAT(Refusal(section + line), HasSubstr("need `signers`")) << line;
  }
  for (const char* line : {"signers = '/etc/keys'", "signers = '../keys'", "quorum = -1"}) {
    EXPECT_THAT(Refusal(section + line), HasSubstr("assay.toml:6: ")) << line;
  }
}

TEST(Inputs, DeclaredInputsAndTestsOutrankIgnoreAndOutputsOutrankAll) {
  const Config config = ParseConfig(
      kGate +
      "outputs = ['docs/out/']\n[gate.b]\ncommand = 'x'\nrunner = 'junit'\nreport = 'r.xml'\n"
      "inputs = ['docs/**', 'lib/src/*.c']\n[evidence]\nignore = ['docs/**']\n[mutants]\ntests = ['*_test.py']");
  const Tree tree = {{"a.c"}, {"docs/a.md"}, {"docs/a_test.py"}, {"docs/out/x"}, {"lib", kModeSubmodule}, {"r.xml"}};
  EXPECT_THAT(Inputs(config, config.gates[0]).Among(tree), ElementsAre("a.c", "docs/a_test.py", "lib"));
  EXPECT_THAT(Inputs(config, config.gates[1]).Among(tree), ElementsAre("docs/a.md", "docs/a_test.py", "lib"));
}

}  // namespace
}  // namespace assay
