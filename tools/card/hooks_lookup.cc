// The calls by which a program finds the driver's functions and its own kernels.
#include "tools/card/hook.h"
#include "tools/card/strict.h"

namespace card {

HOOK cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  return Then(DRIVER(cuGetProcAddress)(name, function, version, flags), [&] { *function = HookFor(*function); });
}

HOOK cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags, int* status) {
  return Then(DRIVER(cuGetProcAddress_v2)(name, function, version, flags, status),
              [&] { *function = HookFor(*function); });
}

HOOK cuGetExportTable(const void** table, const void* id) {
  NotePrivateCaller(__builtin_return_address(0));
  return DRIVER(cuGetExportTable)(table, id);
}

HOOK cuModuleGetFunction(Function* function, Module module, const char* name) {
  const void* caller = __builtin_return_address(0);
  return Then(DRIVER(cuModuleGetFunction)(function, module, name), [&] { NoteKernel(*function, name, caller, false); });
}

HOOK cuLibraryGetKernel(Function* kernel, void* library, const char* name) {
  const void* caller = __builtin_return_address(0);
  return Then(DRIVER(cuLibraryGetKernel)(kernel, library, name), [&] { NoteKernel(*kernel, name, caller, true); });
}

HOOK cuKernelGetFunction(Function* function, Function kernel) {
  return Then(DRIVER(cuKernelGetFunction)(function, kernel), [&] { NoteFunctionOf(kernel, *function); });
}

}  // namespace card
