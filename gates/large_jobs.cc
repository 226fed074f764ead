// Claim: each kernel with a row for each token, but attention, gives a row that starts 2^31 values into its array the
// same result as it gives that row alone.
#include "gates/on_jobs.h"

namespace engine::cuda {
namespace {

constexpr std::uint32_t kWidth = 1 << 16, kRows = (1 << 15) + 1;
constexpr std::uint64_t kRowBytes = kWidth * sizeof(float);

// The last `count` rows of two arrays. They are zero, but for the very last row of `wide`.
struct LastRows {
  float* wide;    // [count, kWidth]
  float* narrow;  // [count]
  std::uint32_t count;
};

using JobOf = std::function<Job(LastRows)>;

// Each job works in place, so that one array of 8 GiB is enough.
class LargeJobs : public gates::OnJobs {
 protected:
  void SetUp() override {
    OnJobs::SetUp();
    if (!card_) return;
    wide_ = card_->Allocate(kRows * kRowBytes);
    narrow_ = buffer_.Slice(0, kRows * sizeof(float));
    weights_ = buffer_.Slice(kRowBytes, kRowBytes);
    zeros_ = buffer_.Slice(2 * kRowBytes, kRowBytes);
    card_->Upload(std::as_bytes(std::span(last_row_)), weights_);
    card_->Fill(zeros_, 0);
    last_row_.front() = 0;  // Mix reads it as a score while it writes the row.
  }

  void Check(const JobOf& job_of) {
    Reset();
    const Floats before = Read(), alone = Run(job_of, 1);
    EXPECT_FALSE(alone == before);
    EXPECT_TRUE(Run(job_of, kRows) == alone);
  }

  Weights OneRow() const { return {Type::kF32, weights_.As<char>(), kWidth, 1, kRowBytes}; }

  Buffer weights_, zeros_;

 private:
  Buffer LastOfWide() const { return wide_.Slice((kRows - 1) * kRowBytes, kRowBytes); }

  void Reset() {
    card_->Fill(wide_, 0);
    card_->Fill(narrow_, 0);
    card_->Upload(std::as_bytes(std::span(last_row_)), LastOfWide());
  }

  // The last row of both arrays.
  Floats Read() {
    Floats row(kWidth + 1);
    card_->ReadBack(wide_, {kRows - 1, 1, kWidth}, std::span(row).first(kWidth));
    card_->ReadBack(narrow_, {kRows - 1, 1, 1}, std::span(row).last(1));
    return row;
  }

  Floats Run(const JobOf& job_of, std::uint32_t count) {
    const std::size_t first = kRows - count;
    Reset();
    card_->Start(job_of({wide_.As<float>() + first * kWidth, narrow_.As<float>() + first, count}), 0);
    card_->Finish();
    return Read();
  }

  Buffer wide_, narrow_;
  Floats last_row_ = Random(kWidth);
};

TEST_F(LargeJobs, TheLastRowIsAsIfAlone) {
  auto* const zeros = zeros_.As<std::int32_t>();
  const auto embed = [&](LastRows rows) {
    return EmbedJob{OneRow(), zeros, rows.wide, rows.count, 0, zeros_.As<std::uint32_t>() + kRows};
  };
  const auto norm = [&](LastRows rows) {
    return NormJob{rows.wide, weights_.As<float>(), rows.wide, rows.count, kWidth, 1};
  };
  const auto rope = [&](LastRows rows) {
    const Heads heads{.queries = rows.wide,
                      .heads = kWidth / kMaxHeadLength,
                      .length = kMaxHeadLength,
                      .first = zeros_.As<std::uint32_t>(),
                      .tokens = rows.count};
    return RopeJob{.of = heads, .query_gains = weights_.As<float>(), .epsilon = 1};
  };
  const auto products = [&](LastRows rows) {
    return ProductsJob{.weights = OneRow(), .x = rows.wide, .out = rows.narrow, .rows = rows.count};
  };
  const auto route = [&](LastRows rows) {
    return RouteJob{.scores = rows.wide,
                    .tokens = rows.count,
                    .experts = kWidth,
                    .used = 1,
                    .chosen = reinterpret_cast<std::int32_t*>(rows.narrow),
                    .own = reinterpret_cast<std::int32_t*>(rows.wide),
                    .stride = kWidth};
  };
  const auto mix = [&](LastRows rows) {
    return MixJob{rows.wide, {zeros, kWidth, 0, 1}, rows.wide, nullptr, rows.wide, rows.count, 1, kWidth};
  };
  const std::pair<const char*, JobOf> jobs[] = {{"embed", embed},       {"norm", norm},   {"rope", rope},
                                                {"products", products}, {"route", route}, {"mix", mix}};
  for (const auto& [name, job_of] : jobs) {
    SCOPED_TRACE(name);
    Check(job_of);
  }
}

}  // namespace
}  // namespace engine::cuda
