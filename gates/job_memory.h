// The memory of one job on a card, laid out so that a kernel's mistakes show.
//
// Everything around an array is 0xFF, which is a NaN and a bad index, so a stray read spoils a result. Afterwards every
// byte is compared, so a stray write shows too.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/cuda/card.h"

namespace gates {

using Doubles = std::vector<double>;

// The address at which an array would start if `at` were its element `index`. Only a kernel whose offsets have 64 bits
// finds its way back from a large index, and the elements before it need no memory.
template <class T>
T* StartOfArray(T* at, std::uint64_t index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address on the card.
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(at) - index * sizeof(T));
}

class JobMemory {
 public:
  static constexpr std::uint64_t kMostBytes = 64 * engine::kMiB;
  // A float has 24 bits, and a sum of some thousand terms loses a few of them.
  static constexpr double kTolerance = 2e-5;

  JobMemory(engine::cuda::Card& card, const engine::cuda::Buffer& buffer) : card_(card), buffer_(buffer) {}

  template <class T>
  T* Blank(std::size_t count) {
    const std::size_t start = image_.size();
    image_.append(engine::RoundUp(count * sizeof(T), kGap) + kGap, kBlank);
    return static_cast<T*>(buffer_.At(start, count * sizeof(T)));
  }

  template <class Values, class T = typename Values::value_type>
  T* Put(const Values& values) {
    T* at = Blank<T>(values.size());
    std::memcpy(&image_[OffsetOf(at)], values.data(), values.size() * sizeof(T));
    return at;
  }

  // These values are the last that a slow kernel writes, just before the job. A kernel that does not wait for it finds
  // them blank.
  template <class T>
  T* PutLate(const std::vector<T>& values) {
    static_assert(sizeof(T) == sizeof(float));
    const std::size_t count = kValuesBeforeLate + values.size();
    T* source = Blank<T>(count);
    T* target = Blank<T>(count);
    std::memcpy(&image_[OffsetOf(source + kValuesBeforeLate)], values.data(), values.size() * sizeof(T));
    const std::vector<std::uint32_t> zero = {0};
    late_copy_ = {.table = {engine::Type::kF32, reinterpret_cast<const char*>(source),
                            static_cast<std::uint32_t>(count), 1, count * sizeof(T)},
                  .ids = reinterpret_cast<const std::int32_t*>(Put(zero)),
                  .out = reinterpret_cast<float*>(target),
                  .tokens = 1,
                  .first_position_out = Put(zero)};
    Expect(target + kValuesBeforeLate, values);
    return target + kValuesBeforeLate;
  }

  // What the job must leave there, bit for bit.
  template <class T>
  void Expect(const T* at, const std::vector<T>& wanted) {
    exact_.emplace_back(OffsetOf(at),
                        std::string(reinterpret_cast<const char*>(wanted.data()), wanted.size() * sizeof(T)));
  }

  // The tolerance is a share of the largest wanted value.
  void ExpectNear(const float* at, Doubles wanted, double tolerance = kTolerance) {
    near_.push_back({OffsetOf(at), std::move(wanted), tolerance});
  }

  // Room that the job may write or leave blank.
  void* Scratch(std::size_t bytes) {
    char* at = Blank<char>(bytes);
    scratch_ = {OffsetOf(at), bytes};
    return at;
  }

  bool ScratchWasWritten() const {
    return std::string_view(after_).substr(scratch_.offset, scratch_.bytes).find_first_not_of(kBlank) !=
           std::string_view::npos;
  }

  // Throws what the card reports.
  void Run(const engine::cuda::Job& job) {
    card_.Upload(std::as_bytes(std::span(image_)), buffer_);
    if (late_copy_) card_.Start(*late_copy_, 0);
    card_.Start(job, 0);
    card_.Finish();
    after_.resize(image_.size());
    card_.Download(buffer_, std::as_writable_bytes(std::span(after_)));

    for (const auto& [offset, bytes] : exact_) image_.replace(offset, bytes.size(), bytes);
    for (const Near& near : near_) {
      Compare(near);
      Accept({near.offset, near.wanted.size() * sizeof(float)});
    }
    Accept(scratch_);
    if (image_ != after_) {
      ADD_FAILURE() << "byte " << std::ranges::mismatch(image_, after_).in1 - image_.begin() << " is wrong";
    }
  }

 private:
  static constexpr char kBlank = '\xFF';
  static constexpr std::size_t kGap = 4096;
  static constexpr std::size_t kValuesBeforeLate = 1 << 17;  // One block copies them, which outlasts many launches.

  struct Range {
    std::size_t offset = 0, bytes = 0;
  };

  struct Near {
    std::size_t offset = 0;
    Doubles wanted;
    double tolerance = 0;
  };

  std::size_t OffsetOf(const void* at) const { return static_cast<const char*>(at) - buffer_.As<char>(); }

  void Accept(Range range) { image_.replace(range.offset, range.bytes, after_, range.offset, range.bytes); }

  void Compare(const Near& near) const {
    std::vector<float> got(near.wanted.size());
    std::memcpy(got.data(), &after_[near.offset], got.size() * sizeof(float));
    double largest = 0;
    for (const double value : near.wanted) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < got.size(); ++i) {
      ASSERT_NEAR(got[i], near.wanted[i], near.tolerance * largest) << "value " << i << " of " << got.size();
    }
  }

  engine::cuda::Card& card_;
  const engine::cuda::Buffer& buffer_;
  std::string image_ = std::string(kGap, kBlank), after_;
  std::optional<engine::cuda::EmbedJob> late_copy_;
  std::vector<std::pair<std::size_t, std::string>> exact_;
  std::vector<Near> near_;
  Range scratch_;
};

}  // namespace gates
