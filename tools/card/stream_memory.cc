#include "tools/card/stream_memory.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <set>
#include <utility>

#include "tools/card/context_kit.h"
#include "tools/card/shared_state.h"

namespace card {
namespace {

struct Tables {
  std::set<Address> of_graphs;
  std::vector<Address> retired;  // The program has freed these.
};

// Graphs may share their memory, so none is freed until all of them are gone.
std::atomic<int> holds_of_graphs = 0;

bool ServesTorch() {
  static const bool kServes =
      std::getenv(kTorchVariable) != nullptr && dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  return kServes;
}

// The driver lets go of the object when the graph and all that was instantiated from it are destroyed.
bool HoldWhileGraphLives(Stream stream) {
  constexpr unsigned kNoDestructorSync = 1;
  constexpr unsigned kMove = 1;
  int status = 0;
  Graph graph = nullptr;
  void* object = nullptr;
  const auto let_go = [](void*) { --holds_of_graphs; };
  if (DRIVER(cuStreamGetCaptureInfo_v2)(stream, &status, nullptr, &graph, nullptr, nullptr) != kSuccess ||
      graph == nullptr ||
      DRIVER(cuUserObjectCreate)(&object, &holds_of_graphs, let_go, 1, kNoDestructorSync) != kSuccess) {
    return false;
  }
  ++holds_of_graphs;
  return DRIVER(cuGraphRetainUserObject)(graph, object, 1, kMove) == kSuccess;
}

bool AllocateForGraph(Address* address, std::size_t bytes, Stream stream) {
  const BesideCaptures beside;
  if (!HoldWhileGraphLives(stream) ||
      Allocate(Memory::kDevice, address, bytes, nullptr, DRIVER(cuMemAlloc_v2)) != kSuccess) {
    return false;
  }
  const auto lock = LockTables();
  The<Tables>().of_graphs.insert(*address);
  return true;
}

void FreeRetired() {
  auto lock = LockTables();
  if (holds_of_graphs > 0 || The<Tables>().retired.empty()) {
    return;
  }
  const std::vector<Address> retired = std::exchange(The<Tables>().retired, {});
  lock.unlock();
  const BesideCaptures beside;
  for (const Address address : retired) {
    Free(address, nullptr, DRIVER(cuMemFree_v2));
  }
}

}  // namespace

Result AllocateInStream(Address* address, std::size_t bytes, Stream stream, const AllocateCall& allocate) {
  if (IsCapturing(stream)) {
    return ServesTorch() && AllocateForGraph(address, bytes, stream) ? kSuccess : allocate(address, bytes);
  }
  FreeRetired();
  return Allocate(Memory::kDevice, address, bytes, stream, allocate);
}

Result FreeInStream(Address address, Stream stream, const FreeCall& free) {
  auto lock = LockTables();
  if (The<Tables>().of_graphs.erase(address) > 0) {
    The<Tables>().retired.push_back(address);
    return kSuccess;
  }
  lock.unlock();
  return Free(address, stream, free);
}

}  // namespace card
