// What others need to know of assay's plugin for pytest, to put files of their own on a gate's Python path.
#pragma once

#include "tools/assay/base/process.h"
#include "tools/assay/runners/rules.h"

namespace assay {

bool LoadsPytestPlugin(const Rules& rules);

// For the environment of such a gate's run. It is first on PYTHONPATH, and hidden from what the tests start.
fs::path PytestPluginFolder(const Env& env);

}  // namespace assay
