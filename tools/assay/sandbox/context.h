// What every policy works with: the content, the machine that runs it, and the store of results.
#pragma once

#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

struct Context {
  const Config& config;
  const Snapshot& snapshot;
  Host& host;
  const Store& store;
  Progress remark = [](const std::string&) {};    // For what the user must see.
  Progress activity = [](const std::string&) {};  // For what is being done now.
  Host& this_machine = host;                      // For a build whose files a policy reads.
};

}  // namespace assay
