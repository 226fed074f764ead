// Each token's row of the embedding, as floats.
#include "engine/cuda/kernels/layouts.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = 128;

template <class Layout>
__global__ void Embed(const EmbedJob job, const FaultWord fault) {
  AwaitPredecessor();
  if (blockIdx.x == 0 && threadIdx.x == 0) *job.first_position_out = job.first_position;
  const auto id = static_cast<std::uint32_t>(job.ids[blockIdx.x]);
  if (id >= job.table.rows) return Raise(fault, Trouble::kBadIndex);
  const unsigned columns = job.table.columns;
  float* out = job.out + std::size_t{blockIdx.x} * columns;
  for (unsigned piece = threadIdx.x; piece * Layout::kValues < columns; piece += kThreads) {
    const Layout weights(job.table.data + id * job.table.row_bytes, piece, columns);
#pragma unroll
    for (unsigned i = 0; i < Layout::kValues; ++i) {
      if constexpr (kPlain<Layout>) {
        if (piece * Eight::kValues + i < columns) out[piece * Eight::kValues + i] = weights.values[i];
      } else {
        const int run = i / 16;
        out[Layout::Column(piece, i)] =
            weights.scale * static_cast<float>(weights.factors[run]) * weights.Quant(run, i % 16) -
            weights.offset * weights.Minimum(run);
      }
    }
  }
}

}  // namespace

cudaError_t Launch(const Queue& queue, const EmbedJob& job) {
  return VisitLayout(job.table.type, [&]<class Layout>(Of<Layout>) {
    return Start(queue, Embed<Layout>, dim3(job.tokens), kThreads, job);
  });
}

}  // namespace engine::cuda
