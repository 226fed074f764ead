#include "records/startup.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "records/verdict.h"

namespace records {
namespace {

bool AsksForSchemas(int argc, char** argv) {
  for (int i = 1; i < argc && std::string_view(argv[i]) != "--"; ++i) {
    if (std::string_view(argv[i]) == "--records-schema") return true;
  }
  return false;
}

int Report(const char* prefix, const std::exception& error, int code) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, prefix, error.what());
  return code;
}

}  // namespace

int Main(int argc, char** argv, const std::vector<Kind>& kinds, const std::function<int()>& body) {
  try {
    int code = kExitPass;
    if (AsksForSchemas(argc, argv)) {
      for (const Kind& kind : kinds) fmt::print("{}\n", kind.schema());
    } else {
      code = body();
    }
    if (code == kExitPass && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
      throw Refused("cannot write to standard output");
    }
    return code;
  } catch (const Refused& error) {
    return Report("", error, kExitRefused);
  } catch (const NotMeasured& error) {
    return Report("not measured: ", error, kExitNotMeasured);
  } catch (const std::system_error& error) {  // A full disk or a denied path is the machine's answer, not a bug.
    return Report("", error, kExitRefused);
  } catch (const std::exception& error) {
    return Report("internal error, please report it: ", error, kExitBug);
  }
}

void HandLine(std::string_view line) {
  const char* path = std::getenv(kRecordsVariable);
  if (path == nullptr || *path == '\0') return;
  const std::string text = std::string(line) + '\n';
  const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  const bool written = fd >= 0 && write(fd, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  const int cause = errno;
  if (fd >= 0) close(fd);
  if (!written)
    throw Refused(fmt::format("cannot append to {} ({}): {}", path, kRecordsVariable, std::strerror(cause)));
}

}  // namespace records
