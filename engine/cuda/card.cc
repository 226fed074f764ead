#include "engine/cuda/card.h"

#include "engine/cuda/check.h"

namespace engine::cuda {
namespace {

class CudaCard : public Card {
 public:
  explicit CudaCard(int index) : index_(index) {
    Select();
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  }
  CudaCard(const CudaCard&) = delete;
  CudaCard& operator=(const CudaCard&) = delete;
  ~CudaCard() override { cudaStreamDestroy(stream_); }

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
    return {properties.name, fmt::format("{}.{}", properties.major, properties.minor),
            fmt::format("{}.{}", driver / 1000, driver % 1000 / 10), uuid};
  }

  Buffer Allocate(std::uint64_t bytes) override {
    Select();
    void* memory = nullptr;
    Within(fmt::format("{} bytes on card {}", bytes, index_), [&] { Check(cudaMalloc(&memory, bytes), "cudaMalloc"); });
    return {std::shared_ptr<void>(memory, cudaFree), bytes};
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

  std::unique_ptr<Ring> MakeRing(std::size_t threads, std::uint64_t chunk_bytes) override {
    return MakeCudaRing(*this, index_, threads, chunk_bytes);
  }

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

 private:
  // The current device belongs to the thread, and another Card may have changed it.
  void Select() const { Check(cudaSetDevice(index_), "cudaSetDevice"); }

  void Copy(void* target, const void* source, std::uint64_t bytes, cudaMemcpyKind kind) {
    Select();
    if (bytes != 0) Check(cudaMemcpyAsync(target, source, bytes, kind, stream_), "cudaMemcpyAsync");
    Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  int index_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Card> OpenCard(int index) {
  int cards = 0;
  const cudaError_t status = cudaGetDeviceCount(&cards);
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    Refuse(Fault::kNoCard, "no card: {}", cudaGetErrorString(status));
  }
  Check(status, "cudaGetDeviceCount");
  if (index < 0 || index >= cards) Refuse(Fault::kNoCard, "no card {}: {} visible", index, cards);
  return std::make_unique<CudaCard>(index);
}

}  // namespace engine::cuda
