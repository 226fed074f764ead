// Has a remote shell replace itself with `assay serve`, after sending assay there if need be.
//
// assay travels with its libraries and its loader, so it starts on any Linux of the same processor, whatever that has
// installed. On another processor, the host's own assay of the same version takes its place.
#pragma once

#include "tools/assay/remote/shell.h"

namespace assay {

// The answer with which `assay serve` says that messages may follow.
inline constexpr std::string_view kServing = "serving";

// What `assay serve --identify` prints: the version, the protocol, and the hash of the program.
std::string OwnIdentity();

// Throws NotMeasured with the cause.
void StartServer(RemoteShell& shell, double seconds_to_connect, const Progress& activity);

}  // namespace assay
