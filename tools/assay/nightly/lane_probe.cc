#include "tools/assay/nightly/lane_probe.h"

#include "tools/assay/base/last_line.h"

namespace assay {
namespace {

// The reason that its records give, or else the last thing that it said.
std::string Cause(const FinishedProbe& finished) {
  const bool has_said_why = finished.run.explained || finished.refused;
  const std::string_view log = Trim(finished.log);
  if (std::string reason = WorstClaim(finished.run.records).reason; !reason.empty()) {
    return reason;
  }
  return has_said_why && !log.empty() ? LastLineOf(log) : finished.run.claim.reason;
}

ItemResult ResultOf(const FinishedProbe& finished) {
  records::ProbeResult result{.verdict = finished.is_refusal() ? Verdict::kNotMeasured : finished.run.claim.verdict,
                              .seconds = finished.seconds,
                              .started = !finished.run.records.empty()};
  if (result.verdict != Verdict::kPass) {
    result.reason = Printable(Cut(Cause(finished), 600));
  }
  return {result, finished.run.records};
}

}  // namespace

ItemResult RunLaneProbe(const std::string& words, const ProbeRunner& run) {
  const std::size_t name_end = std::min(words.find(' '), words.size());
  ItemResult item;
  try {
    item = ResultOf(run({.name = words.substr(0, name_end),
                         .arguments = words.substr(name_end),
                         .seconds = Gate().timeout_s,
                         .flush_first = true}));
  } catch (const std::runtime_error& error) {  // An unknown probe, a busy card or a lost host.
    item = {records::ProbeResult{.reason = Printable(error.what()), .started = false}};
  }
  auto& result = std::get<records::ProbeResult>(item.result);
  result.probe = words;
  result.finished_us = NowMicroseconds();
  return item;
}

}  // namespace assay
