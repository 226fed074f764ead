// The calls that give the card work: launches and copies.
#include "tools/card/allocations.h"
#include "tools/card/hook.h"
#include "tools/card/shared_state.h"
#include "tools/card/streams.h"
#include "tools/card/strict.h"

namespace card {
namespace {

Result Launch(Function function, unsigned shared_bytes, Stream stream, void** parameters, const auto& launch) {
  if (function == nullptr || IsCapturing(stream)) {
    return launch();
  }
  const KernelHandle handle = HandleOf(function);
  if (IsStrict()) {
    NoteParameters(handle, parameters);
    DisturbBeforeLaunch(handle, shared_bytes, stream);
  }
  return Then(launch(), [&] {
    const auto lock = LockTables();
    CountLaunch(*handle.kernel, CurrentTest());
  });
}

Result CopyInStream(Stream stream, const auto& copy) {
  if (IsCapturing(stream)) {
    return copy();
  }
  DisturbBefore("a copy", stream);
  return Then(copy(), NoteCopy);
}

}  // namespace

#define LAUNCH(name, meant)                                                                                           \
  HOOK name(Function function, unsigned x, unsigned y, unsigned z, unsigned i, unsigned j, unsigned k,                \
            unsigned shared_bytes, Stream stream, void** parameters, void** extra) {                                  \
    return Launch(function, shared_bytes, Named(stream, meant), parameters,                                           \
                  [&] { return DRIVER(name)(function, x, y, z, i, j, k, shared_bytes, stream, parameters, extra); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(LAUNCH, cuLaunchKernel)

#define COOPERATIVE_LAUNCH(name, meant)                                                                        \
  HOOK name(Function function, unsigned x, unsigned y, unsigned z, unsigned i, unsigned j, unsigned k,         \
            unsigned shared_bytes, Stream stream, void** parameters) {                                         \
    return Launch(function, shared_bytes, Named(stream, meant), parameters,                                    \
                  [&] { return DRIVER(name)(function, x, y, z, i, j, k, shared_bytes, stream, parameters); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(COOPERATIVE_LAUNCH, cuLaunchCooperativeKernel)

#define CONFIGURED_LAUNCH(name, meant)                                                                     \
  HOOK name(const LaunchConfig* config, Function function, void** parameters, void** extra) {              \
    const auto launch = [&] { return DRIVER(name)(config, function, parameters, extra); };                 \
    return config == nullptr                                                                               \
               ? launch()                                                                                  \
               : Launch(function, config->shared_bytes, Named(config->stream, meant), parameters, launch); \
  }
FOR_BOTH_DEFAULT_STREAMS(CONFIGURED_LAUNCH, cuLaunchKernelEx)

// A host address, a device address and a context are passed alike.
#define BYTES (Address to, Address from, std::size_t bytes)
#define BYTES_IN_STREAM (Address to, Address from, std::size_t bytes, Stream stream)
#define BOX (const void* box)
#define BOX_IN_STREAM (const void* box, Stream stream)
#define PEERS (Address to, Context target, Address from, Context source, std::size_t bytes)
#define PEERS_IN_STREAM (Address to, Context target, Address from, Context source, std::size_t bytes, Stream stream)
#define BATCH_IN_STREAM                                                                                        \
  (Address * to, Address * from, std::size_t* sizes, std::size_t count, void* attributes, std::size_t* firsts, \
   std::size_t attribute_count, Stream stream)

#define COPY_IN_STREAM(name, meant, parameters, ...)                                              \
  HOOK name parameters {                                                                          \
    return CopyInStream(Named(stream, meant), [&] { return DRIVER(name)(__VA_ARGS__, stream); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyAsync, BYTES_IN_STREAM, to, from, bytes)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyHtoDAsync_v2, BYTES_IN_STREAM, to, from, bytes)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyDtoHAsync_v2, BYTES_IN_STREAM, to, from, bytes)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyDtoDAsync_v2, BYTES_IN_STREAM, to, from, bytes)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpy2DAsync_v2, BOX_IN_STREAM, box)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpy3DAsync_v2, BOX_IN_STREAM, box)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpy3DPeerAsync, BOX_IN_STREAM, box)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyPeerAsync, PEERS_IN_STREAM, to, target, from, source, bytes)
FOR_BOTH_DEFAULT_STREAMS(COPY_IN_STREAM, cuMemcpyBatchAsync_v2, BATCH_IN_STREAM, to, from, sizes, count, attributes,
                         firsts, attribute_count)

#define COPY(name, parameters, ...)                                          \
  HOOK name parameters { return Then(DRIVER(name)(__VA_ARGS__), NoteCopy); } \
  HOOK name##_ptds parameters { return Then(DRIVER(name##_ptds)(__VA_ARGS__), NoteCopy); }
COPY(cuMemcpy, BYTES, to, from, bytes)
COPY(cuMemcpyHtoD_v2, BYTES, to, from, bytes)
COPY(cuMemcpyDtoH_v2, BYTES, to, from, bytes)
COPY(cuMemcpyDtoD_v2, BYTES, to, from, bytes)
COPY(cuMemcpy2D_v2, BOX, box)
COPY(cuMemcpy2DUnaligned_v2, BOX, box)
COPY(cuMemcpy3D_v2, BOX, box)
COPY(cuMemcpyPeer, PEERS, to, target, from, source, bytes)

#define MEMSET_IN_STREAM(name, meant, Value)                             \
  HOOK name(Address to, Value value, std::size_t count, Stream stream) { \
    DisturbBefore("a memset", Named(stream, meant));                     \
    return DRIVER(name)(to, value, count, stream);                       \
  }
FOR_BOTH_DEFAULT_STREAMS(MEMSET_IN_STREAM, cuMemsetD8Async, unsigned char)
FOR_BOTH_DEFAULT_STREAMS(MEMSET_IN_STREAM, cuMemsetD32Async, unsigned)

}  // namespace card
