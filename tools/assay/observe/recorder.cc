#include "tools/assay/observe/recorder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace assay {
namespace {

constexpr const char* kLocalPort = "a port of this machine";

// Daemons that answer about users, logs and cards, and never read a project.
bool IsSystemSocket(std::string_view path) {
  return std::ranges::any_of(
      std::array{"/nscd/", "/systemd/", "/sss/", "/dbus/", "/dev/log", "nvidia", "/.X11-unix/", "munge", "winbind"},
      [&](const char* part) { return Contains(path, part); });
}

}  // namespace

int Recorder::FileAt(const std::string& path) {
  const auto [index, is_new] = indices_.try_emplace(path, static_cast<int>(observation_.files.size()));
  if (is_new) {
    observation_.files.push_back({path, Lstat(path).value_or(FileStat())});
  }
  return index->second;
}

Recorder::Resolved Recorder::Resolve(const std::string& path, bool follow, int links_left) {
  if (path.size() <= 1) {
    return {FileAt("/")};
  }
  if (const auto known = followed_.find(path); follow && known != followed_.end()) {
    return known->second;
  }
  const std::size_t slash = path.rfind('/');
  const std::string_view name = std::string_view(path).substr(slash + 1);
  Resolved resolved = ResolveName(Resolve(path.substr(0, slash), true, links_left), name, follow, links_left);
  if (follow) {
    followed_[path] = resolved;
  }
  return resolved;
}

Recorder::Resolved Recorder::ResolveName(Resolved folder, std::string_view name, bool follow, int links_left) {
  if (name.empty() || name == ".") {
    return folder;
  }
  const std::string above = observation_.files[folder.file].path;
  if (name == "..") {
    return {FileAt(above.substr(0, std::max<std::size_t>(above.rfind('/'), 1))), std::move(folder.links)};
  }
  const std::string path = fmt::format("{}/{}", above == "/" ? "" : above, name);
  const int index = FileAt(path);
  const SeenFile& file = observation_.files[index];
  const bool may_be_link = follow && links_left > 0 && (file.before.link() || file.written());
  const std::string target = may_be_link ? ReadLink(path) : "";
  if (target.empty() || target.starts_with("/proc/")) {  // /proc/self would be ours here, and not the caller's.
    return {index, std::move(folder.links)};
  }
  Resolved resolved = Resolve(target.starts_with('/') ? target : above + "/" + target, true, links_left - 1);
  resolved.links.insert(resolved.links.end(), folder.links.begin(), folder.links.end());
  resolved.links.push_back(index);
  return resolved;
}

void Recorder::Note(int index, unsigned uses, int step) {
  SeenFile& file = observation_.files[index];
  if (const auto origin = origins_.find(index); origin != origins_.end() && (uses & Use::kContent) != 0) {
    observation_.files[origin->second].uses &= ~Use::kOnlyMoved;
  }
  if (!file.written()) {
    if ((uses & ~file.uses & Use::kListed) != 0) {
      file.names = NamesVersion(file.path);
    }
    file.uses |= uses;
  }
  file.executed = file.executed || (uses & Use::kExecuted) != 0;
  if (file.writer != step) {
    observation_.steps[step].uses[index] |= uses;
  }
  if ((uses & Use::kWritten) != 0) {
    file.writer = step;
  }
}

void Recorder::NoteGap(std::string gap) {
  if (observation_.gap.empty()) {
    observation_.gap = std::move(gap);
  }
}

// pytest looks into every neighbour of the tests' folders for a conda environment, and then asks whether it is a
// folder. That one stat says nothing of its size, or each edit of a README would run every test again.
bool Recorder::IsCollectionAskingForType(const Event& event) {
  constexpr std::string_view kProbe = "/conda-meta/history";
  const auto probed = probed_.extract(event.thread);
  if (event.path.ends_with(kProbe)) {
    probed_[event.thread] = event.path.substr(0, event.path.size() - kProbe.size());
  }
  return probed && probed.mapped() == event.path;
}

