// Ctrl-C, SIGTERM and SIGHUP as a request to stop, so that finished results are kept and children are ended.
#pragma once

namespace assay {

// A second signal ends the process at once; the supervisors then end its children.
void CatchInterrupts();

// Has the effect of a first signal.
void RequestStop();

bool Interrupted();

// Readable from the first signal on. -1 before CatchInterrupts.
int InterruptFd();

// Sleeps, and wakes early on a signal.
void Pause(int milliseconds);

}  // namespace assay
