// What a gate binary gets from the shared main.
//
// The binary exits 0 when every test ran and passed, 1 when one failed, and 3 when one was skipped or none ran. A test
// that cannot measure (no card, no data) calls GTEST_SKIP with the reason. It hands in records with records::Hand, and
// declares their kinds once, at namespace scope, so that `--records-schema` lists them:
//
//   const gates::Emits<records::GgufHeader> kEmits;
#pragma once

#include <filesystem>
#include <vector>

#include "records/startup.h"

namespace gates {

std::vector<records::Kind>& EmittedKinds();

template <class... R>
struct Emits {
  Emits() {
    for (const records::Kind& kind : records::KindsOf<R...>()) EmittedKinds().push_back(kind);
  }
};

// The folder of the running binary, which holds the project's other binaries too.
std::filesystem::path BinaryFolder();

// The source tree that this binary was built from.
std::filesystem::path SourceFolder();

// The folder of outside test data that ASSAY_DATA names; empty when there is none.
std::filesystem::path DataFolder();

}  // namespace gates
