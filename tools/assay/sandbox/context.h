// What every policy works with: the content, the machine that runs it, and the store of results.
#pragma once

#include <memory>

#include "tools/assay/base/work_meter.h"
#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

struct Context {
  const Config& config;
  const Snapshot& snapshot;
  Host& host;
  const Store& store;
  Progress remark = [](const std::string&) {};                       // For what the user must see.
  std::shared_ptr<WorkMeter> meter = std::make_shared<WorkMeter>();  // For how far the work has come.
  Host& this_machine = host;                                         // For a build whose files a policy reads.

  void activity(const std::string& text) const { meter->SetActivity(text); }
};

}  // namespace assay
