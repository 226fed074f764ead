#include "tools/assay/init/cmake_scripts.h"

#include <algorithm>
#include <cctype>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr int kMostDepth = 32;
constexpr std::size_t kMostValueBytes = 16 * 1024;

// Parentheses, bracket arguments, quoted arguments and words, without the comments.
Strings Tokens(std::string_view text) {
  Regex token(R"re((?s)#?\[(=*)\[.*?(?:\]\1\]|\z)|#[^\n]*+|"(?:[^"\\]++|\\.)*+"?|[()]|(?:[^\s()#"\\]++|\\.)++)re");
  Strings tokens;
  for (std::size_t from = 0; token.Search(text, from); from = token.End()) {
    if (!token.Group(0).starts_with('#')) {
      tokens.emplace_back(token.Group(0));
    }
  }
  return tokens;
}

std::vector<CmakeCall> CallsIn(std::string_view text) {
  std::vector<CmakeCall> calls;
  std::string name;
  int depth = 0;
  for (const std::string& token : Tokens(text)) {
    if (token == "(") {
      if (depth++ == 0) {
        std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
        calls.push_back({.name = name});
      }
    } else if (token == ")") {
      depth = std::max(0, depth - 1);
    } else if (depth == 0) {
      name = token;
    } else {
      calls.back().arguments.emplace_back(Trim(token, "\""));
    }
  }
  return calls;
}

Strings RequiredBy(const Strings& condition) {
  Strings words;
  if (Has(condition, "OR")) {
    return words;
  }
  bool negated = false;
  for (const std::string& word : condition) {
    if (!negated) {
      words.emplace_back(Trim(word, "${}"));
    }
    negated = word == "NOT";
  }
  return words;
}

class Reader {
 public:
  explicit Reader(const ProjectFiles& files) : files_(files) {
    for (const std::string& path : files.Matching({"*.cmake"})) {
      modules_.emplace(fs::path(path).stem(), path);
    }
    for (const char* name : {"CMAKE_BINARY_DIR", "PROJECT_BINARY_DIR"}) {
      scripts.variables[name] = CmakeScripts::kBinaryFolder;
    }
  }

  void Read(const std::string& path, const fs::path& folder, int depth) {
    if (depth > kMostDepth || !read_.insert(path).second) {
      return;
    }
    for (CmakeCall& call : CallsIn(files_.Text(path))) {
      call.folder = folder;
      Complete(call);
      TrackConditions(call);
      Learn(call);
      scripts.calls.push_back(call);
      Follow(call, depth + 1);
    }
  }

  CmakeScripts scripts;

 private:
  void Complete(CmakeCall& call) {
    for (std::string& argument : call.arguments) {
      argument = Expanded(argument);
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(conditions_.size(), kMostDepth); ++i) {
      call.guards.insert(call.guards.end(), conditions_[i].begin(), conditions_[i].end());
    }
  }

  std::string Expanded(std::string_view argument) {
    std::string text;
    while (text.size() < kMostValueBytes && variable_.Search(argument)) {
      const auto known = scripts.variables.find(variable_.Group(1));
      text += argument.substr(0, variable_.End() - variable_.Group(0).size());
      text += known == scripts.variables.end() ? variable_.Group(0) : known->second;
      argument.remove_prefix(variable_.End());
    }
    return text.append(argument).substr(0, kMostValueBytes);
  }

  void TrackConditions(const CmakeCall& call) {
    if (Has({"elseif", "else", "endif"}, call.name) && !conditions_.empty()) {
      conditions_.pop_back();
    }
    if (Has({"if", "elseif"}, call.name)) {
      conditions_.push_back(First(RequiredBy(call.arguments), kMostDepth));
    } else if (call.name == "else") {
      conditions_.emplace_back();
    }
  }

  void Learn(const CmakeCall& call) {
    const std::string name = call.Argument(0);
    if (call.name == "project" && scripts.project.empty()) {
      scripts.project = scripts.variables["PROJECT_NAME"] = scripts.variables["CMAKE_PROJECT_NAME"] = name;
    } else if (call.name.ends_with("option")) {  // Also cmake_dependent_option, and a project's own wrappers.
      Declare(name, call.Argument(2));
    } else if (call.name == "set" && call.Argument(2) == "CACHE" && call.Argument(3) == "BOOL") {
      Declare(name, call.Argument(1));
    } else if (call.name == "set" && call.arguments.size() > 1) {
      Assign(call);
    }
  }

  void Assign(const CmakeCall& call) {
    const Strings values(call.arguments.begin() + 1,
                         std::find(call.arguments.begin() + 1, call.arguments.end(), "CACHE"));
    scripts.variables[call.Argument(0)] = Join(values, ";");
  }

  void Declare(const std::string& name, std::string_view value) {
    if (plain_name_.Search(name) && declared_.insert(name).second) {
      scripts.options.push_back({name, CmakeTruth(value)});
    }
  }

  void Follow(const CmakeCall& call, int depth) {
    const std::string argument = call.Argument(0);
    if (call.name == "add_subdirectory") {
      const std::string below =
          ReplaceAll(ReplaceAll(argument, "${CMAKE_CURRENT_SOURCE_DIR}", "."), "${PROJECT_SOURCE_DIR}", ".");
      const fs::path lists = (call.folder / below / "CMakeLists.txt").lexically_normal();
      Read(lists, lists.parent_path(), depth);
    } else if (call.name == "include") {
      if (const auto module = modules_.find(fs::path(argument).stem()); module != modules_.end()) {
        Read(module->second, call.folder, depth);
      }
    }
  }

  const ProjectFiles& files_;
  std::map<std::string, std::string> modules_;
  std::vector<Strings> conditions_;
  NameSet read_, declared_;
  Regex variable_{R"(\$\{(\w+)\})"};
  Regex plain_name_{R"(^[\w.+-]+\z)"};
};

}  // namespace

CmakeScripts ReadCmakeScripts(const ProjectFiles& files) {
  Reader reader(files);
  reader.Read("CMakeLists.txt", "", 0);
  return std::move(reader.scripts);
}

BuildOption::Default CmakeTruth(std::string_view value) {
  if (Occurs("(?i)^(|0|off|no|n|false)$", value)) {
    return BuildOption::Default::kOff;
  }
  return Occurs("(?i)^(1|on|yes|y|true)$", value) ? BuildOption::Default::kOn : BuildOption::Default::kComputed;
}

}  // namespace assay
