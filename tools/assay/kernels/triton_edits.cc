#include "tools/assay/kernels/triton_edits.h"

#include <algorithm>
#include <memory>

#include "tools/assay/base/hash.h"
#include "tools/assay/kernels/declared.h"
#include "tools/assay/kernels/python_module.h"

namespace assay {
namespace {

// A statement that may give a name its value.
struct Binding {
  Span scope;               // The function that holds it, or the whole file.
  std::vector<Span> spans;  // Itself, and the heads of the `if`s and loops that it stands under.
};

class Module {
 public:
  explicit Module(std::string_view text) : tokens(text, Syntax::kPython), imports(ImportsOf(tokens)) {
    for (const PythonFunction& function : FunctionsOf(tokens, imports)) {
      functions_[function.name - 1] = function;
    }
    ReadBlock(tokens.All(), tokens.All(), {});
  }

  Span FunctionAt(std::string_view text, const DeclaredKernel& kernel) const {
    for (const auto& [def, function] : functions_) {
      const std::string_view name = tokens[function.name].text;
      if (name == kernel.name && std::count(text.data(), name.data(), '\n') + 1 == kernel.line) {
        return function.whole;
      }
    }
    return {};
  }

  const Tokens tokens;
  const PythonImports imports;
  std::multimap<std::string_view, Binding> bindings;

 private:
  void ReadBlock(Span block, Span scope, const std::vector<Span>& outer_heads) {
    std::vector<Span> heads = outer_heads;
    for (std::size_t at = block.first; at < block.end; at = StatementEnd(tokens, at)) {
      if (!tokens.IsAny(at, {"elif", "else", "except", "finally"})) {
        heads = outer_heads;
      }
      ReadStatement(at, scope, heads);
    }
  }

  // The head of a compound statement stays in `heads`, since it decides whether a later `else` runs.
  void ReadStatement(std::size_t at, Span scope, std::vector<Span>& heads) {
    const Span line{at, tokens.LineEnd(at)};
    const Span under{line.end, StatementEnd(tokens, at)};
    const auto function = functions_.find(at);
    if (function != functions_.end()) {
      Bind(at + 1, function->second.whole, scope, heads);
      scope = function->second.whole;
    } else if (tokens.Is(at, "class")) {
      Bind(at + 1, {at, under.end}, scope, heads);
      scope = {at, under.end};
    } else {
      BindTargets(line, scope, heads);
    }
    if (under.size() > 0 && tokens[at].column < kMaxNesting) {
      heads.push_back(line);
      ReadBlock(under, scope, heads);
    }
  }

  // A method call such as `configs.append(x)` may change its object, and so counts as an assignment to it.
  void BindTargets(Span line, Span scope, const std::vector<Span>& heads) {
    std::size_t end = line.first + (tokens.Is(line.first + 1, ".") ? 1 : 0);
    for (std::size_t at = line.first; at < line.end; at = tokens.Next(at)) {
      end = tokens.IsAny(at, {"=", "+=", "*="}) || (tokens.Is(line.first, "for") && tokens.Is(at, "in")) ? at : end;
    }
    if (tokens.IsAny(line.first, {"import", "from"}) && !heads.empty()) {
      end = line.end;
    }
    for (std::size_t at = line.first; at < end; ++at) {
      const bool is_annotation = tokens.Is(at, ":") && tokens[line.first].word() && at == line.first + 1;
      if (is_annotation && !tokens.IsAny(line.first, {"else", "try"})) {
        return;
      }
      if (tokens[at].word() && !tokens.Is(at - 1, ".") && !tokens.IsAny(at, {"for", "if", "else", "import", "from"})) {
        Bind(at, line, scope, heads);
      }
    }
  }

  void Bind(std::size_t name, Span statement, Span scope, std::vector<Span> spans) {
    spans.push_back(statement);
    bindings.emplace(tokens[name].text, Binding{scope, std::move(spans)});
  }

  std::map<std::size_t, PythonFunction> functions_;  // By the place of their `def`.
};

// With the depth of each line, which is its meaning in Python, and not its indentation.
std::string HashOf(const Tokens& tokens, Span span) {
  std::string text;
  std::vector<std::size_t> columns;
  for (std::size_t at = span.first; at < span.end; ++at) {
    const bool starts = StartsStatement(tokens, at);
    if (starts && tokens[at].string() && tokens.LineEnd(at) == at + 1) {
      continue;
    }
    if (starts) {
      std::erase_if(columns, [&](std::size_t column) { return column >= tokens[at].column; });
      columns.push_back(tokens[at].column);
      text += fmt::format("\n{}", columns.size());
    }
    text.append(" ").append(tokens[at].text);
  }
  std::erase(text, '\r');
  return Sha256(text);
}

class Package {
 public:
  explicit Package(const SourceFiles& files) : files_(files) {
    for (const auto& [path, text] : files) {
      std::string_view stem(path.data(), path.size() - std::string_view(".py").size());
      if (stem.ends_with("/__init__")) {
        stem = stem.substr(0, stem.rfind('/'));
      }
      by_stem_.emplace(stem, &path);
      by_import_.emplace(stem, &path);
      // Any folder that is no package itself may be on the search path.
      for (std::size_t slash = stem.find('/'); slash != std::string_view::npos; slash = stem.find('/', slash + 1)) {
        if (!files.contains(std::string(stem.substr(0, slash)) + "/__init__.py")) {
          by_import_.emplace(stem.substr(slash + 1), &path);
        }
      }
    }
  }

