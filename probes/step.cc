// The rates from which `assay-model plan --probes` predicts a decode step, measured on a model's first few layers.
#include "engine/plan/step.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "engine/run/session.h"
#include "engine/spread/card_pass.h"
#include "fixtures/placements.h"
#include "probes/card_arms.h"
#include "probes/measure/witness.h"
#include "records/engine_kinds.h"

namespace probes {
namespace {

using engine::arch::FeedForward;
using engine::plan::Rates;
using engine::spread::Share;
using records::StepPart;
using Ids = std::vector<std::int32_t>;

constexpr std::size_t kSteps = 16;  // In a sample on the card.
constexpr std::size_t kHostRounds = 8, kDriveRounds = 2;

struct Settings {
  std::string file, layers = "8", context = "256", threads = std::to_string(engine::AvailableThreads()), card = "0";
};

// A model without its later layers.
struct Cut {
  Cut(const engine::gguf::ModelFile& file, std::size_t layers)
      : model(file), inventory(engine::arch::ReadInventory(file)) {
    if (model.experts == 0 || model.layers.size() < layers)
      throw records::Refused(fmt::format("{} does not have {} layers of experts; see --layers", file.path(), layers));
    model.layers.resize(layers);
    inventory.layers.resize(layers);
  }
  engine::arch::Model model;
  engine::arch::Inventory inventory;
};

// Decode steps of a cut model, at the end of the context. The host has the experts that are not in the card's share.
struct Decoder {
  Decoder(const Cut& of, double share, const engine::spread::Cards& cards, std::size_t context, std::size_t threads)
      : cut(of),
        pass(cut.model, cut.inventory, fixtures::RequestFor(cut.inventory, {"", share, {}, 1}, context, 1), cards,
             {threads}),
        session(cut.model, pass) {
    while (session.positions() < context - 1) Step(session.positions());
    Run();
    first = chosen;
  }

  std::int32_t Step(std::size_t turn) {
    return session.Next(Ids{static_cast<std::int32_t>(turn * 7919 % cut.model.embedding.rows)});
  }

  void Run() {
    for (std::size_t turn = 0; turn < kSteps; ++turn) {
      session.Rewind(pass.context() - 1);
      chosen.push_back(Step(turn));
    }
  }

  double PredictedNs(const Rates& rates) const {
    return static_cast<double>(PredictStep(cut.inventory, pass.plan(), pass.context(), rates).Total());
  }

  // What the step model does not account for with these rates.
  double ExcessNs(const Rates& rates) const { return steps.median_ms * 1e6 / kSteps - PredictedNs(rates); }

  const Cut& cut;
  engine::spread::CardPass pass;
  engine::Session session;
  Ids first, chosen;
  StepPart steps;
};

// The CPU's leg with one of a token's slots in each layer, and with all of them.
struct CpuArms {
  std::optional<engine::spread::HostLeg> leg;
  StepPart one, all;
};

// A layer's time as a latency and a rate.
struct Line {
  double latency_ns = 0, gb_per_s = 0;

  // From the times for one slot and for all `used`. Noise may leave neither a negative latency nor no time for the
  // bytes.
  static Line Through(double one_ns, double all_ns, double used, double expert_bytes) {
    all_ns = std::max(all_ns, 1.0);
    const double latency = used > 1 ? std::clamp((used * one_ns - all_ns) / (used - 1), 0.0, 0.9 * all_ns) : 0;
    return {latency, used * expert_bytes / (all_ns - latency)};
  }
};

std::uint64_t Whole(double value) { return static_cast<std::uint64_t>(std::llround(std::max(value, 0.0))); }

class Parts {
 public:
  Parts(Probe& probe, const Settings& settings)
      : probe_(probe),
        file_(settings.file),
        deep_(file_, Amount("--layers", settings.layers, 4, 1024)),
        shallow_(file_, deep_.model.layers.size() / 2),
        context_(Amount("--context", settings.context, 1, deep_.model.context)),
        threads_(Amount("--threads", settings.threads, 1, 1024)),
        card_(OpenCard(settings.card)) {
    std::ranges::generate(x_, [&] { return std::normal_distribution<float>()(random_); });
  }

