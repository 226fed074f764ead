// Puts the `outputs` that a host sends for one run into the user's tree.
//
// The host may be shared with strangers, so it gets to write only what the gate declares, and no file of the snapshot.
#pragma once

#include "tools/assay/remote/pieces.h"
#include "tools/assay/sandbox/local_host.h"

namespace assay {

class OutputReceiver {
 public:
  OutputReceiver(const LocalHost& local, const Gate& gate) : local_(local), gate_(gate) {}

  // A file that cannot be written is remarked on, and costs the run's result nothing.
  void Take(const Piece& piece);

 private:
  bool MayWrite(const std::string& path) const;

  const LocalHost& local_;
  const Gate& gate_;
  std::optional<TempFolder> arriving_;  // Set while a file that is wanted arrives.
};

}  // namespace assay
