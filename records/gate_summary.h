// The record that the shared main of the gate binaries hands in.
#pragma once

#include "records/record.h"

namespace records {

struct GateSummary {
  static constexpr KindName kKind{"gate_summary", 1, "What one gate binary counted itself."};
  std::string binary;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;

  FieldList Fields() {
    return {{"binary", &binary, "The binary's file name."},
            {"passed", &passed, "Tests that passed."},
            {"failed", &failed, "Tests that failed."},
            {"skipped", &skipped, "Tests that were skipped or disabled."}};
  }
};

}  // namespace records
