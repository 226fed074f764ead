#include "tools/assay/remote/remote_sandbox.h"

#include "tools/assay/remote/output_receiver.h"
#include "tools/assay/remote/send_tree.h"
#include "tools/assay/sandbox/original_tree.h"
#include "tools/assay/sandbox/slot.h"

namespace assay {
namespace {

// What the run looked for above its root, as it would have been found here.
Strings SoughtAboveRoot(const RunResult& result, const fs::path& root_here) {
  Strings paths;
  for (const Dependency& read : result.key.reads) {
    const fs::path relative = fs::path(read.path).lexically_relative(result.root);
    if (read.path.starts_with('/') && relative.native().starts_with("../")) {
      paths.push_back((root_here / relative).lexically_normal());
    }
  }
  return paths;
}

bool IsLog(const std::string& path) { return path == calls::kBuildLog || path == calls::kRunLog; }

class RemoteSandbox : public Sandbox {
 public:
  RemoteSandbox(RemoteHost& host, SandboxOptions options) : host_(host), options_(std::move(options)) {}

  ~RemoteSandbox() override {
    try {
      if (is_open_) {
        host_.connection().Ask(calls::Close{number_});
      }
    } catch (const std::exception&) {  // The host closes it when the connection ends.
    }
  }

  RunResult Run(const RunRequest& request) override { return Ask(request, false); }
  RunResult Build(const RunRequest& request) override { return Ask(request, true); }
  fs::path LogFolder() const override { return logs_.path().native() + ".logs"; }

  std::vector<Gates> BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt) override {
    calls::Batches built;
    try {
      calls::BuildTogether call{number_};
      for (const RunRequest& request : requests) {
        call.requests.push_back(host_.Prepare(request));
      }
      built = Opened().Ask(call);
    } catch (const NotMeasured&) {  // Each gate's Run will say why.
      for (const RunRequest& request : requests) {
        built.unbuilt.push_back(request.gate->name);
      }
    }
    for (const Gate* gate : Named(built.unbuilt)) {
      unbuilt(*gate);
    }
    std::vector<Gates> batches;
    for (const Strings& batch : built.batches) {
      batches.push_back(Named(batch));
    }
    return batches;
  }

 private:
  Gates Named(const Strings& names) const {
    Gates gates;
    for (const std::string& name : names) {
      gates.push_back(&host_.local().workspace().config().GateNamed(name));
    }
    return gates;
  }

  Connection& Opened() {
    const std::scoped_lock lock(mutex_);
    if (!is_open_) {
      host_.connection().Ask(calls::Open{number_, options_});
      is_open_ = true;
    }
    return host_.connection();
  }

  RunResult Ask(const RunRequest& request, bool build_only) {
    const Workspace& workspace = host_.local().workspace();
    OutputReceiver outputs(host_.local(), *request.gate);
    const auto take_piece = [&](calls::Kind kind, const Piece& piece) {
      if (kind == calls::Kind::kOutputPiece) {
        outputs.Take(piece);
      } else if (IsLog(piece.path) && piece.mode != kModeLink) {
        WritePiece(request.logs / piece.path, piece);
      }
    };
    RunResult result;
    bool was_asked = false;
    try {
      Connection& connection = Opened();
      const calls::Run call{number_, build_only, host_.Prepare(request)};
      was_asked = true;
      result = connection.Ask(call, take_piece);
    } catch (const CallLost& error) {
      if (was_asked && !build_only) {
        result.finished = Finished{{Ending::Kind::kInterrupted, -1, error.what(), true}};
      }
      result.MarkNotMeasured(error.what());
    } catch (const NotMeasured& error) {
      result.MarkNotMeasured(error.what());
    }
    if (result.passed()) {  // Only the project's own folder travels.
      RequireBelowRoot(workspace, *request.gate, SoughtAboveRoot(result, workspace.root()));
    }
    result.log = IsLog(result.log) ? request.logs / result.log : fs::path();
    return result;
  }

  RemoteHost& host_;
  const SandboxOptions options_;
  const int number_ = host_.NewSandboxNumber();
  const Slot logs_{host_.local().workspace().state(),
                   fmt::format("on-{}-{}", NameOnHost(host_.local().workspace(), host_.name()).project, options_.name),
                   0};
  std::mutex mutex_;
  bool is_open_ = false;
};

}  // namespace

std::unique_ptr<Sandbox> OpenRemoteSandbox(RemoteHost& host, const SandboxOptions& options) {
  return std::make_unique<RemoteSandbox>(host, options);
}

}  // namespace assay
