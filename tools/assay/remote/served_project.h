// The far end's side of a project: its mirror, and the LocalHost that runs the mirror's gates.
//
// Each `Do` carries out one of the calls of calls.h. Those up to Settle come one at a time, and the others from any
// thread.
#pragma once

#include "tools/assay/remote/calls.h"
#include "tools/assay/remote/mirror.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

class ServedProject {
 public:
  using PieceSender = std::function<void(calls::Kind kind, const Piece& piece)>;

  ServedProject(const fs::path& folder, const std::string& tree, LocalHost::Settings settings);
  ~ServedProject();

  calls::Attached Describe() const;
  const fs::path& root() const { return mirror_.root(); }

  calls::Surveyed Do(const calls::Relist& call);
  Strings Do(const calls::Sweep& call) { return mirror_.Sweep(call.strays); }
  void Do(const calls::PutPiece& call) { mirror_.Put(call.piece); }
  calls::Nothing Do(const calls::Settle& call);

  RunKey Do(const calls::KeyOf& call) { return host_.value().KeyOf(GateNamed(call.gate)); }
  double Do(const calls::Slowdown& /*call*/) { return host_.value().Slowdown(); }
  fs::path Do(const calls::Keep& call) { return host_.value().Keep(call.name, call.bytes); }
  std::string Do(const calls::ReadKept& call) { return host_.value().ReadKept(call.name); }
  calls::Nothing Do(const calls::Open& call);
  calls::Nothing Do(const calls::Close& call);

  void Do(const calls::PutOverlay& call);
  RunResult Do(const calls::Run& call, const PieceSender& send);
  calls::Batches Do(const calls::BuildTogether& call);

 private:
  struct Opened {
    std::unique_ptr<Sandbox> sandbox;
    bool hands_over_outputs = false;
  };

  const Gate& GateNamed(const std::string& name) const { return workspace_.value().config().GateNamed(name); }
  Opened& SandboxNumbered(int number);
  RunRequest RequestOf(const calls::Request& sent);
  void SendOutputs(const Gate& gate, std::int64_t since_ns, const PieceSender& send);

  Mirror mirror_;
  const fs::path logs_ = mirror_.Beside(".logs");
  LocalHost::Settings settings_;
  std::optional<Workspace> workspace_;
  Snapshot snapshot_;
  std::optional<LocalHost> host_;

  std::mutex sending_outputs_;  // A file that two gates declare is then last sent as it was left.
  std::mutex mutex_;
  std::map<int, std::shared_ptr<const Overlay>> overlays_{{0, std::make_shared<const Overlay>()}};
  std::map<int, Opened> sandboxes_;
};

}  // namespace assay