void Recorder::AddPath(const Event& event, const Process& process) {
  const Resolved resolved = Resolve(event.path, event.follows_link);
  for (const int link : resolved.links) {
    Note(link, Use::kFollowed, process.step);
  }
  SeenFile& file = observation_.files[resolved.file];
  unsigned uses = event.uses;
  if (event.action == Action::kMakeFolder && file.before.folder()) {
    uses = Use::kSought;
  }
  if (file.path.ends_with(".py") && BaseName(process.program).starts_with("python")) {
    uses &= ~Use::kSized;  // Importing and collecting tests stat every module nearby.
  }
  if ((uses & Use::kListed) != 0 && BaseName(process.program) == "nvcc") {
    uses = Use::kSought;  // It lists the temporary folder to clear up after itself.
  }
  if (IsCollectionAskingForType(event)) {
    uses &= ~Use::kSized;
  }
  if ((uses & Use::kRead) != 0 && IsLibrary(file.path)) {
    file.loaders.insert(process.program);
  }
  Note(resolved.file, uses, process.step);
  if (event.action == Action::kSymbolicLink || (event.action == Action::kRemove && file.before.link())) {
    followed_.clear();
  }
}

// A file that is renamed or linked is still the work of the step that wrote it.
void Recorder::Carry(int from, int to, bool moves, int step) {
  const int writer = observation_.files[from].writer;
  const bool was_opened = (observation_.files[from].uses & Use::kContent) != 0;
  if (writer < 0) {
    Note(from, Use::kRead, step);
  }
  if (moves && writer < 0 && !was_opened) {
    observation_.files[from].uses |= Use::kOnlyMoved;
    origins_[to] = from;
  } else if (origins_.contains(from)) {
    origins_[to] = origins_.at(from);
  }
  Note(to, Use::kWritten, writer < 0 ? step : writer);
  if (moves && writer < 0) {
    Note(from, Use::kWritten, step);
  }
}

void Recorder::AddMove(const Event& event, const Process& process) {
  if (event.second_path.empty()) {
    return;
  }
  const int to = Resolve(event.second_path, false).file;
  if (event.path.empty()) {  // A file without a name gets one.
    return Note(to, Use::kWritten, process.step);
  }
  const int from = Resolve(event.path, false).file;
  const std::string from_path = observation_.files[from].path, to_path = observation_.files[to].path;
  const bool moves = event.action == Action::kRename;
  const std::optional<FileStat> stat = Lstat(from_path);
  if (!stat) {
    return Note(from, Use::kSought, process.step);
  }
  Carry(from, to, moves, process.step);
  if (stat->folder()) {
    Walk(from_path, [&](const std::string& path, const FileStat& /*stat*/) {
      Carry(FileAt(from_path + "/" + path), FileAt(to_path + "/" + path), moves, process.step);
      return true;
    });
  }
  if (!stat->regular() || observation_.files[to].before.link()) {
    followed_.clear();
  }
}

// A server that was there before may read files for its client, as Docker's and Bazel's do.
void Recorder::AddConnection(const std::string& address) {
  if (address == kRemote) {
    observation_.reached_network = true;
  } else if (!address.starts_with('/')) {
    if (!listens_ && !IsSystemSocket(address) && !address.starts_with("@cuda")) {
      servers_.insert(address == kLoopback ? kLocalPort : "an abstract socket");
    }
  } else if (const std::optional<FileStat> stat = Stat(address); stat && !IsSystemSocket(address)) {
    constexpr std::int64_t kTickUs = 20'000;
    if (!listens_ || stat->mtime_ns / 1000 < started_us_ - kTickUs) {
      servers_.emplace(BaseName(address));
    }
  }
}

void Recorder::Add(const Event& event) {
  if (!event.gap.empty()) {
    return NoteGap(event.gap);
  }
  Process& process = processes_.Of(event.thread);
  if (process.program_is_new) {  // The kernel opens a script's interpreter by itself.
    Note(FileAt(process.program), Use::kExecuted, process.step);
  }
  switch (event.action) {
    case Action::kListen:
      listens_ = true;
      ports_.NoteListening(event);
      servers_.erase(kLocalPort);  // A client may have been waiting for this one to start.
      return;
    case Action::kConnect:
      if (event.port != 0 && ports_.CallsAnothersServer(event)) {
        servers_.insert(fmt::format("port {} of this machine", event.port));
      }
      return AddConnection(event.path);
    case Action::kRingSetup:
    case Action::kRingSubmit:
      observation_.ring_users.insert(process.program);
      return;
    case Action::kMount:
      return NoteGap(fmt::format("{} changed its view of the file system", BaseName(process.program)));
    case Action::kRename:
    case Action::kHardLink:
      return AddMove(event, process);
    default:
      process.executing = event.action == Action::kExecute && access(event.path.c_str(), X_OK) == 0;

      return AddPath(event, process);
  }
}

Observation Recorder::Finish() {
  if (!servers_.empty()) {
    NoteGap(fmt::format("it called a server that it had not started, at {}", Printable(*servers_.begin())));
  }
  observation_.started = processes_.Started();
  return std::move(observation_);
}

}  // namespace assay
