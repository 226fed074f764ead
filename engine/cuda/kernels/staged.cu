// The expert leg's products for one token, where the time between kernels counts as much as the bytes. Each block
// rounds the activation itself, which saves a launch, and each warp has its next rows copied to shared memory. Down's
// first copies start while gate and up still run on other multiprocessors, so the card's memory is seldom idle.
#include <algorithm>

#include "engine/cuda/kernels/bulk_copy.cuh"
#include "engine/cuda/kernels/products.cuh"

namespace engine::cuda {
namespace {

struct Shape {
  unsigned blocks = 0;             // On each multiprocessor.
  unsigned warps = 0;              // In each block.
  bool takes_whole_share = false;  // Of shared memory, so that no multiprocessor gets more blocks than the others.
  unsigned alignment = 0;          // Of the rows in shared memory.
};

// The best of a search over all four fields on an H200, for the geometries of `assay probe leg`.
Shape ShapeOf(const ProductsJob& job) {
  constexpr std::size_t kLargeMatrix = 6 << 20;
  const bool large = job.weights.rows * job.weights.row_bytes >= kLargeMatrix;
  if (job.then == Then::kSwiGluOfPair) return large ? Shape{1, 16, true, 16} : Shape{1, 24, true, 128};
  return large ? Shape{2, 10, true, 16} : Shape{2, 12, false, 128};
}

constexpr unsigned kMostWarps = 32;                      // Leaves 64 registers for each thread.
constexpr unsigned kKeptFromBlock = 2048;                // Shared memory for the barriers, and for the driver.
constexpr std::size_t kPieceBytes = Piece::kValues + 8;  // With its sums, and at most one scale.

struct StagedJob : ProductsJob {
  Groups groups;
  unsigned warps = 0;        // Those that have room for rows. The others only help to round.
  unsigned input_bytes = 0;  // Shared memory holds the activation, and then each warp's rows.
  unsigned room = 0;         // For a warp's rows of one matrix.
};

// The blocks go round the slots whose experts this card holds, so all of them work however few those are.
struct Assignment {
  unsigned slot = 0, expert = 0;
  unsigned part = 0, parts = 0;  // Among the blocks of that slot. With no slot there are no parts.

  // Each lane brings the expert of the slot that has its number.
  __device__ Assignment(const Slots& slots, unsigned count, unsigned of_lane) {
    const bool held = Lane() < count && Holds(slots, of_lane);
    const unsigned all_held = __ballot_sync(kAllLanes, held), held_count = __popc(all_held);
    if (held_count == 0) return;
    const unsigned rank = blockIdx.x % held_count, held_before = __popc(all_held & ((1U << Lane()) - 1));
    slot = __ffs(static_cast<int>(__ballot_sync(kAllLanes, held && held_before == rank))) - 1;
    expert = __shfl_sync(kAllLanes, of_lane, static_cast<int>(slot)) - slots.first;
    part = blockIdx.x / held_count;
    parts = Covering(gridDim.x - rank, held_count);
  }
};

// The block's warps share the work.
template <class Layout>
__device__ void RoundInput(const float* x, unsigned columns, const RoundedRow& row, FaultWord fault) {
#pragma unroll 1
  for (unsigned first = WarpInBlock() * kLanes; first * Eight::kValues < columns; first += blockDim.x)
    RoundEight<Layout>(x, columns, first + Lane(), row, fault);
}

// One warp's rows of one expert, a few at a time.
template <class Layout, bool kPair>
class WarpsRows {
 public:
  __device__ WarpsRows(const StagedJob& job, const Assignment& mine, char* shared, const BulkCopies& copies)
      : job_(job),
        groups_(kPair ? Groups{kLanes, 1, 1} : Groups{job.groups.lanes, 2, job.groups.in_warp}),
        slot_(mine.slot),
        expert_start_(std::size_t{mine.expert} * job.weights.rows * job.weights.row_bytes),
        staged_(shared + job.input_bytes + WarpInBlock() * kMatrices * job.room),
        copies_(copies),
        step_(mine.parts * job.warps * groups_.OutputsInWarp()),
        first_(job.weights.rows) {
    if (mine.parts != 0 && WarpInBlock() < job.warps)
      first_ = (WarpInBlock() * mine.parts + mine.part) * groups_.OutputsInWarp();
    Fetch(first_);
  }

  __device__ void Multiply(const RoundedRow& x, FaultWord fault) {
    const unsigned in_warp = groups_.FirstOutput();
#pragma unroll 1
    for (; first_ < job_.weights.rows; first_ += step_) {
      const char* const rows[] = {Staged(0, in_warp), kPair ? Staged(1, in_warp) : Staged(0, in_warp + 1)};
      copies_.Await();
      ReleaseSuccessor();  // No sooner, or its copies would compete with the first of these.
      const float2 sums = LaneSums<Layout, Int8Part<Layout>>(rows, job_.weights.columns, x, groups_);
      Fetch(first_ + step_);
      Finish(job_, kPair ? Then::kSwiGluOfPair : Then::kStore, groups_, slot_, first_ + in_warp, sums, fault);
    }
  }

 private:
  static constexpr unsigned kMatrices = kPair ? 2 : 1;

  __device__ unsigned RowBytes() const { return static_cast<unsigned>(job_.weights.row_bytes); }

  __device__ const char* Source(unsigned matrix, unsigned row) const {
    return (matrix == 0 ? job_.weights.data : job_.up) + expert_start_ + std::size_t{row} * RowBytes();
  }

