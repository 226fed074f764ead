#include "tools/assay/evidence/evidence.h"

#include <algorithm>
#include <map>

namespace assay {
namespace {

template <class R>
void WriteEach(const std::vector<R>& all, std::string& text) {
  for (const R& record : all) {
    text += records::Write(record) + "\n";
  }
}

template <class R>
bool ReadInto(std::vector<R>& all, std::string_view kind, std::string_view line) {
  if (kind == R::kKind.name) {
    all.push_back(records::Read<R>(line));
  }
  return kind == R::kKind.name;
}

}  // namespace

std::string Evidence::Payload() const {
  std::string text;
  WriteEach(results, text);
  WriteEach(mutants, text);
  WriteEach(proofs, text);
  WriteEach(lapses, text);
  WriteEach(trees, text);
  for (const std::string& line : measurements) {
    text += line + "\n";
  }
  return text;
}

void Evidence::AddPayload(std::string_view payload) {
  for (const std::string_view line : Split(payload, '\n')) {
    const std::string kind = records::KindOfLine(line);
    const bool ours = ReadInto(results, kind, line) || ReadInto(mutants, kind, line) || ReadInto(proofs, kind, line) ||
                      ReadInto(lapses, kind, line) || ReadInto(trees, kind, line);
    if (!ours) {
      measurements.emplace_back(line);
    }
  }
}

Decision Decide(std::vector<const GateResult*> results) {
  const auto order = [](const GateResult* result) {
    return std::pair(result->finished_us, result->verdict == Verdict::kFail);
  };
  std::ranges::stable_sort(results, {}, order);
  std::map<std::string, const GateResult*> latest;
  for (const GateResult* result : results) {
    if (result->verdict == Verdict::kNotMeasured) {
      continue;
    }
    latest.erase("");  // A failed build has no card, and any later measurement answers it.
    latest[result->compute] = result;
  }
  Decision decision;
  for (const auto& item : latest) {
    decision.deciding.push_back(item.second);
  }
  if (latest.empty() && !results.empty()) {
    decision.deciding.push_back(results.back());
  }
  std::int64_t counted_us = -1;  // The same result may come in several blocks.
  for (const GateResult* result : results) {
    const bool decides = std::ranges::count(decision.deciding, result->finished_us, &GateResult::finished_us) > 0;
    if (result->verdict != Verdict::kFail || decides || result->finished_us == counted_us) {
      continue;
    }
    decision.earlier_failures.push_back(result);
    counted_us = result->finished_us;
  }
  return decision;
}

Verdict VerdictOf(Outcome outcome) {
  if (outcome == Outcome::kKilled || outcome == Outcome::kTimeout) {
    return Verdict::kPass;
  }
  return outcome == Outcome::kNotMeasured ? Verdict::kNotMeasured : Verdict::kFail;
}

Verdict VerdictOf(Status status) {
  if (status == Status::kFresh || status == Status::kCarried || status == Status::kUnaffected) {
    return Verdict::kPass;
  }
  return status == Status::kFailed ? Verdict::kFail : Verdict::kNotMeasured;
}

}  // namespace assay
