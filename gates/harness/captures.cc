// Every captured run in the outside data gets its verdict, as it was saved and as people re-save logs.
#include <nlohmann/json.hpp>

#include "gates/harness/support.h"

namespace assay::test {
namespace {

using Captures = InProject;

TEST_F(Captures, EachGetsItsVerdict) {
  if (gates::DataFolder().empty()) GTEST_SKIP() << "ASSAY_DATA names no folder";
  int cases = 0;
  for (const std::string& name : ListFolder(gates::DataFolder() / "runs")) {
    const fs::path folder = fs::absolute(gates::DataFolder() / "runs" / name);
    if (!Stat(folder / "case.json")) continue;
    const nlohmann::json expected = nlohmann::json::parse(ReadFile(folder / "case.json"));
    std::string flags = fmt::format("--runner {} --exit-code={}", expected.at("runner").get<std::string>(),
                                    expected.at("exit_code").get<int>());
    if (Stat(folder / "report.xml")) flags += " --report " + ShellQuote((folder / "report.xml").native());
    const std::string log = ReadFile(folder / "stdout.txt");
    for (const std::string& saved :
         {log, "\xEF\xBB\xBF" + ReplaceAll(log, "\n", "\r\n"), ReplaceAll(log, "\n", "\033[0m\n\033[K")}) {
      Write("log", saved);
      const Ran ran = Run("assay judge --json --log log " + flags);
      const auto result = ran.Only<GateResult>();
      EXPECT_EQ(Name(result.verdict), expected.at("verdict").get<std::string>()) << name << ": " << result.reason;
      EXPECT_EQ(ran.code, ExitCode(result.verdict));
    }
    ++cases;
  }
  EXPECT_GE(cases, 35);
}

}  // namespace
}  // namespace assay::test
