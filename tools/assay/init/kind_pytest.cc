// pytest, with the tree's own packages first on the path, and a card if the Python code uses one.
#include "tools/assay/init/kinds.h"

namespace assay {
namespace {

const Strings kTests = {"test_*.py", "*_test.py"};

// Imports of libraries that need a card, and the ways in which PyTorch code asks for one.
constexpr const char* kUsesCuda =
    R"((?m)^[ \t]*(import|from)[ \t]+(triton|cupy|pycuda|tilelang|cutlass|cuda|numba\.cuda|numba[ \t]+import[ \t]+cuda)\b)"
    R"(|^[^#\n]*?(\btorch\.cuda\b|\.cuda\(|\bCUDAExtension\b|importorskip\(.(triton|cupy)\b)"
    R"(|(?i:device)\w*["']?[ \t]*[=(,][ \t\[(]*f?["']cuda\b|\.to\(f?["']cuda\b))";

bool UsesCuda(const ProjectFiles& files) {
  return files.Mention({"*.py", "!/docs/**", "!/example*/**", "!/bench*/**", "!/scripts/**"}, kUsesCuda);
}

// The folders from which the project's packages are imported.
Strings ImportRoots(const ProjectFiles& files) {
  Strings roots;
  for (const std::string folder : {"src", "python", "python/src", "src/python"}) {
    const std::string in = "/" + folder + "/";
    const bool has_code = files.HasAny(
        {in + "*/__init__.py", in + "*.py", "!" + in + "test*/__init__.py", "!test_*.py", "!setup.py", "!conftest.py"});
    if (has_code && !files.Has(folder + "/__init__.py")) {
      roots.push_back(folder);
    }
  }
  if (files.HasAny({"/*/__init__.py", "!/test*/__init__.py"})) {
    roots.emplace_back(".");
  }
  return roots;
}

std::string PytestCommand(const ProjectFiles& files) {
  std::string command = IsInstalled("pytest") ? "pytest" : "python3 -m pytest";
  // pytest looks for its settings in the folder that it is given, and above.
  const bool has_settings_below =
      files.HasAny({"/python/pytest.ini", "/python/pyproject.toml", "/python/setup.cfg", "/python/tox.ini"});
  if (has_settings_below && !files.HasAny({"test_*.py", "*_test.py", "!/python/**"})) {
    command += " python";
  }
  for (const std::string& folder : files.VendoredFoldersWith(kTests)) {
    command += " " + ShellQuote("--ignore=" + folder);
  }
  return command;
}

}  // namespace

Proposals PytestGates(const ProjectFiles& files) {
  if (!files.HasAny(kTests) && !files.HasAny({"pytest.ini", "conftest.py"})) {
    return {};
  }
  Proposal gate{.name = "pytest", .command = PytestCommand(files), .runner = "pytest", .products = "__pycache__/"};
  if (const Strings roots = ImportRoots(files); !roots.empty()) {
    gate.more_lines.push_back(
        fmt::format("env = {{ PYTHONPATH = {} }}  # Test this tree, and not an installed copy of it.",
                    TomlString(Join(roots, ":"))));
  }
  if (UsesCuda(files)) {
    gate.card = Proposal::Card::kYes;
  }
  const bool tests_the_project = files.HasAny({"/pytest.ini", "/pyproject.toml", "/setup.py", "/tox.ini",
                                               "/conftest.py", "/test_*.py", "/*_test.py", "/test*/**/test_*.py",
                                               "/test*/**/*_test.py", "/python/**/test_*.py", "/python/**/*_test.py"});
  if (!tests_the_project) {
    gate.Demote(Proposal::Standing::kLastResort, "Only a subfolder has Python tests.");
  }
  return {gate};
}

}  // namespace assay
