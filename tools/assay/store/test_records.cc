#include "tools/assay/store/test_records.h"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace assay {
namespace {

using records::TestOutcome;
using records::TestResult;

bool NeedsNoEscape(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

void AppendRecord(const std::string& gate, const TestResult& test, std::string& text) {
  const bool is_plain = NeedsNoEscape(gate) && NeedsNoEscape(test.test) && NeedsNoEscape(test.reason) &&
                        NeedsNoEscape(test.parent) && std::isfinite(test.seconds);
  if (!is_plain) {
    TestResult named = test;
    named.gate = gate;
    text += records::Write(std::move(named));
    return;
  }
  text += fmt::format(FMT_COMPILE(R"({{"kind":"test_result","version":1,"gate":"{}","test":"{}","outcome":"{}",)"
                                  R"("seconds":{},"reason":"{}","parent":"{}"}})"),
                      gate, test.test, Name(test.outcome), test.seconds, test.reason, test.parent);
}

// `opening` ends with the text's first quote.
bool ConsumeText(std::string_view& line, std::string_view opening, std::string& text) {
  const std::size_t end = Consume(line, opening) ? line.find('"') : std::string_view::npos;
  if (end == std::string_view::npos) {
    return false;
  }
  text = line.substr(0, end);
  line.remove_prefix(end + 1);
  return true;
}

bool ConsumeOutcome(std::string_view& line, TestOutcome& outcome) {
  if (!Consume(line, R"(,"outcome":")")) {
    return false;
  }
  for (const TestOutcome one : {TestOutcome::kPassed, TestOutcome::kFailed, TestOutcome::kSkipped}) {
    if (Consume(line, Name(one))) {
      outcome = one;
      return Consume(line, "\"");
    }
  }
  return false;
}

bool ConsumeSeconds(std::string_view& line, double& seconds) {
  if (!Consume(line, R"(,"seconds":)")) {
    return false;
  }
  const auto [end, error] = std::from_chars(line.begin(), line.end(), seconds);
  line = {end, line.end()};
  return error == std::errc() && std::isfinite(seconds);
}

}  // namespace

TestRecords::TestRecords(const std::string& gate, const std::vector<TestResult>& tests) {
  std::string piece;
  for (const TestResult& test : tests) {
    piece += piece.empty() ? "" : "\n";
    AppendRecord(gate, test, piece);
    if (piece.size() >= kPieceBytes || &test == &tests.back()) {
      AddPiece(piece);
      piece.clear();
    }
  }
}

void TestRecords::AddPiece(std::string piece) {
  pieces_.push_back(std::make_shared<const std::string>(std::move(piece)));
}

void TestRecords::Add(const TestRecords& more) {
  pieces_.insert(pieces_.end(), more.pieces_.begin(), more.pieces_.end());
}

void TestRecords::ForEachPiece(const std::function<void(const std::string&)>& visit) const {
  for (const auto& piece : pieces_) {
    visit(*piece);
  }
}

void TestRecords::ForEach(const TestVisitor& visit) const {
  TestResult test;
  for (const auto& piece : pieces_) {
    for (const std::string_view line : Split(*piece, '\n')) {
      if (!ReadPlainTest(line, test)) {
        test = records::Read<TestResult>(line);
      }
      visit(test);
    }
  }
}

bool ReadPlainTest(std::string_view line, TestResult& test) {
  if (!Consume(line, R"({"kind":"test_result","version":1)") || Contains(line, "\\")) {
    return false;
  }
  return ConsumeText(line, R"(,"gate":")", test.gate) && ConsumeText(line, R"(,"test":")", test.test) &&
         ConsumeOutcome(line, test.outcome) && ConsumeSeconds(line, test.seconds) &&
         ConsumeText(line, R"(,"reason":")", test.reason) && ConsumeText(line, R"(,"parent":")", test.parent) &&
         line == "}";
}

std::uint64_t HashOfName(const TestResult& test) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  const std::hash<std::string> hash;
  return hash(test.parent) * kOdd + hash(test.test);
}

}  // namespace assay
