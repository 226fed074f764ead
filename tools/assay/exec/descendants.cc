#include "tools/assay/exec/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace assay {
namespace {

// Empty when the process has gone.
std::string ReadProc(pid_t pid, const char* file) {
  std::array<char, 512> buffer{};
  const int fd = open(("/proc/" + std::to_string(pid) + "/" + file).c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  const ssize_t n = read(fd, buffer.data(), buffer.size());
  close(fd);
  return {buffer.data(), n > 0 ? static_cast<std::size_t>(n) : 0};
}

std::multimap<pid_t, pid_t> ChildrenByParent() {
  std::multimap<pid_t, pid_t> children;
  DIR* proc = opendir("/proc");
  while (const dirent* item = proc != nullptr ? readdir(proc) : nullptr) {
    const pid_t pid = std::atoi(item->d_name);
    const std::string stat = pid > 0 ? ReadProc(pid, "stat") : "";
    const std::size_t name_end = stat.rfind(')');  // "PID (NAME) STATE PARENT ..."
    if (name_end != std::string::npos && name_end + 4 < stat.size())
      children.emplace(std::atoi(&stat[name_end + 4]), pid);
  }
  if (proc != nullptr) closedir(proc);
  return children;
}

}  // namespace

std::vector<Descendant> Descendants() {
  std::multimap<pid_t, pid_t> children = ChildrenByParent();
  std::vector<Descendant> found = {{getpid()}};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i].pid)) {
      std::int64_t resident = 0, shared = 0;
      std::sscanf(ReadProc(child.mapped(), "statm").c_str(), "%*d %" SCNd64 " %" SCNd64, &resident, &shared);
      found.push_back({child.mapped(), (resident - shared) * getpagesize()});
    }
  }
  found.erase(found.begin());
  return found;
}

void EndDescendants() {
  while (true) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
    }
    if (reaped < 0 && errno == ECHILD) return;
    for (const Descendant& process : Descendants()) {
      // A whole group is signalled in one step, so a process that keeps forking cannot stay ahead of the scan.
      if (const pid_t group = getpgid(process.pid); group > 1 && group != getpgrp()) kill(-group, SIGKILL);
      kill(process.pid, SIGKILL);
    }
    usleep(1000);
  }
}

}  // namespace assay
