// The system calls that are observed, and where each has its paths.
//
// readlink is left out, since a compiler makes thousands of them to no other end than naming a header that it opens.
#pragma once

#include <cstdint>
#include <span>

namespace assay {

enum class Action {
  kOpen,
  kOpenHow,  // Its flags lie behind a pointer.
  kCreate,
  kExecute,
  kStat,
  kLinkStat,
  kAccess,
  kList,
  kRemove,
  kMakeFolder,
  kAlter,
  kRename,
  kHardLink,
  kSymbolicLink,
  kListen,
  kConnect,
  kRingSetup,
  kRingSubmit,
  kMount,
};

// Each number is the place of an argument, or -1.
struct SystemCall {
  int number;
  Action action;
  int folder = -1;
  int path = -1;
  int flags = -1;
  int second_folder = -1;
  int second_path = -1;
};

std::span<const SystemCall> ObservedCalls();
// Null for any other call.
const SystemCall* FindCall(int number);

// The kernel's name for the architecture whose numbers these are.
std::uint32_t NativeArchitecture();

}  // namespace assay
