#include "tools/assay/remote/hosts.h"

#include <algorithm>

#include "tools/assay/remote/routing.h"

namespace assay {

Strings CandidatesFor(const Gate* gate, const Config& config, const Strings& on, const Strings& lanes) {
  if (!on.empty()) {
    return on;
  }
  const auto has_gate = [&](const Lane& lane) { return gate == nullptr || Has(lane.gates, gate->name); };
  const auto selects_gate = [&](const Lane& lane) { return Has(lanes, lane.name) && has_gate(lane); };
  const bool is_selected_by_lane = gate == nullptr || std::ranges::any_of(config.lanes, selects_gate);
  Strings hosts;
  for (const Lane& lane : config.lanes) {
    if (!lane.hosts.empty() && (is_selected_by_lane ? selects_gate(lane) : has_gate(lane))) {
      std::ranges::copy_if(lane.hosts, std::back_inserter(hosts),
                           [&](const std::string& host) { return !Has(hosts, host); });
    }
  }
  return hosts.empty() ? Strings{kThisMachine} : hosts;
}

bool Hosts::has_others() const {
  if (!on_.empty()) {
    return on_ != Strings{kThisMachine};
  }
  return std::ranges::any_of(local_.workspace().config().lanes, [](const Lane& lane) { return !lane.hosts.empty(); });
}

Host& Hosts::Named(const std::string& name) const {
  if (name == kThisMachine) {
    return local_;
  }
  const std::scoped_lock lock(mutex_);
  return remotes_.try_emplace(name, name, local_).first->second;
}

Host& Hosts::First() const { return Named(CandidatesFor(nullptr, local_.workspace().config(), on_, lanes_).front()); }

RemoteHost* Hosts::ProbeHost() const { return dynamic_cast<RemoteHost*>(&First()); }

std::unique_ptr<Sandbox> Hosts::Open(const SandboxOptions& options) {
  return OpenRouter(*this, options, local_.workspace().state());
}

double Hosts::Slowdown() const {
  std::set<Host*> used;
  std::unique_lock lock(mutex_);
  for (const auto& [gate, machines] : chosen_) {
    used.insert(machines.front());
  }
  lock.unlock();
  double most = 1;
  for (const Host* host : used) {
    most = std::max(most, host->Slowdown());
  }
  return most;
}

std::vector<Host*> Hosts::MachinesFor(const Gate& gate) {
  const std::scoped_lock lock(mutex_);
  if (!chosen_.contains(&gate)) {
    const Strings candidates = CandidatesFor(&gate, local_.workspace().config(), on_, lanes_);
    chosen_.emplace(&gate, candidates.size() == 1 ? std::vector{&Named(candidates.front())} : Choose(gate, candidates));
  }
  return chosen_.at(&gate);
}

std::vector<Host*> Hosts::Choose(const Gate& gate, const Strings& candidates) {
  std::vector<Host*> machines;
  Strings unmet = gate.require_on, causes;
  for (const std::string& name : candidates) {
    Host& host = Named(name);
    try {
      const std::string compute = host.KeyOf(gate).cards.compute;
      if (gate.require_on.empty() || std::erase(unmet, compute) > 0) {
        machines.push_back(&host);
      }
      if (unmet.empty()) {
        return machines;
      }
      causes.push_back(fmt::format("on host {}: compute {}", name, compute));
    } catch (const NotMeasured& error) {
      causes.push_back(&host == &local_ ? fmt::format("on host {}: {}", name, error.what()) : error.what());
    }
  }
  const std::string lack = unmet.empty() ? "can run it" : "gives it a card of compute " + Join(unmet, " or ");
  machines.push_back(
      nowheres_.emplace_back(Nowhere(local_, fmt::format("no host {}; {}", lack, Join(causes, "; ")))).get());
  return machines;
}

}  // namespace assay
