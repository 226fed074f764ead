#include "tools/assay/runners/findings.h"

namespace assay {

bool Findings::Afford(std::size_t bytes) {
  constexpr std::size_t kNodeBytes = 80;
  spent_ += bytes + kNodeBytes;
  if (spent_ > kBudgetBytes) {
    Gap("more tests than one gate can hold (about 200,000); split the gate");
  }
  return spent_ <= kBudgetBytes;
}

bool Findings::Insert(NameSet& names, std::string_view name) {
  return !names.contains(name) && Afford(name.size()) && names.emplace(name).second;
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

bool Findings::Pass(std::string_view test) { return Insert(passed, test); }

void Findings::Fail(std::string_view test) {
  if (!Insert(failed, test) && !failed.contains(test)) {
    Failure(fmt::format("{} failed", test));
  }
}

void Findings::Unfinished(std::string_view test) { Insert(unfinished, test); }

void Findings::Skip(Skipped skip) {
  skip.detail = Cut(Trim(skip.detail), 200);
  if (skipped.contains(skip)) {
    return;
  }
  if (Afford(sizeof(skip) + skip.test.size() + skip.part.size() + skip.detail.size())) {
    skipped.insert(std::move(skip));
  }
}

void Findings::Absorb(const std::string& test, const Findings& output) {
  compile_error = compile_error || output.compile_error;
  load_error = load_error || output.load_error;
  for (const std::string& name : output.passed) {
    Insert(passed_inside, name);
  }
  for (const std::string& name : output.failed) {
    Fail(name);
  }
  for (const std::string& name : output.unfinished) {
    Unfinished(name);
  }
  for (const std::string& reason : output.failures) {
    Failure(test.empty() ? reason : test + ": " + reason);
  }
  if (!test.empty()) {
    AbsorbAsOneTest(test, output);
    return;
  }
  for (const Skipped& skip : output.skipped) {
    Skip(skip);
  }
  for (const std::string& reason : output.gaps) {
    Gap(reason);
  }
}

// What fails inside a test fails the test, and what is missing inside it is a skip of the test.
void Findings::AbsorbAsOneTest(const std::string& test, const Findings& output) {
  if (!output.failed.empty() || !output.failures.empty()) {
    Fail(test);
  }
  std::size_t ran = output.passed.size();
  for (const Skipped& skip : output.skipped) {
    ran -= std::min(ran, output.passed.count(skip.test));
  }
  for (const std::string& reason : output.gaps) {
    Skip({test, "", reason});
  }
  for (const Skipped& skip : output.skipped) {
    Skip({test, skip.test, skip.detail, ran == 0});
  }
}

}  // namespace assay
