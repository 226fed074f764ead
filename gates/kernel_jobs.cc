// Claim: each kernel but the products, started alone, gives what plain arithmetic in double does, and writes nothing
// else.
#include <numbers>
#include <numeric>

#include "gates/on_jobs.h"

namespace engine::cuda {
namespace {

using gates::Doubles;
using gates::JobMemory;
using gates::kBadIndex;
using gates::kNotFinite;
using gates::StartOfArray;
using Indices = std::vector<std::int32_t>;
using Words = std::vector<std::uint32_t>;

constexpr float kEpsilon = 0.25;  // Large enough to change every result.

void Normalise(std::span<double> row, const Floats& gains) {
  const double mean = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / static_cast<double>(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) row[i] *= gains[i] / std::sqrt(mean + kEpsilon);
}

Doubles Softmax(Doubles scores) {
  const double top = std::ranges::max(scores);
  for (double& score : scores) score = std::exp(score - top);
  const double total = std::reduce(scores.begin(), scores.end());
  for (double& score : scores) score /= total;
  return scores;
}

void Rotate(std::span<double> head, double position, const RopeJob& job) {
  for (std::size_t pair = 0; pair < job.pairs; ++pair) {
    double& a = head[job.rotates_halves ? pair : 2 * pair];
    double& b = head[job.rotates_halves ? pair + job.pairs : 2 * pair + 1];
    const double angle = 2 * std::numbers::pi * position * job.turns[pair];
    std::tie(a, b) = std::pair(a * std::cos(angle) - b * std::sin(angle), a * std::sin(angle) + b * std::cos(angle));
  }
}

// The heads of consecutive tokens, `count` for each.
Doubles Roped(const Floats& heads, std::size_t count, const Floats& gains, std::uint32_t first, const RopeJob& job) {
  Doubles all(heads.begin(), heads.end());
  for (std::size_t i = 0; i < job.of.tokens * count; ++i) {
    const auto head = std::span(all).subspan(i * job.of.length, job.of.length);
    const std::size_t position = first + i / count;
    if (!gains.empty()) Normalise(head, gains);
    Rotate(head, static_cast<double>(position), job);
  }
  return all;
}

Doubles Attended(const Heads& of, std::size_t first, const Floats& queries, const Floats& keys, const Floats& values) {
  Doubles out(queries.size());
  for (std::size_t head = 0; head < std::size_t{of.tokens} * of.heads; ++head) {
    const std::size_t kv_head = head % of.heads * of.kv_heads / of.heads;
    const auto start = [&](std::size_t position) { return (position * of.kv_heads + kv_head) * of.length; };
    Doubles scores(first + head / of.heads + 1);
    for (std::size_t position = 0; position < scores.size(); ++position) {
      for (std::size_t i = 0; i < of.length; ++i)
        scores[position] += double{queries[head * of.length + i]} * keys[start(position) + i];
      scores[position] /= std::sqrt(of.length);
    }
    const Doubles weights = Softmax(scores);
    for (std::size_t position = 0; position < weights.size(); ++position) {
      for (std::size_t i = 0; i < of.length; ++i)
        out[head * of.length + i] += weights[position] * values[start(position) + i];
    }
  }
  return out;
}

Indices Best(std::span<const float> scores, std::size_t count) {
  Indices experts(scores.size());
  std::iota(experts.begin(), experts.end(), 0);
  std::ranges::stable_sort(experts, std::greater(), [&](std::int32_t expert) { return scores[expert]; });
  experts.resize(count);
  return experts;
}

class KernelJobs : public gates::OnJobs {
 protected:
  void Rope(std::uint32_t length, std::uint32_t pairs, bool halves, bool norms, std::uint32_t first) {
    SCOPED_TRACE(fmt::format("length {}, {} pairs, halves {}, norms {}, from {}", length, pairs, halves, norms, first));
    JobMemory memory = NewMemory();
    RopeJob job{{.heads = 4, .kv_heads = 2, .length = length, .tokens = 3}};
    job.epsilon = kEpsilon;
    job.rotates_halves = halves;
    job.pairs = pairs;
    for (std::size_t pair = 0; pair < std::size(job.turns); ++pair) job.turns[pair] = std::pow(0.93, pair + 20);
    const std::size_t keys_of_token = std::size_t{job.of.kv_heads} * length;
    const Floats queries = Random(std::size_t{job.of.tokens} * job.of.heads * length);
    const Floats keys = Random(job.of.tokens * keys_of_token);
    const Floats query_gains = Random(norms ? length : 0), key_gains = Random(norms ? length : 0);
    float* new_keys = memory.Put(keys);
    job.of.queries = memory.PutLate(queries);
    job.of.keys = StartOfArray(new_keys, first * keys_of_token);
    job.of.first = memory.Put(Words{first});
    if (norms) {
      job.query_gains = memory.Put(query_gains);
      job.key_gains = memory.Put(key_gains);
    }
    memory.ExpectNear(job.of.queries, Roped(queries, job.of.heads, query_gains, first, job));
    memory.ExpectNear(new_keys, Roped(keys, job.of.kv_heads, key_gains, first, job));
    memory.Run(job);
  }

