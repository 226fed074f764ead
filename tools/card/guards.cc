#include "tools/card/guards.h"

#include <cstdio>
#include <set>

#include "tools/card/shared_state.h"

namespace card {
namespace {

struct Tables {
  std::uint32_t patterns = 0;
  std::set<ContextKit*> kits;
  std::set<AllocationFacts> checked;  // A check on the card carries the address of one of these.
  std::set<const AllocationFacts*> reported;
};

// A NaN in every type of 16 bits or more. Neighbours differ from each other and from the filling, so that a stray copy
// of one guard breaks another.
std::uint32_t NextPattern() {
  constexpr std::uint32_t kChoices = 15;
  const std::uint32_t serial = The<Tables>().patterns++;
  return 0xfff0fff0 | (serial % kChoices) | ((serial / kChoices % kChoices) << 16);
}

unsigned char& ByteAt(Address address) { return *reinterpret_cast<unsigned char*>(address); }
unsigned char PatternAt(Address address, std::uint32_t pattern) { return pattern >> (address % 4 * 8); }

void WriteOnHost(Address guard, std::uint32_t pattern) {
  for (Address address = guard; address < guard + kGuardBytes; ++address) {
    ByteAt(address) = PatternAt(address, pattern);
  }
}

bool IsWholeOnHost(Address guard, std::uint32_t pattern) {
  for (Address address = guard; address < guard + kGuardBytes; ++address) {
    if (ByteAt(address) != PatternAt(address, pattern)) {
      return false;
    }
  }
  return true;
}

// It goes to the log too, where it stands beside the test that was running.
void Report(const AllocationFacts& facts, bool is_after) {
  if (!The<Tables>().reported.insert(&facts).second) {
    return;
  }
  std::string symbols;
  for (const Kernel* kernel : facts.kernels) {
    symbols += kernel != nullptr ? kernel->symbol + " " : "";
  }
  const std::string what = std::string(is_after ? "a write past the end of " : "a write before ") + facts.Text();
  AddEntry(Entry::kDefect, 0, what, symbols, *facts.test);
  std::fprintf(stderr, "assay: a guard shows %s\n", what.c_str());
}

}  // namespace

std::string AllocationFacts::Text() const {
  const char* kind = memory == Memory::kDevice ? "device" : memory == Memory::kManaged ? "managed" : "pinned";
  return "an allocation of " + std::to_string(bytes) + " bytes of " + kind + " memory";
}

Guards WriteGuards(ContextKit& kit, Address start, const AllocationFacts& facts, Stream stream) {
  auto lock = LockTables();
  const Guards guards{&kit, start, NextPattern()};
  The<Tables>().kits.insert(&kit);
  lock.unlock();
  if (facts.memory == Memory::kPinned) {
    WriteOnHost(start - kGuardBytes, guards.pattern);
    WriteOnHost(start + facts.bytes, guards.pattern);
  } else {
    kit.WriteGuards(start, facts.bytes, guards.pattern, stream);
  }
  return guards;
}

void CheckGuards(const Guards& guards, const AllocationFacts& facts, Stream stream) {
  auto lock = LockTables();
  const AllocationFacts& kept = *The<Tables>().checked.insert(facts).first;
  if (facts.memory != Memory::kPinned) {
    lock.unlock();
    guards.kit->CheckGuards(guards.start, facts.bytes, guards.pattern, reinterpret_cast<std::uint64_t>(&kept), stream);
  } else if (!IsWholeOnHost(guards.start + facts.bytes, guards.pattern)) {
    Report(kept, true);
  } else if (!IsWholeOnHost(guards.start - kGuardBytes, guards.pattern)) {
    Report(kept, false);
  }
}

std::set<ContextKit*> KitsWithGuards() {
  const auto lock = LockTables();
  return The<Tables>().kits;
}

void ReportBrokenGuards() {
  const auto lock = LockTables();
  for (ContextKit* kit : The<Tables>().kits) {
    if (const ContextKit::BrokenGuard broken = kit->TakeBrokenGuard(); broken.note != 0) {
      Report(*reinterpret_cast<const AllocationFacts*>(broken.note), broken.is_after);
    }
  }
}

}  // namespace card
