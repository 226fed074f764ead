// Keeps an incremental build equal to a build from nothing.
//
// A build tool knows only the dependencies that it was told of. This remembers, for each product, what the step that
// made it was seen to read, look for and list. Before a build it removes the products of which any of that has changed,
// so the tool has to make them again. Afterwards it checks that nothing in doubt was used. Where that does not settle
// the matter, the caller builds from nothing.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/sandbox/learn.h"
#include "tools/assay/sandbox/staleness.h"

namespace assay {

// The id of what builds the gate: its build, or else its command, which may compile.
std::string BuildIdOf(const Gate& gate);

// What must be done before a build's or a run's result can stand. Each outranks those before it.
enum class Remedy { kNone, kBuildAgain, kBuildFromNothing, kBuildApart };

// One thread at a time.
class BuildMemory {
 public:
  // `setting` is whatever else all products here depend on. The place and the config must outlive it.
  BuildMemory(const Place& place, const Config& config, fs::path state, std::string setting);
  // Removes what has been found unsound, and stores the rest.
  void Save();

  // Call before all else, and whenever the files in place have changed.
  void SetSources(std::shared_ptr<const Sources> sources);
  const Versions& versions() const { return *versions_; }

  bool is_known() const { return is_known_; }
  // Before a build: whether nothing that was built here can be trusted for it.
  Remedy Admit(const Gate& gate);
  // After everything of ours has been removed.
  void ForgetOurs();

  struct Discarded {
    bool any = false;
    NameSet to_touch;  // The sources of stale products that are not ours to remove.
  };
  Discarded DiscardStale();
  // For a build's log: why the latest call removed what it did. Empty when it removed nothing.
  const std::string& why_discarded() const { return why_discarded_; }

  // Call the first before the build starts, in case it never comes to the second.
  void NoteBuildStarted(const Gate& gate);
  Remedy NoteBuilt(const Gate& gate, const Observation& observation, bool succeeded);
  Remedy NoteRan(const Gate& gate, const Observation& observation, bool passed);
  // For a run that uses these files.
  Remedy CheckUse(const Gate& gate, const Strings& paths);

  // Whether a build or a run used a file that another gate's build made, and that its own build would not make.
  bool UsesAnothersProduct(const Gate& gate, const Observation& observation) const;
  bool UsesAnothersProduct(const Gate& gate, const std::vector<Dependency>& reads) const;

  Provenance Trace(const Gate& gate, const Strings& paths) const;
  // Whether a build or a compiling command has left this file as it is.
  bool IsBuilt(const std::string& path) const;
  const std::map<std::string, Product>& products() const { return graph_.products; }

 private:
  Remedy Study(const Gate& gate, const Observation& observation, bool is_run, Learned& learned);

  bool AnyIsAnothers(const Gate& gate, const Strings& paths, const NameSet& looked_after_now) const;
  void FindDoubted();
  bool Discard(const std::string& path);
  bool DiscardCondemned();
  void Settle(const std::string& path, Staleness& staleness, Strings& stale, Discarded& discarded);

  const Place& place_;
  const Config& config_;
  const fs::path state_;
  const std::string setting_;
  std::shared_ptr<const Sources> sources_;
  std::optional<Versions> versions_;

  StepGraph graph_;
  bool is_known_ = false;  // The graph was found, and is of this place.
  bool is_changed_ = false;
  // After a build that was not observed: its id and its sources, for which alone its products are good.
  std::string blind_build_, blind_sources_;
  std::string blind_caches_;  // The sources of a run that was not observed, and may have filled the caches.

  NameSet doubted_;    // The products that are not current.
  NameSet condemned_;  // To be removed when no run is using them.
  NameSet kept_by_tools_;
  std::map<std::string, NameSet> looked_after_;  // By id: LookedAfter of its latest run.
  std::string why_discarded_;
  std::optional<NameSet> declared_;
};

}  // namespace assay
