#include "tools/assay/kernels/declared.h"

#include <algorithm>
#include <mutex>

#include "tools/assay/base/regex.h"
#include "tools/assay/kernels/c_tokens.h"
#include "tools/assay/kernels/python_module.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

constexpr std::size_t kMaxHeadTokens = 2000;  // Outside brackets, between `__global__` and the body.

constexpr std::string_view kExcuseMark = "assay-unlaunched";

struct Excuse {
  std::string name, reason;  // The name is empty for one that stands at its kernel.
  std::size_t offset = 0;
};

// Each starts a comment. One with no reason excuses nothing.
std::vector<Excuse> ExcusesOf(std::string_view text) {
  thread_local Regex form(
      R"((?m)(?://|#|/\*|^[ \t]*\*)[ \t]*assay-unlaunched(?:\(([\w:]+)\))?:((?:(?!\*/)[^\r\n])*+))");
  std::vector<Excuse> excuses;
  for (std::size_t at = 0; Contains(text.substr(at), kExcuseMark) && form.Search(text, at); at = form.End()) {
    if (const std::string reason(Trim(Printable(form.Group(2)))); !reason.empty()) {
      excuses.push_back({std::string(form.Group(1)), reason, form.End()});
    }
  }
  return excuses;
}

// From the line after the token before the declaration, to the end of the line that has the kernel's name.
std::string ExcuseAt(std::string_view text, const Token& before, const Token& name) {
  const auto line_end = [&](const Token& token) {
    return std::min(text.find('\n', token.text.data() + token.text.size() - text.data()), text.size());
  };
  const std::size_t start = before.text.empty() ? 0 : line_end(before);
  const std::vector<Excuse> excuses = ExcusesOf(text.substr(start, line_end(name) - start));
  const auto unnamed = std::ranges::find(excuses, "", &Excuse::name);
  return unnamed == excuses.end() ? "" : unnamed->reason;
}

bool IsInString(const Tokens& tokens, const char* place) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at].text;
    if (tokens[at].string() && token.data() <= place && place < token.data() + token.size()) {
      return true;
    }
  }
  return false;
}

// The comment also declares a kernel that is not seen otherwise, such as one that a macro defines.
void AddNamedExcuses(const std::string& path, std::string_view text, const Tokens& tokens,
                     std::vector<DeclaredKernel>& kernels) {
  for (const Excuse& excuse : ExcusesOf(text)) {
    if (excuse.name.empty() || IsInString(tokens, text.data() + excuse.offset - 1)) {
      continue;
    }
    if (std::ranges::count(kernels, excuse.name, &DeclaredKernel::name) == 0) {
      const std::int64_t line = std::count(text.begin(), text.begin() + excuse.offset, '\n') + 1;
      kernels.push_back({.name = excuse.name, .file = path, .line = line});
    }
    for (DeclaredKernel& kernel : kernels) {
      kernel.excuse = kernel.name == excuse.name ? excuse.reason : kernel.excuse;
    }
  }
}

// The place before the template arguments that end at `at`, or else `at`.
std::size_t BeforeTemplateArguments(const Tokens& tokens, std::size_t at, std::size_t first) {
  for (int depth = 0; at > first && (depth > 0 || tokens.Is(at, ">")); --at) {
    depth += static_cast<int>(tokens.Is(at, ">")) - static_cast<int>(tokens.Is(at, "<"));
  }
  return at;
}

// The name of the function whose `__global__` is here, if it has a body. Macros may take arguments before the name, so
// it is the last word that does.
std::size_t DefinedName(const Tokens& tokens, std::size_t global) {
  std::size_t name = kNoToken;
  bool past_parameters = false;
  std::size_t at = global + 1;
  for (std::size_t steps = 0; steps < kMaxHeadTokens && at < tokens.size(); ++steps) {
    if (tokens.IsAny(at, {"{", "}", ";", "__global__"})) {
      return tokens.Is(at, "{") ? name : kNoToken;
    }
    past_parameters |= name != kNoToken && tokens.IsAny(at, {"requires", "->"});
    if (tokens.Is(at, "(") && !past_parameters) {
      const std::size_t word = BeforeTemplateArguments(tokens, at - 1, global);
      name = tokens[word].word() && !IsAttribute(tokens[word].text) ? word : name;
    }
    at = StartsDirective(tokens, at) ? NextLine(tokens, at) : tokens.Next(at);
  }
  return kNoToken;
}

// The first token of the declaration that holds this place.
std::size_t DeclarationStart(const Tokens& tokens, std::size_t at) {
  const std::size_t limit = at - std::min(at, kMaxHeadTokens);
  while (at > limit && !tokens.IsAny(at - 1, {";", "{", "}"})) {
    --at;
  }
  return at;
}

