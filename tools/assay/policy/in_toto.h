// A verification as an in-toto Statement v1 with the test-result predicate v0.1, in which each gate is one test.
#pragma once

#include "tools/assay/policy/verify.h"

namespace assay {

// The predicate has no word for "not measured", so whatever was not seen to pass on these inputs has failed.
std::string InTotoStatement(const Git& git, const Verification& verification);

}  // namespace assay
