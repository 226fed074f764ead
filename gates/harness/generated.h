// What the gates of generated mutants have in common: a small project that Ninja builds, and ways to read a campaign.
#pragma once

#include <algorithm>

#include "gates/harness/support.h"
#include "records/generated_kinds.h"
#include "tools/assay/base/hash.h"

namespace assay::test {

using records::Form;
using records::GeneratedSummary;
using records::MutantSite;

class WithCode : public InProject {
 protected:
  // `edges` use the rules cc, cxx and link. Warnings are errors, as many projects have them.
  void Build(const std::string& edges, const std::string& gate_keys, const std::string& settings = "") const {
    Write("build.ninja",
          "builddir = build\nflags = -Wall -Wextra -Wconversion -Werror -fPIC -I. -MD\n"
          "rule cc\n  command = cc $flags -std=c99 -c $in -o $out -MF $out.d\n  depfile = $out.d\n  deps = gcc\n"
          "rule cxx\n  command = c++ $flags -std=c++20 -c $in -o $out -MF $out.d\n  depfile = $out.d\n  deps = gcc\n"
          "rule link\n  command = c++ $in -o $out $libs\n" +
              edges);
    Write("assay.toml",
          fmt::format("version = 1\n[build]\ncommand = 'ninja'\n[mutants]\n{}\n[gate.g]\n{}\n", settings, gate_keys));
    Must("mkdir -p build; ninja -t compdb cc cxx >build/compile_commands.json");
  }

  // The program build/t from src/a.EXTENSION and a test, which passes when its main returns 0.
  void Program(const std::string& extension, const std::string& code, const std::string& test,
               const std::string& command = "build/t; echo ok", const std::string& settings = "") const {
    Write("src/a." + extension, code);
    Write("tests/t." + extension, test);
    Build(fmt::format("build build/a.o: {0} src/a.{1}\nbuild build/t.o: {0} tests/t.{1}\n"
                      "build build/t: link build/a.o build/t.o\n",
                      extension == "c" ? "cc" : "cxx", extension),
          Plain(command), settings);
  }

  Ran Generate(const std::string& flags = "") const { return Run("assay mutate --generate --json " + flags); }

  // Each site as "old => new", with " (rebuild)" where it cannot switch.
  Strings Sites(const std::string& flags = "") const {
    const Ran ran = Generate("--list " + flags);
    EXPECT_EQ(ran.code, 0) << ran;
    EXPECT_EQ(ran.err, "");
    Strings sites;
    for (const MutantSite& site : ran.All<MutantSite>()) {
      sites.push_back(fmt::format("{} => {}{}", Read(site.file).substr(site.begin, site.end - site.begin),
                                  site.replacement, site.form == Form::kRebuild ? " (rebuild)" : ""));
    }
    return sites;
  }

  // $OUTSIDE/plan without libclang: edits of device code in one file, each of the first place that has its text.
  void WriteDevicePlan(const std::string& file,
                       const std::vector<std::tuple<std::string, std::string, Form>>& edits) const {
    const std::string text = Read(file);
    std::string plan = records::Write(records::MutantSource{file, Sha256(text), std::ssize(edits)}) + "\n";
    for (const auto& [from, to, form] : edits) {
      const auto begin = static_cast<std::int64_t>(text.find(from));
      plan += records::Write(MutantSite{"m" + Sha256(from + to).substr(0, 8), file,
                                        1 + std::count(text.begin(), text.begin() + begin, '\n'), begin,
                                        begin + std::ssize(from), "arithmetic", to, form, "kernel", true}) +
              "\n";
    }
    Write(outside() / "plan", plan);
  }
};

// The outcome of the one mutant whose words hold `part`, with " rebuilt" when it had a build of its own.
inline std::string Fate(const Ran& ran, const std::string& part) {
  Strings fates;
  for (const MutantResult& result : ran.All<MutantResult>()) {
    if (Contains(result.defect, part))
      fates.push_back(fmt::format("{}{}", Name(result.outcome), result.build_seconds > 0 ? " rebuilt" : ""));
  }
  return fates.size() == 1 ? fates.front()
                           : fmt::format("{} mutants have {} in:\n{}{}", fates.size(), part, ran.out, ran.err);
}

// For the gates that list sites, which are not measured where assay was built without libclang.
class WithMutgen : public WithCode {
  void SetUp() override {
    if (!Stat(gates::BinaryFolder() / "assay-mutgen")) GTEST_SKIP() << "assay-mutgen was not built";
  }
};

}  // namespace assay::test