  std::vector<EditedKernel> Kernels() {
    std::vector<DeclaredKernel> declared;
    for (const auto& [path, text] : files_) {
      std::ranges::copy(DeclaredKernels(path, text), std::back_inserter(declared));
    }
    MarkImportedHelpers(declared);
    std::vector<EditedKernel> kernels;
    for (const DeclaredKernel& kernel : declared) {
      if (!kernel.helper) {
        kernels.push_back({.name = kernel.name, .file = kernel.file, .line = kernel.line, .sha256 = Identity(kernel)});
      }
    }
    return kernels;
  }

 private:
  using Chain = Strings;  // The words of a dotted name.

  const Module& ModuleAt(const std::string& path) {
    std::unique_ptr<Module>& module = modules_[path];
    try {
      module = module ? std::move(module) : std::make_unique<Module>(files_.at(path));
    } catch (const Refused&) {
      module = std::make_unique<Module>("");  // Python cannot read it either.
    }
    return *module;
  }

  std::string Identity(const DeclaredKernel& kernel) {
    reached_.clear();
    followed_.clear();
    hashes_.clear();
    Reach(kernel.file, ModuleAt(kernel.file).FunctionAt(files_.at(kernel.file), kernel));
    while (!unread_.empty()) {
      const auto [path, span] = unread_.back();
      unread_.pop_back();
      Read(path, span);
    }
    return Sha256(Join({hashes_.begin(), hashes_.end()}));
  }

  void Reach(const std::string& path, Span span) {
    if (reached_.emplace(path, span.first, span.end).second) {
      unread_.emplace_back(path, span);
    }
  }

  void Read(const std::string& path, Span span) {
    const Tokens& tokens = ModuleAt(path).tokens;
    hashes_.insert(HashOf(tokens, span));
    std::set<Chain> names;
    for (std::size_t at = span.first; at < span.end; ++at) {
      if (!tokens[at].word() || tokens.IsAny(at - 1, {".", "def"})) {
        continue;
      }
      Chain chain = {std::string(tokens[at].text)};
      for (; tokens.Is(at + 1, ".") && tokens[at + 2].word(); at += 2) {
        chain.emplace_back(tokens[at + 2].text);
      }
      names.insert(std::move(chain));
    }
    for (const Chain& chain : names) {
      Follow(path, chain, span);
    }
  }

  // `user` holds the name, and is the whole file for a name that another file imports.
  void Follow(const std::string& path, const Chain& chain, Span user) {
    const Module& module = ModuleAt(path);
    const auto [first, last] = module.bindings.equal_range(chain.front());
    for (auto binding = first; binding != last; ++binding) {
      const auto& [scope, spans] = binding->second;
      const bool is_visible = scope.first <= user.first && user.end <= scope.end;
      const bool is_local =
          user.first <= spans.back().first && spans.back().end <= user.end && user.size() < module.tokens.size();
      if (is_visible && !is_local) {
        std::ranges::for_each(spans, [&](Span span) { Reach(path, span); });
      }
    }
    if (!followed_.emplace(path, chain).second) {
      return;
    }
    for (const auto& [name, import] : module.imports) {
      if (name == "*") {
        FollowInto(path, import.module, chain);
      } else if (name == chain.front()) {
        FollowImport(path, import, chain);
      }
    }
  }

  void FollowImport(const std::string& path, const PythonImport& import, Chain chain) {
    const std::string bound = chain.front();
    chain.front() = import.member;
    std::erase(chain, "");
    if (!FollowInto(path, import.module, chain)) {
      hashes_.insert(fmt::format("{} is {} {}", bound, import.module, import.member));
    }
  }

  // Each word of the chain may name a submodule. Returns whether the tree has any of the modules.
  bool FollowInto(const std::string& importer, std::string module, Chain chain) {
    bool found = false;
    for (; !chain.empty(); chain.erase(chain.begin())) {
      for (const std::string& path : FilesOf(importer, module)) {
        found = true;
        Follow(path, chain, ModuleAt(path).tokens.All());
      }
      module += (module.ends_with('.') ? "" : ".") + chain.front();
    }
    return found;
  }

  Strings FilesOf(const std::string& importer, const std::string& module) const {
    const std::size_t dots = std::min(module.find_first_not_of('.'), module.size());
    const std::string name = ReplaceAll(module.substr(dots), ".", "/");
    fs::path folder = fs::path(importer).parent_path();
    for (std::size_t up = 1; up < dots; ++up) {
      folder = folder.parent_path();
    }
    Strings paths;
    const auto add = [&](const Index& index, std::string_view key) {
      const auto [first, last] = index.equal_range(key);
      std::transform(first, last, std::back_inserter(paths), [](const auto& item) { return *item.second; });
    };
    add(by_stem_, Trim((folder / name).native(), "/"));
    if (dots == 0) {
      add(by_import_, name);
    }
    return paths;
  }

  using Index = std::multimap<std::string_view, const std::string*>;

  const SourceFiles& files_;
  Index by_stem_, by_import_;  // "a/b" leads to a/b.py or a/b/__init__.py, and as an import also to src/a/b.py.
  std::map<std::string, std::unique_ptr<Module>> modules_;

  // Of the kernel whose identity is being found.
  std::set<std::tuple<std::string, std::size_t, std::size_t>> reached_;
  std::vector<std::pair<std::string, Span>> unread_;
  std::set<std::pair<std::string, Chain>> followed_;
  NameSet hashes_;
};

}  // namespace

std::vector<EditedKernel> EditedTritonKernels(const SourceTexts& python) {
  return DifferingKernels(Package(python.before()).Kernels(), Package(python.after()).Kernels());
}

}  // namespace assay
