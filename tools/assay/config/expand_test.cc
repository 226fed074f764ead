#include <gmock/gmock.h>

#include <random>

#include "tools/assay/config/config.h"
#include "tools/assay/config/placeholders.h"
#include "tools/assay/testing/refusal.h"

namespace assay {
namespace {

using test::Refusal;
using testing::ElementsAre;
using testing::HasSubstr;

// Three lines, after which every gate is complete.
const std::string kDefaults = "[defaults]\ncommand = 'x'\nrunner = 'gtest'\n";

// All that the digests cover.
auto Definitions(const std::string& text) {
  std::vector<std::pair<std::string, std::map<std::string, std::string>>> all;
  for (const Gate& gate : ParseConfig(text).gates) {
    all.emplace_back(gate.name, gate.written);
  }
  return all;
}

Strings Names(const std::string& text) { return ParseConfig(kDefaults + text).GateNames(); }

std::string Lines(int count, const std::function<std::string(int)>& line) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += line(i) + "\n";
  }
  return text;
}

TEST(Expansion, AShortConfigHasTheDefinitionsOfTheLongOne) {
  const std::string brief = R"(
    build.command = "make {{name}}"
    inputs = { core = ["/src/**", "@own"], own = ["/t/{{name}}.cc"], docs = ["*.md"] }
    defaults = { command = ["bin/{{ name }}"], runner = "gtest", env = { A = "1", B = "1" }, timeout = 5 }
    template.card = { gpus = 1, timeout = 6, inputs = ["@core", "!@docs"], allow_skip.S.a = "why" }
    template.slow = { extends = "card", timeout = 7, env.B = "2" }
    [gate.unit]
    inputs = "@docs"
    env = {}
    lanes = ["cpu"]
    [gate.attn]
    extends = "slow"
    matrix.n = [1, 2]
    command = ["attn", "{{n}}"]
    gpus = "{{n}}"
    allow_skip.S."b{{n}}" = "why"
    [gate.attn-2]
    inputs = "/{{name}}"
  )";
  const std::string in_full = R"(
    [gate.unit]
    build = "make unit"
    command = ["bin/unit"]
    runner = "gtest"
    env = {}
    timeout = 5
    inputs = ["*.md"]
    [gate.attn-1]
    build = "make attn-1"
    command = ["attn", "1"]
    runner = "gtest"
    env = { A = "1", B = "2" }
    timeout = 7
    gpus = 1
    inputs = ["/src/**", "/t/attn-1.cc", "!*.md"]
    allow_skip.S = { a = "why", b1 = "why" }
    [gate.attn-2]
    build = "make attn-2"
    command = ["attn", "2"]
    runner = "gtest"
    env = { A = "1", B = "2" }
    timeout = 7
    gpus = 2
    inputs = "/attn-2"
    allow_skip.S = { a = "why", b2 = "why" }
  )";
  EXPECT_EQ(Definitions(brief), Definitions(in_full));
  EXPECT_EQ(Definitions("\xEF\xBB\xBF" + ReplaceAll(brief, "\n", "\r\n")), Definitions(in_full));
}

TEST(Expansion, TheLaterOfTwoTemplatesWinsAndAFilesHashIsNotInherited) {
  const Gate gate = ParseConfig(kDefaults + "files = { path = 'a', sha256 = '" + std::string(64, '0') + R"(' }
    [template]
    a = { timeout = 1, min_tests = 2 }
    b = { timeout = 3, files = { path = "b" } }
    [gate.g]
    extends = ["a", "b"])")
                        .gates.at(0);
  EXPECT_EQ(std::tuple(gate.timeout_s, gate.rules.min_tests, gate.files.at(0).sha256), std::tuple(3, 2, ""));
}

TEST(Expansion, AnEmptyTableTakesAwayInheritedAllowances) {
  const Config config = ParseConfig(kDefaults + "allow_skip.t = 'why'\n[gate.lax]\n[gate.strict]\nallow_skip = {}");
  EXPECT_EQ(config.GateNamed("lax").rules.allow_skip.size(), 1U);
  EXPECT_EQ(config.GateNamed("strict").rules.allow_skip.size(), 0U);
}

