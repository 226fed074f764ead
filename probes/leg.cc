// One token after another through a card's expert leg, beside a plain read of the card's memory.
#include <algorithm>
#include <numeric>

#include "fixtures/models.h"
#include "fixtures/weights.h"
#include "probes/card_arms.h"

namespace probes {
namespace {

using engine::Type;
using engine::cuda::Buffer;

constexpr std::uint64_t kSampleBytes = 8 * engine::kGiB;  // Milliseconds of work, so the wait at its end is lost in it.

struct Settings {
  std::string rotation = "1GiB", card = "0";
};

struct Geometry {
  std::string name;
  fixtures::ModelSpec spec;
  Type gate_up, down;
};

// Each real geometry with its own types, then with each type that its rows are whole blocks of.
std::vector<Geometry> Geometries() {
  std::vector<Geometry> own, typed;
  for (const fixtures::ModelSpec& spec : fixtures::RealGeometries()) {
    own.push_back({spec.name, spec, spec.gate_up_types.front(), spec.down_types.front()});
    for (const Type type : fixtures::kDecodedTypes) {
      if (std::gcd(spec.hidden, spec.expert_width) % engine::Traits(type).block_values == 0)
        typed.push_back({spec.name + "/" + engine::TypeName(type), spec, type, type});
    }
  }
  own.insert(own.end(), typed.begin(), typed.end());
  return own;
}

class Legs {
 public:
  Legs(Probe& probe, std::uint64_t rotation, const std::string& card)
      : probe_(probe), rotation_(rotation), card_(OpenCard(card)) {}

  void AddRead() {
    std::vector<std::uint32_t> words(rotation_ / sizeof(std::uint32_t));
    std::ranges::generate(words, std::mt19937());
    const Buffer data = card_->Allocate(rotation_), sum = card_->Allocate(sizeof(std::uint32_t));
    card_->Upload(std::as_bytes(std::span(words)), data);
    const auto passes = static_cast<std::uint32_t>(engine::DivideUp(kSampleBytes, rotation_));
    const auto read = [=, this] {
      for (std::uint32_t i = 0; i < passes; ++i)
        card_->Start(engine::cuda::ReadJob{data.As<void>(), data.bytes(), sum.As<std::uint32_t>()},
                     engine::cuda::kNoLayer);
      card_->Finish();
    };
    const auto check = [this, sum, wanted = passes * std::accumulate(words.begin(), words.end(), 0U)] {
      std::uint32_t got = 0;
      card_->Download(sum, std::as_writable_bytes(std::span(&got, 1)));
      return got == wanted ? "" : "the sum of the words is wrong";
    };
    probe_.Add(
        Described(results_.emplace_back(), *card_, "read", passes * rotation_), [this, sum] { card_->Fill(sum, 0); },
        read, check);
  }

  // The token uses all of a layer's experts, and each layer is a copy of its own on the card.
  void AddLeg(const Geometry& geometry) {
    const std::size_t hidden = geometry.spec.hidden, width = geometry.spec.expert_width,
                      used = geometry.spec.experts_used;
    std::string weights[3];
    const engine::arch::FeedForward layer{RandomExperts(geometry.gate_up, hidden, width, used, weights[0]),
                                          RandomExperts(geometry.gate_up, hidden, width, used, weights[1]),
                                          RandomExperts(geometry.down, width, hidden, used, weights[2])};
    const std::uint64_t token_bytes = layer.Bytes() * used, layers = engine::DivideUp(rotation_, token_bytes);
    legs_
        .emplace_back(*card_, engine::spread::Experts{std::vector(layers, layer), used, used},
                      fixtures::RandomFloats(hidden, -1, random_), *host_)
        .AddTo(probe_, results_.emplace_back(), geometry.name, engine::DivideUp(kSampleBytes, layers * token_bytes),
               engine::FindBudget("leg"));
  }

  int Run() {
    return probe_.Run(card_->Info().uuid, [this](records::Verdict) {
      Probe::Conclusion conclusion;
      for (records::LegRate& result : results_) {
        result.read_share = result.gb_per_s / results_.front().gb_per_s;
        if (result.arm != "read" && result.read_share > 0)
          conclusion.text += fmt::format("{}: {:.1f}% of read\n", result.arm, 100 * result.read_share);
      }
      return conclusion;
    });
  }

 private:
  engine::arch::Matrix RandomExperts(Type type, std::size_t columns, std::size_t rows, std::size_t count,
                                     std::string& bytes) {
    engine::arch::Matrix matrix{type, nullptr, columns, rows, engine::RowBytes(type, columns)};
    bytes.resize(matrix.Bytes() * count);
    host_->ForEach(count, [&, seed = random_()](std::size_t expert) {
      std::mt19937_64 random(seed + expert);
      const int log2_spread = -static_cast<int>(std::bit_width(columns)) / 2;
      fixtures::RandomWeights(type, columns * rows, log2_spread, random)
          .copy(&bytes[expert * matrix.Bytes()], matrix.Bytes());
    });
    matrix.data = bytes.data();
    return matrix;
  }

  Probe& probe_;
  const std::uint64_t rotation_;
  const std::unique_ptr<engine::cuda::Card> card_;
  const std::unique_ptr<engine::Backend> host_ = engine::CpuBackend(engine::AvailableThreads());
  std::mt19937_64 random_;
  std::deque<TimedLeg> legs_;
  std::deque<records::LegRate> results_;
};

int Run(Probe& probe, const Settings& settings) {
  const std::vector<Geometry> geometries = Geometries();
  std::vector<std::string> names;
  std::ranges::transform(geometries, std::back_inserter(names), &Geometry::name);
  const std::vector<std::string> arms = probe.Arms(names, fixtures::RealGeometries().size());
  Legs legs(probe, Amount("--rotate-bytes", settings.rotation, 256 * engine::kMiB, 16 * engine::kGiB), settings.card);
  legs.AddRead();
  for (const std::string& arm : arms) legs.AddLeg(*std::ranges::find(geometries, arm, &Geometry::name));
  return legs.Run();
}

}  // namespace
}  // namespace probes

int main(int argc, char** argv) {
  probes::Settings settings;
  return probes::Probe::Main(
      argc, argv,
      {"Times the expert leg on a card beside a plain read, and checks its rows against the processor's.",
       "assay probe leg --arm deepseek-v3,qwen3-30b-a3b/Q8_0",
       "Some of qwen3-30b-a3b,gpt-oss-120b,deepseek-v3, which are the default; or one of them as GEOMETRY/TYPE",
       {{"--rotate-bytes", "The weights that each arm goes round, to keep them out of the L2 cache",
         &settings.rotation},
        {"--card", "The index among the visible cards", &settings.card}},
       records::KindsOf<records::LegRate>()},
      [&](probes::Probe& probe) { return probes::Run(probe, settings); });
}