bool HasCLinkage(const Tokens& tokens, Span head) {
  for (std::size_t at = head.first; at < head.end; ++at) {
    if (tokens.Is(at, "extern") && tokens.Is(at + 1, "\"C\"")) {
      return true;
    }
  }
  return false;
}

// "a::b::" for the head of `namespace a::b {`. Empty for an anonymous namespace and for any other block.
std::string NamespacePrefix(const Tokens& tokens, Span head) {
  std::string prefix;
  for (std::size_t at = tokens.Find(head, {"namespace"}) + 1; at < head.end; at = tokens.Next(at)) {
    if (tokens[at].word() && !tokens.Is(at, "inline") && !tokens.Is(at + 1, "(")) {
      prefix.append(tokens[at].text).append("::");
    }
  }
  return prefix;
}

std::string QualifiedName(const Tokens& tokens, std::size_t name) {
  std::string qualified(tokens[name].text);
  for (std::size_t at = name; tokens.Is(at - 1, "::") && tokens[at - 2].word(); at -= 2) {
    qualified.insert(0, std::string(tokens[at - 2].text) + "::");
  }
  for (std::size_t at = name; at != kNoToken; at = tokens[at].parent) {
    const Span head{DeclarationStart(tokens, at), at};
    if (HasCLinkage(tokens, head)) {
      return std::string(tokens[name].text);
    }
    qualified.insert(0, at == name ? "" : NamespacePrefix(tokens, head));
  }
  return qualified;
}

std::vector<DeclaredKernel> CudaKernels(const std::string& path, std::string_view text) {
  const Tokens tokens(text, Syntax::kC);
  LineCounter lines(text);
  std::vector<DeclaredKernel> kernels;
  for (std::size_t at = 0; at < tokens.size(); at = StartsDirective(tokens, at) ? NextLine(tokens, at) : at + 1) {
    const std::size_t name = tokens.Is(at, "__global__") ? DefinedName(tokens, at) : kNoToken;
    if (name != kNoToken) {
      kernels.push_back({.name = QualifiedName(tokens, name),
                         .file = path,
                         .line = lines.LineOf(tokens[name]),
                         .excuse = ExcuseAt(text, tokens[DeclarationStart(tokens, at) - 1], tokens[name])});
      at = name;
    }
  }
  AddNamedExcuses(path, text, tokens, kernels);
  return kernels;
}

bool ReturnsValue(const Tokens& tokens, Span body) {
  for (std::size_t at = body.first; at + 1 < body.end; ++at) {
    if (tokens.Is(at, "return") && !tokens[at + 1].starts_line && !tokens.IsAny(at + 1, {"None", ";"})) {
      return true;
    }
  }
  return false;
}

// Under their own names: `f` for `from m import f as g`, and for `m.f`.
Strings ImportedNames(const Tokens& tokens, Span body, const PythonImports& imports) {
  NameSet names;
  for (std::size_t at = body.first; at < body.end; ++at) {
    const auto import = tokens[at].word() && !tokens.Is(at - 1, ".") ? imports.find(tokens[at].text) : imports.end();
    if (import == imports.end() || import->second.module.starts_with("triton")) {
      continue;
    }
    if (!import->second.member.empty()) {
      names.insert(import->second.member);
    }
    for (; tokens.Is(at + 1, ".") && tokens[at + 2].word(); at += 2) {
      names.emplace(tokens[at + 2].text);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<DeclaredKernel> TritonKernels(const std::string& path, std::string_view text) {
  const Tokens tokens(text, Syntax::kPython);
  const PythonImports imports = ImportsOf(tokens);
  std::vector<PythonFunction> functions = FunctionsOf(tokens, imports);
  std::erase_if(functions, [](const PythonFunction& function) { return !function.jit; });

  std::set<std::string_view> subscripted, called;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens.Is(at + 1, "[")) {
      subscripted.insert(tokens[at].text);
    }
  }
  for (const PythonFunction& function : functions) {
    for (std::size_t at = function.body.first; at < function.body.end; ++at) {
      if (!tokens.Is(at - 1, ".") && !tokens.Is(at + 1, "=") && !tokens.Is(at, tokens[function.name].text)) {
        called.insert(tokens[at].text);
      }
    }
  }

  LineCounter lines(text);
  std::vector<DeclaredKernel> kernels;
  for (const PythonFunction& function : functions) {
    const Token& name = tokens[function.name];
    const bool launched = subscripted.contains(name.text);
    kernels.push_back({.name = std::string(name.text),
                       .file = path,
                       .line = lines.LineOf(name),
                       .excuse = ExcuseAt(text, tokens[function.whole.first - 1], name),
                       .triton = true,
                       .helper = !launched && (called.contains(name.text) || ReturnsValue(tokens, function.body)),
                       .launched_in_file = launched,
                       .imported = ImportedNames(tokens, function.body, imports)});
  }
  return kernels;
}

// A line for each kernel: LINE HELPER LAUNCHED NAME IMPORTED..., a tab, and the excuse.
std::string CacheText(const std::vector<DeclaredKernel>& kernels) {
  std::string text;
  for (const DeclaredKernel& kernel : kernels) {
    text += fmt::format("{} {:d} {:d} {} {}\t{}\n", kernel.line, kernel.helper, kernel.launched_in_file, kernel.name,
                        Join(kernel.imported, " "), kernel.excuse);
  }
  return text;
}

void AddFromCache(const std::string& path, std::string_view text, std::vector<DeclaredKernel>& kernels) {
  for (const std::string_view line : Split(text, '\n')) {
    const std::size_t tab = line.find('\t');
    std::vector<std::string_view> words = Split(line.substr(0, tab), ' ');
    if (words.size() >= 4) {
      kernels.push_back({.name = std::string(words[3]),
                         .file = path,
                         .line = ConsumeNumber(words[0]).value_or(0),
                         .excuse = std::string(line.substr(tab + 1)),
                         .triton = path.ends_with(".py"),
                         .helper = words[1] == "1",
                         .launched_in_file = words[2] == "1",
                         .imported = {words.begin() + 4, words.end()}});
    }
  }
}

}  // namespace

