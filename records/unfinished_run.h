// The record that keeps a part of a run from reading as the whole. It has a `verdict`, so that a reader which knows
// only that field needs no rule for it.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct UnfinishedRun {
  static constexpr KindName kKind{"unfinished_run", 1, "Opens a file of --out until its command has run to the end."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason, command;
  std::int64_t started_us = 0;

  FieldList Fields() {
    return {{"verdict", &verdict, "Always not_measured: the records after it may not be all."},
            {"reason", &reason, "The same in words."},
            {"command", &command, "The subcommand of assay, such as run."},
            {"started_us", &started_us, "When it began, in microseconds since 1970 UTC."}};
  }
};

}  // namespace records
