#include "tools/assay/toolchain/toolchain.h"

#include "tools/assay/base/hash.h"
#include "tools/assay/base/process.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/toolchain/python.h"

namespace assay {
namespace {

constexpr int kVersionTimeoutS = 20;

std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// "g++" for x86_64-linux-gnu-g++-12. Empty for a program that is no compiler driver.
std::string DriverName(std::string_view program) {
  thread_local Regex driver(
      R"(^(?:\w+-(?:\w+-)?(?:linux|none|w64)-(?:\w+-)?)?)"
      R"((g?cc|[gc]\+\+|gfortran|clang(?:\+\+)?|flang(?:-new)?|nvcc|nvc(?:\+\+)?|nvfortran|icp?x|ifx|rustc))"
      R"((?:-\d[\d.]*)?$)");
  return driver.Search(program) ? std::string(driver.Group(1)) : "";
}

// What it starts is observed too, and may change while the wrapper's own file does not.
bool IsWrapper(const fs::path& program, const FileStat& stat) {
  const std::optional<FileStat> rustup = Stat(program.parent_path() / "rustup");
  return (rustup && rustup->size == stat.size) || ReadStart(program, 2) == "#!";
}

// The first version outside parentheses, where a distribution puts its own. Empty when there is none.
std::string AskVersion(const std::string& compiler) {
  Call call{.argv = {compiler, "--version"}, .cwd = "/", .timeout_s = kVersionTimeoutS};
  call.env["LC_ALL"] = "C";
  const Captured answer = Capture(call);
  Regex version(R"(\([^)\n]*\)(*SKIP)(*FAIL)|(?:release [\d.]+, V| )(\d+\.\d[\w.+-]*))");
  return answer.code == 0 && version.Search(answer.out) ? std::string(version.Group(1)) : "";
}

std::string CompilerVersion(const fs::path& state, const std::string& compiler, const FileStat& stat) {
  const fs::path cache = state / "compilers" / Sha256(compiler);
  const std::string key = stat.Text() + "\n";
  const std::string cached = ReadStart(cache, 1024);
  if (cached.starts_with(key) && cached.size() > key.size()) {
    return cached.substr(key.size());
  }
  const std::string version = AskVersion(compiler);
  if (version.empty()) {
    return "unknown";
  }
  try {
    WriteAtomic(cache, key + version);
  } catch (const std::exception&) {  // On a full disk, the compiler is asked again next time.
  }
  return version;
}

void AddCompilers(const fs::path& state, const Strings& compilers, NameSet& tools) {
  for (const std::string& compiler : compilers) {
    const std::string name = DriverName(FileName(compiler));
    const std::optional<FileStat> stat = Stat(compiler);
    if (!name.empty() && stat && !IsWrapper(compiler, *stat)) {
      tools.insert(name + " " + CompilerVersion(state, compiler, *stat));
    }
  }
}

// A wheel may carry its own copy of a library, with a hash in the name.
void AddCudaLibraries(const Strings& loaded, NameSet& tools) {
  thread_local Regex library(
      R"(^lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cutensor|nccl|nvrtc)(?:-[0-9a-f]+)?\.so\.([\d.]+)$)");
  for (const std::string& path : loaded) {
    const std::string_view name = FileName(path);
    if (name.starts_with("lib") && library.Search(name)) {
      tools.insert(fmt::format("{} {}", library.Group(1), library.Group(2)));
    }
  }
}

}  // namespace

bool IsCompiler(std::string_view program_name) {
  return program_name == "ccache" || program_name == "sccache" || !DriverName(program_name).empty();
}

Strings DescribeToolchain(const fs::path& state, const Strings& compilers, const Strings& loaded) {
  NameSet tools = DescribePython(loaded);
  AddCompilers(state, compilers, tools);
  AddCudaLibraries(loaded, tools);
  return {tools.begin(), tools.end()};
}

}  // namespace assay
