// Gathers the events of one build or run into an Observation.
//
// Paths are resolved here, name by name and with a cache, since a link that led somewhere may be gone when the run
// ends.
#pragma once

#include "tools/assay/observe/local_ports.h"
#include "tools/assay/observe/processes.h"

namespace assay {

class Recorder {
 public:
  // `top` is a process above all that are observed.
  explicit Recorder(pid_t top) : processes_(top, observation_) {}
  Recorder(const Recorder&) = delete;

  // Call it before the event's call goes on, so that files are seen as the call will find them.
  void Add(const Event& event);
  Observation Finish();

 private:
  struct Resolved {
    int file = 0;
    std::vector<int> links;
  };
  using Process = Processes::Process;

  int FileAt(const std::string& path);
  Resolved Resolve(const std::string& path, bool follow, int links_left = 40);
  Resolved ResolveName(Resolved folder, std::string_view name, bool follow, int links_left);

  bool IsCollectionAskingForType(const Event& event);
  void AddPath(const Event& event, const Process& process);
  void AddMove(const Event& event, const Process& process);
  void AddConnection(const std::string& address);
  void Carry(int from, int to, bool moves, int step);
  void Note(int file, unsigned uses, int step);
  void NoteGap(std::string gap);

  Observation observation_;
  Processes processes_;
  std::unordered_map<std::string, int> indices_;
  std::unordered_map<std::string, Resolved> followed_;  // By the path as it was spelled.
  std::unordered_map<pid_t, std::string> probed_;  // By thread: the path that it has just tested for an environment.
  std::unordered_map<int, int> origins_;           // For a file that was moved unread: from its new index to its first.
  bool listens_ = false;
  LocalPorts ports_;
  NameSet servers_;
  std::int64_t started_us_ = NowMicroseconds();
};

}  // namespace assay
