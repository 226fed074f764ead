// What assay asks of the `assay serve` on another host. A call with a `Reply` is answered by one message of kReply,
// kRefused or kNotMeasured. An error in any other call is given as the answer to the next.
#pragma once

#include "tools/assay/remote/carried.h"
#include "tools/assay/remote/listing.h"
#include "tools/assay/remote/pieces.h"

namespace assay::calls {

enum class Kind {
  // To the host.
  kStop = 1,  // As a first Ctrl-C.
  kAttach,
  kRelist,
  kSweep,
  kPutPiece,
  kSettle,
  kKeyOf,
  kSlowdown,
  kKeep,
  kReadKept,
  kOpen,
  kClose,
  kPutOverlay,
  kRun,
  kBuildTogether,
  kProbe,
  // From the host.
  kRemark,
  kActivity,
  kLogPiece,
  kOutputPiece,
  kReply,
  kRefused,
  kNotMeasured,
};

// The logs of a run, by their paths in its folder.
inline constexpr const char* kBuildLog = "build.log";
inline constexpr const char* kRunLog = "run/log";

struct Nothing {};
void Carry(auto& /*wire*/, Nothing& /*value*/) {}

// Sending the tree, in this order.

struct Attached {
  fs::path first_mirror;
  std::string listing_id;  // Empty when the mirror is new.
  int processors = 1;
};
void Carry(auto& wire, Attached& value) { wire(value.first_mirror, value.listing_id, value.processors); }

struct Attach {
  static constexpr Kind kKind = Kind::kAttach;
  using Reply = Attached;
  std::string project;  // The name of its folder on the host.
  std::string tree;     // Empty for the user's own, and else the name of one of assay's clones of it.
};
void Carry(auto& wire, Attach& value) { wire(value.project, value.tree); }

struct Surveyed {
  Strings wanted;
  Strings strays;
  Strings lacking;  // Of the lent paths.
};
void Carry(auto& wire, Surveyed& value) { wire(value.wanted, value.strays, value.lacking); }

struct Relist {
  static constexpr Kind kKind = Kind::kRelist;
  using Reply = Surveyed;
  ListingChanges changes;
  bool from_nothing = false;
  Algorithm algorithm = Algorithm::kSha1;
  Strings lent;  // As LentPaths gives them.
};
void Carry(auto& wire, Relist& value) { wire(value.changes, value.from_nothing, value.algorithm, value.lent); }

struct Sweep {
  static constexpr Kind kKind = Kind::kSweep;
  using Reply = Strings;
  Strings strays;
};
void Carry(auto& wire, Sweep& value) { wire(value.strays); }

struct PutPiece {
  static constexpr Kind kKind = Kind::kPutPiece;
  Piece piece;
};
void Carry(auto& wire, PutPiece& value) { wire(value.piece); }

struct Settle {
  static constexpr Kind kKind = Kind::kSettle;
  using Reply = Nothing;
  std::string config_text;
  std::string config_name;
  std::vector<std::pair<Entry, std::string>> problems;
  std::string host_name;
  std::optional<double> wait_s;
  bool share_card = false, strict = false;
  std::optional<int> strict_seed;
};
void Carry(auto& wire, Settle& value) {
  wire(value.config_text, value.config_name, value.problems, value.host_name, value.wait_s, value.share_card,
       value.strict, value.strict_seed);
}

// The functions of a Host.

struct KeyOf {
  static constexpr Kind kKind = Kind::kKeyOf;
  using Reply = RunKey;
  std::string gate;
};
void Carry(auto& wire, KeyOf& value) { wire(value.gate); }

struct Slowdown {
  static constexpr Kind kKind = Kind::kSlowdown;
  using Reply = double;
};
void Carry(auto& /*wire*/, Slowdown& /*value*/) {}

struct Keep {
  static constexpr Kind kKind = Kind::kKeep;
  using Reply = fs::path;
  std::string name;
  std::string bytes;
};
void Carry(auto& wire, Keep& value) { wire(value.name, value.bytes); }

struct ReadKept {
  static constexpr Kind kKind = Kind::kReadKept;
  using Reply = std::string;
  std::string name;
};
void Carry(auto& wire, ReadKept& value) { wire(value.name); }

struct Open {
  static constexpr Kind kKind = Kind::kOpen;
  using Reply = Nothing;
  int sandbox = 0;
  SandboxOptions options;
};
void Carry(auto& wire, Open& value) { wire(value.sandbox, value.options); }

struct Close {
  static constexpr Kind kKind = Kind::kClose;
  using Reply = Nothing;
  int sandbox = 0;
};
void Carry(auto& wire, Close& value) { wire(value.sandbox); }

// The functions of a Sandbox.

// Thousands of runs may share an overlay, so it is sent once. The empty one has the number 0.
struct PutOverlay {
  static constexpr Kind kKind = Kind::kPutOverlay;
  int number = 0;
  Overlay overlay;
  std::vector<int> unused;
};
void Carry(auto& wire, PutOverlay& value) { wire(value.number, value.overlay, value.unused); }

struct Request {
  std::string gate;
  int overlay = 0;
  RunRequest rest;
};
void Carry(auto& wire, Request& value) { wire(value.gate, value.overlay, value.rest); }

// Its logs and outputs come before the reply, in which `log` is relative to the request's `logs`.
struct Run {
  static constexpr Kind kKind = Kind::kRun;
  using Reply = RunResult;
  int sandbox = 0;
  bool build_only = false;
  Request request;
};
void Carry(auto& wire, Run& value) { wire(value.sandbox, value.build_only, value.request); }

struct Batches {
  std::vector<Strings> batches;
  Strings unbuilt;
};
void Carry(auto& wire, Batches& value) { wire(value.batches, value.unbuilt); }

struct BuildTogether {
  static constexpr Kind kKind = Kind::kBuildTogether;
  using Reply = Batches;
  int sandbox = 0;
  std::vector<Request> requests;
};
void Carry(auto& wire, BuildTogether& value) { wire(value.sandbox, value.requests); }

// The reply is empty when the host lacks the probe, and no `files` bring it.
struct Probe {
  static constexpr Kind kKind = Kind::kProbe;
  using Reply = std::optional<FinishedProbe>;
  ProbeRequest request;
  Overlay files;  // The program, and its libraries in lib/.
};
void Carry(auto& wire, Probe& value) { wire(value.request, value.files); }

}  // namespace assay::calls
