#include "tools/assay/sandbox/library_kernels.h"

#include <algorithm>

#include "tools/assay/sandbox/known_files.h"

namespace assay {
namespace {

// Python keeps some short strings in its own program, so a kernel's name may lie there by chance.
bool IsPython(std::string_view file) {
  return BaseName(file).starts_with("python") || BaseName(file).starts_with("libpython");
}

}  // namespace

std::string LibraryKernels::FileWith(const CardJournal::Kernel& kernel, const DeclaredKernel& declared) {
  const std::string& home = kernel.home;
  if (kernel.is_in_home && !home.empty() && !IsPython(home)) {
    return IsTheTrees(home) || IsBuiltByTheRun(home) || EqualsAProduct(home) ? "" : home;
  }
  const bool is_of_cpp = kernel.symbol.starts_with("_Z");
  if (is_of_cpp) {
    return "";
  }
  const fs::path own = memory_.versions().sources().Absolute(declared.file);
  for (auto [found, end] = TritonKernels().equal_range(kernel.symbol); found != end; ++found) {
    if (!HaveSameBytes(found->second, own)) {
      return found->second;
    }
  }
  return "";
}

bool LibraryKernels::IsTheTrees(const std::string& file) const {
  const Sources& sources = memory_.versions().sources();
  const std::string path = sources.Shorten(file);
  return memory_.products().contains(path) || (!IsOutside(path) && !IsInEnvironment(sources.root(), path));
}

bool LibraryKernels::IsBuiltByTheRun(const std::string& file) const {
  return std::ranges::any_of(run_.files, [&](const SeenFile& seen) { return seen.written() && seen.path == file; });
}

bool LibraryKernels::EqualsAProduct(const std::string& file) const {
  const Sources& sources = memory_.versions().sources();
  return std::ranges::any_of(memory_.products(), [&](const auto& product) {
    return BaseName(product.first) == BaseName(file) && HaveSameBytes(file, sources.Absolute(product.first));
  });
}

const std::multimap<std::string, std::string>& LibraryKernels::TritonKernels() {
  if (triton_kernels_) {
    return *triton_kernels_;
  }
  auto& kernels = triton_kernels_.emplace();
  for (const SeenFile& file : run_.files) {
    const bool is_read_module = file.path.ends_with(".py") && file.before.regular() && (file.uses & Use::kRead) != 0;
    if (!is_read_module || file.written() || IsTheTrees(file.path)) {
      continue;
    }
    const std::string text = ReadStart(file.path, static_cast<std::size_t>(file.before.size));
    for (const DeclaredKernel& kernel : DeclaredKernels(file.path, text)) {
      if (!kernel.helper) {
        kernels.emplace(kernel.name, file.path);
      }
    }
  }
  return kernels;
}

}  // namespace assay
