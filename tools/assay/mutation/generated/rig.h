// A scratch copy that is built once and run many times, by several workers at once where its gates allow that.
#pragma once

#include "tools/assay/mutation/bench.h"
#include "tools/assay/mutation/generated/switch_file.h"
#include "tools/assay/sandbox/leftovers.h"

namespace assay {

// Taking cards costs more than a quick gate does, so a campaign keeps them from one run to the next, until it builds.
struct KeptCards {
  std::mutex turn;
  std::string gate;
  std::optional<CardHold> hold;
};

struct Request {
  const Gate* gate;
  Strings tests;  // Empty for the whole gate.
  Limits limits;
  Board board;
  bool alone = false;     // With every other worker paused.
  bool baseline = false;  // No mutant is on, so what the run writes is ordinary.
};

struct Attempt : Trial {
  Board board;
  bool wrote = false;  // In the copy, so that the gate cannot run beside another.
};

// Whether a request may name tests of this gate.
bool CanSelectTests(const Gate& gate);

class Rig {
 public:
  Rig(Lab& lab, KeptCards& cards);

  // Makes the copy hold `overlay`, and runs the gate's build. Processes of the build use the stray board.
  Trial Build(const Overlay& overlay, const Gate& gate);

  // Each run starts from what Build left. `worker` names the folder of its log.
  Attempt Run(const Request& request, int worker);

  const Place& place() const { return place_; }
  fs::path Beside(const std::string& suffix) const { return place_.root.native() + suffix; }

  bool shared = false;  // Whether several workers call Run.

 private:
  Trial Compile();
  Attempt Once(const Request& request, int worker);
  bool Untouched() const;
  bool Tidy(bool baseline);
  void Note();

  Lab& lab_;
  KeptCards& cards_;
  Scratch scratch_;
  Place place_;
  const Gate* builder_ = nullptr;
  Overlay overlay_;
  std::optional<Leftovers> leftovers_;
  std::optional<FileStat> root_;
  Overlay ordinary_;  // The products that passing runs rewrite, as they are to be before each run.
};

}  // namespace assay
