// The start-up that every binary shares, and the way a gate hands its records to the harness.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "records/record.h"

namespace records {

inline constexpr const char* kRecordsVariable = "ASSAY_RECORDS";

// Answers `--records-schema` with one line for each of `kinds`, or else runs `body`. Returns the exit code: the body's,
// or the one that its exception stands for, after printing the message. Output that was lost is a refusal.
int Main(int argc, char** argv, const std::vector<Kind>& kinds, const std::function<int()>& body);

// Appends a line to the file that ASSAY_RECORDS names, in one write. Does nothing outside the harness.
void HandLine(std::string_view line);

template <class R>
void Hand(const R& record) {
  HandLine(Write(record));
}

}  // namespace records
