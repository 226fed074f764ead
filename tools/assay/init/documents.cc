#include "tools/assay/init/documents.h"

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

const Strings kCode = {"*.rs",    "*.py",           "*.c",         "*.cc",        "*.cpp",    "*.cu", "*.sh",
                       "*.cmake", "CMakeLists.txt", "meson.build", "[Mm]akefile", "!/docs/**"};

// Outside lines that are comments.
NameSet DocumentsNamedInCode(const ProjectFiles& files) {
  Regex comment(R"(^\s*(//|/?\*|#(?![!\[])))");
  Regex document(R"((?<![\w.-])([\w.-]++(?<=\.md)|(?<=["'(]|\./|\}/)docs(?=["')/])))");
  NameSet names;
  for (const std::string& path : files.Matching(kCode)) {
    const std::string text = files.Text(path);
    for (const std::string_view line : Split(text, '\n')) {
      for (std::size_t from = 0; document.Search(line, from) && !comment.Search(line); from = document.End()) {
        names.emplace(document.Group(1));
      }
    }
  }
  return names;
}

}  // namespace

Strings UnreadDocuments(const ProjectFiles& files) {
  const NameSet named = DocumentsNamedInCode(files);
  Strings patterns;
  if (!named.contains("docs") || !files.HasAny({"/docs/"})) {
    patterns.emplace_back("docs/**");
  }
  patterns.emplace_back("/*.md");
  for (const std::string& path : files.Matching({"/*.md"})) {
    if (named.contains(path)) {
      patterns.push_back("!" + LiteralPattern(path));
    }
  }
  return patterns;
}

}  // namespace assay