TEST(Expansion, EveryKeyOfAMatrixIsInTheNames) {
  EXPECT_THAT(Names("[gate.g]\nmatrix = { type = ['f16', 'a/b'], cc = [9.0, 3.10] }"),
              ElementsAre("g-f16-9.0", "g-f16-3.10", "g-a_b-9.0", "g-a_b-3.10"));
  EXPECT_THAT(Names("[gate.'{{type}}_g']\nmatrix = { fast = [true], type = ['f16', 'f32'] }"),
              ElementsAre("f16_g-true", "f32_g-true"));
  EXPECT_THAT(Names("[gate.b]\ntimeout = 1\n[gate.label]\nmatrix.name = ['a', 'b']"), ElementsAre("a", "b"));
  EXPECT_THAT(Names("[template.t]\nmatrix.n = [1, 2]\n[gate.g]\nextends = 't'"), ElementsAre("g-1", "g-2"));
}

TEST(Expansion, AFileThatSharesNothingIsReadAsItIsWritten) {
  const Gate gate = ParseConfig(
                        "[gate.g]\nrunner = 'gtest'\ncommand = '{{name}} {{x}} {{{{y}}}}'\n"
                        "inputs = ['@types', '@@a']")
                        .gates.at(0);
  EXPECT_EQ(gate.command.Text(), "{{name}} {{x}} {{{{y}}}}");
  EXPECT_EQ(gate.inputs, Strings({"@types", "@@a"}));
}

TEST(Expansion, BracesOfOtherLanguagesAndPathsWithAnAtSignStayText) {
  const std::string others = "{{.Id}} {{range .M}}{{json .}}{{else}}{{end}} {{print $1}} {{print}} {{1}} ";
  const Gate gate = ParseConfig(
                        "[inputs]\n[gate.g]\nrunner = 'gtest'\ninputs = ['@scope/a', '!@@types', 'a@b']\n"
                        "command = '" +
                        others + "${{{name}}} {{{{name}}}}'")
                        .gates.at(0);
  EXPECT_EQ(gate.command.Text(), others + "${g} {{name}}");
  EXPECT_EQ(gate.inputs, Strings({"@scope/a", "!@types", "a@b"}));
}

TEST(Expansion, AnyTextCanBeEscaped) {
  const Strings pieces = {"{", "}", "{{", "}}", " ", "name", "x", "end"};
  const TomlValue place = TomlValue::Parse("", "file");
  ExpansionBudget budget;
  const Placeholders placeholders({{"name", {"g", std::nullopt}}}, budget);
  std::mt19937 random(20);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int i = 0; i < 12; ++i) {
      text += pieces[random() % pieces.size()];
    }
    ASSERT_EQ(placeholders.Fill(EscapePlaceholders(text), place), text);
  }
}

TEST(Expansion, GatesJoinLanesByKeyAndByGlob) {
  const Config config = ParseConfig(kDefaults + R"(
    [gate]
    a = { matrix.n = [1, 2], lanes = ["all", "n{{n}}"] }
    b = { lanes = "all" }
    c = {}
    [lane.all]
    gates = ["c", "a-*", "a-2"]
    [evidence]
    require = ["n1", "[bx]"])");
  EXPECT_THAT(config.LaneNamed("all").gates, ElementsAre("c", "a-1", "a-2", "b"));
  EXPECT_THAT(config.LaneNamed("n2").gates, ElementsAre("a-2"));
  EXPECT_THAT(config.Required(), ElementsAre("a-1", "b"));
  EXPECT_THAT(config.Select({"c", "a-?"}, {}), ElementsAre(config.Find("a-1"), config.Find("a-2"), config.Find("c")));
  EXPECT_THROW(config.Select({"c", "z*"}, {}), Refused);
}

