#include <algorithm>
#include <cmath>
#include <memory>

#include "engine/text.h"
#include "records/claim.h"
#include "tools/model/describe.h"
#include "tools/model/placement_options.h"

namespace model {
namespace {

using engine::FormatSize;
using engine::arch::Inventory;
using engine::plan::Device;
using engine::plan::Plan;
using engine::plan::Request;
using engine::plan::Role;

constexpr std::uint64_t kMaxRecordsBytes = 64 * engine::kMiB;

struct Arguments {
  std::string file;
  PlacementOptions placement;
  std::uint64_t nodes = 1;
  std::string probes;
  bool json = false;
};

engine::plan::Rates ToRates(const records::StepRates& record) {
  const auto rate = [](double gb_per_s) {
    if (!(gb_per_s >= 0 && gb_per_s < 1e9)) throw records::Refused(fmt::format("{} GB/s is not a rate", gb_per_s));
    return static_cast<std::uint64_t>(std::llround(gb_per_s * 1e9));
  };
  const auto time = [](std::int64_t ns) {
    if (ns < 0) throw records::Refused(fmt::format("{} ns is not a time", ns));
    return static_cast<std::uint64_t>(ns);
  };
  return {rate(record.card_gb_per_s),    rate(record.host_gb_per_s),     rate(record.nvme_gb_per_s),
          rate(record.link_gb_per_s),    time(record.layer_overhead_ns), time(record.link_latency_ns),
          time(record.step_overhead_ns), time(record.exchange_ns),       time(record.host_latency_ns),
          time(record.nvme_latency_ns)};
}

// From the last step_rates record in the file.
engine::plan::Rates ReadRates(const std::string& path) {
  const std::string contents = engine::ReadFile(path, kMaxRecordsBytes);
  std::string_view text = engine::Within(path, [&] { return engine::WithoutBom(contents); });
  std::optional<engine::plan::Rates> rates;
  records::Claim claim;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    try {
      if (records::KindOfLine(line) != records::StepRates::kKind.name) continue;
      rates = ToRates(records::Read<records::StepRates>(line));
      claim = records::ClaimOf(line);
    } catch (const records::Refused& error) {
      throw records::Refused(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
  if (!rates) throw records::Refused(fmt::format("{} holds no {} record", path, records::StepRates::kKind.name));
  if (claim.verdict != records::Verdict::kPass)
    throw records::NotMeasured(
        engine::Printable(fmt::format("the rates in {} are marked {}: {}", path, Name(claim.verdict), claim.reason)));
  return *rates;
}

std::uint64_t AllExperts(const Inventory& model) {
  std::uint64_t experts = 0;
  for (const auto& layer : model.layers) experts += layer.experts;
  return experts;
}

// "1234 (20%), 25-26 a layer"
std::string Holdings(const Inventory& model, const Device& device) {
  if (device.ExpertCount() == 0) return "-";
  std::vector<std::uint64_t> counts;
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    if (model.layers[i].experts != 0) counts.push_back(device.held[i].count);
  }
  const auto [fewest, most] = std::ranges::minmax(counts);
  const double share = static_cast<double>(device.ExpertCount()) / static_cast<double>(AllExperts(model));
  return fmt::format("{} ({:.1f}%), {}{} a layer", device.ExpertCount(), 100 * share, fewest,
                     most == fewest ? "" : fmt::format("-{}", most));
}

void PrintTable(const Inventory& model, const Plan& plan) {
  const bool several = plan.back().node > 0;
  const auto row = [several](const std::string& name, const std::vector<std::string>& sizes, const std::string& held) {
    fmt::print("{:<{}}", name, several ? 16 : 7);
    for (const std::string& size : sizes) fmt::print("{:>12}", size);
    fmt::print("  {}\n", held);
  };
  row("device", {"budget", "reserve", "dense", "KV", "arena", "experts", "scratch", "free"}, "experts held");
  for (const Device& device : plan) {
    std::vector<std::string> sizes;
    for (const std::uint64_t bytes :
         {device.role == Role::kNvme ? 0 : device.budget, device.reserve, device.dense, device.kv, device.arena,
          device.experts, device.scratch, device.budget - device.Used()}) {
      sizes.push_back(bytes == 0 ? "-" : FormatSize(bytes));
    }
    row((several ? fmt::format("node {} ", device.node) : "") + device.name, sizes, Holdings(model, device));
  }
}

void PrintAdvice(const Plan& plan) {
  std::uint64_t host_needed = 0;
  for (std::size_t i = 1; i < plan.size(); ++i) {
    if (plan[i].role != Role::kNvme || plan[i].experts == 0) continue;
    host_needed = std::max(host_needed, plan[i - 1].experts + plan[i].experts);
  }
  if (host_needed == 0) return fmt::print("\nEverything is in memory.\n");
  fmt::print("\nSome experts are read from NVMe as they are needed. With --host {}GiB none would be.\n",
             engine::DivideUp(host_needed, engine::kGiB));
}

void PrintReport(const engine::gguf::ModelFile& file, const Inventory& model, const Request& request,
                 const Plan& plan) {
  fmt::print("{}: {} layers, {}\n", engine::Printable(file.architecture()), model.layers.size(),
             model.experts_used == 0
                 ? "dense"
                 : fmt::format("{} experts in all, {} used in a layer", AllExperts(model), model.experts_used));
  if (model.draft_bytes != 0) fmt::print("draft layers of {} are not loaded\n", FormatSize(model.draft_bytes));
  fmt::print("context {} (KV as float32), batch {}\n\n", request.context, request.batch);
  PrintTable(model, plan);
  PrintAdvice(plan);
}

void PrintStep(const engine::plan::StepTime& step) {
  const auto ms = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e6; };
  fmt::print(
      "Predicted step: {:.3f} ms ({:.1f} tokens/s) = compute {:.3f} + overhead {:.3f} + NVMe {:.3f} + link {:.3f}\n",
      ms(step.Total()), 1000 / ms(step.Total()), ms(step.compute_ns), ms(step.overhead_ns), ms(step.nvme_ns),
      ms(step.link_ns));
}

int Run(const Arguments& arguments) {
  const Request request = arguments.placement.MakeRequest();
  const engine::gguf::ModelFile file(arguments.file);
  const Inventory model = engine::arch::ReadInventory(file);
  const Plan plan = WithAdvice([&] { return Place(model, request, arguments.nodes); });
  std::optional<engine::plan::StepTime> step;
  if (!arguments.probes.empty()) step = PredictStep(model, plan, request.context, ReadRates(arguments.probes));
  if (arguments.json) {
    for (const Device& device : plan) fmt::print("{}\n", records::Write(Describe(device)));
    if (step) fmt::print("{}\n", records::Write(Describe(*step, arguments.nodes)));
  } else {
    PrintReport(file, model, request, plan);
    if (step) PrintStep(*step);
  }
  return records::kExitPass;
}

}  // namespace

Command PlanCommand() {
  const auto arguments = std::make_shared<Arguments>();
  return {"plan", "Place a model on cards, the host and NVMe, from its header alone",
          "assay-model plan model.gguf --card 24GiB --tier 12GiB --host 64GiB --context 8192",
          Joined({{{"FILE", &arguments->file, "A GGUF file, or any shard of a split one"}},
                  arguments->placement.Options(true),
                  {{"--nodes", &arguments->nodes, "Equal machines that share the experts"},
                   {"--probes", &arguments->probes, "A file with a step_rates record, to predict the decode step from"},
                   {"--json", &arguments->json, "Print placement and step_prediction records"}}}),
          [arguments] { return Run(*arguments); }};
}

}  // namespace model