  // A score's own rounding grows with its size, and the softmax turns that into a relative error.
  void Attend(std::uint32_t length, std::uint32_t first, int log2_spread) {
    SCOPED_TRACE(fmt::format("length {}, from {}, spread 2^{}", length, first, log2_spread));
    JobMemory memory = NewMemory();
    Heads of{.heads = 6, .kv_heads = 2, .length = length, .tokens = 2};
    const std::size_t cached = std::size_t{first + of.tokens} * of.kv_heads * length;
    const Floats queries = Random(std::size_t{of.tokens} * of.heads * length, log2_spread);
    const Floats keys = Random(cached), values = Random(cached);
    of.queries = memory.PutLate(queries);
    of.keys = memory.Put(keys);
    of.values = memory.Put(values);
    of.first = memory.Put(Words{first});
    auto* out = memory.Blank<float>(queries.size());
    memory.ExpectNear(out, Attended(of, first, queries, keys, values),
                      std::max(JobMemory::kTolerance, std::ldexp(2e-6, log2_spread)));
    memory.Run(AttendJob{of, out});
  }

  void Route(const Floats& scores, std::uint32_t experts, std::uint32_t used, bool forces) {
    SCOPED_TRACE(fmt::format("{} of {} experts, forced {}", used, experts, forces));
    JobMemory memory = NewMemory();
    const auto tokens = static_cast<std::uint32_t>(scores.size() / experts), stride = used + 2;
    Indices best, own, forced;
    for (std::size_t token = 0; token < tokens; ++token) {
      const Indices of_token = Best(std::span(scores).subspan(token * experts, experts), used);
      best.insert(best.end(), of_token.begin(), of_token.end());
      own.insert(own.end(), of_token.begin(), of_token.end());
      own.insert(own.end(), stride - used, -1);
    }
    RouteJob job{memory.PutLate(scores), tokens, experts, used, memory.Blank<std::int32_t>(best.size())};
    if (forces) {
      job.stride = stride;
      job.own = memory.Blank<std::int32_t>(own.size());
      memory.Expect(job.own, own);
      forced.resize(own.size());
      std::iota(forced.begin(), forced.end(), 1000);
      job.forced = memory.Put(forced);
      for (std::size_t slot = 0; slot < best.size(); ++slot) best[slot] = forced[slot / used * stride + slot % used];
    }
    memory.Expect(job.chosen, best);
    memory.Run(job);
  }

