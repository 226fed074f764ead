// What observing, and building in a copy, add to a project's own build.
#include <iterator>

#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

constexpr int kParts = 12;
constexpr const char* kConfigure = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release";
constexpr const char* kBuild = "cmake --build build";

// It takes as long to compile as an ordinary source that uses the standard library.
constexpr const char* kPart = R"(#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <unordered_map>

#include "config.h"

std::string NAME(const std::string& text) {
  std::istringstream in(text);
  std::unordered_map<std::string, int> counts;
  for (std::string word; in >> word;) ++counts[std::filesystem::path(word).stem()];
  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::shuffle(ranked.begin(), ranked.end(), std::mt19937(SEED));
  std::stable_sort(ranked.begin(), ranked.end(), [](auto& a, auto& b) { return a.second > b.second; });
  std::map<int, std::vector<std::string>, std::greater<>> by_count;
  for (const auto& [word, count] : ranked) by_count[count].push_back(word);
  std::ostringstream out;
  for (const auto& [count, words] : by_count) out << count << ' ' << words.front() << '\n';
  return out.str();
}
)";

void WritePart(const Project& project, int number) {
  project.Write(fmt::format("src/part{}.cc", number), ReplaceAll(kPart, "NAME", fmt::format("Part{}", number)));
}

// A library with a header from configure_file, and a test program. The gate builds with `build`.
void WriteLibrary(const Project& project, int parts, const std::string& build) {
  std::string sources;
  for (int i = 0; i < parts; ++i) {
    WritePart(project, i);
    sources += fmt::format(" src/part{}.cc", i);
  }
  project.Write("config.h.in", "#define SEED @SEED@\n");
  project.Write("check.cc", R"(#include <iostream>
std::string Part0(const std::string&);
int main() { std::cout << (Part0("a b a") == "2 a\n1 b\n" ? "ok\n" : "wrong\n"); }
)");
  project.Write("CMakeLists.txt", fmt::format(R"(cmake_minimum_required(VERSION 3.20)
project(parts CXX)
set(CMAKE_CXX_STANDARD 17)
set(SEED 1)
configure_file(config.h.in config.h)
add_library(parts{})
target_include_directories(parts PRIVATE ${{CMAKE_BINARY_DIR}})
add_executable(check check.cc)
target_link_libraries(check parts)
)",
                                              sources));
  project.Gate(fmt::format("build = '{}'\n{}", build, Plain("build/check")));
  project.Commit();
}

std::string AlwaysConfiguring() { return fmt::format("{} && {}", kConfigure, kBuild); }
std::string ConfiguringOnce() { return fmt::format("test -e build/build.ninja || {} && {}", kConfigure, kBuild); }

void ObservedBuildFromNothing(benchmark::State& state) {
  const Project project;
  WriteLibrary(project, kParts, AlwaysConfiguring());
  const std::string bare = fmt::format("rm -rf build; {} && build/check", AlwaysConfiguring());
  for ([[maybe_unused]] auto _ : state) {
    const double ratio = MedianRatio(state, project, {.baseline = bare, .measured = "assay run --clean"}, 5);
    Report(state, "added_percent", 100 * (ratio - 1), 5);
  }
}

void EditOfOneFile(benchmark::State& state, const std::string& build) {
  const Project project;
  WriteLibrary(project, kParts, build);
  const Rivals rivals{.baseline = build + " && build/check",
                      .measured = "assay run",
                      .before_both = "echo \"int edit_$(date +%s%N) = 1;\" >>src/part1.cc"};
  project.Must(rivals.baseline + "; " + rivals.measured);
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "ratio", MedianRatio(state, project, rivals, 9), 1.2);
  }
}

// The path and the time of each object in assay's copy.
NameSet Objects(const Project& project) {
  const std::string listing = project.Must("find .assay/scratch -name '*.cc.o' -printf '%p %T@\\n'");
  NameSet objects;
  for (const std::string_view line : Split(listing, '\n')) {
    if (!line.empty()) {
      objects.emplace(line);
    }
  }
  return objects;
}

double ObjectsRecompiledByARun(const Project& project) {
  const NameSet before = Objects(project);
  if (before.empty()) {
    throw std::runtime_error("assay's copy has no objects to count");
  }
  project.Must("assay run");
  Strings replaced;
  std::ranges::set_difference(before, Objects(project), std::back_inserter(replaced));
  return static_cast<double>(replaced.size());
}

void EditsOfCMakeLists(benchmark::State& state, const std::string& build) {
  constexpr int kFewParts = 3;
  const Project project;
  WriteLibrary(project, kFewParts, build);
  project.Must("assay run");
  for ([[maybe_unused]] auto _ : state) {
    WritePart(project, kFewParts);
    project.Replace("CMakeLists.txt", "add_library(parts", fmt::format("add_library(parts src/part{}.cc", kFewParts));
    Report(state, "recompiled_for_a_new_source", ObjectsRecompiledByARun(project), 1);
    project.Replace("CMakeLists.txt", "add_executable", "enable_testing()\nadd_executable");
    Report(state, "recompiled_for_a_new_line", ObjectsRecompiledByARun(project), 1);
    // The flag is the test program's alone, so its one object must be compiled again.
    project.Replace("CMakeLists.txt", "target_link", "target_compile_definitions(check PRIVATE NEW)\ntarget_link");
    Report(state, "recompiled_for_a_flag_of_one", ObjectsRecompiledByARun(project), 2);
  }
}

BENCHMARK(ObservedBuildFromNothing)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(EditOfOneFile, always_configuring, AlwaysConfiguring())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(EditOfOneFile, configuring_once, ConfiguringOnce())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(EditsOfCMakeLists, always_configuring, AlwaysConfiguring())->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(EditsOfCMakeLists, configuring_once, ConfiguringOnce())->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