TEST(Expansion, ASlipIsRefusedAtTheLineThatHasIt) {
  for (const auto& [text, refusal] : std::vector<std::pair<std::string, std::string>>{
           {"[template.t]\ntimeout = 0\n[gate.g]\nextends = 't'", ":5: `timeout` is in seconds"},
           {"[template.unused]\nextend = 'a'", ":5: unknown key 'extend'; did you mean 'extends'?"},
           {"[template.card]\n[gate.g]\nextends = 'crad'", ":6: unknown template 'crad'; did you mean 'card'?"},
           {"[template.a]\nextends = 'b'\n[template.b]\nextends = 'a'", ":7: templates form a cycle: a -> b -> a"},
           {"[inputs]\na = ['@a']", ":5: sets form a cycle: a -> a"},
           {"[inputs]\ncore = ['x']\n[gate.g]\ninputs = '@cor'", ":7: unknown set 'cor'; did you mean 'core'?"},
           {"[inputs]\na = ['../x']\n[gate.g]\ninputs = ['@a']", ":5: '../x' in `inputs` names nothing"},
           {"[inputs]\na = ['!x']\n[evidence]\nignore = ['!@a']", ":7: '!@a' negates a set"},
           {"[inputs]\na = []\n[gate.g]\ninputs = ['@a']", ":6: gate 'g' has empty `inputs`"},
           {"[gate.g]\nbuild = '{{nmae}}'", ":5: unknown placeholder '{{nmae}}'; did you mean '{{name}}'?"},
           {"[gate.g]\nmatrix.n = []", ":5: `n` has no value"},
           {"[gate.g]\nmatrix.n = [[1]]", ":5: `n` takes text"},
           {"[gate.g]\nmatrix.'a b' = [1]", ":5: a key of `matrix`"},
           {"[gate.g]\nmatrix.n = [1, 1]", ":4: the gate 'g-1' is declared twice"},
           {"[gate.g]\nmatrix.n = [1]\n[gate.g-1]\ncommand = 'y'", ":6: the gate 'g-1' is declared twice"},
           {"[gate.g]\nenv = { g = '1', '{{name}}' = '2' }", ":5: `env` has the key 'g' twice"},
           {"matrix.n = [1]", ":4: `matrix` belongs in a gate or a template"},
           {"[gate.g]\nlanes = ['a b']", ":5: the lane name 'a b'"},
           {"[gate.g]\n[lane.l]\ngates = ['g', 'h*']", ":6: 'h*' matches no gate"},
           {"[gate.g]\n[evidence]\nrequire = ['h*']", ":6: 'h*' matches no gate or lane"}}) {
    EXPECT_THAT(Refusal(kDefaults + text), HasSubstr(refusal));
  }
}

TEST(Expansion, IsBounded) {
  const std::string values = "[" + Lines(50, [](int i) { return fmt::format("{},", i); }) + "]\n";
  EXPECT_THAT(Refusal(kDefaults + "[gate.g.matrix]\na = " + values + "b = " + values), HasSubstr("at most 2000 gates"));
  EXPECT_THAT(Refusal(kDefaults + Lines(41, [](int i) { return fmt::format("[gate.g{}]\nextends = 't'", i); }) +
                      "[template.t]\nmatrix.a = " + values),
              HasSubstr("at most 2000 gates"));
  EXPECT_THAT(Refusal(Lines(40, [](int i) { return fmt::format("template.t{}.extends = 't{}'", i, i + 1); })),
              HasSubstr("at most 32 deep"));
  const std::string doubling = Lines(30, [](int i) { return fmt::format("s{0} = ['@s{1}', '@s{1}']", i, i + 1); });
  EXPECT_THAT(Refusal("[inputs]\n" + doubling + "s30 = '" + std::string(10000, 'x') + "'"),
              HasSubstr("more than 32 MiB"));
  EXPECT_THAT(Refusal(kDefaults + "[gate.g]\nenv." + Join(Strings(40, "a"), ".") + " = 1"),
              HasSubstr("at most 32 deep"));
}

}  // namespace
}  // namespace assay
