// Whose servers a run calls on this machine. One that the run started is observed with it, and any other is not.
#pragma once

#include "tools/assay/observe/event.h"

namespace assay {

class LocalPorts {
 public:
  // Both take an event whose call has not gone on yet.
  void NoteListening(const Event& event) { own_sockets_.insert(event.path); }
  bool CallsAnothersServer(const Event& event);

 private:
  NameSet own_sockets_;  // As "socket:[INODE]".
  std::set<int> settled_;
};

}  // namespace assay
