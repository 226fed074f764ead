#include "tools/assay/testing/samples.h"

#include <algorithm>

#include "records/probe_kinds.h"
#include "tools/assay/base/hash.h"

namespace assay::test {

void WriteSample(const Project& project, Builder builder, const std::string& more_keys) {
  project.Write("src/add.h", "#define BIAS 0\nint add(int a, int b);\n");
  project.Write("src/add.c", R"(#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "add.h"
int add(int a, int b) {
  /* here */
  return a + b + BIAS;
}
int untested(void) { return 1; }
)");
  project.Write("tests/add_test.c", R"(#include <stdio.h>
#include <string.h>
#include "../src/add.h"
int main(int argc, char** argv) {
  const int zero = argc > 1 && strcmp(argv[1], "zero") == 0;
  const int good = zero ? add(0, 0) == 0 : add(2, 3) == 5;
  puts(good ? "ok" : "FAIL");
  return !good;
}
)");
  if (builder == Builder::kMake) {
    project.Write("Makefile",
                  "build/add_test: build/add.o tests/add_test.c\n\tcc -o $@ $^\n"
                  "build/add.o: src/add.c\n\tmkdir -p build && cc -c -o $@ $<\n");
    return project.Gate("build = 'make'\n" + Plain("build/add_test") + more_keys);
  }
  project.Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
set(CMAKE_C_COMPILER_FORCED ON)
project(sample C)
enable_testing()
file(GLOB sources src/*.c)
add_executable(add_test ${sources} tests/add_test.c)
add_test(NAME adds COMMAND add_test)
add_test(NAME zero COMMAND add_test zero)
)");
  project.Gate(
      fmt::format("build = 'test -e build/CMakeCache.txt || cmake -S . -B build {}; cmake --build build'\n"
                  "command = 'ctest --test-dir build'\nrunner = 'ctest'\n{}",
                  builder == Builder::kNinja ? "-G Ninja" : "", more_keys));
}

void WriteMutant(const Project& project, const std::string& name, const std::string& edit, const std::string& kills) {
  const std::string diff = project.Must(
      "copy=$(mktemp -d); tar -c --exclude=.git --exclude=./.assay --exclude=./build . | tar -x -C \"$copy\"; cd "
      "\"$copy\"\n"
      "git init -q --template=; git add -A; git commit -qm before\n" +
      edit + "\ngit add -A; git diff --cached --binary -M");
  project.Write("mutants/" + name + ".patch",
                fmt::format("Defect: {}\nGate: g\n{}\n{}", name, kills.empty() ? "" : "Kills: " + kills + "\n", diff));
}

std::string Undisturbed(const std::string& lines) {
  return fmt::format("{}\n{}{}\n", records::Write(records::Witness{"before"}), lines,
                     records::Write(records::Witness{"after"}));
}

std::string Outcomes(const Ran& ran) {
  Strings outcomes;
  for (const auto& result : ran.All<records::MutantResult>()) {
    outcomes.push_back(fmt::format("{}={}", result.mutant, Name(result.outcome)));
  }
  std::ranges::sort(outcomes);
  return Join(outcomes, " ");
}

std::string Fingerprint(const Project& project) {
  std::string text;
  Walk(project.root(), [&](const std::string& path, const FileStat& stat) {
    if (stat.regular()) {
      text += fmt::format("{} {} {}\n", path, stat.Text(), Sha256(project.Read(path)));
    }
    return path != ".assay";
  });
  return text;
}

}  // namespace assay::test