  // Three tokens choose two of five experts each, and the card holds experts 1 and 2. No float holds exp of a score.
  void Mix(std::uint32_t hidden, const Indices& chosen, float first_residual = 1) {
    SCOPED_TRACE(fmt::format("hidden {}", hidden));
    constexpr std::uint32_t kTokens = 3, kUsed = 2, kExperts = 5;
    JobMemory memory = NewMemory();
    Floats scores = Random(std::size_t{kTokens} * kExperts), residual = Random(std::size_t{kTokens} * hidden);
    for (float& score : scores) score += 200;
    residual.front() = first_residual;
    const Floats held = Random(chosen.size() * hidden), others = Random(chosen.size() * hidden);
    const MixJob job{.scores = memory.Put(scores),
                     .slots = {memory.Put(chosen), kExperts, 1, 2},
                     .held_rows = memory.PutLate(held),
                     .other_rows = memory.Put(others),
                     .residual = memory.Put(residual),
                     .tokens = kTokens,
                     .used = kUsed,
                     .hidden = hidden};
    Doubles wanted(residual.begin(), residual.end());
    for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
      const std::size_t token = slot / kUsed;
      const auto score = [&](std::size_t i) -> double {
        return scores[token * kExperts + static_cast<std::uint32_t>(chosen[token * kUsed + i]) % kExperts];
      };
      const double weight = Softmax({score(0), score(1)})[slot % kUsed];
      const Floats& rows = chosen[slot] == 1 || chosen[slot] == 2 ? held : others;
      for (std::size_t i = 0; i < hidden; ++i) wanted[token * hidden + i] += weight * rows[slot * hidden + i];
    }
    memory.ExpectNear(job.residual, wanted);
    memory.Run(job);
  }

  // The table's rows before `first` exist only in name.
  void Embed(const gates::Matrix& table, std::uint32_t first, Indices ids) {
    SCOPED_TRACE(fmt::format("{} from row {}", TypeName(table.type), first));
    JobMemory memory = NewMemory();
    Doubles wanted;
    for (std::int32_t& id : ids) {
      std::ranges::copy(table.Row(static_cast<std::uint32_t>(id) % table.rows), std::back_inserter(wanted));
      id += static_cast<std::int32_t>(first);
    }
    const char* data = StartOfArray(memory.Put(table.bytes), first * table.row_bytes);
    const EmbedJob job{.table = {table.type, data, table.columns, first + table.rows, table.row_bytes},
                       .ids = memory.PutLate(ids),
                       .out = memory.Blank<float>(wanted.size()),
                       .tokens = static_cast<std::uint32_t>(ids.size()),
                       .first_position = 77,
                       .first_position_out = memory.Blank<std::uint32_t>(1)};
    memory.ExpectNear(job.out, wanted, 1e-6);
    memory.Expect(job.first_position_out, Words{77});
    memory.Run(job);
  }