  void AddCard() {
    leg_.emplace(*card_, experts_, x_, *checker_).AddTo(probe_, on_card_, "card", kSteps, engine::FindBudget("int8"));
    AddDecoder("shallow", shallow_steps_, shallow_, 1);
    AddDecoder("deep", deep_steps_, deep_, 1);
  }

  void AddHost() {
    on_host_.leg.emplace(deep_.model.data, experts_, Share(layers_, {0, experts_.count}), Share(layers_), threads_);
    AddCpu("host", on_host_, kHostRounds);
    const double all_but_one = static_cast<double>(experts_.count - 1) / static_cast<double>(experts_.count);
    AddDecoder("split", split_steps_, shallow_, all_but_one);
  }

  void AddNvme() {
    on_drive_.leg.emplace(deep_.model.data, experts_, Share(layers_), Share(layers_, {0, experts_.count}), threads_);
    AddCpu("nvme", on_drive_, kDriveRounds);
  }

  int Run() {
    return probe_.Run(card_->Info().uuid, [this](records::Verdict verdict) {
      if (verdict != records::Verdict::kPass) return Probe::Conclusion();
      const records::StepRates rates = Record(Fit());
      return Probe::Conclusion{
          fmt::format("overhead: {} ns a layer, {} ns a step\n", rates.layer_overhead_ns, rates.step_overhead_ns),
          records::Write(rates)};
    });
  }

 private:
  void AddDecoder(const char* name, std::optional<Decoder>& place, const Cut& cut, double share) {
    Decoder& decoder = place.emplace(cut, share, engine::spread::Cards{card_}, context_, threads_);
    const double bytes = decoder.PredictedNs({1'000'000'000, 1'000'000'000});  // At a byte a nanosecond.
    probe_.Add(
        Described(decoder.steps, *card_, name, kSteps * Whole(bytes)), [&] { decoder.chosen.clear(); },
        [&] { decoder.Run(); },
        [&] { return decoder.chosen == decoder.first ? "" : "the same steps chose other tokens"; });
  }

  void AddCpu(const std::string& name, CpuArms& arms, std::size_t rounds) {
    AddSlots(name + "-one", arms.one, *arms.leg, 1, 2 * rounds);
    AddSlots(name, arms.all, *arms.leg, used_, rounds);
  }

  // A sample goes through the layers `rounds` times, and gives the leg `slots` random experts in each.
  void AddSlots(const std::string& name, StepPart& result, engine::spread::HostLeg& leg, std::size_t slots,
                std::size_t rounds) {
    const auto rows = std::make_shared<engine::Floats>(used_ * x_.size());
    const auto run = [=, this, &leg] {
      Ids all(experts_.count);
      std::iota(all.begin(), all.end(), 0);
      for (std::size_t turn = 0; turn < rounds * layers_; ++turn) {
        last_.assign(used_, -1);  // Experts of other devices.
        std::ranges::sample(all, last_.begin(), static_cast<std::ptrdiff_t>(slots), random_);
        leg.Run({turn % layers_, x_, last_, *rows});
      }
    };
    const auto check = [=, this] {
      const engine::Floats wanted = checker_->ExpertLeg(experts_.layers.back(), x_, std::span(last_).first(slots));
      return std::ranges::equal(std::span(*rows).first(wanted.size()), wanted) ? "" : "the rows are wrong";
    };
    probe_.Add(
        Described(result, *card_, name, rounds * slots * RoundBytes()), [rows] { std::ranges::fill(*rows, NAN); }, run,
        check);
    result.threads = static_cast<std::int64_t>(threads_);
  }

  // Of one expert in each layer.
  std::uint64_t RoundBytes() const {
    std::uint64_t bytes = 0;
    for (const FeedForward& layer : experts_.layers) bytes += layer.Bytes();
    return bytes;
  }

  // The drive's arms also compute what they read, so the host's times are taken from theirs.
  Line LineOf(const CpuArms& arms, const CpuArms* less = nullptr) const {
    const double expert_bytes = static_cast<double>(RoundBytes()) / static_cast<double>(layers_);
    const auto slot_ns = [&](StepPart CpuArms::* part) {
      return expert_bytes / (arms.*part).gb_per_s - (less != nullptr ? expert_bytes / (less->*part).gb_per_s : 0);
    };
    const auto used = static_cast<double>(used_);
    return Line::Through(slot_ns(&CpuArms::one), used * slot_ns(&CpuArms::all), used, expert_bytes);
  }

