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

std::multimap<pid_t, Descendant> ChildrenByParent() {
  std::multimap<pid_t, Descendant> children;
  DIR* proc = opendir("/proc");
  while (const dirent* item = proc != nullptr ? readdir(proc) : nullptr) {
    const pid_t pid = std::atoi(item->d_name);
    const std::string stat = pid > 0 ? ReadProc(pid, "stat") : "";
    const std::size_t name_end = stat.rfind(')');  // "PID (NAME) STATE PARENT", nine more, and four times in ticks.
    if (name_end == std::string::npos) continue;
    pid_t parent = 0;
    std::int64_t user = 0, system = 0, children_user = 0, children_system = 0;
    std::sscanf(&stat[name_end],
                ") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64, &parent,
                &user, &system, &children_user, &children_system);
    const auto ticks = static_cast<double>(user + system + children_user + children_system);
    children.emplace(parent, Descendant{pid, 0, ticks / static_cast<double>(sysconf(_SC_CLK_TCK))});
  }
  if (proc != nullptr) closedir(proc);
  return children;
}

}  // namespace

std::vector<Descendant> Descendants() {
  std::multimap<pid_t, Descendant> children = ChildrenByParent();
  std::vector<Descendant> found = {{getpid()}};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i].pid)) {
      Descendant& process = found.emplace_back(child.mapped());
      std::int64_t resident = 0, shared = 0;
      std::sscanf(ReadProc(process.pid, "statm").c_str(), "%*d %" SCNd64 " %" SCNd64, &resident, &shared);
      process.private_bytes = (resident - shared) * getpagesize();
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
