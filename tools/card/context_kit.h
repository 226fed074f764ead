// What a strict run keeps in each of the program's contexts: its kernels (own_kernels.ptx), and a stream for work that
// must not wait for the program's.
#pragma once

#include "tools/card/driver.h"

namespace card {

// On each side of an allocation. It keeps pinned memory aligned to a page.
inline constexpr std::size_t kGuardBytes = 4096;

inline constexpr const char* kFillingKernel = "assay_fill";

// It lasts as long as the process, even when its context does not.
class ContextKit {
 public:
  // Of the current context. Null without one, or if the kit cannot be made, which ends strictness.
  static ContextKit* Current();

  Context context() const { return context_; }
  int device() const { return device_; }
  Stream stream() const { return stream_; }
  // Whether its context has been neither reset nor destroyed.
  bool IsAlive() const;

  void Delay(std::uint64_t nanoseconds, Stream stream) const;
  void DirtySharedMemory(std::size_t bytes, Stream stream) const;
  // Adds a node that fills the memory, after the node `after`. Null if that fails.
  GraphNode AddFilling(Graph graph, GraphNode after, Address start, std::size_t bytes) const;
  void WriteGuards(Address start, std::size_t bytes, std::uint32_t pattern, Stream stream) const;
  // Leaves them zero. `note` is not 0, and TakeBrokenGuard gives it back.
  void CheckGuards(Address start, std::size_t bytes, std::uint32_t pattern, std::uint64_t note, Stream stream) const;

  struct BrokenGuard {
    std::uint64_t note = 0;  // 0 when no check has failed since the last call.
    bool is_after = false;
  };
  BrokenGuard TakeBrokenGuard();

 private:
  Result Make();
  unsigned long long ReportId() const;
  void RunGuards(Address start, std::size_t bytes, std::uint32_t pattern, std::uint32_t expected, Address report,
                 std::uint64_t note, Stream stream) const;

  Context context_ = nullptr;
  int device_ = 0, multiprocessors_ = 0, most_shared_bytes_ = 0;
  Stream stream_ = nullptr;
  Function delay_ = nullptr, dirty_shared_ = nullptr, guards_ = nullptr, fill_ = nullptr;
  std::uint64_t* report_ = nullptr;  // A page of ours, which the card can write.
  Address report_on_card_ = 0;
  unsigned long long report_id_ = 0;
};

// While it lives, this thread may call the driver without spoiling a capture that is going on.
class BesideCaptures {
 public:
  BesideCaptures() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  ~BesideCaptures() { DRIVER(cuThreadExchangeStreamCaptureMode)(&mode_); }

 private:
  int mode_ = 2;  // Relaxed.
};

}  // namespace card
