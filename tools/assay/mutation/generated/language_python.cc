// Python, with Triton's kernels. Python's own parser finds the sites, and each mutant is the edited file in a copy.
#include <algorithm>
#include <cctype>

#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/python_sites.h"
#include "tools/assay/mutation/generated/python_stage.h"

namespace assay {
namespace {

// Deeper in the tree, a folder such as `tools` is as likely to be a part of a package.
bool IsToolingFolder(std::string_view name, bool at_root) {
  const Strings at_the_root = {"bench", "benchmark", "benchmarks", "ci",       "cmake",   "dev",
                               "doc",   "docs",      "example",    "examples", "scripts", "tools"};
  return name.starts_with('.') || name == "site-packages" || (at_root && Has(at_the_root, name));
}

std::string_view ToolingPart(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (Has({"setup.py", "conftest.py", "noxfile.py", "conanfile.py", "versioneer.py", "tests.py"}, name)) {
    return path;
  }
  std::size_t start = 0;
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', start)) {
    if (IsToolingFolder(path.substr(start, end - start), start == 0)) {
      return path.substr(0, end);
    }
    start = end + 1;
  }
  return "";
}

// Past the closing quotes. Even in a raw string, a quote after a backslash closes nothing.
std::size_t EndOfString(std::string_view code, std::size_t at, std::string_view quotes) {
  for (at += quotes.size(); at < code.size(); ++at) {
    if (code.substr(at).starts_with(quotes) || (quotes.size() == 1 && code[at] == '\n')) {
      return at + quotes.size();
    }
    if (code[at] == '\\') {
      at += code.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    }
  }
  return code.size();
}

// A string in triple quotes is mostly a docstring, and becomes a character that is neither a comment nor code.
std::string BlankedPython(std::string_view code) {
  std::string blanked(code);
  for (std::size_t at = 0, end = 0; (at = code.find_first_of("#\"'", end)) != std::string_view::npos;) {
    const std::string triple(3, code[at]);
    char filler = '_';
    if (code[at] == '#') {
      end = std::min(code.find_first_of("\r\n", at), code.size());
      filler = ' ';
    } else if (code.substr(at).starts_with(triple)) {
      end = EndOfString(code, at, triple);
      filler = '`';
    } else {
      end = EndOfString(code, at, code.substr(at, 1));
    }
    blanked.replace(at, end - at, end - at, filler);
  }
  return blanked;
}

std::optional<std::string> PythonOnOneLine(std::string_view code) {
  const std::string blanked = BlankedPython(code);
  const auto is_blank = [&](std::size_t i) {
    return std::isspace(static_cast<unsigned char>(blanked[i])) != 0 || blanked[i] == '\\';
  };
  std::string line;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!is_blank(i)) {
      line += code[i];
    } else if (i == 0 || !is_blank(i - 1)) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace

Language PythonLanguage() {
  return {.name = "Python",
          .parser = "Python",
          .highlighted = "python",
          .comment_starts = {"#"},
          .owns = [](std::string_view path) { return path.ends_with(".py"); },
          .tooling_part = ToolingPart,
          .blanked = BlankedPython,
          .on_one_line = PythonOnOneLine,
          .why_unread = [](const records::MutantSource& file) { return "has no sites, since " + file.problem; },
          .list = [](const ListRequest& request) { return ListPythonSites(request.root, request.files); },
          .run_stage = RunPythonStage};
}

}  // namespace assay
