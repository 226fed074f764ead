#include "tools/card/streams.h"

#include <array>
#include <unordered_map>

#include "tools/card/context_kit.h"
#include "tools/card/shared_state.h"
#include "tools/card/strict.h"

namespace card {
namespace {

// Each is longer than several of the one before, so a slow stream falls behind a faster one that has more to do.
constexpr std::array<std::uint64_t, 3> kDelayNanoseconds = {40'000, 400'000, 4'000'000};
// A site is delayed at its first few passes, and then ever more seldom. So a loop costs little, however long it is.
constexpr std::uint64_t kSurePasses = 4, kRarestOneIn = 1024;

struct Tables {
  std::unordered_map<Stream, std::uint64_t> streams;  // Numbered in the order of their first use.
  std::unordered_map<std::uint64_t, std::uint64_t> passes;
};

std::uint64_t NumberOf(Stream stream) {
  auto& streams = The<Tables>().streams;
  return streams.try_emplace(stream, streams.size() + 1).first->second;
}

std::string NameOf(Stream stream) {
  const bool is_default = stream == Named(nullptr, kLegacy) || stream == Named(nullptr, kPerThread);
  return is_default ? "the default stream" : "stream " + std::to_string(NumberOf(stream)) + " in order of first use";
}

// At first the streams take turns from seed to seed, so that three seeds in a row make each one the slowest.
std::uint64_t ChooseDelay(std::string_view work, const Kernel* kernel, Stream stream) {
  const auto lock = LockTables();
  const Site site(Condition::kDelay, Hash(kernel != nullptr ? kernel->symbol : work, NumberOf(stream)));
  if (site.WantsDescription(kernel)) {
    site.Describe(std::string(work) + " on " + NameOf(stream), kernel);
  }
  if (!site.is_disturbed()) {
    return 0;
  }
  const std::uint64_t pass = ++The<Tables>().passes[site.number()];
  if (pass <= kSurePasses) {
    return kDelayNanoseconds[(NumberOf(stream) + StrictSeed()) % kDelayNanoseconds.size()];
  }
  const std::uint64_t draw = Mix(Mix(StrictSeed(), site.number()), pass);
  const bool is_chosen = draw % pass < kSurePasses || draw % kRarestOneIn == 0;
  return is_chosen ? kDelayNanoseconds[(draw >> 32) % kDelayNanoseconds.size()] : 0;
}

void Delay(std::string_view work, const Kernel* kernel, Stream stream) {
  const std::uint64_t nanoseconds = ChooseDelay(work, kernel, stream);
  if (const ContextKit* kit = nanoseconds > 0 ? ContextKit::Current() : nullptr) {
    kit->Delay(nanoseconds, stream);
  }
}

void DirtySharedMemory(const Kernel& kernel, std::size_t bytes, Stream stream) {
  const Site site(Condition::kSharedMemory, Hash(kernel.symbol));
  if (site.WantsDescription(&kernel)) {
    site.Describe("a launch with " + std::to_string(bytes) + " bytes of shared memory", &kernel);
  }
  if (const ContextKit* kit = site.is_disturbed() ? ContextKit::Current() : nullptr) {
    kit->DirtySharedMemory(bytes, stream);
  }
}

}  // namespace

void DisturbBefore(std::string_view work, Stream stream) {
  if (IsStrict() && !IsCapturing(stream)) {
    Delay(work, nullptr, stream);
  }
}

void DisturbBeforeLaunch(const KernelHandle& handle, unsigned dynamic_shared_bytes, Stream stream) {
  Delay("a launch", handle.kernel, stream);
  const std::size_t shared_bytes = std::size_t{dynamic_shared_bytes} + LayoutOf(handle).static_shared_bytes;
  if (shared_bytes > 0) {
    DirtySharedMemory(*handle.kernel, shared_bytes, stream);
  }
}

}  // namespace card
