#include "tools/assay/kernels/cuda_sources.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/kernels/declared.h"
#include "tools/assay/kernels/definitions.h"

namespace assay {
namespace {

// The definitions that one file can see, by the names that they define.
using Visible = std::multimap<std::string_view, const Definition*>;

using Words = std::set<std::string_view>;

// The definitions that these names lead to, directly or through others.
std::set<const Definition*> Reached(Words seen, const Visible& visible) {
  std::vector<std::string_view> unread(seen.begin(), seen.end());
  std::set<const Definition*> reached;
  while (!unread.empty()) {
    const auto [first, last] = visible.equal_range(unread.back());
    unread.pop_back();
    for (auto found = first; found != last; ++found) {
      reached.insert(found->second);
      std::ranges::copy_if(found->second->words, std::back_inserter(unread),
                           [&](std::string_view word) { return seen.insert(word).second; });
    }
  }
  return reached;
}

std::string IdentityOf(Words names, const Visible& visible) {
  names.insert(kEveryKernelUses);
  NameSet hashes;
  for (const Definition* definition : Reached(std::move(names), visible)) {
    hashes.insert(definition->sha256);
  }
  return Sha256(Join({hashes.begin(), hashes.end()}));
}

// A device function, or a functor. Host code can only hand it to a kernel.
bool IsCallback(const Definition& definition) {
  const Words& words = definition.words;
  return words.contains("__device__") && !words.contains("__global__") &&
         (!words.contains("__host__") || words.contains(kEveryKernelUses));
}

// Host code that names a callback may pass it to any template kernel that it leads to. Such a kernel does not name it.
void NoteCallbacks(const Definition& host, const Visible& visible, std::map<std::string_view, NameSet>& by_kernel) {
  if (host.is_macro || host.has_kernel || host.words.contains("__device__")) {
    return;
  }
  Words callbacks;
  for (const std::string_view word : host.words) {
    const auto [first, last] = visible.equal_range(word);
    if (std::any_of(first, last, [](const auto& named) { return IsCallback(*named.second); })) {
      callbacks.insert(word);
    }
  }
  if (callbacks.empty()) {
    return;
  }
  const std::string identity = IdentityOf(std::move(callbacks), visible);
  for (const Definition* reached : Reached(host.words, visible)) {
    if (reached->has_kernel && reached->words.contains("template")) {
      std::ranges::for_each(reached->names, [&](std::string_view name) { by_kernel[name].insert(identity); });
    }
  }
}

// The macros that define a kernel, or that use one which does.
std::set<std::string_view> KernelMacros(const Visible& visible) {
  std::set<std::string_view> macros;
  const auto is_kernel_macro = [&](std::string_view word) { return macros.contains(word); };
  for (bool grew = true; std::exchange(grew, false);) {
    for (const auto& [name, definition] : visible) {
      if (definition->is_macro && (definition->has_kernel || std::ranges::any_of(definition->words, is_kernel_macro))) {
        grew |= macros.insert(name).second;
      }
    }
  }
  return macros;
}

void AddMacroUses(const std::string& path, const std::vector<Definition>& own, const Visible& visible,
                  std::vector<EditedKernel>& kernels) {
  for (const std::string_view macro : KernelMacros(visible)) {
    const auto use = std::ranges::find_if(own, [&](const Definition& definition) {
      return !definition.is_macro && std::ranges::count(definition.names, macro) > 0;
    });
    if (use != own.end()) {
      kernels.push_back({std::string(macro), path, use->line, false, true, IdentityOf({macro}, visible)});
    }
  }
}

}  // namespace

CudaSources::CudaSources(const Tree& tree, const SourceFiles& files) : tree_(tree), files_(files) {
  for (const Entry& entry : tree) {
    by_file_name_.emplace(entry.path.substr(entry.path.rfind('/') + 1), entry.path);
  }
  Strings roots;
  for (const auto& [path, text] : files) {
    if (path.ends_with(".cu") || path.ends_with(".cuh") || !DeclaredKernels(path, text).empty()) {
      roots.push_back(path);
    }
  }
  paths_ = Closure(std::move(roots));
}

// The search path is not known, so a name stands for every file whose path ends in it.
Strings CudaSources::Included(const std::string& path) const {
  const auto [known, is_new] = included_.try_emplace(path);
  if (!is_new || !files_.contains(path)) {
    return known->second;
  }
  thread_local Regex include(R"re((?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\r\n]+))re");
  const std::string_view text = WithoutBom(files_.at(path));
  for (std::size_t at = 0; include.Search(text, at); at = include.End()) {
    const fs::path written = fs::path(include.Group(1)).lexically_normal();
    const std::string beside = (fs::path(path).parent_path() / written).lexically_normal();
    if (Contains(include.Group(0), "\"") && FindEntry(tree_, beside) != nullptr) {
      known->second.push_back(beside);
      continue;
    }
    const std::string end = "/" + ReplaceAll(written, "../", "");
    const auto [first, last] = by_file_name_.equal_range(written.filename());
    for (auto file = first; file != last; ++file) {
      if (("/" + file->second).ends_with(end)) {
        known->second.push_back(file->second);
      }
    }
  }
  return known->second;
}

NameSet CudaSources::Closure(Strings paths) const {
  NameSet all;
  while (!paths.empty()) {
    const std::string path = std::move(paths.back());
    paths.pop_back();
    if (all.insert(path).second) {
      std::ranges::copy(Included(path), std::back_inserter(paths));
    }
  }
  return all;
}

std::vector<EditedKernel> CudaSources::Kernels() const {
  std::map<std::string, std::vector<Definition>> definitions;
  for (const std::string& path : paths_) {
    if (files_.contains(path)) {
      definitions[path] = DefinitionsOf(files_.at(path));
    }
  }
  std::vector<EditedKernel> kernels;
  std::map<std::string_view, NameSet> callbacks;
  for (const auto& [path, own] : definitions) {
    Visible visible;
    for (const std::string& header : Closure({path})) {
      if (!definitions.contains(header)) {
        continue;
      }
      for (const Definition& definition : definitions.at(header)) {
        std::ranges::for_each(definition.names, [&](std::string_view name) { visible.emplace(name, &definition); });
      }
    }
    for (const DeclaredKernel& kernel : DeclaredKernels(path, files_.at(path))) {
      kernels.push_back(
          {kernel.name, path, kernel.line, false, false, IdentityOf({Unqualified(kernel.name)}, visible)});
    }
    AddMacroUses(path, own, visible, kernels);
    std::ranges::for_each(own, [&](const Definition& definition) { NoteCallbacks(definition, visible, callbacks); });
  }
  for (EditedKernel& kernel : kernels) {
    if (const auto passed = callbacks.find(Unqualified(kernel.name)); passed != callbacks.end()) {
      kernel.sha256 = Sha256(kernel.sha256 + Join({passed->second.begin(), passed->second.end()}));
    }
  }
  return kernels;
}

}  // namespace assay
