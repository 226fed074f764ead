// Claim: a readback overwrites every value of a reused destination with the card's, and nothing beyond it.
#include <cmath>
#include <numeric>

#include "fixtures/refusal.h"
#include "gates/on_card.h"
#include "records/engine_kinds.h"

namespace engine::cuda {
namespace {

const gates::Emits<records::Readback> kEmits;

class Readback : public gates::OnCard {
 protected:
  // Puts `count` values on the card that count up from where the last call stopped, so none is ever right by chance.
  std::vector<float> UploadFresh(const Buffer& buffer, std::size_t count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), next_);
    next_ += static_cast<float>(count);
    card_->Upload(std::as_bytes(std::span(values)), buffer);
    return values;
  }

  static std::int64_t Differences(std::span<const float> got, std::span<const float> wanted) {
    return std::transform_reduce(got.begin(), got.end(), wanted.begin(), std::int64_t{0}, std::plus(),
                                 std::not_equal_to());
  }

  float next_ = 1;  // Stays below 2^24, where floats stop counting.
};

TEST_F(Readback, OverwritesEveryRow) {
  const CardInfo info = card_->Info();
  std::vector<float> destination(257 * 4099);
  const Buffer buffer = card_->Allocate(destination.size() * sizeof(float));
  for (const Rows rows : {Rows{0, 257, 4099}, Rows{0, 1, 1}, Rows{0, 1, 2048}, Rows{0, 7, 33}, Rows{0, 64, 512}}) {
    const std::vector<float> values = UploadFresh(buffer, rows.count * rows.width);
    const std::span<float> target(destination.data(), values.size());
    std::fill(target.begin(), target.end(), NAN);
    card_->ReadBack(buffer, rows, target);
    const std::int64_t wrong = Differences(target, values);
    EXPECT_EQ(wrong, 0) << rows.count << " rows of " << rows.width;
    records::Hand(records::Readback{info.name, info.compute, info.cuda_driver, static_cast<std::int64_t>(rows.count),
                                    static_cast<std::int64_t>(rows.width), wrong});
  }
}

TEST_F(Readback, LeavesNothingOfTheLastCall) {
  std::vector<float> destination(5 * 96, NAN);
  const Buffer buffer = card_->Allocate(destination.size() * sizeof(float));
  for (int call = 0; call < 3; ++call) {
    const std::vector<float> values = UploadFresh(buffer, destination.size());
    card_->ReadBack(buffer, {0, 5, 96}, destination);
    EXPECT_EQ(Differences(destination, values), 0) << "call " << call;
  }
}

TEST_F(Readback, ReadsOnlyTheRowsAskedFor) {
  const Buffer buffer = card_->Allocate(sizeof(float) * 8 * 10);
  const std::vector<float> values = UploadFresh(buffer, 80);
  std::vector<float> destination(1 + 30 + 1, NAN);
  const std::span<float> target(destination.data() + 1, 30);
  card_->ReadBack(buffer, {4, 3, 10}, target);
  EXPECT_EQ(Differences(target, std::span(values).subspan(40, 30)), 0);
  EXPECT_TRUE(std::isnan(destination.front()) && std::isnan(destination.back()));
}

TEST_F(Readback, RefusesBadRequestsAndStillWorks) {
  const Buffer buffer = card_->Allocate(sizeof(float) * 20);
  std::vector<float> destination(20, NAN);
  EXPECT_REFUSED(kOutOfRange, "leave a card buffer", card_->ReadBack(buffer, {1, 2, 10}, destination));
  EXPECT_REFUSED(kWrongShape, "do not fill", card_->ReadBack(buffer, {0, 1, 10}, destination));
  EXPECT_REFUSED(kCuda, "cudaMalloc failed", card_->Allocate(4096 * kGiB));
  const std::vector<float> values = UploadFresh(buffer, 20);
  card_->ReadBack(buffer, {0, 2, 10}, destination);
  EXPECT_EQ(Differences(destination, values), 0);
}

}  // namespace
}  // namespace engine::cuda
