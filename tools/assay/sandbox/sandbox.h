// The one way to build and run a gate.
//
// `assay run`, mutants, `prove` and `nightly` are policies: they make requests and read results, and start no process
// themselves. Every safeguard on what ran therefore lies behind this interface, and holds for all of them. Unit tests
// put a fake in its place (testing/fake_host.h).
#pragma once

#include <memory>

#include "records/harness_kinds.h"
#include "tools/assay/process/supervisor.h"
#include "tools/assay/runners/judgement.h"
#include "tools/assay/store/run_key.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

using Gates = std::vector<const Gate*>;
using GateCallback = std::function<void(const Gate&)>;

// A file that the gate's processes may read and change while they run.
struct SharedFile {
  std::string variable;  // The gate finds the file's path in it.
  std::string bytes;
};

struct RunRequest {
  const Gate* gate = nullptr;
  std::shared_ptr<const Overlay> overlay = std::make_shared<const Overlay>();
  TestFilter filter;
  Limits limits;
  fs::path logs;             // A folder for this request's logs.
  bool alone = false;        // No other run of this host goes on at the same time.
  bool clean_build = false;  // Nothing that was built before is used.
  std::optional<SharedFile> shared_file;
  std::optional<RunKey> earlier_pass;  // It makes the run needless if, after the build, its key is still the same.
  bool any_inputs = false;             // A gate that reads beyond its inputs is only not measured, and not refused.
  bool warm_python = false;            // Start as warm_python.h says. Only for a gate that loads the pytest plugin.
  bool strict = false;                 // Even if neither the gate nor the host asks for that.
  bool explain_strict = false;         // After a strict failure, the failed tests run again until its cause is found.
  int card_sharers = 1;                // How many runs of this gate may use its kept cards at the same time.
};

// What a run did on its cards. Its kernel_launches records are among RunResult::handed.
struct CardUse {
  std::string unwatched;                         // Why it is not known, for a run that held a card.
  std::int64_t launches = -1, own_kernels = -1;  // -1 when no card was watched.
  std::int64_t peak_bytes = 0;                   // The most device memory that its processes had allocated.
  std::optional<std::int64_t> strict_seed;       // Set for a strict run.
  std::string not_strict;                        // Why a part of a strict run was not.
};

// What a run has used, as far as it was observed.
struct Used {
  std::string unobserved;  // Why some of it may be missing.
  Strings sources;         // That it read, or that its programs were made from.
  Strings programs;        // Each built program that ran, as "SHA256 PATH".
  std::string executable;  // The SHA-256 of the first of them, or else of the program that the command names.
  Strings toolchain, fetched, devices, ignored;
  bool is_beyond_inputs = false;  // That alone keeps it from a pass.
};

struct RunResult {
  enum class Stage {
    kNotMeasured,  // It could not be run, or what ran was not what was asked for.
    kBuildFailed,
    kBuilt,
    kReused,  // The request's earlier pass still holds.
    kRan,
  };
  Stage stage = Stage::kNotMeasured;
  Judgement judgement;  // It has the verdict and the reason at every stage but kBuilt and kReused.
  RunKey key;
  std::optional<Finished> finished;  // Set when the command was started.
  Used used;                         // Of a mutant's runs, only the baseline has it.
  CardUse card_use;
  std::string why_not_reused;

  records::Build build = records::Build::kNone;
  double build_seconds = 0;  // 0 when an earlier request's build was still good.
  bool in_place = false;
  bool shared_card = false;       // Other programs were on its cards.
  bool command_compiles = false;  // A compile error in the log may then be the build's, and no test's.
  bool may_be_stale = false;      // A clean build could give another result.

  fs::path root;  // Of the files that it ran on.
  fs::path log;
  std::int64_t log_bytes = 0;
  Strings handed;           // The records that the gate handed in and its kernel_launches, each with a `gate` field.
  Strings created;          // New files of the user's tree that git does not ignore.
  std::string shared_file;  // As the run left it.

  bool passed() const { return stage == Stage::kRan && judgement.verdict == Verdict::kPass; }
  // Whether the command may have failed without our seeing it.
  bool lost() const { return finished && finished->ending.lost && judgement.verdict != Verdict::kFail; }
  double seconds() const { return finished ? finished->seconds : 0; }
  // Withdraws whatever the run showed.
  void MarkNotMeasured(std::string_view why);
};

// A place in which gates are built and run. Several threads may call it at once.
class Sandbox {
 public:
  virtual ~Sandbox() = default;

  // Builds the gate from the snapshot plus the overlay, unless the last build was of just that, and runs it.
  virtual RunResult Run(const RunRequest& request) = 0;
  // A folder for logs that no other sandbox uses meanwhile.
  virtual fs::path LogFolder() const = 0;
  // Only the first half of Run. It too says kReused when the request's earlier pass still holds.
  virtual RunResult Build(const RunRequest& request) = 0;
  // Builds ahead for these requests, before any is run, and returns their gates in batches, in the order in which to
  // run them. The gates of a batch may run at the same time. A gate whose build fails is in no batch: `unbuilt` is
  // called with it at once, and its Run then gives that failure. By default nothing is built ahead, and builds take
  // turns.
  virtual std::vector<Gates> BuildTogether(const std::vector<RunRequest>& requests, const GateCallback& unbuilt);
};

struct SandboxOptions {
  enum class Kind {
    kRun,  // Each gate where it belongs: in a kept copy if it builds, and else in the user's tree. It takes no overlay.
    kClean,     // A copy in which every build starts from nothing.
    kKeptCopy,  // A copy in which no run sees what another writes.
  };
  Kind kind = Kind::kRun;
  std::string name;         // Of the copy.
  bool keep_cards = false;  // From one run to the next, since taking a card costs more than a quick gate does.

  // Of `assay run`, with or without --clean.
  static SandboxOptions ForRun(bool clean) { return clean ? SandboxOptions{Kind::kClean, "clean"} : SandboxOptions(); }
};

// A machine that can run the gates of one snapshot, or several that act as one.
class Host {
 public:
  virtual ~Host() = default;

  // The digest of the gate's definition and inputs. Refuses an `inputs` pattern that matches no file.
  virtual std::string DigestOf(const Gate& gate) = 0;
  // The part of a run's key that is known before building. Throws NotMeasured when the gate cannot run here.
  virtual RunKey KeyOf(const Gate& gate) = 0;
  // Open all the sandboxes of a job before running in any.
  virtual std::unique_ptr<Sandbox> Open(const SandboxOptions& options) = 0;
  // How many times longer things take now than on an idle machine, from 1 to 8.
  virtual double Slowdown() const = 0;
  virtual int Processors() const = 0;

  // A lasting file on this machine, for programs that have its path compiled in. Keep returns that path, and writes
  // `bytes` only when the file is new.
  virtual fs::path Keep(const std::string& name, const std::string& bytes) = 0;
  virtual std::string ReadKept(const std::string& name) = 0;

  // The machines on which the gate is to run: one, or one for each card of its `require_on`.
  virtual std::vector<Host*> MachinesFor(const Gate& /*gate*/) { return {this}; }
  // As the user named it. Empty for this machine.
  virtual std::string name() const { return ""; }
};

Strings NamesOf(const Gates& gates);

// Equal for two gates when one build serves both. A build sees its gate's variables.
std::string BuildIdentity(const Gate& gate);
// In the order of each build's first gate.
std::vector<Gates> GroupByBuild(const Gates& gates);

}  // namespace assay