  // Past the matrix's end, this is its last row again.
  __device__ const char* Staged(unsigned matrix, unsigned in_warp) const {
    const unsigned row = min(in_warp, job_.weights.rows - 1 - first_);
    return staged_ + matrix * job_.room + BulkCopies::Skew(Source(matrix, first_)) + row * RowBytes();
  }

  __device__ void Fetch(unsigned first) const {
    if (first >= job_.weights.rows) return;
    const char* sources[kMatrices];
#pragma unroll
    for (unsigned matrix = 0; matrix < kMatrices; ++matrix) sources[matrix] = Source(matrix, first);
    copies_.Start(sources, min(groups_.OutputsInWarp(), job_.weights.rows - first) * RowBytes(), staged_, job_.room);
  }

  const StagedJob& job_;
  const Groups groups_;
  const unsigned slot_;
  const std::size_t expert_start_;
  char* const staged_;
  BulkCopies copies_;
  const unsigned step_;
  unsigned first_;
};

// Gate and up share one input, which a warp rounds before it asks for rows, since asking can stall it for microseconds.
// Down has an input for each slot, which the kernel before it writes, but it knows its rows before that kernel ends.
template <class Layout, bool kPair>
__global__ void __launch_bounds__(kMostWarps* kLanes, 1)
    Staged(const __grid_constant__ StagedJob job, const FaultWord fault) {
  extern __shared__ uint4 shared[];
  __shared__ std::uint64_t barriers[kMostWarps];
  const unsigned columns = job.weights.columns;
  const RoundedRow x = RoundedRow::In<Layout>(shared, columns, 0, 1);
  const BulkCopies copies(barriers + WarpInBlock());
  if (kPair) OnlyAwaitPredecessor();
  const auto of_lane = static_cast<std::uint32_t>(job.slots.chosen[min(Lane(), job.rows - 1)]);
  if (kPair) RoundInput<Layout>(job.x, columns, x, fault);
  const Assignment mine(job.slots, job.rows, of_lane);
  WarpsRows<Layout, kPair> rows(job, mine, reinterpret_cast<char*>(shared), copies);
  if (!kPair) OnlyAwaitPredecessor();
  if (of_lane >= job.slots.experts) Raise(fault, Trouble::kBadIndex);
  if (mine.parts == 0) return;
  if (!kPair) RoundInput<Layout>(job.x + mine.slot * columns, columns, x, fault);
  __syncthreads();
  rows.Multiply(x, fault);
}

template <class Layout>
cudaError_t StartStaged(const Queue& queue, const StagedJob& job, Shape shape, unsigned shared_bytes) {
  const auto kernel = job.then == Then::kSwiGluOfPair ? Staged<Layout, true> : Staged<Layout, false>;
  // Both kernels ask for the same split of cache and shared memory, since one starts while the other runs.
  const std::pair<cudaFuncAttribute, int> attributes[] = {
      {cudaFuncAttributeMaxDynamicSharedMemorySize, queue.shared_bytes - static_cast<int>(kKeptFromBlock)},
      {cudaFuncAttributePreferredSharedMemoryCarveout, cudaSharedmemCarveoutMaxShared}};
  for (const auto& [attribute, value] : attributes) {
    if (const cudaError_t status = cudaFuncSetAttribute(kernel, attribute, value); status != cudaSuccess) return status;
  }
  const unsigned blocks = std::max(shape.blocks * queue.multiprocessors, job.rows);
  return Start(queue, kernel, dim3(blocks), shape.warps * kLanes, job, shared_bytes);
}

}  // namespace

std::optional<cudaError_t> LaunchStaged(const Queue& queue, const ProductsJob& job) {
  const bool pair = job.then == Then::kSwiGluOfPair && job.rows == job.rows_for_input;
  const bool down = job.then == Then::kStore && job.rows_for_input == 1 && job.chosen_earlier;
  if (!queue.overlap || !(pair || down) || job.rows > kLanes) return std::nullopt;

  const Shape shape = ShapeOf(job);
  const auto room_for = [&](std::size_t bytes) {
    return Covering(BulkCopies::Room(bytes), shape.alignment) * shape.alignment;
  };
  StagedJob staged{job, Groups::For(job)};
  const unsigned matrices = pair ? 2 : 1, budget = queue.shared_bytes / shape.blocks - kKeptFromBlock;
  staged.input_bytes = room_for(RoundedRow::Pieces(job.weights.columns) * kPieceBytes);
  staged.room = room_for(staged.groups.OutputsInWarp() * job.weights.row_bytes);
  if (staged.input_bytes > budget) return std::nullopt;
  staged.warps = std::min(shape.warps, (budget - staged.input_bytes) / (matrices * staged.room));
  if (staged.warps < shape.warps / 2) return std::nullopt;  // Rows that long keep the memory busy without this kernel.
  const unsigned needed = staged.input_bytes + staged.warps * matrices * staged.room;
  const unsigned shared_bytes = shape.takes_whole_share ? budget : needed;

  std::optional<cudaError_t> status;
  VisitLayout(job.weights.type, [&]<class Layout>(Of<Layout>) {
    if constexpr (!kPlain<Layout>) status = StartStaged<Layout>(queue, staged, shape, shared_bytes);
    return cudaSuccess;
  });
  return status;
}

}  // namespace engine::cuda
