// Which kernel a handle stands for, and how often each has been launched.
#pragma once

#include <vector>

#include "tools/card/driver.h"
#include "tools/card/journal.h"

namespace card {

// It lasts as long as the process.
struct Kernel {
  std::string symbol;
  std::string home;                   // The program or library that it came from, if that is known.
  bool is_in_home = false;            // The file holds the kernel, and did not just load it from elsewhere.
  std::size_t id = 0;                 // In the journal. 0 before its first launch.
  const std::string* test = nullptr;  // That `launches` counts for.
  JournalNumber launches;
};

struct KernelHandle {
  Function function = nullptr;
  Kernel* kernel = nullptr;
  bool is_of_library = false;  // A CUkernel, and no CUfunction.
};

// After the program has asked for a kernel by its name. `caller` is the code that asked.
void NoteKernel(Function function, const char* symbol, const void* caller, bool is_of_library);
void NoteFunctionOf(Function library_kernel, Function function);

KernelHandle HandleOf(Function function);
// For a function that the driver has made by itself, as for the node of a graph.
Kernel* KernelNamedByDriver(Function function);

// Under LockTables, with the CurrentTest.
void CountLaunch(Kernel& kernel, const std::string& test);
void NoteCopy();

// What a strict run needs to know of a kernel.
struct KernelLayout {
  int static_shared_bytes = 0;
  std::vector<std::size_t> parameter_bytes;  // Empty before CUDA 12.4.
};
const KernelLayout& LayoutOf(const KernelHandle& handle);

}  // namespace card
