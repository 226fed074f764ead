#include "tools/card/kernels.h"

#include <climits>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "tools/card/shared_state.h"

namespace card {
namespace {

struct Tables {
  std::multimap<std::string, Kernel, std::less<>> by_symbol;
  std::unordered_map<Function, KernelHandle> handles;
  std::map<std::pair<Function, const Kernel*>, KernelLayout> layouts;
  std::map<std::string, std::string, std::less<>> real_paths = {{"", ""}};
  std::size_t launched_kernels = 0;
};

const std::string& RealPath(const char* file) {
  const auto [entry, is_new] = The<Tables>().real_paths.try_emplace(file);
  char path[PATH_MAX];
  if (is_new && realpath(file, path) != nullptr) {
    entry->second = path;
  }
  return entry->second;
}

// With no home, any kernel of that name will do.
Kernel* FindOrAdd(std::string_view symbol, const std::string& home) {
  auto& kernels = The<Tables>().by_symbol;
  for (auto [entry, end] = kernels.equal_range(symbol); entry != end; ++entry) {
    if (home.empty() || entry->second.home == home) {
      return &entry->second;
    }
  }
  return &kernels.emplace(symbol, Kernel{std::string(symbol), home})->second;
}

KernelHandle AskDriver(Function function) {
  const char* symbol = nullptr;
  const bool is_function = DRIVER(cuFuncGetName)(&symbol, function) == kSuccess;
  if (!is_function && DRIVER(cuKernelGetName)(&symbol, function) != kSuccess) {
    return {function};
  }
  return {function, FindOrAdd(symbol, ""), !is_function};
}

KernelLayout ReadLayout(const KernelHandle& handle) {
  constexpr int kSharedSizeAttribute = 1;
  KernelLayout layout;
  if (handle.is_of_library) {
    DRIVER(cuKernelGetAttribute)(&layout.static_shared_bytes, kSharedSizeAttribute, handle.function, CurrentDevice());
  } else {
    DRIVER(cuFuncGetAttribute)(&layout.static_shared_bytes, kSharedSizeAttribute, handle.function);
  }
  const auto& describe = handle.is_of_library ? DRIVER(cuKernelGetParamInfo) : DRIVER(cuFuncGetParamInfo);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  while (describe(handle.function, layout.parameter_bytes.size(), &offset, &bytes) == kSuccess) {
    layout.parameter_bytes.push_back(bytes);
  }
  return layout;
}

}  // namespace

// The runtime passes the name as it lies in the file that holds the kernel. Who makes the name at run time, as a Rust
// program does, has loaded the kernel itself.
void NoteKernel(Function function, const char* symbol, const void* caller, bool is_of_library) {
  const char* holder = FileAt(symbol);
  const char* file = *holder != '\0' ? holder : FileAt(caller);
  const auto lock = LockTables();
  Kernel* kernel = FindOrAdd(symbol, RealPath(file));
  kernel->is_in_home = *holder != '\0';
  The<Tables>().handles[function] = {function, kernel, is_of_library};
}

void NoteFunctionOf(Function library_kernel, Function function) {
  const auto lock = LockTables();
  Kernel* kernel = HandleOf(library_kernel).kernel;
  The<Tables>().handles[function] = {function, kernel};
}

// A handle that was not asked for by name is not kept: after an unload, it could stand for another kernel.
KernelHandle HandleOf(Function function) {
  const auto lock = LockTables();
  const auto& handles = The<Tables>().handles;
  const auto known = handles.find(function);
  KernelHandle handle = known != handles.end() ? known->second : AskDriver(function);
  if (handle.kernel == nullptr) {
    handle.kernel = FindOrAdd("", "");
  }
  return handle;
}

Kernel* KernelNamedByDriver(Function function) {
  const auto lock = LockTables();
  Kernel* by_name = AskDriver(function).kernel;
  Kernel* by_handle = HandleOf(function).kernel;  // Only it tells two kernels of one name apart, but it may be stale.
  return by_name == nullptr || by_name->symbol == by_handle->symbol ? by_handle : by_name;
}

void CountLaunch(Kernel& kernel, const std::string& test) {
  if (kernel.id == 0) {
    kernel.id = ++The<Tables>().launched_kernels;
    AddEntry(Entry::kKernel, kernel.id, kernel.symbol, kernel.home, kernel.is_in_home ? "holds it" : "");
  }
  if (kernel.test != &test) {
    kernel.test = &test;
    kernel.launches = AddEntry(Entry::kLaunches, 0, std::to_string(kernel.id), test);
  }
  kernel.launches.Set(kernel.launches.value() + 1);
}

// The lock comes before that of the static, as it does when a graph's copy is counted.
void NoteCopy() {
  const auto lock = LockTables();
  [[maybe_unused]] static const JournalNumber kOnce = AddEntry(Entry::kCopied, 0);
}

const KernelLayout& LayoutOf(const KernelHandle& handle) {
  const auto lock = LockTables();
  const auto [entry, is_new] = The<Tables>().layouts.try_emplace({handle.function, handle.kernel});
  if (is_new) {
    entry->second = ReadLayout(handle);
  }
  return entry->second;
}

}  // namespace card