  void Upload(Ring& ring, std::size_t offset, std::size_t bytes) {
    const Buffer room = buffer_.Slice(0, offset + bytes + 16 * kKiB);
    std::string source(bytes, 0), wanted(room.bytes(), '\xFF'), got = wanted;
    for (char& byte : source) byte = static_cast<char>(random_() % 255);
    wanted.replace(offset, bytes, source);
    card_->Fill(room, 0xFF);
    ring.Upload(std::as_bytes(std::span(source)), room.Slice(offset, bytes));
    card_->Download(room, std::as_writable_bytes(std::span(got)));
    EXPECT_TRUE(got == wanted) << bytes << " bytes at " << offset;
  }
};

TEST_F(KernelJobs, EmbedDecodesEveryType) {
  for (const Type type : fixtures::kDecodedTypes) {
    const gates::Matrix table(type, 4, gates::IsQuantized(type) ? 4352 : 1061, random_);
    Embed(table, 0, {3, 0, 2});
    Embed(table, 1 << 22, {1});
  }
}

TEST_F(KernelJobs, EmbedDecodesTheSubnormalScalesOfMxfp4) {
  for (const int exponent : {0, 1, 2}) {
    gates::Matrix table(Type::kMXFP4, 1, 32, random_);
    table.bytes.front() = static_cast<char>(exponent);
    Embed(table, 0, {0});
  }
}

TEST_F(KernelJobs, EmbedReportsAnIdOutsideTheTable) {
  const gates::Matrix table(Type::kQ8_0, 4, 32, random_);
  EXPECT_REFUSED(kKernelFault, kBadIndex, Embed(table, 0, {0, 4}));
  EXPECT_REFUSED(kKernelFault, kBadIndex, Embed(table, 0, {-1}));
}

TEST_F(KernelJobs, NormTakesRowsOfAnyLength) {
  constexpr std::uint32_t kRows = 3;
  for (const std::uint32_t columns : {1, 71, 1024, 2500}) {
    SCOPED_TRACE(columns);
    JobMemory memory = NewMemory();
    const Floats x = Random(std::size_t{kRows} * columns), gains = Random(columns);
    Doubles wanted(x.begin(), x.end());
    for (std::size_t row = 0; row < kRows; ++row) Normalise(std::span(wanted).subspan(row * columns, columns), gains);
    const NormJob job{memory.PutLate(x), memory.Put(gains), memory.Blank<float>(x.size()), kRows, columns, kEpsilon};
    memory.ExpectNear(job.out, wanted);
    memory.Run(job);
  }
}

TEST_F(KernelJobs, RopeKeepsItsAnglesAtLatePositions) {
  for (const bool halves : {false, true}) {
    Rope(10, 5, halves, false, 0);
    Rope(70, 33, halves, true, 5);
    Rope(kMaxHeadLength, kMaxHeadLength / 2, halves, true, 1 << 24);
  }
}

TEST_F(KernelJobs, AttendTakesAnyLengthAndLargeScores) {
  for (const std::uint32_t length : {10U, 128U, 129U, kMaxHeadLength}) {
    Attend(length, 0, 0);
    Attend(length, 3, 0);
    Attend(length, 63, 0);
  }
  Attend(40, 201, 1);
  Attend(40, 201, 7);
}

TEST_F(KernelJobs, RouteChoosesTheBestAndThenTheLowest) {
  for (const auto& [experts, used] : {std::pair(3U, 3U), std::pair(32U, 2U), std::pair(70U, 8U)}) {
    Floats scores = Random(std::size_t{experts} * 9);
    Route(scores, experts, used, false);
    for (float& score : scores) score = std::round(score);
    Route(scores, experts, used, true);
  }
}

TEST_F(KernelJobs, MixWeighsRowsOfAnyLength) {
  for (const std::uint32_t hidden : {1, 256, 600}) Mix(hidden, {0, 1, 2, 3, 4, 2});
}

TEST_F(KernelJobs, MixReportsABadExpertAndANan) {
  EXPECT_REFUSED(kKernelFault, kBadIndex, Mix(8, {5, 1, 2, 3, 4, 2}));
  EXPECT_REFUSED(kKernelFault, kBadIndex, Mix(8, {0, 1, 2, 3, 4, -1}));
  EXPECT_REFUSED(kKernelFault, kNotFinite, Mix(8, {0, 1, 2, 3, 4, 2}, NAN));
}

TEST_F(KernelJobs, ReadAddsEveryWordOnce) {
  for (const std::size_t count : {4, 4100, 1'500'004}) {
    JobMemory memory = NewMemory();
    Words words(count);
    std::uint32_t next = 1;
    for (std::uint32_t& word : words) word = next *= 2654435761U;
    const std::uint32_t* data = count < kMiB ? memory.PutLate(words) : memory.Put(words);
    const ReadJob job{data, count * sizeof(std::uint32_t), memory.Put(Words{7})};
    memory.Expect(job.sum, Words{std::accumulate(words.begin(), words.end(), 7U)});
    memory.Run(job);
  }
}

TEST_F(KernelJobs, TheRingFillsTargetsOfAnySizeAndAlignment) {
  const std::unique_ptr<Ring> ring = card_->MakeRing({2, 16 * kKiB});
  Upload(*ring, 16, 15);
  Upload(*ring, 32, 100'021);
  Upload(*ring, 17, 40'000);
}

// While one thread launches, the others fill more slots than one launch takes.
TEST_F(KernelJobs, TheRingSendsManySmallPiecesAtOnce) { Upload(*card_->MakeRing({12, 4 * kKiB}), 0, kMiB); }

}  // namespace
}  // namespace engine::cuda
