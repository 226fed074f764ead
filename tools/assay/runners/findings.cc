#include "tools/assay/runners/findings.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr std::size_t kMostReasonBytes = 300, kMostSkipsOfATest = 20, kMostUnnamedSkips = 1000;

// CTest gives no reason for a skip whose reason is in the test's output, so a skip that says nothing yields to one that
// does. Past the limit comes one skip that no allowance by reason covers.
void AddSkip(std::vector<Findings::Skipped>& skips, const Findings::Skipped& skip) {
  if (skip.SaysNothing() && !skips.empty()) {
    return;
  }
  std::erase_if(skips, std::mem_fn(&Findings::Skipped::SaysNothing));
  const auto is_same = [&](const Findings::Skipped& old) {
    return old.reason == skip.reason && old.alias == skip.alias;
  };
  if (skips.size() > kMostSkipsOfATest || std::ranges::any_of(skips, is_same)) {
    return;
  }
  skips.push_back(skips.size() < kMostSkipsOfATest ? skip : Findings::Skipped{"and for more reasons"});
}

void Combine(Findings::Test& test, const Findings::Test& news) {
  test.passed |= news.passed;
  test.failed |= news.failed;
  test.unfinished |= news.unfinished;
  test.overheard &= news.overheard;
  test.has_parts |= news.has_parts;
  test.has_failed_part |= news.has_failed_part;
  test.has_measured_part |= news.has_measured_part;
  test.skipped_by_framework |= news.skipped_by_framework;
  test.unnamed_passes = std::max(test.unnamed_passes, news.unnamed_passes);
  if (std::isfinite(news.seconds)) {
    test.seconds = std::max(test.seconds, news.seconds);
  }
  if (test.assertion.empty()) {
    test.assertion = Cut(Trim(news.assertion), Findings::kMostAssertionBytes);
  }
  for (const Findings::Skipped& skip : news.skips) {
    AddSkip(test.skips, skip);
  }
}

// On one line, however the framework wrapped it.
std::string Reason(std::string_view text) { return ReplaceAll(Cut(Trim(text), kMostReasonBytes), "\n", " "); }

}  // namespace

void Findings::Add(const TestId& id, const Test& news) {
  auto place = tests_.lower_bound(id);
  if (place == tests_.end() || place->first != id) {
    name_bytes_ += id.name.size() + id.parent.size();
    if (tests_.size() >= kMostTests || name_bytes_ > kMostNameBytes) {
      Gap("more tests than one gate can hold (5,000,000, with 2 GiB of names); split the gate");
      if (news.failed) {
        Failure(id.name + " failed");
      }
      return;
    }
    place = tests_.emplace_hint(place, id, Test{.overheard = true});
  }
  Combine(place->second, news);
  any_test_failed_ |= news.failed;
}

void Findings::Note(Strings& notes, std::string_view text) {
  if (notes.size() >= 20) {
    return;
  }
  std::string note = Cut(text, 300);
  if (!Has(notes, note)) {
    notes.push_back(std::move(note));
  }
}

bool Findings::Pass(const TestId& id, double seconds) {
  const std::size_t known = tests_.size();
  Add(id, {.passed = true, .seconds = seconds});
  return tests_.size() > known;
}

void Findings::Fail(const TestId& id, std::string_view assertion, double seconds) {
  Add(id, {.failed = true, .seconds = seconds, .assertion = std::string(assertion)});
  if (const auto parent = tests_.find(id.parent); !id.parent.empty() && parent != tests_.end()) {
    parent->second.has_failed_part = true;
  }
}

void Findings::Skip(const TestId& id, std::string_view reason, double seconds) {
  Add(id, {.skipped_by_framework = true, .seconds = seconds, .skips = {{Reason(reason)}}});
}

void Findings::SkipPrinted(const TestId& id, std::string_view line, std::string_view reason) {
  Add(id, {.skips = {{Reason(reason), Reason(line)}}});
}

void Findings::Unfinished(const TestId& id, std::string_view last_lines) {
  Add(id, {.unfinished = true, .assertion = std::string(last_lines)});
}

void Findings::SkipUnnamed(std::string_view what, std::string_view reason, std::int64_t count) {
  std::pair key(Reason(what), Reason(reason));
  if (unnamed_skips_.size() >= kMostUnnamedSkips && !unnamed_skips_.contains(key)) {
    key = {"further skips", ""};
  }
  unnamed_skips_[key] += count;
}

