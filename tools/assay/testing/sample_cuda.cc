// A user's GPU test, for the stand-in driver. It finds the driver as CUDA's runtime does, takes its arguments as steps,
// and prints "ok" if all of them give the right answer. A step is `VERB` or `VERB=WORD`; kSteps lists the verbs.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

#include "tools/assay/testing/stand_in_driver.h"

namespace card {
namespace {

using stand_in::Image;
using stand_in::Parameters;
using Word = const std::string&;

constexpr std::size_t kCount = 100, kBytes = kCount * sizeof(float);

void* Find(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr || std::getenv("NO_DEVICE") != nullptr) {
    std::puts("warning: no device, so the CPU stands in\nok");
    std::exit(0);
  }
  void* function = nullptr;
  reinterpret_cast<decltype(&cuGetProcAddress_v2)>(dlsym(driver, "cuGetProcAddress_v2"))(name, &function, 0, 0,
                                                                                         nullptr);
  return function;
}
#define CU(name) reinterpret_cast<decltype(&(name))>(Find(#name))

const Image kAddOne = {[](const Parameters& given, float*) {
  for (std::size_t i = 0; i < given.count; ++i) {
    given.out[i] += 1;
  }
}};
const Image kSetOne = {[](const Parameters& given, float*) {
  for (std::size_t i = 0; i < given.count; ++i) {
    given.out[i] = 1;
  }
}};
const Image kLastTimesZero = {[](const Parameters& given, float*) { given.out[0] = given.in[given.count - 1] * 0; }};
const Image kTileTimesZero = {[](const Parameters& given, float* tile) {
  for (std::size_t i = 0; i < given.count; ++i) {
    tile[i] = 1;
  }
  given.out[0] = tile[kCount - 1] * 0;
}};
const Image kCopyFirst = {[](const Parameters& given, float*) { given.out[0] = given.in[0]; }};

Address AddressOf(const float* values) { return reinterpret_cast<Address>(values); }

Stream NewStream() {
  Stream stream = nullptr;
  CU(cuStreamCreate)(&stream, 1);
  return stream;
}

float* Allocate(std::size_t bytes = kBytes, Word kind = "") {
  Address address = 0;
  if (kind == "pool") {
    CU(cuMemAllocAsync)(&address, bytes, nullptr);
  } else {
    (kind == "pinned" ? CU(cuMemAllocHost_v2) : CU(cuMemAlloc_v2))(&address, bytes);
  }
  return reinterpret_cast<float*>(address);
}

float* Zeroed(std::size_t bytes = kBytes, Word kind = "") {
  float* values = Allocate(bytes, kind);
  CU(cuMemsetD8Async)(AddressOf(values), 0, bytes, nullptr);
  CU(cuCtxSynchronize)();
  return values;
}

bool Free(float* values, Word kind) {
  const Address address = AddressOf(values);
  return (kind == "pool" ? CU(cuMemFreeAsync)(address, nullptr)
                         : (kind == "pinned" ? CU(cuMemFreeHost) : CU(cuMemFree_v2))(address)) == kSuccess;
}

// The name ends in a zero byte. A literal lies in this program, as a compiled kernel's name does.
Result Launch(std::string_view name, const Image& image, Parameters given, Stream stream = nullptr,
              unsigned shared_bytes = 0, unsigned blocks = 1) {
  Module module = nullptr;
  Function function = nullptr;
  void* parameters[] = {&given};
  CU(cuModuleLoadData)(&module, &image);
  CU(cuModuleGetFunction)(&function, module, name.data());
  return CU(cuLaunchKernel)(function, blocks, 1, 1, 1, 1, 1, shared_bytes, stream, parameters, nullptr);
}

bool FirstIs(const float* values, float expected) {
  CU(cuCtxSynchronize)();
  return values[0] == expected;
}

Graph GraphThatAddsOne(Word kernel, float* sum) {
  Stream stream = NewStream();
  Graph graph = nullptr;
  CU(cuStreamBeginCapture_v2)(stream, 0);
  Launch(kernel, kAddOne, {sum, nullptr, 1}, stream, kBytes);
  CU(cuStreamEndCapture)(stream, &graph);
  return graph;
}

// The graph has the kernel `outer` and two children, `kept` and `old`. The last gives way to `new` before the launch.
bool ReplacesChildGraph(Word call) {
  float* sum = Zeroed();
  Graph graph = GraphThatAddsOne("outer", sum);
  GraphNode child = nullptr;
  GraphExec exec = nullptr;
  CU(cuGraphAddChildGraphNode)(&child, graph, nullptr, 0, GraphThatAddsOne("kept", sum));
  CU(cuGraphAddChildGraphNode)(&child, graph, nullptr, 0, GraphThatAddsOne("old", sum));
  CU(cuGraphInstantiateWithFlags)(&exec, graph, 0);
  Graph replacement = GraphThatAddsOne("new", sum);
  if (call == "of_any_node") {
    const AnyNode given{.type = kChildGraphNode, .launch = {reinterpret_cast<Function>(replacement)}};
    CU(cuGraphExecNodeSetParams)(exec, child, &given);
  } else {
    CU(cuGraphExecChildGraphNodeSetParams)(exec, child, replacement);
  }
  CU(cuGraphLaunch)(exec, nullptr);
  return FirstIs(sum, 3);
}

bool LaunchGraph(Word kernel, int times) {
  float* sum = Zeroed();
  Stream stream = NewStream();
  GraphExec exec = nullptr;
  CU(cuGraphInstantiateWithFlags)(&exec, GraphThatAddsOne(kernel, sum), 0);
  for (int i = 0; i < times; ++i) {
    CU(cuGraphLaunch)(exec, stream);
  }
  return FirstIs(sum, static_cast<float>(times));
}

bool AttachesManagedMemory(Word /*unused*/) {
  Address address = 0;
  CU(cuMemAllocManaged)(&address, kBytes, 1);
  const auto attach = [&](std::size_t bytes) { return CU(cuStreamAttachMemAsync)(NewStream(), address, bytes, 4); };
  return attach(0) == kSuccess && attach(kBytes) == kSuccess && attach(kBytes / 2) != kSuccess;
}

bool SharesMemory(Word /*unused*/) {
  const Address exported = AddressOf(Allocate());
  IpcHandle handle{};
  Address imported = 0;
  CU(cuIpcGetMemHandle)(&handle, exported);
  CU(cuIpcOpenMemHandle)(&imported, handle, 1);
  return imported == exported;
}

// Each of the steps below has a defect that does not show, unless this is set.
bool IsMended() { return std::getenv("MENDED") != nullptr; }

bool SumIsNotCleared(Word kind) {
  Zeroed(2 * kBytes);
  float* sum = IsMended() ? Zeroed(kBytes, kind) : Allocate(kBytes, kind);
  Launch("add_one", kAddOne, {sum, nullptr, kCount});
  return FirstIs(sum, 1) && Free(sum, kind);
}

bool StoresPastEnd(Word kind) {
  float* out = Allocate(kBytes, kind);
  Launch("set_one", kSetOne, {out, nullptr, IsMended() ? kCount : kCount + 1});
  return kind == "kept" || Free(out, kind);
}

bool StoresBeforeStart(Word /*unused*/) {
  float* out = Allocate();
  Launch("set_one", kSetOne, {IsMended() ? out : out - 1, out, kCount});
  return Free(out, "");
}

bool LoadsPastEnd(Word /*unused*/) {
  float* out = Zeroed(sizeof(float));
  Launch("last_times_zero", kLastTimesZero, {out, Zeroed(), IsMended() ? kCount : kCount + 1});
  return FirstIs(out, 0);
}

bool TileIsNotCleared(Word /*unused*/) {
  float* out = Zeroed();
  Launch("full_tile", kTileTimesZero, {out, nullptr, kCount}, nullptr, kBytes);
  Launch("partial_tile", kTileTimesZero, {out, nullptr, IsMended() ? kCount : 1}, nullptr, kBytes);
  return FirstIs(out, 0);
}

bool DoesNotWait(Word /*unused*/) {
  float* made = Zeroed();
  float* out = Zeroed();
  Stream producer = NewStream();
  Launch("produce", kSetOne, {made, nullptr, 1}, producer);
  if (IsMended()) {
    CU(cuStreamSynchronize)(producer);
  }
  Launch("consume", kCopyFirst, {out, made, 1}, NewStream());
  return FirstIs(out, 1);
}

const std::map<std::string, bool (*)(Word)> kSteps = {
    {"allocate", [](Word) { return Allocate() != nullptr; }},
    {"copy", [](Word) { return CU(cuMemcpyAsync)(AddressOf(Zeroed()), AddressOf(Zeroed()), kBytes, nullptr) == 0; }},
    {"launch", [](Word kernel) { return Launch(kernel, kSetOne, {Allocate(), nullptr, 1}) == kSuccess; }},
    {"launch_in_vain", [](Word kernel) { return Launch(kernel, kSetOne, {}, nullptr, 0, 0) != kSuccess; }},
    {"capture", [](Word kernel) { return LaunchGraph(kernel, 0); }},
    {"replay_thrice", [](Word kernel) { return LaunchGraph(kernel, 3); }},
    {"replace_child", ReplacesChildGraph},
    {"launch_own_scale", [](Word) { return Launch("scale", kSetOne, {Allocate(), nullptr, 1}) == kSuccess; }},
    {"attach", AttachesManagedMemory},
    {"share", SharesMemory},
    {"test", [](Word name) { return setenv("ASSAY_TEST", name.c_str(), 1) == 0; }},
    {"leave", [](Word) -> bool { _exit(0); }},
    {"fail", [](Word) { return false; }},
    {"sum_not_cleared", SumIsNotCleared},
    {"store_past_end", StoresPastEnd},
    {"store_before_start", StoresBeforeStart},
    {"load_past_end", LoadsPastEnd},
    {"tile_not_cleared", TileIsNotCleared},
    {"no_wait", DoesNotWait},
};

}  // namespace
}  // namespace card

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const std::size_t equals = step.find('=');
    if (!card::kSteps.at(step.substr(0, equals))(equals == std::string::npos ? "" : step.substr(equals + 1))) {
      std::printf("%s gave a wrong answer\n", argv[i]);
      return 1;
    }
  }
  std::puts("ok");
}