bool MayDeclareKernels(std::string_view path) {
  return IsAmong(
      path.substr(std::min(path.rfind('.'), path.size())),
      {".cu", ".cuh", ".py", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp"});
}

std::vector<DeclaredKernel> DeclaredKernels(const std::string& path, std::string_view text) {
  try {
    if (path.ends_with(".py")) {
      const bool may_have_jit = (Contains(text, "triton") || Contains(text, "gluon")) && Contains(text, "jit");
      return may_have_jit ? TritonKernels(path, text) : std::vector<DeclaredKernel>();
    }
    const bool may_have_global =
        MayDeclareKernels(path) && (Contains(text, "__global__") || Contains(text, kExcuseMark));
    return may_have_global ? CudaKernels(path, text) : std::vector<DeclaredKernel>();
  } catch (const Refused&) {
    return {};  // Its brackets nest deeper than a compiler allows.
  }
}

std::string_view Unqualified(std::string_view name) { return name.substr(name.rfind(':') + 1); }

bool IsKernelNamed(std::string_view declared, std::string_view name) {
  const std::string_view outermost = declared.substr(0, declared.find("::"));
  const bool may_be_macro = outermost != declared && std::ranges::none_of(outermost, [](char c) { return c >= 'a'; });
  return declared == name || (may_be_macro && Unqualified(declared) == Unqualified(name));
}

void MarkImportedHelpers(std::vector<DeclaredKernel>& kernels) {
  NameSet imported;
  for (const DeclaredKernel& kernel : kernels) {
    imported.insert(kernel.imported.begin(), kernel.imported.end());
  }
  for (DeclaredKernel& kernel : kernels) {
    kernel.helper |= kernel.triton && !kernel.launched_in_file && imported.contains(kernel.name);
  }
}

std::vector<DeclaredKernel> KernelsOfTree(const fs::path& root, const Snapshot& snapshot, const fs::path& state) {
  static std::mutex cache_mutex;
  const std::lock_guard lock(cache_mutex);
  HashCache cache(state / "declared-kernels", "2");
  std::vector<DeclaredKernel> kernels;
  for (const auto& [path, file] : snapshot.files) {
    const std::optional<FileStat> stat = MayDeclareKernels(path) ? Lstat(root.native() + '/' + path) : std::nullopt;
    if (!stat || !stat->regular() || static_cast<std::size_t>(stat->size) > kMaxKernelSourceBytes) {
      continue;
    }
    if (const std::optional<std::string_view> known = cache.Find(path, *stat)) {
      AddFromCache(path, *known, kernels);
      continue;
    }
    const std::vector<DeclaredKernel> found = DeclaredKernels(path, ReadStart(root / path, stat->size));
    cache.Store(path, *stat, CacheText(found));
    kernels.insert(kernels.end(), found.begin(), found.end());
  }
  cache.Save();
  MarkImportedHelpers(kernels);
  return kernels;
}

}  // namespace assay