  // Each overhead is what the terms before it leave unexplained. Two depths tell the layers' part from the step's.
  Rates Fit() const {
    Rates rates{Whole(on_card_.gb_per_s * 1e9)};
    const auto shallow_layers = static_cast<double>(shallow_.model.layers.size());
    const double added_layers = static_cast<double>(layers_) - shallow_layers;
    rates.layer_overhead_ns = Whole((deep_steps_->ExcessNs(rates) - shallow_steps_->ExcessNs(rates)) / added_layers);
    rates.step_overhead_ns = Whole(deep_steps_->ExcessNs(rates));
    if (on_host_.leg) {
      const Line host = LineOf(on_host_);
      rates.host_bytes_per_s = Whole(host.gb_per_s * 1e9);
      rates.host_latency_ns = Whole(host.latency_ns);
      rates.exchange_ns = Whole(split_steps_->ExcessNs(rates) / shallow_layers);
    }
    if (on_drive_.leg) {
      const Line drive = LineOf(on_drive_, &on_host_);
      rates.nvme_bytes_per_s = Whole(drive.gb_per_s * 1e9);
      rates.nvme_latency_ns = Whole(drive.latency_ns);
    }
    return rates;
  }

  records::StepRates Record(const Rates& rates) const {
    const auto gb = [](std::uint64_t bytes_per_s) { return static_cast<double>(bytes_per_s) / 1e9; };
    const auto ns = [](std::uint64_t time) { return static_cast<std::int64_t>(time); };
    return {.card_gb_per_s = gb(rates.card_bytes_per_s),
            .host_gb_per_s = gb(rates.host_bytes_per_s),
            .nvme_gb_per_s = gb(rates.nvme_bytes_per_s),
            .layer_overhead_ns = ns(rates.layer_overhead_ns),
            .step_overhead_ns = ns(rates.step_overhead_ns),
            .exchange_ns = ns(rates.exchange_ns),
            .host_latency_ns = ns(rates.host_latency_ns),
            .nvme_latency_ns = ns(rates.nvme_latency_ns),
            .card = on_card_.card,
            .processor = measure::Processor()};
  }

  Probe& probe_;
  const engine::gguf::ModelFile file_;
  const Cut deep_, shallow_;
  const std::size_t context_, threads_;
  const std::shared_ptr<engine::cuda::Card> card_;
  const engine::spread::Experts experts_ = engine::spread::Experts::Of(deep_.model);
  const std::size_t layers_ = experts_.layers.size(), used_ = experts_.used;
  const std::unique_ptr<engine::Backend> checker_ = engine::CpuBackend(1);
  std::mt19937_64 random_;
  engine::Floats x_ = engine::Floats(experts_.hidden());
  Ids last_;
  std::optional<TimedLeg> leg_;
  StepPart on_card_;
  std::optional<Decoder> shallow_steps_, deep_steps_, split_steps_;
  CpuArms on_host_, on_drive_;
};

int Run(Probe& probe, const Settings& settings) {
  const std::vector<std::string> arms = probe.Arms({"card", "host", "nvme"});
  if (settings.file.empty()) throw records::Refused("name a model with --file");
  Parts parts(probe, settings);
  parts.AddCard();
  const bool nvme = std::ranges::count(arms, "nvme") != 0;
  if (nvme || std::ranges::count(arms, "host") != 0) parts.AddHost();
  if (nvme) parts.AddNvme();
  return parts.Run();
}

}  // namespace
}  // namespace probes

int main(int argc, char** argv) {
  probes::Settings settings;
  return probes::Probe::Main(argc, argv,
                             {"Measures the rates from which `assay-model plan --probes` predicts a decode step.",
                              "assay probe step --file model.gguf --out rates.jsonl",
                              "Some of card,host,nvme; all by default. Each needs those before it",
                              {{"--file", "A model with experts that the engine runs", &settings.file},
                               {"--layers", "How many of its layers to load", &settings.layers},
                               {"--context", "The positions that a step attends to", &settings.context},
                               {"--threads", "Threads of the processor's leg", &settings.threads},
                               {"--card", "The index among the visible cards", &settings.card}},
                              records::KindsOf<records::StepPart, records::StepRates>()},
                             [&](probes::Probe& probe) { return probes::Run(probe, settings); });
}
