#include "tools/assay/init/starter.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr const char* kCardKeys =
    "gpus = 1\n"
    "# With the whole tree as its inputs, every merge makes this gate's evidence stale. After a run,\n"
    "# `assay inputs --write` narrows them to what the gate reads.\n";

// A gate that the user may want, under the reason why it is not in force.
std::string Offered(const std::string& why, const std::string& gate) {
  std::string text = fmt::format("\n# {} To add this gate, take the first # off each line.\n", why);
  for (const std::string_view line : Split(Trim(gate, "\n"), '\n')) {
    text += fmt::format("# {}\n", line);
  }
  return text;
}

class Starter {
 public:
  explicit Starter(const Workspace& workspace) : workspace_(workspace) {
    const std::string listed = workspace.git().Run({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
    const Globs products({"/build/", "/target/", "site-packages/", "node_modules/"});
    for (const std::string_view path : Split(listed, '\0')) {
      if (!products.Matches(path)) {
        files_.emplace_back(path);
      }
    }
  }

  std::string Text() {
    if (Has(files_, "CMakeLists.txt")) {
      AddCtest();
    }
    if (Has(files_, "Cargo.toml")) {
      Add(Table("cargo", "cargo", "cargo test --workspace --no-run", "cargo test --workspace --no-fail-fast",
                "/target/"));
    }
    if (!Matching({"pytest.ini", "conftest.py", "test_*.py", "*_test.py"}).empty()) {
      AddPytest();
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
  // The first gate is taken to be the one that runs the project's CUDA code.
  void Add(const std::string& gate) { gates_ += gates_.empty() && HasCuda() ? gate + kCardKeys : gate; }

  void AddCtest() {
    const std::string folder = Tracks("build/") ? "build-assay" : "build";
    const std::string option = CudaOptionThatIsOff();
    if (option.empty()) {
      return Add(Ctest("ctest", folder, ""));
    }
    gates_ += Ctest("ctest", folder, "");
    gates_ += Offered(option + " is off by default, so the gate above runs no CUDA.",
                      Ctest("ctest_cuda", folder + "-cuda", " -D" + option + "=ON") + kCardKeys);
  }

  void AddPytest() {
    std::string gate = Table("pytest", "pytest", "",
                             FindProgram("pytest", CurrentEnv(), ".") ? "pytest" : "python3 -m pytest", "__pycache__/");
    const bool in_src = !Matching({"/src/*/__init__.py"}).empty();
    if (in_src || !Matching({"/*/__init__.py", "!/test*/__init__.py"}).empty()) {
      gate += fmt::format("env = {{ PYTHONPATH = \"{}\" }}  # Test this tree, and not an installed copy of it.\n",
                          in_src ? "src" : ".");
    }
    const Strings ours = {"/pytest.ini", "/pyproject.toml", "/setup.py",           "/tox.ini",           "/conftest.py",
                          "/test_*.py",  "/*_test.py",      "/test*/**/test_*.py", "/test*/**/*_test.py"};
    if (gates_.empty() || !Matching(ours).empty()) {
      return Add(gate);
    }
    gates_ += Offered("Only a subfolder has Python tests.", gate);
  }

  std::string Ctest(const std::string& name, const std::string& folder, const std::string& flags) const {
    const bool ninja = FindProgram("ninja", CurrentEnv(), ".").has_value();
    return Table(name, "ctest",
                 fmt::format("cmake -S . -B {0}{1}{2} && cmake --build {0}", folder, ninja ? " -G Ninja" : "", flags),
                 fmt::format("ctest --test-dir {} --output-on-failure", folder), "/" + folder + "/");
  }

  bool HasCuda() const { return !Matching({"*.cu"}).empty(); }

  // Such as GGML_CUDA or USE_CUDA; empty when there is none.
  std::string CudaOptionThatIsOff() const {
    Regex option(R"((?mi)^\s*option\s*\(\s*((?:\w+_)?CUDA)\s+"[^"]*"\s*(?:OFF|FALSE|NO|0)?\s*\))");
    const std::string lists = ReadText(workspace_.root() / "CMakeLists.txt", 16 * kMiB);
    return HasCuda() && option.Search(lists) ? std::string(option.Group(1)) : "";
  }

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

  // Whether the user's own builds have left files that git would add.
  bool HasLeftovers(const std::string& products) const {
    const std::string listed = workspace_.git().Run({"ls-files", "-z", "--others", "--exclude-standard"});
    const Globs globs({products});
    return std::ranges::any_of(Split(listed, '\0'), [&](std::string_view path) { return globs.Matches(path); });
  }

  std::string Table(const std::string& name, const std::string& runner, const std::string& build,
                    const std::string& command, const std::string& products) const {
    std::string text = fmt::format("\n[gate.{}]\n", name);
    if (!build.empty()) {
      text += fmt::format("build = \"{}\"\n", build);
    }
    text += fmt::format("command = \"{}\"\nrunner = \"{}\"\n", command, runner);
    return HasLeftovers(products) ? text + fmt::format("outputs = [\"{}\"]\n", products) : text;
  }

  const Workspace& workspace_;
  Strings files_;
  std::string gates_;
};

}  // namespace

std::string StarterConfig(const Workspace& workspace) { return Starter(workspace).Text(); }

}  // namespace assay
