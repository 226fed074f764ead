// Where each part of a model lives. This is arithmetic on a header, and needs no card.
#pragma once

#include <string>
#include <vector>

#include "engine/plan/footprint.h"

namespace engine::plan {

inline constexpr std::uint64_t kMaxNodes = 256;
inline constexpr std::uint64_t kMaxTiers = 15;

// One node, and the work that it is sized for.
struct Request {
  std::uint64_t stage_bytes = 0;
  std::vector<std::uint64_t> tier_bytes;
  std::uint64_t host_bytes = 0;
  std::uint64_t reserve_bytes = 0;  // Held back on every card, for its driver.
  std::uint64_t context = 1;
  std::uint64_t batch = 1;
};

enum class Role { kStage, kTier, kHost, kNvme };

// The experts of one layer numbered from `first`.
struct ExpertRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  bool Has(std::int32_t expert) const { return static_cast<std::uint64_t>(expert) - first < count; }
  bool operator==(const ExpertRange&) const = default;
};

struct Device {
  std::string name;  // "stage", "tier 1", "host", "nvme"
  Role role = Role::kStage;
  std::uint64_t node = 0;
  std::uint64_t budget = 0;  // NVMe has no limit: its budget is what it holds.

  // Bytes, as the device's allocator counts them.
  std::uint64_t reserve = 0;
  std::uint64_t dense = 0;
  std::uint64_t kv = 0;
  std::uint64_t arena = 0;
  std::uint64_t scratch = 0;
  std::uint64_t experts = 0;

  FormSet forms;                  // Those that the scratch pays for.
  std::vector<ExpertRange> held;  // One for each layer.

  std::uint64_t Used() const { return Sum({reserve, dense, kv, arena, scratch, experts}); }
  std::uint64_t ExpertCount() const;
  // Refuses a layer index out of range.
  ExpertRange Held(std::size_t layer) const;
  bool operator==(const Device&) const = default;
};

// Node by node: the stage, the tiers, the host, NVMe. Every expert is held by exactly one.
using Plan = std::vector<Device>;

// Fills each device in turn, one expert at a time into the layer of which it has the fewest, until one does not fit.
// Several nodes are equal, and each has an even share of every layer's experts. Only node 0 has a stage; on the others
// that card is one more tier.
// Refuses a tier for a dense model, a card whose floor is above its budget (with every term), and overflow.
Plan Place(const arch::Inventory& model, const Request& request, std::uint64_t nodes = 1);

}  // namespace engine::plan
