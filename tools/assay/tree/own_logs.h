// The files that assay's own output goes to. One that lies in the project grows during the run, so as an input it would
// spoil every result. A file that the shell opened for us is known for certain. Behind a pipe, a log is a file that
// some process holds open for writing, and that is empty or has a log's name. The rule is narrow because a file that is
// taken for a log is left out of the tree. Threads may call these at once.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// For the absolute path of an untracked file. A log stays one for the life of this process.
bool IsOwnLog(const std::string& path);

// Standard output, standard error, and the logs that IsOwnLog has found.
Strings OwnLogs();

}  // namespace assay