void Findings::CountSkips(std::string_view tool, std::string_view line, std::int64_t count) {
  const Skipped none{Reason(line), fmt::format("skips that {} counts", tool), 0};
  counted_skips_.try_emplace(std::string(tool), none).first->second.count += count;
}

void Findings::DropEchoedSkips() {
  for (const auto& [id, test] : tests_) {
    for (const Skipped& skip : test.skips) {
      const auto echo = unnamed_skips_.find({skip.alias, skip.reason});
      if (echo == unnamed_skips_.end()) {
        continue;
      }
      echo->second -= skip.count;
      if (echo->second <= 0) {
        unnamed_skips_.erase(echo);
      }
    }
  }
}

// Two tools may count the same skips, so the largest count stands for all.
std::optional<Findings::Skipped> Findings::SkipsOnlyCounted() const {
  if (counted_skips_.empty()) {
    return std::nullopt;
  }
  const auto count_of = [](const auto& entry) { return entry.second.count; };
  Skipped most = std::ranges::max_element(counted_skips_, {}, count_of)->second;
  most.count -= std::ranges::count_if(tests_, [](const auto& entry) { return entry.second.skipped_by_framework; });
  return most.count > 0 ? std::optional(most) : std::nullopt;
}

std::vector<Findings::Skipped> Findings::UnnamedSkips() const {
  std::vector<Skipped> skips;
  for (const auto& [key, count] : unnamed_skips_) {
    skips.push_back({key.second, key.first, count});
  }
  if (const std::optional<Skipped> counted = SkipsOnlyCounted()) {
    skips.insert(std::ranges::upper_bound(skips, counted->alias, {}, &Skipped::alias), *counted);
  }
  return skips;
}

bool Findings::HasFailed(const TestId& id) const {
  const auto found = tests_.find(id);
  return found != tests_.end() && found->second.failed;
}

void Findings::AbsorbInto(const TestId& id, const Findings& output) {
  compile_error |= output.compile_error;
  load_error |= output.load_error;
  Test whole{.failed = output.AnyTestFailed() || !output.failures.empty(), .unnamed_passes = output.unnamed_passes};
  for (const auto& [inner, test] : output.tests_) {
    const bool is_itself = inner.name == id.name;
    whole.has_parts |= !is_itself;
    whole.has_failed_part |= !is_itself && test.failed;
    whole.has_measured_part |= !is_itself && test.skips.empty();
    Test part = test;
    part.overheard = false;
    Add(is_itself ? id : TestId(inner.name, id.name), part);
  }
  for (const std::string& reason : output.failures) {
    Failure(id.name + ": " + reason);
  }
  whole.assertion = Join(output.failures, "\n");
  for (const std::string& reason : output.gaps) {
    whole.skips.push_back({Reason(reason)});
  }
  for (const Skipped& skip : output.UnnamedSkips()) {
    if (output.unnamed_passes == 0) {
      whole.skips.push_back(skip);
    } else {  // Tests inside it passed, so the skip is of another.
      Add(TestId(skip.alias, id.name), {.skips = {skip}});
    }
  }
  Add(id, whole);
}

void Findings::AbsorbRemarks(const Findings& output) {
  compile_error |= output.compile_error;
  load_error |= output.load_error;
  for (const auto& [key, count] : output.unnamed_skips_) {
    SkipUnnamed(key.first, key.second, count);
  }
  for (const auto& [tool, skips] : output.counted_skips_) {
    CountSkips(tool, skips.reason, skips.count);
  }
  for (const std::string& reason : output.failures) {
    Failure(reason);
  }
  for (const std::string& reason : output.gaps) {
    Gap(reason);
  }
}

void Findings::Overhear(const Findings& output) {
  AbsorbRemarks(output);
  for (const auto& [id, test] : output.tests_) {
    Test heard = test;
    heard.overheard = true;
    Add(id, heard);
  }
}

void Findings::Merge(const Findings& output) {
  AbsorbRemarks(output);
  unnamed_passes += output.unnamed_passes;
  for (const auto& [id, test] : output.tests_) {
    Add(id, test);
  }
}

}  // namespace assay
