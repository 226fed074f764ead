// Another machine as a Host. It passes each request to the LocalHost of an `assay serve` there, so every safeguard of a
// local run holds for a remote one, and the policies cannot tell the two apart.
#pragma once

#include <atomic>

#include "tools/assay/remote/connection.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

class RemoteHost : public Host {
 public:
  // It connects, and sends the snapshot that `local` has, when it is first needed. If that fails, or the connection is
  // lost, all that follows is not measured, with the cause.
  RemoteHost(std::string destination, LocalHost& local) : destination_(std::move(destination)), local_(local) {}

  std::string DigestOf(const Gate& gate) override { return local_.DigestOf(gate); }
  RunKey KeyOf(const Gate& gate) override;
  std::unique_ptr<Sandbox> Open(const SandboxOptions& options) override;
  double Slowdown() const override;
  int Processors() const override;
  fs::path Keep(const std::string& name, const std::string& bytes) override;
  std::string ReadKept(const std::string& name) override;
  std::string name() const override { return destination_; }

  // Throws NotMeasured.
  Connection& connection() const;

  // For its sandboxes.
  const LocalHost& local() const { return local_; }
  int NewSandboxNumber() { return ++sandboxes_; }
  // Sends the request's overlay, unless the host has it.
  calls::Request Prepare(const RunRequest& request);

 private:
  void Connect() const;

  const std::string destination_;
  LocalHost& local_;

  mutable std::once_flag tried_;
  mutable std::optional<Connection> connection_;
  mutable std::string why_unusable_;
  mutable int processors_ = 1;

  std::atomic<int> sandboxes_ = 0;
  std::mutex mutex_;
  std::map<const Gate*, RunKey> keys_;
  std::map<std::shared_ptr<const Overlay>, int> overlays_;
  int last_overlay_ = 0;
};

}  // namespace assay
