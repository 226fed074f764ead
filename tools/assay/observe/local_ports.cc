#include "tools/assay/observe/local_ports.h"

#include <algorithm>
#include <fstream>

#include "tools/assay/base/regex.h"

namespace assay {
namespace {

// The sockets that listen on the port. The kernel lists those that listen before all others.
Strings ListenersOn(int port, pid_t thread) {
  Regex listening(R"(^ *\d+: \w+:(\w+) \S+ 0A(?: +\S+){5} +(\d+))");
  Strings sockets;
  for (const char* table : {"tcp", "tcp6"}) {
    std::ifstream rows(fmt::format("/proc/{}/net/{}", thread, table));
    std::string row;
    std::getline(rows, row);  // The heading.
    while (std::getline(rows, row) && listening.Search(row)) {
      if (listening.Group(1) == fmt::format("{:04X}", port)) {
        sockets.push_back(fmt::format("socket:[{}]", listening.Group(2)));
      }
    }
  }
  return sockets;
}

}  // namespace

bool LocalPorts::CallsAnothersServer(const Event& event) {
  if (settled_.contains(event.port)) {
    return false;
  }
  const Strings listeners = ListenersOn(event.port, event.thread);
  if (!listeners.empty()) {
    settled_.insert(event.port);
  }
  return !std::ranges::all_of(listeners, [this](const std::string& socket) { return own_sockets_.contains(socket); });
}

}  // namespace assay
