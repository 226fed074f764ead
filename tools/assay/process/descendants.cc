#include "tools/assay/process/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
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
#include <memory_resource>
#include <new>
#include <vector>

namespace assay {
namespace {

// Memory straight from the kernel.
class Pages : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
      throw std::bad_alloc();
    }
    return pages;
  }
  void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override { munmap(pages, bytes); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Ends in a zero, and is empty when the process has gone.
std::array<char, 512> ReadProc(pid_t pid, const char* file) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", pid, file);
  std::array<char, 512> text{};
  const int fd = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    return text;
  }
  if (read(fd, text.data(), text.size() - 1) < 0) {
    text = {};
  }
  close(fd);
  return text;
}

void ForEachPid(const auto& visit) {
  const int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);  // opendir allocates.
  if (proc < 0) {
    return;
  }
  alignas(dirent64) std::array<char, 16 * 1024> entries;
  for (ssize_t size = 0; (size = syscall(SYS_getdents64, proc, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      if (const pid_t pid = std::atoi(entry->d_name); pid > 0) {
        visit(pid);
      }
      at += entry->d_reclen;
    }
  }
  close(proc);
}

// Negative when the process has gone.
pid_t ParentOf(pid_t pid) {
  const auto stat = ReadProc(pid, "stat");  // It starts with "PID (NAME) STATE PARENT".
  pid_t parent = -1;
  if (const char* name_end = std::strrchr(stat.data(), ')')) {
    std::sscanf(name_end, ") %*c %d", &parent);
  }
  return parent;
}

// If the server has ended, its number may have gone to a stranger.
bool IsOurServer(pid_t server) { return server > 0 && ParentOf(ParentOf(server)) == getppid(); }

// Parents come before their children.
void ForEachDescendant(pid_t server, const auto& visit) {
  Pages pages;
  std::pmr::monotonic_buffer_resource memory(64 * 1024, &pages);
  std::pmr::multimap<pid_t, pid_t> by_parent(&memory);
  ForEachPid([&](pid_t pid) { by_parent.emplace(ParentOf(pid), pid); });
  std::pmr::vector<pid_t> found({getpid()}, &memory);
  if (IsOurServer(server)) {
    found.push_back(server);
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = by_parent.extract(found[i])) {
      found.push_back(child.mapped());
      visit(child.mapped());
    }
  }
}

// Returns whether there was any.
bool KillDescendants(pid_t server) {
  bool any = false;
  ForEachDescendant(server, [&](pid_t pid) {
    // A whole group is signalled in one step, so a process that keeps forking cannot stay ahead of the scan.
    if (const pid_t group = getpgid(pid); group > 1 && group != getpgrp()) {
      kill(-group, SIGKILL);
    }
    kill(pid, SIGKILL);
    any = true;
  });
  return any;
}

void EndOwnDescendants(pid_t server) {
  while (true) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
    }
    if (reaped < 0 && errno == ECHILD) {
      return;
    }
    KillDescendants(server);
    usleep(1000);
  }
}

}  // namespace

Usage UsageOfDescendants(pid_t server) {
  Usage usage;
  ForEachDescendant(server, [&](pid_t pid) {
    std::int64_t resident = 0, shared = 0;
    std::sscanf(ReadProc(pid, "statm").data(), "%*d %" SCNd64 " %" SCNd64, &resident, &shared);
    ++usage.processes;
    usage.private_bytes += (resident - shared) * getpagesize();
  });
  return usage;
}

// Only the server can reap what it has forked, and it may have been stopped.
void EndDescendants(pid_t server) {
  constexpr int kMostTries = 5000;
  EndOwnDescendants(server);
  for (int tries = 0; tries < kMostTries && IsOurServer(server) && KillDescendants(server); ++tries) {
    usleep(1000);
  }
}

}  // namespace assay
