// Rounds each input of a batch to int8, once for all the rows of weights that it will meet.
#include "engine/cuda/kernels/products.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = 128;

template <class Layout>
__global__ void Quantize(const ProductsJob job, const FaultWord fault) {
  AwaitPredecessor();
  const bool of_one_slot = job.rows_for_input == 1;
  if (of_one_slot && !Holds(job.slots, job.slots.chosen[blockIdx.y])) return;
  const unsigned columns = job.weights.columns;
  RoundEight<Layout>(job.x + std::size_t{blockIdx.y} * columns, columns, blockIdx.x * kThreads + threadIdx.x,
                     RoundedRow::In<Layout>(job.quantized, columns, blockIdx.y, gridDim.y), fault);
}

}  // namespace

cudaError_t LaunchQuantize(const Queue& queue, const ProductsJob& job) {
  const dim3 blocks(Covering(job.weights.columns, kThreads * Eight::kValues), job.rows / job.rows_for_input);
  return VisitLayout(job.weights.type,
                     [&]<class Layout>(Of<Layout>) { return Start(queue, Quantize<Layout>, blocks, kThreads, job); });
}

}  // namespace engine::cuda
