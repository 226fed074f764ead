#include "tools/assay/remote/remote_probe.h"

#include "tools/assay/remote/libraries.h"

namespace assay {
namespace {

constexpr const char* kLibraryFolder = "lib";

// It loads the host's driver, and so must use the host's C library.
Overlay FilesOfProbe(const std::string& name) {
  const fs::path program = FindProbe(name);
  Overlay files{{name, OverlayFile{kModeExecutable, ReadFile(program)}}};
  for (const auto& [library, file] : LibrariesOf(program).by_name) {
    if (!IsPartOfLibc(library) && !library.starts_with("libcuda.")) {
      files[fs::path(kLibraryFolder) / library] = OverlayFile{kModeExecutable, ReadFile(file)};
    }
  }
  return files;
}

}  // namespace

FinishedProbe RunProbeOn(Connection& connection, const ProbeRequest& request) {
  if (std::optional<FinishedProbe> finished = connection.Ask(calls::Probe{request})) {
    return std::move(*finished);
  }
  connection.activity()("sending the probe " + request.name);
  return connection.Ask(calls::Probe{request, FilesOfProbe(request.name)}).value();
}

std::optional<FinishedProbe> ServeProbe(const calls::Probe& call, const fs::path& folder, const Progress& remark) {
  const ProbeRequest& request = call.request;
  if (call.files.empty()) {
    const std::optional<fs::path> installed = ProbeIfInstalled(request.name);
    return installed ? std::optional(RunProbe(request, {*installed, folder}, remark)) : std::nullopt;
  }
  const TempFolder sent(folder.parent_path());
  for (const auto& [path, file] : call.files) {
    fs::create_directories((sent.path() / path).parent_path());
    WriteOverlayFile(sent.path() / path, file.value());
  }
  ProbePlace place{sent.path() / request.name, folder};
  std::string& search = place.env["LD_LIBRARY_PATH"];
  search = (sent.path() / kLibraryFolder).native() + (search.empty() ? "" : ":" + search);
  return RunProbe(request, place, remark);
}

}  // namespace assay
