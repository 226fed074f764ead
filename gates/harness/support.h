// What the gates of the harness have in common. They run the real `assay` on sample projects.
#pragma once

#include <gmock/gmock.h>

#include "gates/support/gate.h"
#include "tools/assay/testing/samples.h"

namespace assay::test {

using records::EvidenceStatus;
using records::GateResult;
using records::MutantResult;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// For the text of Said, or of a status: its first word, and a part of its reason.
inline auto Is(const std::string& word, const std::string& part = "") {
  return AllOf(StartsWith(word), HasSubstr(part));
}

MATCHER_P2(Exits, code, part, "") { return arg.code == code && Contains(arg.out + arg.err, part); }

inline std::string Said(const EvidenceStatus& status) {
  return fmt::format("{}: {}", Name(status.status), status.reason);
}

class InProject : public testing::Test, public Project {
 public:
  using Project::Run;
  using Project::Verify;
};

}  // namespace assay::test

// For the gates of lane `tools`: a missing program is a skip, which makes the gate not measured.
#define REQUIRE_PROGRAM(name) \
  if (!assay::FindProgram(name, assay::CurrentEnv(), ".")) GTEST_SKIP() << (name) << " is not installed"
