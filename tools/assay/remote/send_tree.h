// Makes a host's mirror hold the snapshot, by sending the files that it lacks.
#pragma once

#include "tools/assay/remote/connection.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

// A name for this checkout's things on the destination, and for what this checkout keeps about it.
calls::Attach NameOnHost(const Workspace& workspace, const std::string& destination);

// Throws NotMeasured with the cause.
calls::Attached SendTree(Connection& connection, const LocalHost& local);

}  // namespace assay
