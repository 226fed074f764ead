#include "tools/assay/nightly/flaky.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

using records::GateResult;

constexpr const char* kFileName = "a temporary file";

std::array<std::uint64_t, 2> ConditionsOf(const GateResult& result) {
  Strings conditions = {result.gate, result.digest, result.card, result.compute};
  conditions.insert(conditions.end(), result.files.begin(), result.files.end());
  const std::string hex = Sha256(Join(conditions, {"\0", 1}));
  std::array<std::uint64_t, 2> hash{};
  std::from_chars(&hex[0], &hex[16], hash[0], 16);
  std::from_chars(&hex[16], &hex[32], hash[1], 16);
  return hash;
}

Fd UnnamedFile() {
  const TempFolder folder;
  return Open(folder.path() / "failures", O_RDWR | O_CREAT);
}

}  // namespace

void FlakyGates::Add(const GateResult& result) {
  // A reused pass ran earlier, and perhaps on other content than its digest stands for.
  if (result.reused || result.digest.empty() || result.verdict == Verdict::kNotMeasured) {
    return;
  }
  const bool passed = result.verdict == Verdict::kPass;
  sightings_.push_back({ConditionsOf(result), result.finished_us, passed ? kPassed : Describe(result)});
}

std::int64_t FlakyGates::Describe(const GateResult& failure) {
  if (!descriptions_) {
    descriptions_ = UnnamedFile();
  }
  const GateResult brief{.gate = failure.gate,
                         .reason = failure.reason,
                         .digest = failure.digest,
                         .card = failure.card,
                         .compute = failure.compute};
  const std::int64_t at = lseek(descriptions_.get(), 0, SEEK_END);
  if (!WriteAll(descriptions_.get(), records::Write(brief) + "\n")) {
    ThrowErrno("write", kFileName);
  }
  return at;
}

GateResult FlakyGates::DescriptionAt(std::int64_t at) const {
  std::string text;
  std::array<char, 4096> piece;
  for (std::string_view read; !Contains(read, "\n"); text += read) {
    const ssize_t size = pread(descriptions_.get(), piece.data(), piece.size(), at + std::ssize(text));
    if (size <= 0) {
      ThrowErrno("read", kFileName);
    }
    read = {piece.data(), static_cast<std::size_t>(size)};
  }
  return records::Read<GateResult>(text.substr(0, text.find('\n')));
}

std::vector<FlakyGates::Counted> FlakyGates::CountBothVerdicts() {
  // One result may be in a shard's file and in its merge.
  const auto identity = [](const Sighting& one) { return std::tuple(one.conditions, one.finished_us, one.failed()); };
  std::ranges::sort(sightings_, {}, identity);
  sightings_.erase(std::ranges::unique(sightings_, {}, identity).begin(), sightings_.end());

  std::vector<Counted> flaky;
  for (auto next = sightings_.begin(); next != sightings_.end();) {
    Counted counted{.last_failure = *next};
    for (; next != sightings_.end() && next->conditions == counted.last_failure.conditions; ++next) {
      if (next->failed()) {
        ++counted.failed;
        counted.last_failure = *next;
      } else {
        ++counted.passed;
      }
    }
    if (counted.passed > 0 && counted.failed > 0) {
      flaky.push_back(counted);
    }
  }
  return flaky;
}

void FlakyGates::ForEach(const std::function<void(const records::FlakyGate&)>& visit) {
  std::vector<Counted> flaky = CountBothVerdicts();
  std::ranges::stable_sort(flaky, std::greater(), [](const Counted& one) { return one.last_failure.finished_us; });
  for (const Counted& one : flaky) {
    const GateResult failure = DescriptionAt(one.last_failure.description_at);
    visit({.gate = failure.gate,
           .digest = failure.digest,
           .compute = failure.compute,
           .passed = one.passed,
           .failed = one.failed,
           .last_failed_us = one.last_failure.finished_us,
           .reason = failure.reason,
           .card = failure.card});
  }
}

}  // namespace assay
