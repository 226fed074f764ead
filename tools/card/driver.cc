#include "tools/card/driver.h"

#include <dlfcn.h>
#include <link.h>

#include <span>

#include "tools/card/protocol.h"

namespace card {

void* FindInDriver(const char* name) {
  static void* const kDriver = dlopen(kDriverLink, RTLD_LAZY | RTLD_NOLOAD);
  void* function = dlsym(kDriver, name);
  if (function == nullptr) {
    dlerror();  // The program must not find our error there.
  }
  return function;
}

// The driver hands out its exported functions, so their names tell the version and the kind of default stream.
void* HookFor(void* driver_function) {
  static void* const kThisLibrary = dlopen(FileAt(reinterpret_cast<void*>(&HookFor)), RTLD_LAZY | RTLD_NOLOAD);
  Dl_info found{};
  if (dladdr(driver_function, &found) == 0 || found.dli_saddr != driver_function || found.dli_sname == nullptr) {
    return driver_function;
  }
  void* hook = dlsym(kThisLibrary, found.dli_sname);
  return hook != nullptr ? hook : driver_function;
}

// dladdr would search all the file's symbols, of which PyTorch's libraries have very many.
const char* FileAt(const void* address) {
  struct Search {
    std::uintptr_t address;
    const char* file;
  } search{reinterpret_cast<std::uintptr_t>(address), ""};
  const auto look_in = [](dl_phdr_info* object, std::size_t, void* data) {
    auto& wanted = *static_cast<Search*>(data);
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && wanted.address - object->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
        wanted.file = *object->dlpi_name != '\0' ? object->dlpi_name : "/proc/self/exe";
        return 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(look_in, &search);
  return search.file;
}

bool IsCapturing(Stream stream) {
  int status = 0;
  return DRIVER(cuStreamIsCapturing)(stream, &status) != kSuccess || status != 0;
}

int CurrentDevice() {
  int device = -1;
  return DRIVER(cuCtxGetDevice)(&device) == kSuccess ? device : -1;
}

}  // namespace card
