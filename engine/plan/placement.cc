#include "engine/plan/placement.h"

#include <algorithm>

#include "engine/text.h"

namespace engine::plan {
namespace {

// Places one node's share of the experts.
class NodeFiller {
 public:
  NodeFiller(const arch::Inventory& model, const Request& request, std::uint64_t node, std::uint64_t nodes)
      : model_(model), request_(request), node_(node) {
    for (const arch::LayerInventory& layer : model.layers) {
      const std::uint64_t first = Product({layer.experts, node}) / nodes;
      left_.push_back({first, Product({layer.experts, node + 1}) / nodes - first});
    }
  }

  void AddDevices(Plan& plan) {
    std::vector<std::uint64_t> tiers = request_.tier_bytes;
    if (node_ == 0) {
      plan.push_back(FillCard(Stage()));
    } else {
      tiers.insert(tiers.begin(), request_.stage_bytes);
    }
    for (std::size_t i = 0; i < tiers.size(); ++i) {
      plan.push_back(FillCard({fmt::format("tier {}", i + 1), Role::kTier, node_, tiers[i]}));
    }
    plan.push_back(Fill({"host", Role::kHost, node_, request_.host_bytes}, nullptr));
    plan.push_back(Fill({"nvme", Role::kNvme, node_, UINT64_MAX}, nullptr));
    plan.back().budget = plan.back().Used();
  }

 private:
  Device Stage() const {
    Device stage{"stage", Role::kStage, node_, request_.stage_bytes};
    stage.dense = Sum({model_.lookup_bytes, model_.head_bytes});
    for (const arch::LayerInventory& layer : model_.layers) {
      stage.dense = Sum({stage.dense, layer.dense_bytes});
      stage.kv = Sum({stage.kv, KvBytes(layer, request_.context)});
    }
    stage.dense = Allocation(stage.dense);
    stage.kv = Allocation(stage.kv);
    stage.arena = Allocation(ArenaBytes(model_, request_.batch));
    return stage;
  }

  Device FillCard(Device card) {
    card.reserve = request_.reserve_bytes;
    std::optional<LegScratch> leg;
    if (card.role == Role::kTier || model_.experts_used != 0)
      card.scratch = leg.emplace(model_, request_.batch).Price({});
    if (card.Used() > card.budget) {
      Refuse(
          Fault::kOverBudget,
          "{} needs {} ({} bytes) before any expert, over its budget of {}: reserve {} + dense {} + KV {} + arena {} "
          "+ scratch {}",
          card.name, FormatSize(card.Used()), card.Used(), FormatSize(card.budget), FormatSize(card.reserve),
          FormatSize(card.dense), FormatSize(card.kv), FormatSize(card.arena), FormatSize(card.scratch));
    }
    return Fill(std::move(card), leg ? &*leg : nullptr);
  }

  // A card has a `leg`. Going round the layers in order always adds to the first of those with the fewest.
  Device Fill(Device device, const LegScratch* leg) {
    for (const ExpertRange& range : left_) device.held.push_back({range.first, 0});
    for (bool added = true; added;) {
      added = false;
      for (std::size_t layer = 0; layer < left_.size(); ++layer) {
        if (left_[layer].count == 0) continue;
        if (!AddExpert(layer, leg, device)) return device;
        added = true;
      }
    }
    return device;
  }

  // On a card, a layer's experts are one allocation.
  bool AddExpert(std::size_t layer, const LegScratch* leg, Device& device) {
    const auto slab = [&](std::uint64_t count) {
      const std::uint64_t bytes = Product({count, model_.layers[layer].expert_bytes});
      return leg != nullptr ? Allocation(bytes) : bytes;
    };
    const std::uint64_t count = device.held[layer].count;
    const std::uint64_t growth = slab(count + 1) - slab(count);
    const FormSet forms = leg != nullptr ? device.forms | Only(model_.layers[layer].form) : FormSet();
    const std::uint64_t scratch = leg != nullptr ? leg->Price(forms) : 0;
    if (Sum({device.Used() - device.scratch, scratch, growth}) > device.budget) return false;
    device.experts += growth;
    device.forms = forms;
    device.scratch = scratch;
    ++device.held[layer].count;
    left_[layer] = {left_[layer].first + 1, left_[layer].count - 1};
    return true;
  }

  const arch::Inventory& model_;
  const Request& request_;
  std::uint64_t node_;
  std::vector<ExpertRange> left_;  // What no device holds yet, for each layer.
};

}  // namespace

std::uint64_t Device::ExpertCount() const {
  std::uint64_t count = 0;
  for (const ExpertRange& range : held) count += range.count;
  return count;
}

ExpertRange Device::Held(std::size_t layer) const {
  if (layer >= held.size()) Refuse(Fault::kOutOfRange, "layer {} is out of range: the plan has {}", layer, held.size());
  return held[layer];
}

Plan Place(const arch::Inventory& model, const Request& request, std::uint64_t nodes) {
  if (nodes == 0 || nodes > kMaxNodes) Refuse(Fault::kOverLimit, "{} nodes; the limit is 1 to {}", nodes, kMaxNodes);
  if (request.tier_bytes.size() > kMaxTiers) Refuse(Fault::kOverLimit, "over the limit of {} tiers", kMaxTiers);
  Plan plan;
  for (std::uint64_t node = 0; node < nodes; ++node) NodeFiller(model, request, node, nodes).AddDevices(plan);
  return plan;
}

}  // namespace engine::plan
