#include "tools/assay/policy/labels.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Labels, FollowTheAffectedGpuGates) {
  const EvidenceStatus fresh{.gate = "a", .status = Status::kFresh, .gpu = true},
      stale{.gate = "b", .status = Status::kStale, .gpu = true}, unaffected{.status = Status::kUnaffected, .gpu = true},
      cpu{.status = Status::kMissing};
  const auto lacking = DecideLabels({fresh, stale}, {{"gpu-evidence", "gpu-verified"}});
  EXPECT_THAT(lacking.add, ElementsAre("needs-gpu"));
  EXPECT_THAT(lacking.remove, ElementsAre("gpu-evidence"));
  const auto shown = DecideLabels({fresh, unaffected, cpu}, {{"needs-gpu"}});
  EXPECT_THAT(shown.add, ElementsAre("gpu-evidence"));
  EXPECT_THAT(shown.remove, ElementsAre("needs-gpu"));
  const auto neither = DecideLabels({unaffected, cpu}, {{"needs-gpu", "gpu-evidence", "gpu-verified"}});
  EXPECT_THAT(neither.add, IsEmpty());
  EXPECT_THAT(neither.remove, ElementsAre("needs-gpu", "gpu-evidence"));
}

TEST(Labels, NothingIsDecidedWhenMergedOrOnAnIncompleteDiff) {
  for (const PullRequestState& state : {PullRequestState{{"needs-gpu"}, true, true}, {{"needs-gpu"}, false, false}}) {
    const auto decision = DecideLabels({{.status = Status::kFresh, .gpu = true}}, state);
    EXPECT_FALSE(decision.decided);
    EXPECT_TRUE(decision.add.empty() && decision.remove.empty());
    EXPECT_THAT(decision.reason, HasSubstr("nothing is decided"));
  }
}

}  // namespace
}  // namespace assay
