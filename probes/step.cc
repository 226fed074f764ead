// The rates from which `assay-model plan --probes` predicts a decode step, measured on a model's first few layers.
#include "engine/plan/step.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "engine/run/session.h"
#include "engine/spread/card_pass.h"
#include "probes/card_arms.h"
#include "probes/measure/witness.h"
#include "records/engine_kinds.h"

namespace probes {
namespace {

using engine::arch::FeedForward;
using engine::spread::Share;
using records::StepPart;
using Ids = std::vector<std::int32_t>;

constexpr std::size_t kSteps = 16;  // In a sample on the card.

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

// Decode steps of a cut model that is all on the card, at the end of the context.
struct Decoder {
  Decoder(const Cut& of, const engine::spread::Cards& cards, std::size_t context)
      : cut(of), pass(cut.model, cut.inventory, {UINT64_MAX, {}, 0, 0, context, 1}, cards), session(cut.model, pass) {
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

  // What the step model says of one step with no overhead.
  double ComputeNs(std::uint64_t bytes_per_s) const {
    return static_cast<double>(PredictStep(cut.inventory, pass.plan(), pass.context(), {bytes_per_s}).compute_ns);
  }

  const Cut& cut;
  engine::spread::CardPass pass;
  engine::Session session;
  Ids first, chosen;
};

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
    AddDecoder(shallow_steps_, "shallow", decoders_.emplace_back(shallow_, engine::spread::Cards{card_}, context_));
    AddDecoder(deep_steps_, "deep", decoders_.emplace_back(deep_, engine::spread::Cards{card_}, context_));
  }

  void AddHost() {
    host_.emplace(deep_.model.data, experts_, Share(layers_, {0, experts_.count}), Share(layers_), threads_);
    const auto rows = std::make_shared<engine::Floats>(used_ * x_.size());
    const auto run = [this, rows] {
      ForEachShare([&](std::size_t layer, Ids chosen) {
        chosen.resize(used_, -1);  // Experts of other devices.
        host_->Run({layer, x_, chosen, *rows});
      });
    };
    const auto check = [this, rows] {
      return *rows == checker_->ExpertLeg(experts_.layers.back(), x_, last_) ? "" : "the rows are wrong";
    };
    probe_.Add(
        Described(on_host_, *card_, "host", SharesBytes()), [rows] { std::ranges::fill(*rows, NAN); }, run, check);
    on_host_.threads = static_cast<std::int64_t>(threads_);
  }

  void AddNvme() {
    drive_.emplace(deep_.model.data, experts_);
    const auto read = std::make_shared<std::vector<FeedForward>>();
    const auto run = [this, read] {
      ForEachShare([&](std::size_t layer, const Ids& chosen) {
        read->clear();
        for (const std::int32_t expert : chosen) read->push_back(experts_.layers[layer].OfExpert(expert));
        drive_->Read(*read);
      });
    };
    const auto check = [this, read] {
      Ids in_order(used_);
      std::iota(in_order.begin(), in_order.end(), 0);
      return checker_->ExpertLeg(*read, x_, in_order) == checker_->ExpertLeg(experts_.layers.back(), x_, last_)
                 ? ""
                 : "the bytes are wrong";
    };
    probe_.Add(Described(on_drive_, *card_, "nvme", SharesBytes()), [] {}, run, check);
  }

  int Run() {
    return probe_.Run(card_->Info().uuid, [this](records::Verdict verdict) {
      if (verdict != records::Verdict::kPass) return Probe::Conclusion();
      const records::StepRates rates = Rates();
      return Probe::Conclusion{
          fmt::format("overhead: {} ns a layer, {} ns a step\n", rates.layer_overhead_ns, rates.step_overhead_ns),
          records::Write(rates)};
    });
  }

 private:
  void AddDecoder(StepPart& result, const char* name, Decoder& decoder) {
    const double bytes = decoder.ComputeNs(1'000'000'000);  // At a byte a nanosecond.
    probe_.Add(
        Described(result, *card_, name, kSteps * static_cast<std::uint64_t>(bytes)), [&] { decoder.chosen.clear(); },
        [&] { decoder.Run(); },
        [&] { return decoder.chosen == decoder.first ? "" : "the same steps chose other tokens"; });
  }

  // A device has any number of a token's slots, so each layer is given every number, of random experts.
  void ForEachShare(const std::function<void(std::size_t, const Ids&)>& work) {
    Ids all(experts_.count);
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t slots = 1; slots <= used_; ++slots) {
      for (std::size_t layer = 0; layer < layers_; ++layer) {
        last_.clear();
        std::ranges::sample(all, std::back_inserter(last_), static_cast<std::ptrdiff_t>(slots), random_);
        work(layer, last_);
      }
    }
  }

  std::uint64_t SharesBytes() const {
    std::uint64_t bytes = 0;
    for (const FeedForward& layer : experts_.layers) bytes += used_ * (used_ + 1) / 2 * layer.Bytes();
    return bytes;
  }

  // What the bytes do not account for is overhead. Two depths tell the layers' part from the step's.
  records::StepRates Rates() const {
    const auto excess = [&](const StepPart& steps, const Decoder& decoder) {
      return steps.median_ms * 1e6 / kSteps - decoder.ComputeNs(static_cast<std::uint64_t>(on_card_.gb_per_s * 1e9));
    };
    const double shallow = excess(shallow_steps_, decoders_.front()), deep = excess(deep_steps_, decoders_.back());
    const double layer = std::max(0.0, (deep - shallow) / static_cast<double>(shallow_.model.layers.size()));
    return {.card_gb_per_s = on_card_.gb_per_s,
            .host_gb_per_s = on_host_.gb_per_s,
            .nvme_gb_per_s = on_drive_.gb_per_s,
            .layer_overhead_ns = std::llround(layer),
            .step_overhead_ns = std::llround(std::max(0.0, deep - layer * static_cast<double>(layers_))),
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
  std::deque<Decoder> decoders_;
  std::optional<engine::spread::HostLeg> host_;
  std::optional<engine::spread::Drive> drive_;
  StepPart on_card_, shallow_steps_, deep_steps_, on_host_, on_drive_;
};

int Run(Probe& probe, const Settings& settings) {
  const std::vector<std::string> arms = probe.Arms({"card", "host", "nvme"});
  if (settings.file.empty()) throw records::Refused("name a model with --file");
  Parts parts(probe, settings);
  parts.AddCard();
  if (std::ranges::count(arms, "host") != 0) parts.AddHost();
  if (std::ranges::count(arms, "nvme") != 0) parts.AddNvme();
  return parts.Run();
}

}  // namespace
}  // namespace probes

int main(int argc, char** argv) {
  probes::Settings settings;
  return probes::Probe::Main(argc, argv,
                             {"Measures the rates from which `assay-model plan --probes` predicts a decode step.",
                              "assay probe step --file model.gguf --out rates.jsonl",
                              "Some of card,host,nvme; all by default, and the card always",
                              {{"--file", "A model with experts that the engine runs", &settings.file},
                               {"--layers", "How many of its layers to load", &settings.layers},
                               {"--context", "The positions that a step attends to", &settings.context},
                               {"--threads", "Threads of the processor's leg", &settings.threads},
                               {"--card", "The index among the visible cards", &settings.card}},
                              records::KindsOf<records::StepPart, records::StepRates>()},
                             [&](probes::Probe& probe) { return probes::Run(probe, settings); });
}
