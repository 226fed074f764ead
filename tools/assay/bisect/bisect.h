// `assay bisect`: finds the commit at which a gate, or one of its tests, began to fail or became slower.
#pragma once

#include <functional>
#include <optional>

#include "records/bisect_result.h"
#include "records/probe_kinds.h"
#include "tools/assay/bisect/commit_runner.h"
#include "tools/assay/bisect/search.h"

namespace assay::bisect {

struct Question {
  std::string gate, test;
  std::string good, bad;            // As the user named them.
  std::optional<double> slower_by;  // For a slowdown: the relative change that counts.
  int most_samples = kDefaultMostSamples;
};

struct Step {
  std::string word;  // What came of it.
  Verdict verdict = Verdict::kNotMeasured;
  std::string commit, subject, note;
};

struct Listener {
  std::function<void(const Step&)> step;
  std::function<void(const records::Comparison&)> comparison;
  std::shared_ptr<WorkMeter> meter;
};

records::BisectResult Bisect(const Workspace& user, const Question& question, const OpenContext& open,
                             const Listener& listener);

}  // namespace assay::bisect
