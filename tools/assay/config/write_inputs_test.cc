#include "tools/assay/config/write_inputs.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::HasSubstr;

// `marked` is a file with the old text of an edit in <> and the new text in «».
void ExpectEdit(const std::string& marked, const std::string& gate = "g") {
  const auto side = [&](std::string_view drop_from, std::string_view drop_to, const Strings& marks) {
    std::string text = marked;
    if (const std::size_t begin = text.find(drop_from); begin != std::string::npos) {
      text.erase(begin, text.find(drop_to) + drop_to.size() - begin);
    }
    return ReplaceAll(ReplaceAll(text, marks[0], ""), marks[1], "");
  };
  EXPECT_EQ(WithInputs(side("«", "»", {"<", ">"}), gate, {"/a"}), side("<", ">", {"«", "»"}));
}

TEST(WithInputs, ReplacesTheValueAlone) {
  ExpectEdit("[gate.f]\ninputs = ['x']\n[gate.g]\n# why\ninputs  =  <['x']>«[\"/a\"]»  # kept\nc = 1\n");
  ExpectEdit("[gate.g]\r\ninputs = <[\r\n  'x]', # ]\r\n  'é',\r\n]>«[\"/a\"]»\r\nc = 1\r\n");
  ExpectEdit("[gate.g]\n'inputs' = <'x'>«[\"/a\"]»");
  ExpectEdit("[gate.g]\ninputs = <['x']>«[\"/a\"]»");
  ExpectEdit("\xEF\xBB\xBFgate.g = { c = 'éé→', inputs = <['x']>«[\"/a\"]», d = 1 }\n");
  ExpectEdit("[gate.g]\ninputs = [ '/a', # It says so already.\n]\n");
}

TEST(WithInputs, AddsTheKeyHoweverTheGateIsWritten) {
  ExpectEdit("[gate.g]\nc = 1  # one«\ninputs = [\"/a\"]»\n\n# The next.\n[gate.h]\nc = 1\n");
  ExpectEdit("[gate.g]\r\n  c = '''\r\n[gate.h]\r\n'''«\r\n  inputs = [\"/a\"]»\r\n[gate.g.env]\r\nA = 'b'\r\n");
  ExpectEdit("[gate.g]\nenv = { A = 'b' }«\ninputs = [\"/a\"]»\nallow_skip.t = 'why'\n");
  ExpectEdit("[ gate . \"a.b\" ]\nc = true«\ninputs = [\"/a\"]»", "a.b");
  ExpectEdit("\xEF\xBB\xBFgate.g.c = 1«\ngate.g.inputs = [\"/a\"]»\ngate.h.c = 1\n");
  ExpectEdit("[gate]\ng = { c = 1, d = 'é'«, inputs = [\"/a\"]» }  # note\n");
  ExpectEdit("[gate]\ng = {c = 1, d = 20«, inputs = [\"/a\"]»}");
  ExpectEdit("gate = { g.c = 1«, \"g\".inputs = [\"/a\"]», h.c = 2 }\n");
}

TEST(WithInputs, OverridesWhatAGateInheritsAndLeavesItToTheOthers) {
  const std::string shared = "[inputs]\ns = ['/b']\n[defaults]\ninputs = ['@s']\n";
  ExpectEdit(shared + "[gate.g] # It has no key.«\ninputs = [\"/a\"]»\n[gate.h]\n");
  ExpectEdit(shared + "[gate]\ng = <{}>«{ inputs = [\"/a\"] }»\nh = {}\n");
  ExpectEdit(shared + "[gate.g.env]\nA = 'b'\n«\n[gate.g]\ninputs = [\"/a\"]\n»");
  ExpectEdit(shared + "[gate.g]\ninputs = <'@s'>«[\"/a\"]»\n");
  ExpectEdit("[inputs]\nsame = ['/{{name}}']\n[defaults]\ninputs = ['@same']\n[gate.a]\n", "a");
}

TEST(WithInputs, GivesAGateOfAMatrixATableOfItsOwn) {
  const std::string matrix = "[gate.g]\r\nmatrix.cc = [8.6, 9]\r\ninputs = ['/{{cc}}']";
  ExpectEdit(matrix + "«\r\n\r\n[gate.\"g-8.6\"]\r\ninputs = [\"/a\"]\r\n»", "g-8.6");
  ExpectEdit(matrix + "\r\n[gate.g-9]\r\ninputs = <['/b']>«[\"/a\"]»\r\n", "g-9");
}

TEST(WithInputs, AFileNameWithBracesStaysText) {
  EXPECT_EQ(WithInputs("[gate.g]\n", "g", {"/{{name}}/*"}), "[gate.g]\ninputs = [\"/{{name}}/*\"]\n");
  EXPECT_THAT(WithInputs("[defaults]\n[gate.g]\n", "g", {"/{{name}}/*"}), HasSubstr("/{{{{name}}}}/*"));
}

TEST(WithInputs, WrapsWithTheFilesLineEnds) {
  const std::string item = "\"" + std::string(55, 'x') + "\",";
  const Strings patterns(3, std::string(55, 'x'));
  const std::string line = fmt::format("inputs = [\n  {0} {0}\n  {0}\n]", item);
  EXPECT_EQ(InputsLine(patterns), line);
  EXPECT_EQ(WithInputs("[gate.g]\r\nc = 1\r\n", "g", patterns),
            ReplaceAll("[gate.g]\nc = 1\n" + line + "\n", "\n", "\r\n"));
  EXPECT_EQ(InputsLine({"/a\\ \"b\"\n"}), R"(inputs = ["/a\\ \"b\"\u000A"])");
}

TEST(WithInputs, RefusesWithTheCause) {
  const auto refusal = [](const std::string& toml, const Strings& patterns) -> std::string {
    try {
      return WithInputs(toml, "g", patterns);
    } catch (const Refused& error) {
      return error.what();
    }
  };
  EXPECT_THAT(refusal("[gate.h]\nc = 1\n", {"/a"}), HasSubstr("has no gate 'g'"));
  EXPECT_THAT(refusal("[gate.g\n", {"/a"}), HasSubstr("assay.toml:1"));
  EXPECT_THAT(refusal("[gate.g]\nmatrix.name = ['g', 'h']\n", {"/a"}),
              HasSubstr("cannot write the inputs of gate 'g'"));
  EXPECT_THAT(refusal("[gate.g]\ninputs = []\n", {"\xff"}), HasSubstr("cannot write the inputs of gate 'g'"));
  EXPECT_THAT(refusal("[gate.g]\nc = 1\n", Strings(11'000, std::string(100, 'x'))), HasSubstr("1 MiB"));
}

}  // namespace
}  // namespace assay
