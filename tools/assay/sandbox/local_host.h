// This machine as a Host. It has what its sandboxes share: the cards, and the turns that their runs take.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/turns.h"
#include "tools/assay/tree/inputs.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class LocalHost : public Host {
 public:
  struct Settings {
    std::optional<double> wait_s;  // Replaces each gate's `wait_timeout`.
    Progress remark, activity;
    std::string name;  // By which another machine knows this one, when it is that machine that asks.
    bool share_card = false;
    bool strict = false;             // Every gate that is watched on a card runs strictly.
    std::optional<int> strict_seed;  // Without one, each strict run draws its own.
  };
  LocalHost(const Workspace& workspace, const Snapshot& snapshot, Settings settings);

  std::string DigestOf(const Gate& gate) override;
  RunKey KeyOf(const Gate& gate) override;
  std::unique_ptr<Sandbox> Open(const SandboxOptions& options) override;
  double Slowdown() const override;
  int Processors() const override;
  fs::path Keep(const std::string& name, const std::string& bytes) override;
  std::string ReadKept(const std::string& name) override;

  // For its sandboxes.
  const Workspace& workspace() const { return workspace_; }
  const Snapshot& snapshot() const { return snapshot_; }
  const Settings& settings() const { return settings_; }
  RunTurns& turns() { return turns_; }
  // With `keep`, the cards stay held after the run, until ReleaseCards or a run that needs others. Up to `sharers`
  // runs may then use them at once, as far as their memory allows.
  std::shared_ptr<const CardHold> TakeCards(const Gate& gate, bool keep, int sharers = 1);
  // Only a gate whose use of memory is known shares a card.
  void NoteCardUse(const Gate& gate, const RunResult& run);
  // Unless a run is using them.
  void ReleaseCards();

 private:
  fs::path KeptPath(const std::string& name) const;
  std::shared_ptr<const CardHold> WaitForCards(const Gate& gate) const;
  int RoomFor(const Gate& gate, int sharers) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Settings settings_;

  std::mutex digests_mutex_;
  Digests digests_{workspace_.config(), snapshot_.tree};
  std::map<const Gate*, std::string> known_digests_;

  RunTurns turns_;

  std::mutex kept_queue_;  // Keeps runs that can share from starving one that cannot.
  std::mutex kept_mutex_;
  std::condition_variable kept_changed_;
  std::multiset<int> kept_users_;  // For each run on the kept cards, how many runs it allows there.
  std::map<const Gate*, std::int64_t> card_bytes_;
  const Gate* kept_for_ = nullptr;
  std::shared_ptr<const CardHold> kept_cards_;
};

}  // namespace assay
