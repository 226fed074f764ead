// All the machines that a command may use, as one Host.
//
// A gate's candidates are the hosts that `--on` names, or else those of its lanes, or else this machine. It goes to the
// first on which it can run, and with `require_on` to the first for each card.
#pragma once

#include "tools/assay/config/host_name.h"
#include "tools/assay/remote/remote_host.h"

namespace assay {

// `lanes` are those by which the gates were selected; without any, every lane of the gate counts. A probe is no gate.
Strings CandidatesFor(const Gate* gate, const Config& config, const Strings& on, const Strings& lanes);

class Hosts : public Host {
 public:
  Hosts(LocalHost& local, Strings on, Strings lanes) : local_(local), on_(std::move(on)), lanes_(std::move(lanes)) {}

  // Whether any gate could go elsewhere.
  bool has_others() const;
  // Where the lanes' probes run. Null for this machine.
  RemoteHost* ProbeHost() const;

  std::string DigestOf(const Gate& gate) override { return local_.DigestOf(gate); }
  RunKey KeyOf(const Gate& gate) override { return MachinesFor(gate).front()->KeyOf(gate); }
  std::unique_ptr<Sandbox> Open(const SandboxOptions& options) override;
  double Slowdown() const override;
  int Processors() const override { return First().Processors(); }
  fs::path Keep(const std::string& name, const std::string& bytes) override { return First().Keep(name, bytes); }
  std::string ReadKept(const std::string& name) override { return First().ReadKept(name); }
  std::vector<Host*> MachinesFor(const Gate& gate) override;

 private:
  Host& Named(const std::string& name) const;
  Host& First() const;
  std::vector<Host*> Choose(const Gate& gate, const Strings& candidates);

  LocalHost& local_;
  const Strings on_, lanes_;

  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, RemoteHost> remotes_;
  std::vector<std::unique_ptr<Host>> nowheres_;
  std::map<const Gate*, std::vector<Host*>> chosen_;
};

}  // namespace assay
