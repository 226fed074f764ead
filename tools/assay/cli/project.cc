#include "tools/assay/cli/project.h"

#include <climits>

#include "tools/assay/config/host_name.h"
#include "tools/assay/remote/hosts.h"
#include "tools/assay/remote/remote_probe.h"

namespace assay {

void HostFlags::DeclareForProbes(Options& options) {
  options.Repeated("--on", "DEST", on, "A host to run on, as ssh names it, or `local`");
  options.Number("--wait", "SECONDS", wait_s, 0, 1e7, "How long to wait for a card");
  options.Flag("--share-card", share_card, "Run gates beside other programs on a card; probes never do");
}

void HostFlags::Declare(Options& options) {
  DeclareForProbes(options);
  options.Flag("--strict", strict, "Run GPU gates strictly, so that defects which luck hides make them fail");
  options.Integer("--strict-seed", "N", strict_seed, 0, INT_MAX,
                  "Run them strictly with this seed, to repeat a failure");
}

Strings HostFlags::Destinations() const {
  Strings destinations;
  for (const std::string& name : on) {
    if (!IsHostName(name)) {
      throw Refused(fmt::format("--on '{}': {}", Printable(name), kWhatAHostIs));
    }
    if (!Has(destinations, name)) {
      destinations.push_back(name);
    }
  }
  return destinations;
}

std::string HostFlags::Text() const {
  std::string text;
  for (const std::string& name : on) {
    text += " --on " + ShellQuote(name);
  }
  if (strict_seed) {
    return text + fmt::format(" --strict-seed {}", *strict_seed);
  }
  return strict ? text + " --strict" : text;
}

HostedProject::HostedProject(const Workspace& workspace, const HostFlags& flags, const Strings& lanes, Console& console)
    : snapshot_(workspace.Snap()),
      store_(workspace.state()),
      local_(workspace, snapshot_,
             {.wait_s = flags.wait_s,
              .remark = console.Remarks(),
              .activity = console.Activity(),
              .share_card = flags.share_card,
              .strict = flags.IsStrict(),
              .strict_seed = flags.strict_seed}),
      hosts_(std::make_unique<Hosts>(local_, flags.Destinations(), lanes)),
      context_{workspace.config(),
               snapshot_,
               hosts_->has_others() ? static_cast<Host&>(*hosts_) : local_,
               store_,
               console.Remarks(),
               console.Meter(),
               local_} {}

HostedProject::~HostedProject() = default;

FinishedProbe HostedProject::RunProbe(ProbeRequest request, const fs::path& folder) const {
  request.wait_s = local_.settings().wait_s;
  const RemoteHost* remote = hosts_->ProbeHost();
  FinishedProbe finished = remote != nullptr
                               ? RunProbeOn(remote->connection(), request)
                               : assay::RunProbe(request, {FindProbe(request.name), folder}, context_.remark);
  StoreProbe(local_.workspace(), snapshot_, request.name, finished.run, context_.remark);
  return finished;
}

}  // namespace assay
