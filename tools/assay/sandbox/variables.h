// Which environment variables may decide a build or a run. Reading one takes no system call, so it cannot be observed.
#pragma once

#include "tools/assay/config/config.h"

namespace assay {

// All that a run may have gone by: every variable but those that are known to differ from one shell or job to the next,
// and those too if the gate's `env`, command or build names them. Each is "HASH NAME".
Strings DecidingVariables(const Gate& gate, const Env& env);

// The environment with hashes for values, less what differs from one shell or run to the next.
Env HashedVariables(const Env& env);

// The names that are set in only one of them, or to different values.
Strings DifferingVariables(const Env& a, const Env& b);

// Whether compilers or build tools read it by themselves.
bool SteersBuildTools(std::string_view name);

// Whether the text has the name as a whole word.
bool Mentions(std::string_view text, std::string_view name);

}  // namespace assay
