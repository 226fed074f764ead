// A barrier, a wait for a stream or an event, or a copy, left out.
#include "tools/assay/base/glob.h"
#include "tools/mutgen/node.h"

namespace assay::mutgen {
namespace {

struct Dropped {
  const char *callee, *mutator;
  const char* success;  // What the call stands for when its value is used.
};

constexpr Dropped kDropped[] = {
    {"__syncthreads", "drop_barrier", nullptr},          {"__syncwarp", "drop_barrier", nullptr},
    {"__threadfence*", "drop_barrier", nullptr},         {"cuda*Synchronize", "drop_wait", "cudaSuccess"},
    {"cudaStreamWaitEvent", "drop_wait", "cudaSuccess"}, {"cudaMemcpy*", "drop_copy", "cudaSuccess"},
    {"cudaMemset*", "drop_copy", "cudaSuccess"},         {"cu[A-Z]*Synchronize", "drop_wait", "CUDA_SUCCESS"},
    {"cuStreamWaitEvent", "drop_wait", "CUDA_SUCCESS"},  {"cuMemcpy*", "drop_copy", "CUDA_SUCCESS"},
};

}  // namespace

void DropCudaCall(const Node& node) {
  const std::string callee = node.Callee();
  for (const Dropped& dropped : kDropped) {
    if (!MatchName(dropped.callee, callee)) continue;
    if (node.role == Role::kStatement) {
      node.Offer(dropped.mutator, "(void)0", Form::kStatement);
    } else if (dropped.success != nullptr) {
      node.Offer(dropped.mutator, dropped.success);
    }
  }
}

}  // namespace assay::mutgen
