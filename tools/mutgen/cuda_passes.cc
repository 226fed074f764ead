#include "tools/mutgen/cuda_passes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tools/assay/base/process.h"
#include "tools/assay/base/regex.h"
#include "tools/mutgen/nvcc_prelude.h"

namespace assay::mutgen {
namespace {

using Architecture = std::pair<int, std::string>;  // sm_90a is {90, "a"}.

std::set<Architecture> Architectures(const Strings& command) {
  Regex name(R"(\barch(?:itecture)?[= ](?:sm|compute|lto)_(\d{2,3})([af]?)\b)");
  const std::string text = Join(command, " ");
  std::set<Architecture> named;
  for (std::size_t at = 0; name.Search(text, at); at = name.End())
    named.emplace(std::stoi(std::string(name.Group(1))), name.Group(2));
  if (!named.empty()) return named;
  return {{75, ""}, {80, ""}, {86, ""}, {89, ""}, {90, ""}, {100, ""}, {120, ""}};  // `native` may be any card.
}

// clang 19 knows no later architecture than 9.0, so each is that one under its own macros.
Strings DevicePass(const Architecture& architecture) {
  const auto& [number, suffix] = architecture;
  Strings flags = {"--cuda-device-only", "-U__CUDA_ARCH__", fmt::format("-D__CUDA_ARCH__={}0", number)};
  if (!suffix.empty()) flags.push_back(fmt::format("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}0", number));
  if (suffix == "a") {
    flags.push_back(fmt::format("-D__CUDA_ARCH_SPECIFIC__={}0", number));
    flags.push_back(fmt::format("-D__CUDA_ARCH_FEAT_SM{}_ALL", number));
  }
  return flags;
}

}  // namespace

std::vector<Strings> CudaPasses(const Strings& command, const fs::path& folder, const fs::path& stubs) {
  const auto nvcc = std::ranges::find(command, "nvcc", [](const fs::path& word) { return word.filename().native(); });
  const std::optional<fs::path> compiler = FindProgram(nvcc != command.end() ? *nvcc : "nvcc", CurrentEnv(), folder);
  const fs::path toolkit = compiler ? fs::canonical(*compiler).parent_path().parent_path() : "/usr/local/cuda";
  WriteAtomic(stubs / "texture_fetch_functions.h", "");  // clang 19 includes it, and CUDA 13 has none.
  WriteAtomic(stubs / "nvcc_prelude.h", NvccPrelude());
  const std::set<Architecture> architectures = Architectures(command);
  std::vector<Strings> passes = {{"--cuda-host-only"}};
  std::ranges::transform(architectures, std::back_inserter(passes), DevicePass);
  std::set<int> versions;
  for (const Architecture& each : architectures) versions.insert(each.first * 10);
  for (Strings& flags : passes) {
    flags.push_back(fmt::format("-D__CUDA_ARCH_LIST__={}", fmt::join(versions, ",")));
    flags.insert(flags.end(), {"--cuda-path=" + toolkit.native(), "--cuda-gpu-arch=sm_90", "-nocudalib",
                               "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__", "-D__nv_tex_surf_handler(...)=(void)0",
                               "-isystem", toolkit / "include/cccl", "-idirafter", stubs, "-include",
                               stubs / "nvcc_prelude.h", "-Xclang", "-target-sdk-version=12.0"});
  }
  return passes;
}

}  // namespace assay::mutgen
