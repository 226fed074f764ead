#include "tools/assay/remote/send_tree.h"

#include <sys/utsname.h>

#include <algorithm>

#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/lent_paths.h"
#include "tools/assay/tree/users_root.h"

namespace assay {
namespace {

bool IsPrivateKey(const fs::path& file) {
  const std::string start = ReadStart(file, 64);
  return start.starts_with("-----BEGIN ") && Contains(start, "PRIVATE KEY");
}

class TreeSender {
 public:
  TreeSender(Connection& connection, const Workspace& workspace, const Snapshot& snapshot)
      : connection_(connection), workspace_(workspace), snapshot_(snapshot) {}

  calls::Attached Send(const LocalHost::Settings& settings) {
    HoldBackKeys();
    calls::Attached attached = connection_.Ask(NameOnHost(workspace_, connection_.destination()));
    const calls::Surveyed survey = Relist(attached.listing_id);
    RemarkOnLack(survey.lacking, attached.first_mirror);
    Sweep(survey.strays);
    SendFiles(survey.wanted);
    const Config& config = workspace_.config();
    connection_.Ask(calls::Settle{config.text, config.name, problems_, connection_.destination(), settings.wait_s,
                                  settings.share_card, settings.strict, settings.strict_seed});
    return attached;
  }

 private:
  // The snapshot does not say which files of a dirty submodule are tracked, nor of a copy that has no history.
  Strings PerhapsUntracked() const {
    NameSet dirty;
    for (const auto& [entry, problem] : snapshot_.problems) {
      dirty.insert(entry.path);
    }
    const bool knows_tracked = workspace_.history() || Stat(workspace_.root() / kManifestName);
    Strings paths = snapshot_.untracked;
    for (const auto& [path, listed] : listing_) {
      if (!knows_tracked || (listed.mode == 0 && dirty.contains(snapshot_.Holder(path)->path))) {
        paths.push_back(path);
      }
    }
    return paths;
  }

  // A key that is tracked is a test's, and everyone has it. One that merely lies in the tree may be the user's own.
  void HoldBackKeys() {
    for (const std::string& path : PerhapsUntracked()) {
      Listed& listed = listing_.at(path);
      if (listed.disk_mode == kModeLink || !listed.on_disk() || !IsPrivateKey(workspace_.root() / path)) {
        continue;
      }
      listed.disk_mode = 0;
      problems_.emplace_back(
          *snapshot_.Holder(path),
          fmt::format("{} is an untracked private key, which assay does not send; move it or ignore it", path));
    }
  }

  calls::Surveyed Relist(const std::string& their_id) {
    const fs::path file = workspace_.state() / "hosts" / NameOnHost(workspace_, connection_.destination()).project;
    const KeptListing last = ReadListing(file);
    const bool from_nothing = last.id.empty() || last.id != their_id;
    calls::Relist call{from_nothing ? ChangesBetween({}, listing_) : ChangesBetween(last.listing, listing_),
                       from_nothing, snapshot_.algorithm};
    std::ranges::remove_copy_if(LentPaths(workspace_), std::back_inserter(call.lent), IsAboveRoot);
    if (!call.changes.empty()) {
      WriteListing(file, listing_);
    }
    return connection_.Ask(call);
  }

  void RemarkOnLack(const Strings& lacking, const fs::path& mirror) const {
    for (const std::string& path : lacking) {
      if (Stat(workspace_.root() / path) && workspace_.Unignored({path}).empty()) {
        connection_.remark()(fmt::format("git ignores {}, so assay does not send it; if a gate needs it, put it in {}",
                                         path, mirror.native()));
      }
    }
  }

  // What an earlier run left in the mirror would be an input here, were it not ignored. Only this end has git.
  void Sweep(Strings strays) {
    while (!(strays = workspace_.Unignored(strays)).empty()) {
      NoteSwept(strays);
      strays = connection_.Ask(calls::Sweep{strays});
    }
  }

  void NoteSwept(Strings strays) const {
    std::erase_if(strays, [&](const std::string& path) {
      return path.ends_with('/') || workspace_.config().outputs.AnyMatches(path);
    });
    if (!strays.empty()) {
      connection_.remark()(fmt::format("removing {}, which the tree lacks and git does not ignore", Some(strays)));
    }
  }

  void SendFiles(const Strings& wanted) {
    if (!wanted.empty()) {
      connection_.activity()("sending " + Count(std::ssize(wanted), "file"));
    }
    for (const std::string& path : wanted) {
      const auto listed = listing_.find(path);
      if (listed == listing_.end() || !listed->second.on_disk()) {
        throw NotMeasured(Printable(
            fmt::format("on host {}: it asked for {}, which is no file of the tree", connection_.destination(), path)));
      }
      SendInPieces(workspace_.root() / path, path, [this](const Piece& piece) {
        if (Interrupted()) {
          throw NotMeasured("interrupted");
        }
        connection_.Tell(calls::PutPiece{piece});
      });
    }
  }

  Connection& connection_;
  const Workspace& workspace_;
  const Snapshot& snapshot_;
  Listing listing_ = ListingOf(snapshot_);
  std::vector<std::pair<Entry, std::string>> problems_ = snapshot_.problems;
};

}  // namespace

// Two hosts may share a home folder, and must not share a build. The name is plain, since build tools stumble on
// others.
calls::Attach NameOnHost(const Workspace& workspace, const std::string& destination) {
  const std::string& root = workspace.root().native();
  const fs::path users_root = UsersRoot(root);
  utsname machine{};
  uname(&machine);
  std::string name = users_root.filename().native().substr(0, 32);
  std::ranges::replace_if(name, std::not_fn(IsWordCharacter), '_');
  const std::string id = Sha256(Join({machine.nodename, users_root, destination}, "\n"));
  return {name + "-" + id.substr(0, 12), users_root == root ? "" : Sha256(root).substr(0, 8)};
}

calls::Attached SendTree(Connection& connection, const LocalHost& local) {
  try {
    return TreeSender(connection, local.workspace(), local.snapshot()).Send(local.settings());
  } catch (const Refused& error) {  // Such as a full disk there, which is no fault of the request.
    throw NotMeasured(error.what());
  }
}

}  // namespace assay
