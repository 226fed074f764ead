#include "engine/cuda/card.h"

#include <fstream>
#include <numeric>

#include "engine/cuda/allocator.h"
#include "engine/cuda/check.h"
#include "engine/cuda/kernels/launch.h"
#include "engine/cuda/ring.h"

namespace engine::cuda {
namespace {

class CudaCard : public Card {
 public:
  CudaCard(int index, bool fenced) : index_(index), allocator_(fenced) {
    Select();
    Check(MayOverlap(overlap_), "loading the kernels");
    multiprocessors_ = Attribute(cudaDevAttrMultiProcessorCount);
    shared_bytes_ = Attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    fault_ = CudaCard::AllocatePinned(sizeof(std::uint32_t));
    FaultCode() = 0;
    ring_streams_ = OpenRingStreams();
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  }
  CudaCard(const CudaCard&) = delete;
  CudaCard& operator=(const CudaCard&) = delete;
  ~CudaCard() override {
    cudaStreamSynchronize(stream_);  // A kernel may yet write the fault word.
    cudaStreamDestroy(stream_);
  }

  CardInfo Info() const override {
    cudaDeviceProp properties{};
    Check(cudaGetDeviceProperties(&properties, index_), "cudaGetDeviceProperties");
    int driver = 0;
    Check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    std::string uuid = "GPU";
    for (int i = 0; i < 16; ++i) {
      uuid += fmt::format("{}{:02x}", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                          static_cast<unsigned char>(properties.uuid.bytes[i]));
    }
    std::string module;
    std::getline(std::ifstream("/proc/driver/nvidia/version"), module);
    return {properties.name, fmt::format("{}.{}", properties.major, properties.minor),
            fmt::format("{}.{}", driver / 1000, driver % 1000 / 10), uuid, module};
  }

  std::vector<Buffer> AllocateParts(const std::vector<std::uint64_t>& parts) override {
    Select();
    return Within(fmt::format("{} bytes on card {}", std::reduce(parts.begin(), parts.end()), index_),
                  [&] { return allocator_.Allocate(*this, parts); });
  }

  std::uint64_t AllocatedBytes() const override { return allocator_.Bytes(); }
  std::size_t BrokenFences() override { return allocator_.BrokenFences(*this); }

  std::uint64_t FreeBytes() const override {
    Select();
    std::size_t free = 0, total = 0;
    Check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  HostBytes AllocatePinned(std::uint64_t bytes) override {
    Select();
    void* memory = nullptr;
    Within(fmt::format("{} pinned bytes", bytes), [&] { Check(cudaMallocHost(&memory, bytes), "cudaMallocHost"); });
    return {std::shared_ptr<void>(memory, cudaFreeHost), bytes};
  }

  HostBytes Register(std::span<std::byte> memory) override {
    Select();
    Check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault), "cudaHostRegister");
    return {std::shared_ptr<void>(memory.data(), cudaHostUnregister), memory.size()};
  }

  std::unique_ptr<Ring> MakeRing(RingShape shape) override { return MakeCudaRing(*this, index_, ring_streams_, shape); }

  void Fill(const Buffer& target, unsigned char value) override {
    Select();
    Check(cudaMemsetAsync(target.At(0, target.bytes()), value, target.bytes(), stream_), "cudaMemsetAsync");
    Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  void Download(const Buffer& source, std::span<std::byte> target) override {
    Copy(target.data(), source.At(0, target.size()), target.size(), cudaMemcpyDeviceToHost);
  }

  void Upload(std::span<const std::byte> source, const Buffer& target) override {
    Copy(target.At(0, source.size()), source.data(), source.size(), cudaMemcpyHostToDevice);
  }

  void ReadBack(const Buffer& source, Rows rows, std::span<float> target) override {
    if (Product({rows.count, rows.width}) != target.size()) {
      Refuse(Fault::kWrongShape, "{} rows of {} do not fill a destination of {}", rows.count, rows.width,
             target.size());
    }
    const std::uint64_t row_bytes = Product({rows.width, sizeof(float)});
    const void* start = source.At(Product({rows.first, row_bytes}), target.size_bytes());
    Copy(target.data(), start, target.size_bytes(), cudaMemcpyDeviceToHost);
  }

  void StartCopy(void* target, const void* source, std::uint64_t bytes) override {
    Select();
    Check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "cudaMemcpyAsync");
  }

  void Start(const Job& job, std::size_t layer) override {
    Select();
    const Queue queue{
        stream_, {&FaultCode(), static_cast<std::uint32_t>(layer + 1)}, overlap_, multiprocessors_, shared_bytes_};
    Check(std::visit([&](const auto& each) { return Launch(queue, each); }, job), "a kernel's launch");
  }

  Replay Record(const std::function<void()>& start_jobs) override {
    Select();
    Check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
    std::exception_ptr failure;
    try {
      start_jobs();
    } catch (...) {
      failure = std::current_exception();  // The capture must end first, or the stream is lost.
    }
    cudaGraph_t captured = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream_, &captured);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph(captured, cudaGraphDestroy);
    if (failure) std::rethrow_exception(failure);
    Check(ended, "cudaStreamEndCapture");
    cudaGraphExec_t ready = nullptr;
    Check(cudaGraphInstantiateWithFlags(&ready, graph.get(), 0), "cudaGraphInstantiate");
    return [this, kept = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy)] {
      Select();
      Check(cudaGraphLaunch(kept.get(), stream_), "cudaGraphLaunch");
    };
  }

  void Finish() override {
    Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
    const std::uint32_t code = FaultCode(), place = code >> kTroubleBits;
    if (code == 0) return;
    FaultCode() = 0;
    const bool bad_index = static_cast<Trouble>(code ^ place << kTroubleBits) == Trouble::kBadIndex;
    Refuse(Fault::kKernelFault, "{}, a kernel met {}",
           place == 0 ? "outside the layers" : fmt::format("in layer {}", place - 1),
           bad_index ? "an index out of range" : "a value that is not finite");
  }

 private:
  volatile std::uint32_t& FaultCode() const { return fault_.span<std::uint32_t>().front(); }

  // The current device belongs to the thread, and another Card may have changed it.
  void Select() const {
    int current = 0;
    Check(cudaGetDevice(&current), "cudaGetDevice");
    if (current != index_) Check(cudaSetDevice(index_), "cudaSetDevice");
  }

  int Attribute(cudaDeviceAttr which) const {
    int value = 0;
    Check(cudaDeviceGetAttribute(&value, which, index_), "cudaDeviceGetAttribute");
    return value;
  }

  void Copy(void* target, const void* source, std::uint64_t bytes, cudaMemcpyKind kind) {
    Select();
    if (bytes != 0) Check(cudaMemcpyAsync(target, source, bytes, kind, stream_), "cudaMemcpyAsync");
    Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  int index_;
  Allocator allocator_;
  bool overlap_ = false;
  int multiprocessors_ = 0, shared_bytes_ = 0;
  HostBytes fault_;
  RingStreams ring_streams_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace

int CardCount() {
  int cards = 0;
  const cudaError_t status = cudaGetDeviceCount(&cards);
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    Refuse(Fault::kNoCard, "no card: {}", cudaGetErrorString(status));
  }
  Check(status, "cudaGetDeviceCount");
  return cards;
}

std::unique_ptr<Card> OpenCard(int index, bool fenced) {
  const int cards = CardCount();
  if (index < 0 || index >= cards) Refuse(Fault::kNoCard, "no card {}: {} visible", index, cards);
  return std::make_unique<CudaCard>(index, fenced);
}

}  // namespace engine::cuda
