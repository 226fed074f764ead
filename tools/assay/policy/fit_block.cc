#include "tools/assay/policy/fit_block.h"

#include <algorithm>
#include <array>

#include "tools/assay/evidence/block.h"
#include "tools/assay/evidence/publish.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/policy/listing.h"
#include "tools/assay/policy/ssh.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

// Paths, names, bytes of a text, measurements and rows of mutants, from the most to the least. What a block says of its
// passes goes before what it says of its problems.
constexpr std::array<Detail, 13> kDetails = {{{},
                                              {4000, 10, 600, 50, 40},
                                              {2800, 10, 600, 50, 40},
                                              {2000, 10, 600, 50, 40},
                                              {1000, 10, 300, 30, 40},
                                              {400, 10, 300, 20, 40},
                                              {1000, 10, 300, 20, 40, Brief::kPasses},
                                              {400, 10, 300, 20, 40, Brief::kPasses},
                                              {150, 10, 300, 10, 20, Brief::kPasses},
                                              {150, 3, 150, 10, 20, Brief::kPasses},
                                              {50, 1, 80, 5, 10, Brief::kPasses},
                                              {1, 0, 20, 0, 0, Brief::kPasses},
                                              {1, 0, 20, 0, 0, Brief::kAll}}};

// `verify` may need the ids of skipped tests, so they go last of all. The first limit is more than any block can hold,
// and the last is more than the names that a row has, which must not pass for the whole list.
std::vector<Detail> DetailsToTry() {
  std::vector<Detail> details;
  for (const std::size_t skipped_ids : {15'000, 1000, 10}) {
    for (Detail detail : kDetails) {
      detail.skipped_ids = skipped_ids;
      details.push_back(detail);
    }
  }
  return details;
}

std::string Signed(const Evidence& evidence, const std::string& key_file) {
  return WriteSealedBlock(Sign(evidence.Payload(), records::Purpose::kEvidence, key_file));
}

// The entries that git tracks. A copy with no history knows only which files its runs created.
Tree TrackedEntries(const Workspace& workspace, const Snapshot& snapshot) {
  const NameSet untracked(snapshot.untracked.begin(), snapshot.untracked.end());
  Tree tracked = TreeBeforeRuns(workspace, snapshot);
  std::erase_if(tracked, [&](const Entry& entry) { return untracked.contains(entry.path); });
  return tracked;
}

// The trees that results ran on, each read once for all the sizes that are tried.
class RunTrees {
 public:
  RunTrees(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence)
      : written_(snapshot.written), tracked_(TrackedEntries(workspace, snapshot)) {
    const Store store(workspace.state());
    for (const GateResult& result : evidence.results) {
      if (!trees_.contains(result.tree)) {
        const Tree& tree = trees_[result.tree] = store.FindTree(result.tree).value_or(Tree());
        listers_.try_emplace(result.tree, tree);
      }
    }
  }

  // A name is public when git tracks it or the table shows it.
  void AddListings(std::size_t most_paths, Evidence& published) {
    NameSet ids;
    NameSet shown;
    for (const GateResult& result : published.results) {
      ids.insert(result.tree);
      shown.insert(result.untracked.begin(), result.untracked.end());
    }
    const auto is_public = [&, tracked = Lister(tracked_)](const std::string& path) {
      const auto next = shown.lower_bound(path);
      const bool is_shown = next != shown.end() && (path.ends_with('/') ? next->starts_with(path) : *next == path);
      return is_shown || !tracked.Under(path).empty();
    };
    for (const std::string& id : ids) {
      published.trees.push_back(Listing(id, std::max<std::size_t>(1, most_paths / ids.size()), is_public));
    }
  }

 private:
  records::EvidenceTree Listing(const std::string& id, std::size_t most_paths,
                                const std::function<bool(const std::string&)>& is_public) {
    const Tree& tree = trees_[id];
    records::EvidenceTree listing =
        tree.empty() ? records::EvidenceTree() : listers_.at(id).List(most_paths, is_public);
    listing.tree = id;
    std::ranges::copy_if(written_, std::back_inserter(listing.written),
                         [&](const std::string& path) { return FindEntry(tree, path) == nullptr; });
    return listing;
  }

  const Strings& written_;
  const Tree tracked_;
  std::map<std::string, Tree> trees_;  // Empty for one that the store no longer has.
  std::map<std::string, Lister> listers_;
};

}  // namespace

std::optional<std::string> TryToFitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                                         std::size_t most_characters, const std::optional<std::string>& key_file) {
  const Redactor redactor(CurrentEnv());
  RunTrees trees(workspace, snapshot, evidence);
  for (const Detail& detail : DetailsToTry()) {
    Evidence published = Publishable(evidence, detail, redactor);
    trees.AddListings(detail.paths, published);
    std::string block = WriteBlock(published);
    if (block.size() >= most_characters || published.Payload().size() >= kMaxPayloadBytes / 4) {
      continue;
    }
    if (key_file) {
      block = Signed(published, *key_file);  // Only now, since each signature may need a touch.
    }
    if (block.size() < most_characters) {
      return block;
    }
  }
  return std::nullopt;
}

std::string FitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                     std::size_t most_characters, const std::optional<std::string>& key_file) {
  if (std::optional<std::string> block = TryToFitBlock(workspace, snapshot, evidence, most_characters, key_file)) {
    return std::move(*block);
  }
  throw Refused(fmt::format("these results do not fit in {} characters; make one block for each lane with --lane",
                            most_characters));
}

std::string SignBlock(const Evidence& evidence, std::size_t most_characters, const std::string& key_file) {
  std::string block = Signed(Publishable(evidence, Detail(), Redactor(CurrentEnv())), key_file);
  if (block.size() >= most_characters) {
    throw Refused(
        fmt::format("signed, the block has {} characters; make it again with a lower --max-chars", block.size()));
  }
  return block;
}

}  // namespace assay
