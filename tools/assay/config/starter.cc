#include "tools/assay/config/starter.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/glob.h"

namespace assay {
namespace {

// A TOML list of strings.
std::string List(const Strings& items) {
  Strings quoted;
  for (const std::string& item : items)
    quoted.push_back('"' + ReplaceAll(ReplaceAll(Printable(item), "\\", "\\\\"), "\"", "\\\"") + '"');
  return "[" + Join(quoted) + "]";
}

class Starter {
 public:
  explicit Starter(const Workspace& workspace) : workspace_(workspace) {
    const std::string listed = workspace.git().Run({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
    const Globs products({"/build/", "/target/", "site-packages/", "node_modules/"});
    for (const std::string_view path : Split(listed, '\0')) {
      if (!products.Matches(path)) files_.emplace_back(path);
    }
  }

  std::string Text() {
    if (Has(files_, "CMakeLists.txt")) {
      const std::string folder = Tracks("build/") ? "build-assay" : "build";
      const bool ninja =
          !Stat(workspace_.root() / folder / "CMakeCache.txt") && FindProgram("ninja", CurrentEnv(), ".");
      AddGate("ctest", fmt::format("cmake -S . -B {0}{1} && cmake --build {0}", folder, ninja ? " -G Ninja" : ""),
              fmt::format("ctest --test-dir {} --output-on-failure", folder), {"/" + folder + "/"});
    }
    if (Has(files_, "Cargo.toml")) {
      AddGate("cargo", "cargo test --workspace --no-run", "cargo test --workspace --no-fail-fast", {"/target/"});
    }
    if (!Matching({"pytest.ini", "conftest.py", "test_*.py", "*_test.py"}).empty()) {
      AddGate("pytest", "", FindProgram("pytest", CurrentEnv(), ".") ? "pytest" : "python3 -m pytest",
              {"__pycache__/"});
    }
    if (gates_.empty()) {
      throw Refused(
          "found no CMakeLists.txt, Cargo.toml or pytest tests here; for any other command, write a gate with "
          "`runner = \"plain\"` or \"junit\" in assay.toml");
    }
    return "version = 1\n\n[evidence]\n# Every other file is an input of every gate.\nignore = [\"docs/**\", "
           "\"/*.md\"]\n" +
           gates_;
  }

 private:
  bool Tracks(std::string_view folder) const {
    return !workspace_.git().Run({"ls-files", "--", std::string(folder)}).empty();
  }

  Strings Matching(const Strings& patterns) const {
    const Globs globs(patterns);
    Strings found;
    std::ranges::copy_if(files_, std::back_inserter(found),
                         [&](const std::string& path) { return globs.Matches(path); });
    return found;
  }

  // Whole folders, so that a new header or golden file in them counts.
  Strings SuggestedInputs() const {
    Strings patterns = {"*.c", "*.cc",  "*.cpp", "*.cxx",          "*.cu",    "*.cuh",
                        "*.h", "*.hpp", "*.rs",  "CMakeLists.txt", "*.cmake", "Cargo.*"};
    std::ranges::copy(Config().TestPatterns(), std::back_inserter(patterns));
    std::set<std::string> inputs;
    for (const std::string& path : Matching(patterns)) {
      const std::size_t slash = path.find('/');
      const std::string extension = fs::path(path).extension();
      const bool source = slash == std::string::npos && !Has({"", ".txt", ".toml", ".lock"}, extension);
      inputs.insert(source ? "/*" + extension
                           : LiteralPattern(path.substr(0, slash)) + (slash == std::string::npos ? "" : "/**"));
    }
    return {inputs.begin(), inputs.end()};
  }

  void AddGate(const std::string& runner, const std::string& build, const std::string& command, Strings outputs) {
    const bool first = gates_.empty();
    gates_ += fmt::format("\n[gate.{}]\n", runner);
    if (!build.empty()) gates_ += fmt::format("build = \"{}\"\n", build);
    gates_ += fmt::format("command = \"{}\"\nrunner = \"{}\"\n", command, runner);
    std::erase_if(outputs, [&](const std::string& folder) {
      return Tracks(Trim(folder, "/")) ||
             workspace_.git()
                     .Try({"check-ignore", "-q", "--no-index", std::string(Trim(folder, "/")) + "/a.pyc"})
                     .code == 0;
    });
    if (!outputs.empty()) gates_ += fmt::format("outputs = {}\n", List(outputs));
    if (!first || Matching({"*.cu"}).empty()) return;
    gates_ += fmt::format(
        "gpus = 1\n"
        "# With the whole tree as its inputs, every merge makes this gate's evidence stale. To narrow them, add\n"
        "# to this line what the tests read when they run, and take away its #:\n"
        "# inputs = {}\n",
        List(SuggestedInputs()));
  }

  const Workspace& workspace_;
  Strings files_;
  std::string gates_;
};

}  // namespace

std::string StarterConfig(const Workspace& workspace) { return Starter(workspace).Text(); }

}  // namespace assay
